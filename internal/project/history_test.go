package project

import (
	"testing"
	"time"

	"guardrails/internal/state"

	"github.com/stretchr/testify/assert"
)

func TestAHistoryCountsTheWorktreesOwnGatesByWeek(t *testing.T) {
	p, now := &Project{Store: state.Store{Dir: t.TempDir(), Shared: t.TempDir()}, Root: "/shop"}, time.Now()
	gate := func(daysAgo int, verdict state.Verdict, findings map[string]int) state.Run {
		return state.Run{Kind: state.GateRun, Root: p.Root, Time: now.AddDate(0, 0, -daysAgo), Verdict: verdict, Milliseconds: int64(daysAgo), Findings: findings}
	}
	history := p.History([]state.Run{
		gate(28, state.Failed, map[string]int{"too old": 1}),
		gate(7, state.Failed, map[string]int{"vet": 5, "test": 1}),
		gate(3, state.Failed, map[string]int{"vet": 1}),
		gate(1, state.Passed, nil),
		{Kind: state.GuardStop, Root: p.Root, Time: now},
		{Kind: state.GateRun, Root: "/other", Time: now},
		{Kind: state.GateRun, Root: p.Root, Agent: "helper", Time: now},
	}, now)
	assert.Equal(t, []Week{{Until: now.AddDate(0, 0, -7), Runs: 1, MedianMs: 7}, {Until: now.AddDate(0, 0, 0), Runs: 2, Passed: 1, MedianMs: 3}}, history.Weeks)
	assert.Equal(t, []Frequency{{"vet", 2}, {"test", 1}}, history.Frequent)
}
