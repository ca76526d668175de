package feedback_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"guardrails/internal/feedback"
)

func TestOfTwoEqualLinesTheAddedOneIsNew(t *testing.T) {
	old := feedback.Finding{Check: "lint", Rule: "errcheck", Path: "a.go", Line: 9, Source: "f.Close()", Around: "old"}
	added, moved := old, old
	added.Line, added.Around = 3, "added"
	moved.Path = "b.go"
	fresh, excused := feedback.Split([]feedback.Finding{added, moved}, []feedback.Finding{old})
	assert.Equal(t, []feedback.Finding{added}, fresh)
	assert.Equal(t, []feedback.Finding{moved}, excused)
}

func TestSplitExcusesExactlyWhatTheBaselineHas(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	some := func() (findings []feedback.Finding, counts map[string]int) {
		counts = map[string]int{}
		for range random.IntN(12) {
			pick := func() string { return fmt.Sprint(random.IntN(3)) }
			f := feedback.Finding{Rule: pick(), Source: pick(), Path: pick(), Around: pick()}
			findings = append(findings, f)
			counts[f.Rule+f.Source]++
		}
		return findings, counts
	}
	for range 500 {
		now, nowCounts := some()
		before, beforeCounts := some()
		want := 0
		for key, count := range nowCounts {
			want += max(count-beforeCounts[key], 0)
		}
		fresh, old := feedback.Split(now, before)
		assert.Len(t, fresh, want)
		assert.Len(t, old, len(now)-want)
	}
}

func TestAFingerprintIgnoresWhatVariesBetweenRuns(t *testing.T) {
	fingerprint := func(line int, message string) string {
		return feedback.Finding{Subject: "TestA", Line: line, Message: message}.Fingerprint()
	}
	assert.Equal(t, fingerprint(1, "at 0xc0001 after 1.5s"), fingerprint(9, "at 0xc0ff2 after 20ms"))
	assert.Equal(t, fingerprint(1, "12:01:02 dial 127.0.0.1:4001 /tmp/T1/001"), fingerprint(1, "12:09:30 dial 127.0.0.1:5002 /tmp/T2/002"))
	assert.NotEqual(t, fingerprint(1, "got -1"), fingerprint(1, "got 6"))
	assert.NotEqual(t, fingerprint(1, "wrong sum"), fingerprint(1, "panic"))
}

func TestAReportPutsTheWorstFirstAndCountsWhatItCuts(t *testing.T) {
	report := feedback.Report{Headline: "head", Footer: "foot", Findings: []feedback.Finding{
		{Check: "lint", Severity: feedback.Unclean, Path: "a.go", Line: 2, Message: "untidy", Rule: "r", Hint: "tidy"},
		{Check: "build", Severity: feedback.Broken, Path: "z.go", Line: 1, Message: "broken", Detail: []string{"why"}, Via: "make"},
	}}
	want := "head\n\nbuild (1):\nz.go:1: broken [file changed while `make` ran]\n    why\n\nlint (1):\na.go:2: untidy (r)\nhint: tidy\n\nfoot"
	assert.Equal(t, want, report.Capped(1000, "full.txt"))

	for i := range 300 {
		report.Findings = append(report.Findings, feedback.Finding{
			Check: "lint", Severity: feedback.Unclean, Path: "b.go", Line: i + 1, Message: strings.Repeat("é", i),
		})
	}
	for room := 200; room < 3000; room += 37 {
		text := report.Capped(room, "full.txt")
		assert.LessOrEqual(t, len(text), room)
		assert.Contains(t, text, "z.go:1")
		assert.True(t, strings.HasSuffix(text, fmt.Sprintf("foot\n%d more not shown.\nFull report: full.txt", 302-strings.Count(text, ".go:"))), text)
	}
}

func TestAnAnnotationKeepsToolOutputAsText(t *testing.T) {
	finding := feedback.Finding{Check: "go test", Path: "a,b:c.go", Line: 3, Message: "100%", Detail: []string{"::set-env name=X::y\r"}}
	assert.Equal(t, "::error title=go test,file=a%2Cb%3Ac.go,line=3::100%25%0A::set-env name=X::y%0D", finding.Annotation("error"))
}
