package lintrules

import (
	"bytes"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"guardrails/internal/modules/golang/protocol"
)

// presets are golangci-lint's, as far as they concern the linters that we run.
var presets = map[string][]rule{
	"std-error-handling": {{
		Linters: list{protocol.Errcheck},
		Text:    "(?i)^Error return value of `((os\\.)?std(out|err)\\..*|.*(close|flush|print|printf|println)|os\\.(remove|removeall|setenv|unsetenv))`",
	}},
	"legacy": {
		{Linters: list{protocol.Govet}, Text: `possible misuse of unsafe\.Pointer|should have signature`},
		{Linters: list{protocol.Staticcheck}, Text: "SA4011"},
	},
}

// Keep returns the issues that golangci-lint would report. The config's paths count from base.
func (c Config) Keep(issues []protocol.Issue, base string, read func(file string) []byte) []protocol.Issue {
	rules := slices.Clone(c.Linters.Exclusions.Rules)
	for _, preset := range c.Linters.Exclusions.Presets {
		rules = append(rules, presets[preset]...)
	}
	files, compiled := map[string]*sourceFile{}, patterns{}
	return slices.DeleteFunc(issues, func(issue protocol.Issue) bool {
		check, _, _ := strings.Cut(issue.Text, ": ")
		rel, _ := filepath.Rel(base, issue.File)
		if rel = filepath.ToSlash(rel); !c.runs(issue.Linter, check) || c.excludesPath(rel, compiled) {
			return true
		}
		file := files[issue.File]
		if file == nil {
			file = readSource(read(issue.File), c.Linters.Exclusions.Generated == "lax")
			files[issue.File] = file
		}
		return file.suppresses(issue.Line, issue.Linter, check) || slices.ContainsFunc(rules, func(r rule) bool {
			return (len(r.Linters) == 0 || r.Linters.names(issue.Linter)) && compiled.match(r.Path, rel) && compiled.match(r.Text, issue.Text) &&
				(r.PathExcept == "" || !compiled.match(r.PathExcept, rel)) && (r.Source == "" || compiled.match(r.Source, file.line(issue.Line)))
		})
	})
}

func (c Config) excludesPath(rel string, compiled patterns) bool {
	matches := func(pattern string) bool { return compiled.match(pattern, rel) }
	excluded := c.Linters.Exclusions
	return c.Run.Tests != nil && !*c.Run.Tests && strings.HasSuffix(rel, "_test.go") ||
		slices.ContainsFunc(excluded.Paths, matches) || len(excluded.PathsExcept) > 0 && !slices.ContainsFunc(excluded.PathsExcept, matches)
}

// patterns compiles each regular expression once, and only when an issue gets as far as it.
type patterns map[string]*regexp.Regexp

// match takes a broken pattern to match everything.
func (p patterns) match(pattern, text string) bool {
	if _, tried := p[pattern]; !tried {
		p[pattern], _ = regexp.Compile(pattern)
	}
	return p[pattern] == nil || p[pattern].MatchString(text)
}

func (f *sourceFile) line(number int) string {
	if f.lines == nil {
		f.lines = bytes.Split(f.content, []byte("\n"))
	}
	if number < 1 || number > len(f.lines) {
		return ""
	}
	return strings.TrimSuffix(string(f.lines[number-1]), "\r")
}
