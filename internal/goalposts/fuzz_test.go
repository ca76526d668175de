package goalposts_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"guardrails/internal/goalposts"
	"guardrails/internal/goalposts/source"
)

// FuzzJudgements checks that no text crashes a scanner, and that a file is never at odds with itself.
func FuzzJudgements(f *testing.F) {
	for _, c := range newFiles {
		f.Add(c.path, "", c.content)
	}
	for _, samples := range []map[string]sample{testSamples(), protectedSamples()} {
		for _, c := range samples {
			f.Add(c.change.Path, string(c.change.Before), string(c.change.After))
		}
	}
	f.Fuzz(func(t *testing.T, path, before, after string) {
		file := source.Scan(path, []byte(after))
		require.Len(t, file.Code, len(file.Text))

		judge := func(c goalposts.Change) []goalposts.Finding {
			changes := []goalposts.Change{c}
			findings := append(goalposts.Suppressions(changes), goalposts.Tests(changes)...)
			if finding, objects := goalposts.ProtectionOf(path, nil).Judge(c); objects {
				findings = append(findings, finding)
			}
			return append(findings, goalposts.HandEdits(changes)...)
		}
		for _, finding := range judge(edit(path, before, after)) {
			require.NotEmpty(t, finding.Hint)
			if finding.HarmlessIf != nil {
				finding.HarmlessIf(others(map[string]string{path: before}))
			}
		}
		require.Empty(t, judge(edit(path, after, after)))
	})
}
