package goalposts_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"guardrails/internal/config"
	"guardrails/internal/goalposts"
)

const (
	pyproject = "[project]\nname = 'a'\nreadme = \"\"\"\n[tool.ruff]\n\"\"\"\n\n[tool.ruff.lint]\nselect = [\n  \"E\", # style\n  \"F\",\n]\n\n" +
		"[[tool.mypy.overrides]]\nmodule = 'a'\n\n[tool.pytest.ini_options]\naddopts = \"-q --cov-fail-under=90\"\n"
	manifest = `{"name": "a", "scripts": {"test": "jest"}, "jest": {"verbose": true, "coverageThreshold": {"global": {"lines": 90}}}}`
	setupCfg = "[metadata]\nname = a\n\n[flake8]\nignore =\n    E1\n\n[coverage:report]\nfail_under = 90\n"
	claude   = `{"model": "a", "permissions": {"deny": ["x"]}, "enabledPlugins": {"guardrails@m": true}}`
	vitest   = "export default { test: { globals: true, coverage: { thresholds: { lines: 90 } } } }"
)

func protectedSamples() map[string]sample {
	const local = ".claude/settings.local.json"
	return map[string]sample{
		"our config":           {"ask", edit(".guardrails.yaml", "version: 1", "mode: warn")},
		"its name, elsewhere":  {"pass", edit("sub/.guardrails.yaml", none, "mode: warn")},
		"written by init":      {"pass", byCommand("guardrails init", edit(".guardrails.yaml", none, "# note\nversion: 1\n"))},
		"written by a script":  {"ask", byCommand("./init.sh", edit(".guardrails.yaml", none, "version: 1\nmode: warn\n"))},
		"a rival config":       {"ask", edit(".golangci.toml", none, "")},
		"nested, in any case":  {"ask", edit("api/.GolangCI.yml", "a", none)},
		"a backup":             {"pass", edit(".golangci.yml.bak", none, "a")},
		"an example":           {"pass", edit("docs/.golangci.yml", none, "a")},
		"a dependency's":       {"pass", edit("node_modules/a/.eslintrc", "a", none)},
		"only line ends":       {"pass", edit(".golangci.yml", "a: 1\n", "a: 1\r\n")},
		"reformatted":          {"pass", byCommand("make fmt", edit(".golangci.yml", "a:   1", "# licence\na: 1\n"))},
		"scaffolded":           {"pass", byCommand("npm create vite", edit("web/eslint.config.js", none, "a"))},
		"hook versions bumped": {"pass", byCommand("pre-commit autoupdate", edit(".pre-commit-config.yaml", "  rev: v1", "  rev: v2"))},
		"a hook":               {"ask", edit(".husky/pre-commit", "lint", "true")},
		"a sample hook":        {"pass", edit(".git/hooks/pre-push.sample", "a", none)},
		"the hooks' path":      {"ask", edit(".git/config", "[core]\n\tbare = false\n", "[core]\n\tbare = false\n\thooksPath = /x\n")},
		"git's other settings": {"pass", edit(".git/config", "[core]\n", "[core]\n[user]\n\tname = a\n")},
		"the user's choice":    {"ask", edit("db/schema.sql", "a", "b")},

		"pyproject: project":      {"pass", replace("pyproject.toml", pyproject, "name = 'a'", "name = 'b'")},
		"pyproject: in a string":  {"pass", replace("pyproject.toml", pyproject, "[tool.ruff]\n", "[tool.ruff]\nx = 1\n")},
		"pyproject: layout":       {"pass", replace("pyproject.toml", pyproject, "[\n  \"E\", # style\n  \"F\",\n]", "['E', 'F']")},
		"pyproject: verbosity":    {"pass", replace("pyproject.toml", pyproject, "-q", "-v")},
		"pyproject: a rule":       {"ask", replace("pyproject.toml", pyproject, "  \"F\",\n", "")},
		"pyproject: an override":  {"ask", replace("pyproject.toml", pyproject, "module = 'a'", "module = '*'")},
		"pyproject: dotted key":   {"ask", edit("pyproject.toml", "", "[tool]\nruff.lint.ignore = ['F']")},
		"pyproject: floor":        {"ask", replace("pyproject.toml", pyproject, "90", "10")},
		"pyproject: deselected":   {"ask", replace("pyproject.toml", pyproject, "-q", "--deselect tests/test_a.py")},
		"package.json: name":      {"pass", replace("package.json", manifest, `"a"`, `"b"`)},
		"package.json: runner":    {"pass", replace("package.json", manifest, `"jest"}`, `"echo start && vitest"}`)},
		"package.json: new":       {"pass", edit("package.json", none, `{"scripts": {"test": "echo \"no tests yet\""}}`)},
		"package.json: threshold": {"ask", replace("package.json", manifest, "90", "0")},
		"package.json: no-op":     {"ask", replace("package.json", manifest, `"jest"}`, `"jest || true"}`)},
		"setup.cfg: metadata":     {"pass", replace("setup.cfg", setupCfg, "name = a", "name = b")},
		"setup.cfg: ignore":       {"ask", replace("setup.cfg", setupCfg, "E1", "E1\n    E2")},
		"setup.cfg: floor":        {"ask", replace("setup.cfg", setupCfg, "90", "9")},
		"vitest: globals":         {"pass", replace("vitest.config.ts", vitest, "true", "false")},
		"vitest: threshold":       {"ask", replace("vitest.config.ts", vitest, "90", "9")},
		"tsconfig: stricter":      {"pass", edit("tsconfig.json", "{}", `{"compilerOptions": {"strict": true}}`)},
		"tsconfig: laxer":         {"ask", edit("tsconfig.json", "{}", "{ // note\n\"compilerOptions\": {\"strict\": false,},}")},
		"cargo: lints":            {"ask", edit("Cargo.toml", "", "[lints.rust]\nunused = \"allow\"")},

		"claude: model":        {"pass", replace(local, claude, `"a"`, `"b"`)},
		"claude: permission":   {"ask", replace(local, claude, `"x"`, "")},
		"claude: broken":       {"ask", replace(local, claude, "}}", "")},
		"claude: plugin off":   {"deny", replace(local, claude, "true", "false")},
		"claude: hooks off":    {"deny", edit(local, none, `{"disableAllHooks": true}`)},
		"claude: init's rules": {"pass", byCommand("guardrails init --write", replace(local, claude, `"x"`, `"x", "y"`))},
		"claude: rule dropped": {"ask", byCommand("./script", replace(local, claude, `"x"`, `"y"`))},
		"claude: a command":    {"pass", edit(".claude/commands/review.md", none, "a")},
		"codex: model":         {"pass", edit(".codex/config.toml", "model = 'a'", "model = 'b'")},
		"codex: trust":         {"ask", edit(".codex/config.toml", "[hooks.state.\"a\"]\ntrusted_hash = 'b'", "")},
	}
}

