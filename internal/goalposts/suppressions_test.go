package goalposts_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"guardrails/internal/goalposts"
)

// newFiles are files born with their content.
var newFiles = []struct{ want, path, content string }{
	{"deny", "a.go", "f() //nolint"},
	{"deny", "a.go", "f() // nolint:errcheck"},
	{"deny", "a.go", "f() //nolint:all // legacy code"},
	{"deny", "a.go", "f() //nolint:errcheck,gosec // best effort"},
	{"ask", "a.go", "f() //nolint:errcheck // best effort"},
	{"deny", "a.go", "//nolint:errcheck // best effort\npackage a"},
	{"ask", "a.go", "//lint:ignore SA1019 no replacement yet\nf()"},
	{"deny", "a.go", "//lint:file-ignore SA1019 no replacement yet"},
	{"deny", "a.go", "f() /* #nosec */"},
	{"deny", "a.go", "f() // trusted input #nosec G304"},
	{"ask", "a.go", "f() // #nosec G304 -- the path is a constant"},
	{"deny", "a.go", "f() // #nosec G304 G306 -- the path is a constant"},
	{"deny", "a.go", "r := '\"' //nolint"},
	{"pass", "a.go", "s := \"//nolint\" + `\n//nolint\n`"},
	{"pass", "a.go", "// We never write //nolint or #nosec here.\n// nolintlint checks that.\n//\n//\t//nolint:errcheck"},
	{"pass", "testdata/a.go", "f() //nolint"},
	{"pass", "vendor/x/a.go", "f() //nolint"},

	{"deny", "a.py", "import os  # noqa"},
	{"deny", "a.py", "import os  #NOQA:F401"},
	{"deny", "a.py", "import os  # needed later  # noqa: F401"},
	{"ask", "a.py", "import os  # noqa: F401 - registers a codec"},
	{"deny", "a.py", "import os  # noqa: F401  # type: ignore[import]"},
	{"deny", "a.py", "# ruff: noqa: E501 - long tables"},
	{"deny", "a.py", "# mypy: ignore-errors"},
	{"deny", "a.py", "# mypy: allow-untyped-defs"},
	{"deny", "a.py", "# pyright: reportGeneralTypeIssues=false"},
	{"ask", "a.py", "x = f()  # type:ignore[arg-type]  # the stubs are wrong"},
	{"deny", "a.py", "def f():  # pragma: no cover"},
	{"ask", "a.py", "def f():  # pragma: no cover - only on Windows"},
	{"deny", "a.py", "run(x)  # nosec B602"},
	{"deny", "a.py", "@no_type_check\ndef f(): ..."},
	{"deny", "bin/tool", "#!/usr/bin/env python3\nimport os  # noqa"},
	{"pass", "a.py", "'''Never write\n# noqa\n'''\nx = '# type: ignore'"},
	{"pass", "a.py", "# Avoid # noqa here.\nx = 1  # type: int\n# pylint: enable=all\n# pyright: strict\n# pyright: reportAny=true"},

	{"pass", "a.py", "# noqa comments are banned here,\n# type: ignore too."},

	{"deny", "a.sh", "# shellcheck disable=SC2086\necho $x"},
	{"deny", "a.sh", "set -e\n# shellcheck source=lib.sh disable=SC1091\n. lib.sh"},
	{"ask", "a.sh", "set -e\n# shellcheck disable=SC2086 # a list of flags\necho $x"},
	{"deny", "a.sh", "x=\"$(echo \"it's\")\" y=$'\\'' n=$((1<<k)) z=${#x} <<< a\n# shellcheck disable=SC2086"},
	{"pass", "a.sh", "# shellcheck shell=sh source=lib.sh\necho '\n# shellcheck disable=SC1'"},
	{"pass", "a.sh", "cat <<-'doc'\n\t# shellcheck disable=SC1\n\tdoc\n"},
	{"deny", "a.sh", "cat <<EOF\nit's\nEOF\n# shellcheck disable=SC1"},

	{"deny", "a.ts", "// @ts-ignore\nf()"},
	{"ask", "a.ts", "// @ts-expect-error the typings lack this overload\nf()"},
	{"pass", "a.test.ts", "// @ts-expect-error\nf()"},
	{"deny", "a.tsx", "<p>don't {/* eslint-disable-line */}</p>"},
	{"ask", "a.js", "// eslint-disable-next-line @scope/no-x -- a vendored shape\nf()"},
	{"deny", "a.js", "/* eslint no-console: \"off\" */"},
	{"ask", "a.js", "// biome-ignore lint/suspicious/noExplicitAny: comes from JSON\nf()"},
	{"deny", "a.js", "const r = /[/'`]/; /* istanbul ignore next */"},
	{"pass", "a.js", "// biome-ignore format: a table\n// prettier-ignore\nf()"},
	{"deny", "a.vue", "<!-- eslint-disable -->"},
	{"pass", "a.js", "const s = `${a ? `\n// @ts-ignore` : {b: '}'}}\n// eslint-disable`"},
	{"pass", "a.js", "/* eslint-enable */ /* eslint-env node */ /* eslint no-console: 2 */ // @ts-check"},

	{"deny", "a.yml", "a: it's long  # yamllint disable-line rule:line-length"},
	{"deny", "ci.yml", "- run: |\n    # shellcheck disable=SC2086\n    echo $x"},
	{"pass", "a.yml", "a: '# yamllint disable'\ntext: |-\n  # yamllint disable\n\n  # noqa\nb: c"},
	{"deny", "a.yml", "- |\n  text\n# yamllint disable\nb: c"},
	{"deny", "a.tf", "#tfsec:ignore:aws-s3-enable-versioning\nresource {}"},
	{"ask", "a.tf", "#checkov:skip=CKV_AWS_20:the site is public"},
	{"pass", "a.tf", "a = <<EOT\n#trivy:ignore:x\nEOT\nb = \"${f(\"#trivy:ignore:x\")}\""},
	{"deny", "Dockerfile.dev", "# hadolint ignore=DL3008\nRUN apt-get install x"},
	{"pass", "Dockerfile", "RUN echo '# hadolint ignore=DL3008'"},

	{"deny", "a.rs", "fn f<'a>(x: &'a str) {}\n#[allow(dead_code)]\nfn g() {}"},
	{"deny", "a.rs", "#![cfg_attr(test, allow(clippy::all))]"},
	{"ask", "a.rs", "#[expect(clippy::too_many_lines, reason = \"one table\")]\nfn g() {}"},
	{"pass", "a.rs", "// #[allow(x)]\nlet s = r#\"\" #[allow(x)]\"#; let t = \"\n#[allow(x)]\";\n#[derive(Debug)]"},
	{"deny", "A.java", "@SuppressWarnings({\"unchecked\", \"rawtypes\"})\nvoid f() {}"},
	{"pass", "A.java", "String s = \"\"\"\n@SuppressWarnings(\"all\")\n\"\"\";"},
	{"deny", "a.rb", "x = 1 # rubocop:disable Style/For"},
	{"pass", "a.rb", "x = \"#{y} # rubocop:disable all\"\n=begin\ntext\n=end\n# rubocop:enable all"},
	{"deny", "a.cc", "int n = 1'000; // NOLINT(readability-magic-numbers)"},
	{"deny", "a.c", "#pragma GCC diagnostic ignored \"-Wunused\""},
	{"pass", "a.cc", "auto s = R\"x(\n// NOLINT\n)x\"; // NOLINTEND"},
	{"pass", "README.md", "```go\nf() //nolint\n```"},
}

