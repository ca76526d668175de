package team

import (
	"context"
	"crypto/rand"
	"slices"
	"time"

	"guardrails/internal/coverage"
	"guardrails/internal/gitrepo"
	"guardrails/internal/guardian/audit"
	"guardrails/internal/guardian/layout"
	"guardrails/internal/guardian/ledger"
	"guardrails/internal/guardian/team/api"
	"guardrails/internal/project"
	"guardrails/internal/state"
)

// measurement is a report before the outbox has said what is new.
type measurement struct {
	report    api.Report
	runs      []state.Run // of this clone's worktrees, the oldest first
	knowledge []string
}

// isKnowledge picks the decisions and wiki pages, without those that init wrote or that only describe a folder.
func isKnowledge(l layout.Layout, p layout.Page) bool {
	return (p.Kind == layout.DecisionPage || p.Kind == layout.WikiPage) && !layout.IsAbout(p.Path) && p.Path != l.Rules()
}

func (c *Client) measure(ctx context.Context, actor string) (m measurement, err error) {
	l, err := ledger.Open(c.repo)
	if l == nil { // a broken layout is a finding
		return m, err
	}
	host, err := project.NewHost()
	if err != nil {
		return m, err
	}
	audited, records := audit.Run(ctx, l), l.Read(ctx)
	head, err := c.repo.Commit(ctx, "HEAD")
	if err != nil {
		return m, err
	}
	m.report = api.Report{
		ID: rand.Text(), Time: time.Now().UTC().Truncate(time.Millisecond),
		Actor: api.Line(actor), Branch: api.Line(c.repo.CurrentBranch(ctx)), Head: head, Mode: string(audited.Mode),
		Paths: map[string]string{
			"router": api.Line(l.Layout.Router), "quadro": api.Line(l.Layout.Board), "wiki": api.Line(l.Layout.Wiki),
			"decisoes": api.Line(l.Layout.Decisions), "trabalho": api.Line(l.Layout.Work),
			"claims": api.Line(l.Layout.Claims), "handoffs": api.Line(l.Layout.Handoffs),
		},
		Audit: api.Audit{Score: audited.Score, Errors: audited.Errors, Warnings: audited.Warnings, Rules: map[string]int{}},
		Pages: map[string]int{}, ActiveClaims: len(records.Active()), PendingHandoffs: len(records.Pending()),
	}
	for _, finding := range audited.Findings {
		m.report.Audit.Rules[finding.Rule]++
	}
	pages, _ := l.Layout.Pages(l.Tree())
	for _, p := range pages {
		if m.report.Pages[string(p.Kind)]++; isKnowledge(l.Layout, p) {
			m.knowledge = append(m.knowledge, p.Path)
		}
	}
	if record, err := host.Store.OfRepo(c.repo.Root).Repo(c.repo.Root); err == nil {
		m.report.Coverage = api.Coverage(coverage.Sum(project.StillThere(c.repo.Root, record.Coverage)))
	}
	m.runs = c.ownRuns(host.Store.Runs())
	return m, ctx.Err()
}

// ownRuns include those of a worktree that lay inside another and is gone, as an agent's soon is.
func (c *Client) ownRuns(all []state.Run) []state.Run {
	roots, foreign := c.repo.Worktrees(), map[string]bool{}
	return slices.DeleteFunc(all, func(run state.Run) bool {
		if !slices.ContainsFunc(roots, run.Within) {
			return true
		}
		if _, known := foreign[run.Root]; !known {
			there := gitrepo.Find(run.Root)
			foreign[run.Root] = there == nil || there.CommonDir != c.repo.CommonDir
		}
		return foreign[run.Root]
	})
}

// count completes the report with the runs after a moment, and returns the time of the last one.
func (m measurement) count(since time.Time) (report api.Report, until time.Time) {
	report, until = m.report, since
	for _, run := range m.runs {
		if !run.Time.After(since) {
			continue
		}
		switch until = run.Time; {
		case run.Kind == state.GuardStop && run.Action != "warn":
			report.StoppedCalls++
		case run.Kind != state.GateRun || run.Agent != "": // as in guardrails status, a subagent's gate is part of its parent's
		case run.Verdict == state.Passed:
			report.Gates.Passed++
		case run.Verdict == state.Failed:
			report.Gates.Failed++
		default:
			report.Gates.NotVerified++
		}
	}
	return report, until
}
