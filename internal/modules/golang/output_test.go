package golang

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"guardrails/internal/feedback"
	"guardrails/internal/tree"
)

const (
	compilerOutput = "# example.com/a\n./a b.go:3:8: cannot use x\n\thave (int)\n/work/m/guardrails-stand-ins/m/c.go:4: other\n"
	testStream     = `{"Action":"run","Package":"p","Test":"TestA"}
{"Action":"output","Package":"p","Test":"TestA","Output":"    a_test.go:3: bad\n"}
{"Action":"fail","Package":"p","Test":"TestA"}
{"Action":"run","Package":"p","Test":"TestSlow"}
{"Action":"run","Package":"p","Test":"TestSlow/sub"}
{"Action":"output","Pack`
)

func TestCompilerOutputBecomesFindings(t *testing.T) {
	findings := output{tree: tree.Tree{Root: t.TempDir()}, dir: "m"}.buildErrors(compilerOutput, "")
	if assert.Len(t, findings, 2) {
		assert.Equal(t, "m/a b.go:3: cannot use x", findings[0].String())
		assert.Equal(t, []string{"have (int)"}, findings[0].Detail)
		assert.Equal(t, "m/c.go:4: other", findings[1].String())
	}
}

func TestACutOffRunKeepsItsFailuresAndNamesWhatHung(t *testing.T) {
	runs, _ := readTestEvents([]byte(testStream))
	runs[0].hungBefore, runs[0].tests[2].started = time.Now().Add(-time.Minute), time.Now()
	runs[0].tests[1].started = time.Now()
	assert.Equal(t, []string{"TestSlow/sub"}, runs[0].stuck())
	findings := runs[0].findings(output{tree: tree.Tree{Root: t.TempDir()}})
	if assert.Len(t, findings, 1) {
		assert.Equal(t, "TestA failed: bad", findings[0].Message)
	}
}

func TestAnAssertionLibrarysFailureFitsOneLine(t *testing.T) {
	finding := feedback.Finding{Message: "TestA failed"}
	new(packageRun).describeLog(&finding, output{tree: tree.Tree{Root: t.TempDir()}}, []string{
		"a_test.go:2: setting up", "a_test.go:3:", "Error Trace:\t/x/a_test.go:3", "Error:      \tNot equal:", "expected: 1", "actual  : 2", "Test:       \tTestA",
	})
	assert.Equal(t, "TestA failed: Not equal: expected: 1 actual : 2", finding.Message)
	assert.Equal(t, []string{"a_test.go:2: setting up"}, finding.Detail)
}

func FuzzToolOutput(f *testing.F) {
	f.Add([]byte(compilerOutput))
	f.Add([]byte(testStream))
	f.Add([]byte(`{"Issues":[{"FromLinter":"govet","Text":"printf: x","Pos":{"Filename":"a.go","Line":1}}],"Report":{}}`))
	f.Add([]byte("# a\n{\n\t\"a\": {}\n}\n"))
	f.Add([]byte("+++ tidy/go.mod\n-require a.b/c v1.0.0 // indirect\n+require a.b/c v1.0.0\n"))
	f.Add([]byte("package a // a.go:1.2,3.4 1 1\nfunc (t *T[K]) f() { if a { b() } else if c { d() } }\n"))
	out := output{tree: tree.Tree{Root: f.TempDir()}}
	f.Fuzz(func(t *testing.T, data []byte) {
		findings := out.buildErrors(string(data), "fallback")
		runs, _ := readTestEvents(data)
		for _, run := range runs {
			findings = append(findings, run.findings(out)...)
		}
		findings = append(findings, tidyFindings(".", data, data)...)
		statementsOf(data, coveredRanges(data)["a.go"])
		linted, _ := readLintReport(out, data)
		for _, finding := range append(findings, linted.Findings...) {
			assert.NotEmpty(t, finding.Check)
		}
		assert.LessOrEqual(t, len(jsonObjects(data)), len(data))
	})
}