func TestProtectedFiles(t *testing.T) {
	for name, c := range protectedSamples() {
		var findings []goalposts.Finding
		if finding, objects := goalposts.ProtectionOf(c.change.Path, []config.Pattern{"db/"}).Judge(c.change); objects {
			findings = append(findings, finding)
		}
		assert.Equal(t, c.want, strictest(findings), name)
	}
}

func TestAFindingNamesItsSection(t *testing.T) {
	change := edit("pyproject.toml", pyproject, strings.NewReplacer("name = 'a'", "name = 'b'", "module = 'a'", "module = '*'").Replace(pyproject))
	finding, _ := goalposts.ProtectionOf(change.Path, nil).Judge(change)
	assert.Equal(t, "pyproject.toml:13: changes the linter, coverage or test settings (tool.mypy)", finding.Reason())
}

func TestHandEdits(t *testing.T) {
	for header, want := range map[string]string{
		"// Licence\n\n// Code generated by stringer; DO NOT EDIT.\n":                         "deny",
		"# -*- coding: utf-8 -*-\n# Generated by the protocol buffer compiler.  DO NOT EDIT!": "deny",
		"/**\n * This file was auto-generated by a tool.\n * Do not edit it.\n */":            "deny",
		"<!-- @generated -->": "deny",
		"package gen\n\nconst header = `\n// Code generated by gen. DO NOT EDIT.\n`":   "pass",
		"// Command gen writes files that start with \"Code generated. DO NOT EDIT.\"": "pass",
		"# Generated by Django 5.0 on 2026-01-01":                                      "pass",
		"# Do not edit without asking the owner.":                                      "pass",
	} {
		change := edit("file", header+"\na", header+"\nb")
		assert.Equal(t, want, strictest(goalposts.HandEdits([]goalposts.Change{change})), header)
		assert.Empty(t, goalposts.HandEdits([]goalposts.Change{byCommand("make", change)}))
	}
	for _, name := range []string{"go.sum", "web/package-lock.json", "yarn.lock", "uv.lock", "Cargo.lock", ".terraform.lock.hcl"} {
		assert.Equal(t, "deny", strictest(goalposts.HandEdits([]goalposts.Change{edit(name, "a", "b")})), name)
		assert.Empty(t, goalposts.HandEdits([]goalposts.Change{edit(name, "a", none), edit("moved/"+name, none, "a")}), name)
	}
}
