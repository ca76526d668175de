package goalposts

import (
	"maps"
	"path"
	"slices"
	"strings"

	"guardrails/internal/config"
	"guardrails/internal/goalposts/keys"
	"guardrails/internal/goalposts/source"
	"guardrails/internal/settings"
)

// Kind is the reason that a file is protected.
type Kind int

// The kinds of protected file.
const (
	Unprotected Kind = iota
	OwnConfig
	ClientSettings
	CheckConfig
	GitHook
)

// Protection is a set of files, and the part of each that matters.
type Protection struct {
	Kind Kind
	// Names match the end of a path, in any case. One * may stand for part of a bare name,
	// a leading / for the root, and a final / for all below a folder.
	Names []string
	What  string
	// Part picks the settings that matter from a file that also holds others. It is nil when all of it matters.
	Part func(content []byte) keys.Values
}

// protections lists every protected file but the user's own choices.
func protections() []Protection {
	return []Protection{
		{OwnConfig, []string{"/" + config.FileName}, "the configuration of Guardrails", nil},
		{CheckConfig, []string{"/guardian.json"}, "the layout of the claims protocol", nil},

		{ClientSettings, []string{".claude/settings.json", ".claude/settings.local.json", "managed-settings.json"}, "the client's hook and permission settings", claudePart},
		{ClientSettings, []string{".codex/config.toml"}, "the client's hook and permission settings", codexPart},
		{ClientSettings, []string{".codex/hooks.json", ".codex/rules/", ".claude/hooks/", ".claude/plugins/installed_plugins.json"}, "the client's hooks and rules", nil},

		{GitHook, []string{
			".git/hooks/", ".githooks/", ".husky/", ".lefthook/", ".pre-commit-config.y*ml", "lefthook.*", ".lefthook.*",
			"lefthook-local.*", ".lefthook-local.*", ".huskyrc*", ".overcommit.yml", ".lintstagedrc*", "lint-staged.config.*",
			".simple-git-hooks.*", "prek.toml", ".config/husky/init.sh",
		}, "the git hooks", nil},
		{GitHook, []string{".git/config", ".git/config.worktree", ".gitconfig", ".config/git/config"}, "where git looks for hooks", gitPart},

		{CheckConfig, []string{
			".golangci.y*ml", ".golangci.toml", ".golangci.json", "staticcheck.conf", "revive.toml", ".revive.toml",
			"ruff.toml", ".ruff.toml", ".flake8", ".pylintrc", "pylintrc", "mypy.ini", ".mypy.ini", "pyrightconfig.json", ".bandit", "ty.toml",
			".eslintrc*", "eslint.config.*", ".eslintignore", "eslint-suppressions.json", "biome.json", "biome.jsonc", ".oxlintrc.json", ".stylelintrc*",
			".shellcheckrc", "shellcheckrc", ".yamllint*", "actionlint.y*ml", ".hadolint.y*ml",
			".tflint.hcl", ".trivyignore*", "trivy.yaml", ".tfsec/", ".checkov.y*ml", ".semgrepignore", ".gitleaks.toml", ".gitleaksignore",
			"clippy.toml", ".clippy.toml", ".rubocop.yml", ".rubocop_todo.yml", ".clang-tidy", "checkstyle.xml", ".swiftlint.yml", "detekt.yml",
		}, "a linter's configuration", nil},
		{CheckConfig, []string{".coveragerc", "codecov.y*ml", ".codecov.y*ml", ".testcoverage.y*ml", ".nycrc*", ".c8rc*"}, "the coverage configuration", nil},
		{CheckConfig, []string{"pyproject.toml"}, "the linter, coverage or test settings", pyprojectPart},
		{CheckConfig, []string{"setup.cfg", "tox.ini", "pytest.ini", ".pytest.ini"}, "the linter, coverage or test settings", iniPart},
		{CheckConfig, []string{"package.json"}, "the linter, coverage, hook or test settings", packagePart},
		{CheckConfig, []string{"jest.config.*", "vitest.config.*", "vite.config.*"}, "the coverage or test settings", runnerPart},
		{CheckConfig, []string{"tsconfig.json", "tsconfig.*.json"}, "the type checker's strictness", tsconfigPart},
		{CheckConfig, []string{"cargo.toml"}, "the lint levels", cargoPart},
	}
}

// ProtectionOf returns what protects a slash-separated path. Its Kind is Unprotected if nothing does.
func ProtectionOf(file string, extra []config.Pattern) Protection {
	var found Protection
	if !IsForeign(file) && !isInert(file) && !inFolder(file, "docs", "examples", "templates") {
		rooted := "/" + strings.ToLower(file) + "/"
		for _, p := range protections() {
			if slices.ContainsFunc(p.Names, func(name string) bool { return matchesEnd(name, rooted) }) {
				found = p
				break
			}
		}
	}
	if (found.Kind == Unprotected || found.Part != nil) && config.MatchAny(extra, file) {
		return Protection{Kind: CheckConfig, What: "a file listed under protected_paths"}
	}
	return found
}

