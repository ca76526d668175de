package source

import (
	"path"
	"strings"
)

// Language is a family of files with the same comments and literals. Values can be or-ed into a set.
type Language uint16

// The languages that Scan understands. Prose and data have none.
const (
	Go Language = 1 << iota
	Python
	Shell
	JavaScript // and TypeScript
	YAML
	Terraform
	Dockerfile
	Rust
	Java // and Kotlin, Scala, Swift, C#
	Ruby
	C // and C++
	TOML

	Any = ^Language(0)
)

// LanguageOf tells a file's language by its name, or else by its #! line. It is zero when unknown.
func LanguageOf(file, text string) Language {
	name := strings.ToLower(path.Base(file))
	if language := byExtension(path.Ext(name)); language != 0 {
		return language
	}
	switch stem, _, _ := strings.Cut(name, "."); {
	case path.Ext(name) == ".md":
		return 0
	case stem == "dockerfile" || stem == "containerfile":
		return Dockerfile
	case name == "gemfile" || name == "rakefile":
		return Ruby
	}
	return byInterpreter(text)
}

func byExtension(extension string) Language {
	switch extension {
	case ".go":
		return Go
	case ".py", ".pyi", ".pyw":
		return Python
	case ".sh", ".bash", ".ksh", ".zsh", ".bats":
		return Shell
	case ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte", ".astro":
		return JavaScript
	case ".yml", ".yaml":
		return YAML
	case ".tf", ".tofu", ".tfvars", ".hcl":
		return Terraform
	case ".dockerfile":
		return Dockerfile
	case ".rs":
		return Rust
	case ".java", ".kt", ".kts", ".scala", ".swift", ".cs":
		return Java
	case ".rb", ".rake", ".gemspec":
		return Ruby
	case ".c", ".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp", ".m", ".mm":
		return C
	case ".toml":
		return TOML
	}
	return 0
}

func byInterpreter(text string) Language {
	line, _, _ := strings.Cut(text, "\n")
	if !strings.HasPrefix(line, "#!") {
		return 0
	}
	for word := range strings.FieldsSeq(line[2:]) {
		switch strings.TrimRight(path.Base(word), "0123456789.") {
		case "sh", "bash", "dash", "ksh", "zsh", "bats":
			return Shell
		case "python", "uv":
			return Python
		case "node", "deno", "bun":
			return JavaScript
		case "ruby":
			return Ruby
		}
	}
	return 0
}

// Is reports whether the language is one of the set.
func (l Language) Is(set Language) bool { return l&set != 0 }
