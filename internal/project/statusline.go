package project

import (
	"strings"

	"guardrails/internal/coverage"
	"guardrails/internal/feedback"
	"guardrails/internal/state"
)

// StatusLine is where the worktree stands, in a few words. It starts no process.
func (p *Project) StatusLine(session string) string {
	record, _ := p.Store.OfRepo(p.Root).Repo(p.Root) // the verdict tells of a record that cannot be read
	parts := []string{"guardrails"}
	switch last := p.LastVerdict(); {
	case last.Summary == unchecked:
		parts = append(parts, "changes not checked yet")
	case last.Time.IsZero() && last.Verdict == state.Passed || last.Summary == neverRun:
		parts = append(parts, "no changes")
	case last.Verdict == state.Passed:
		parts = append(parts, "✓ passed")
	default:
		parts = append(parts, "✗ "+string(last.Verdict)+": "+feedback.Clip(strings.Join(strings.Fields(last.Summary), " "), 50))
	}
	if sum := coverage.Sum(record.Coverage); sum.Total > 0 {
		parts = append(parts, "coverage "+sum.Percent())
	}
	if store, found := p.Store.OfSession(session); found && store.Session(session).Paused {
		parts = append(parts, "gate paused")
	}
	return strings.Join(parts, " · ")
}