// isInert recognises a backup, a sample or a document, which no tool reads whatever it is named after.
func isInert(file string) bool {
	return strings.HasSuffix(file, "~") || slices.Contains([]string{
		".bak", ".backup", ".orig", ".old", ".tmp", ".new", ".sample", ".example", ".md", ".txt", ".log", ".diff", ".patch", ".go",
	}, path.Ext(file))
}

// matchesEnd takes a path with a slash at both ends.
func matchesEnd(name, file string) bool {
	switch {
	case name[0] == '/':
		return file[:len(file)-1] == name
	case strings.HasSuffix(name, "/"):
		return strings.Contains(file, "/"+name)
	}
	file = file[:len(file)-1]
	if start := len(file) - len(name); strings.HasSuffix(file, name) && file[start-1] == '/' {
		return true
	}
	prefix, suffix, wild := strings.Cut(name, "*")
	rest, starts := strings.CutPrefix(path.Base(file), prefix)
	return wild && starts && strings.HasSuffix(rest, suffix)
}

// Judge returns the objection, if any, to a change of a file that p protects.
func (p Protection) Judge(c Change) (Finding, bool) {
	if p.Kind == Unprotected || !c.changed() || !c.Direct && p.isToolWork(c) {
		return Finding{}, false
	}
	finding := Finding{
		Path: c.Path, Line: c.firstChangedLine(), What: "changes " + p.What, Debatable: true,
		Hint: "meet the checks as they are; if they should change, tell the user what and why",
	}
	switch {
	case !c.Exists:
		finding.What = "removes " + p.What
	case !c.Existed:
		finding.What = "adds to " + p.What
	}
	if p.Kind == ClientSettings {
		_, wasOff := settings.TurnsHooksOff(c.Before)
		if what, off := settings.TurnsHooksOff(c.After); off && !wasOff {
			finding.What, finding.Debatable = "turns the guards off with "+what, false
			return finding, true
		}
	}
	if p.Part == nil {
		return finding, true
	}
	before, after := p.Part(c.Before), p.Part(c.After)
	if !c.Existed {
		// A new package has no script that could have failed before.
		maps.DeleteFunc(after, func(_, value string) bool { return value == cannotFail })
	}
	if key := firstDifference(before, after); key != "" {
		finding.What += " (" + key + ")"
		finding.Line = max(finding.Line, sectionLine(c.After, key))
		return finding, true
	}
	// Manifests are rewritten all day, so an unreadable edit to one is left to the outcome check.
	return finding, c.Unknown && p.Kind != CheckConfig
}

// isToolWork recognises what a formatter, an updater, a scaffolder or guardrails init leaves behind.
func (p Protection) isToolWork(c Change) bool {
	switch {
	case c.Unknown || !c.Exists:
		return false
	case c.Existed && substance(c.Path, c.Before) == substance(c.Path, c.After):
		return true
	case p.Kind == OwnConfig:
		return !c.Existed && substance(c.Path, c.After) == "version:1"
	case p.Kind == ClientSettings && p.Part != nil:
		const deny = "permissions.deny"
		before, after := p.Part(c.Before), p.Part(c.After)
		grown := strings.HasPrefix(after[deny], strings.TrimSuffix(before[deny], "]"))
		before[deny] = after[deny]
		return grown && firstDifference(before, after) == ""
	}
	return p.Kind != ClientSettings && !c.Existed && c.isGeneratorOutput()
}

// substance is a config without its layout, its comments and the versions that pre-commit pins.
func substance(name string, content []byte) string {
	var kept strings.Builder
	for line := range strings.Lines(string(source.Scan(name, content).Uncommented())) {
		if line = source.Squash(line); !strings.HasPrefix(line, "rev:") {
			kept.WriteString(line)
		}
	}
	return kept.String()
}

// sectionLine returns the line on which a TOML table or a JSON object starts, or 0.
func sectionLine(content []byte, key string) int {
	top, _, _ := strings.Cut(key, ".")
	for _, opener := range []string{"[" + key, `"` + top + `":`, "[" + top} {
		if before, _, found := strings.Cut(string(content), opener); found {
			return strings.Count(before, "\n") + 1
		}
	}
	return 0
}

func firstDifference(before, after keys.Values) string {
	all := slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after)))
	slices.Sort(all)
	for _, key := range all {
		if before[key] != after[key] {
			// What lies deeper may be a name that the user chose, or a secret.
			parts := strings.SplitN(key, ".", 3)
			return strings.Join(parts[:min(len(parts), 2)], ".")
		}
	}
	return ""
}