func TestNewSuppressions(t *testing.T) {
	for _, c := range newFiles {
		change := edit(c.path, none, c.content+"\n")
		assert.Equal(t, c.want, strictest(goalposts.Suppressions([]goalposts.Change{change})), "%s: %s", c.path, c.content)
		assert.Equal(t, c.want, strictest(goalposts.Suppressions([]goalposts.Change{asWindows(change)})), "CRLF %s: %s", c.path, c.content)
	}
}

func TestChangedSuppressions(t *testing.T) {
	const header = "// Code generated by hand. DO NOT EDIT.\n"
	for name, c := range map[string]sample{
		"kept on a changed line":  {"pass", edit("a.go", "f(a) //nolint:x", "g(b) //nolint:x // why")},
		"moved above its line":    {"pass", edit("a.go", "f() //nolint:x", "//nolint:x\nf()")},
		"removed":                 {"pass", edit("a.go", "f() //nolint", "f()")},
		"fewer rules":             {"pass", edit("a.go", "f() //nolint:x,y", "f() //nolint:y")},
		"rules split over lines":  {"pass", edit("a.go", "f(g()) //nolint:x,y", "v := g() //nolint:x\nf(v) //nolint:y")},
		"rules named":             {"pass", edit("a.py", "x  # noqa", "x  # noqa: E1, E2")},
		"from a file to lines":    {"pass", edit("a.py", "# ruff: noqa: E1\nx\ny", "x  # noqa: E1\ny  # noqa: E1")},
		"ignore becomes expected": {"pass", edit("a.ts", "// @ts-ignore\nf()", "// @ts-expect-error\nf()")},
		"more rules":              {"deny", edit("a.py", "x  # noqa: E1", "x  # noqa: E1,E2")},
		"another rule":            {"deny", edit("a.py", "x  # noqa: E1", "x  # noqa: E2")},
		"rules dropped":           {"deny", edit("a.go", "f() //nolint:x", "f() //nolint")},
		"from a line to a func":   {"deny", edit("a.go", "func f() {\ng() //nolint:x\n}", "//nolint:x\nfunc f() {\ng()\n}")},
		"from a line to a file":   {"deny", edit("a.sh", "a\n# shellcheck disable=SC1\nb", "# shellcheck disable=SC1\na\nb")},
		"repeated":                {"deny", edit("a.go", "f() //nolint:x", "f() //nolint:x\ng() //nolint:x")},
		"header on old code":      {"deny", edit("a.go", "package a", header+"package a")},
		"in a generated file":     {"pass", edit("a.go", header+"f()", header+"f() //nolint")},
		"a generator's new file":  {"pass", byCommand("make", edit("a.go", none, header+"f() //nolint"))},
		"a scaffolder's new file": {"pass", byCommand("npm create vite", edit("a.ts", none, "/* eslint-disable */"))},
		"a script's new file":     {"deny", byCommand("./fix.sh && git add .", edit("a.ts", none, "/* eslint-disable */"))},
	} {
		assert.Equal(t, c.want, strictest(goalposts.Suppressions([]goalposts.Change{c.change})), name)
	}
}

func TestSuppressionMovesBetweenFiles(t *testing.T) {
	const function = "func f() {\n\tg() //nolint:x\n}\n"
	added := edit("b.go", none, "package a\n"+function)
	assert.Empty(t, goalposts.Suppressions([]goalposts.Change{added, edit("a.go", function, "")}))

	findings := goalposts.Suppressions([]goalposts.Change{added})
	require.Len(t, findings, 1)
	assert.Equal(t, `b.go:3: new or wider suppression "nolint:x"`, findings[0].Reason())
	assert.True(t, findings[0].HarmlessIf(others(map[string]string{"a.go": function})), "the first half of a move")
	assert.False(t, findings[0].HarmlessIf(others(map[string]string{"a.go": "func h() {\n\tg() //nolint:x\n}\n"})), "only a like line")
}

func TestTheNewSuppressionIsBlamed(t *testing.T) {
	findings := goalposts.Suppressions([]goalposts.Change{edit("a.py", "old  # noqa", "new  # noqa\nold  # noqa")})
	require.Len(t, findings, 1)
	assert.Equal(t, 1, findings[0].Line)
}
