package goanalysis

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"guardrails/internal/modules/golang/protocol"
)

func TestPlantedBugsAreFoundAndNothingElse(t *testing.T) {
	f := newFixture(t, "")
	require.NoError(t, os.Remove(f.path("go.mod")))
	require.NoError(t, os.CopyFS(f.ModuleDir, os.DirFS("testdata/planted")))
	f.Packages[0].Path = "example.com/planted"

	var want, got []string
	files, _ := filepath.Glob(f.path("*.go"))
	for _, file := range files {
		content, err := os.ReadFile(file)
		require.NoError(t, err)
		for i, line := range strings.Split(string(content), "\n") {
			_, checks, _ := strings.Cut(line, "// want ")
			for check := range strings.FieldsSeq(checks) {
				want = append(want, fmt.Sprintf("%s:%d %s", filepath.Base(file), i+1, check))
			}
		}
	}
	response := Check(f.CheckRequest)
	require.Empty(t, response.Declined)
	require.Empty(t, response.CompileErrors)
	for _, each := range response.Issues {
		check := each.Linter
		if check == protocol.Govet || check == protocol.Staticcheck {
			check, _, _ = strings.Cut(each.Text, ":")
		}
		got = append(got, fmt.Sprintf("%s:%d %s", filepath.Base(each.File), each.Line, check))
	}
	slices.Sort(got)
	assert.ElementsMatch(t, want, slices.Compact(got))
}

func TestHalfFinishedWorkIsQuietAndHidesNothing(t *testing.T) {
	newFixture(t, `
-- a.go --
package m

import (
	"context"
	"os"
	"strings"
)

func notCalledYet(ctx context.Context) {
	upper := strings.ToUpper("a")
	count := 1
	count = 2
	ctx, cancel := context.WithCancel(ctx)
later:
	for range 2 {
		save(ctx)
	}
}

func save(context.Context) error {
	count := 1
	count = 2
	println(count)
	return nil
}
`).expect("a.go:16: Error return value is not checked", "a.go:21: ineffectual assignment to count")
}

func TestCompileErrorsAreReportedWhereTheyAre(t *testing.T) {
	f := newFixture(t, `
-- a.go --
package m

import "example.com/m/dep"

func F() { dep.G(1) }
-- dep/dep.go --
package dep

func G() {}
`)
	f.expect(`a.go:5: too many arguments in call to dep.G have \(number\) want \(\)`)
	f.write("dep/dep.go", "package dep\n\nfunc G(int) { missing() }\n")
	f.expect("dep/dep.go:3: undefined: missing")
	f.write("dep/dep.go", "package dep\n\nfunc G(int) { ( }\nfunc (\n")
	f.expect("dep/dep.go:3: syntax error")
	f.write("dep/dep.go", "\ufeffpackage dep\r\n\r\nfunc G(int) error { return nil }\r\n")
	f.expect("a.go:5: Error return value of `dep.G`")
	f.write("b.go", "package m\n\nfunc F() {}\n")
	f.expect("b.go:3: F redeclared in this block")
	f.write("b.go", "")
	f.expect("b.go:1: syntax error")
}

func TestSettingsChangeWhatIsFound(t *testing.T) {
	f := newFixture(t, `
-- a.go --
package m

import . "example.com/m/dep"

func F(v any) {
	T{}.Save()
	_ = Load()
	println(v.(int))
}
-- dep/dep.go --
package dep

type T struct{}

func (T) Save() error { println(); return nil }
func Load() error { println(); return nil }
`)
	f.expect("a.go:3: ST1001", "a.go:6: Error return")
	f.Settings = protocol.Settings{DotImports: []string{"example.com/m/dep"}, StatusCodes: []string{}, Errcheck: protocol.ErrcheckSettings{
		Blank: true, TypeAssertions: true, ExcludeFunctions: []string{"(example.com/m/dep.T).Save"},
	}}
	f.expect("a.go:7: Error return", "a.go:8: Error return")
}

func TestExternalTestsSeeWhatOwnTestsAdd(t *testing.T) {
	newFixture(t, `
-- a.go --
package m

type T struct{}
-- export_test.go --
package m

func (T) Reset() error { return nil }
-- fake/fake.go --
package fake

import "example.com/m"

func New() m.T { return m.T{} }
-- a_test.go --
package m_test

import "example.com/m/fake"

func reset() { fake.New().Reset() }
`).expect("a_test.go:5: Error return value of .*Reset")
}

func TestCodeAfterALineCommentIsAnotherFiles(t *testing.T) {
	newFixture(t, "-- a.go --\npackage m\n\nfunc f() error { println(); return nil }\nfunc e() { f() }\n\n//line grammar.go:1\nfunc g() { f() }\n").
		expect("a.go:4: Error return")
}

func TestItDeclinesWhatOnlyTheGoCommandCanJudge(t *testing.T) {
	for source, reason := range map[string]string{
		`import "C"`:                            "uses cgo",
		`import _ "example.com/m/missing"`:      "no package provides",
		`import _ "./..."`:                      "no import path",
		`import _ "example.com/m/cycle"`:        "imports itself",
		`import _ "example.com/m/cmd"`:          "may not import",
		`import _ "example.com/m/x/internal/y"`: "may not import",
	} {
		t.Setenv("CGO_ENABLED", "1")
		newFixture(t, "-- a.go --\npackage m\n"+source+`
-- cycle/c.go --
package cycle
import _ "example.com/m"
-- cmd/main.go --
package main
-- x/internal/y/y.go --
package y
`).expect("declined: .*" + reason)
	}
}

func TestServeRefusesWhatIsNoRequest(t *testing.T) {
	assert.ErrorContains(t, Serve(strings.NewReader("{"), nil), "reading the request")
}
