package dispatch

import (
	"context"
	"fmt"
	"strings"

	"guardrails/internal/events"
	"guardrails/internal/feedback"
	"guardrails/internal/guardian/hold"
	"guardrails/internal/guardian/layout"
	"guardrails/internal/guardian/ledger"
	"guardrails/internal/guardian/page"
	"guardrails/internal/guardian/precommit"
	"guardrails/internal/project"
)

// briefingRoom leaves the standards their share of the answer.
const briefingRoom = events.ModelRoom * 2 / 3

// arrive records a session or subagent as present, and tells it how the repository is shared.
func (h *hook) arrive(ctx context.Context, p *project.Project) string {
	if p.Repo == nil {
		return ""
	}
	hold.Prune(p.Repo)
	l, err := ledger.Open(p.Repo)
	if l == nil {
		return ""
	}
	h.noteOnce(ctx, "the default layout applies until this is mended: ", err)
	arrival, err := l.Arrive(ctx, h.visitor.Agent, h.event.Source == "clear")
	if err != nil {
		h.noteOnce(ctx, ledgerTrouble, err)
		return ""
	}
	_ = precommit.Remember(p.Repo) // git's hook also looks on PATH
	return briefing(l, arrival)
}

func briefing(l *ledger.Ledger, arrival ledger.Arrival) string {
	me, now := arrival.Me, arrival.Now
	mode, _, _ := l.Layout.Mode(l.Tree()) // the audit reports a mode that cannot be read
	rule := "each has its own branch and worktree"
	if mode == layout.Shared {
		rule = "all work in this tree, so stage and commit only your own files, by name, and don't stash or switch branches"
	}
	lines := []string{
		fmt.Sprintf("Several agents share this repository. You are the actor %q. The mode is %s: %s.", me.Name, mode, rule),
		fmt.Sprintf("The router, %s, says where to find what. The board is %s.", l.Layout.Router, l.Layout.Board),
		`Claim files before you change them: guardian claim --task "WHAT FOR" PATH... When done: guardian release ID. To see all: guardian status`,
	}
	var faults, handoffs, lost, own, others []string
	for _, fault := range arrival.Faults() {
		faults = append(faults, fault.String())
	}
	for _, h := range arrival.Pending() {
		if me.GoesBy(h.To) {
			handoffs = append(handoffs, fmt.Sprintf("%s from %q: %q", page.OneLine(h.ID), h.From, feedback.Clip(page.OneLine(h.WorkItem), 80)))
		}
	}
	for _, c := range arrival.Lost {
		lost = append(lost, feedback.List(c.Scope, 3))
	}
	for _, c := range arrival.Active() {
		if line := feedback.List(c.Scope, 3) + ": " + c.Describe(now); me.Owns(c) {
			own = append(own, line)
		} else {
			others = append(others, line)
		}
	}
	text := strings.Join(lines, "\n")
	for _, section := range []struct {
		title string
		items []string
	}{
		{"No edit is allowed until these claims can be read; " + ledger.FaultHint, faults},
		{"Handoffs to you, which guardian handoff accept ID takes", handoffs},
		{"No longer yours, since another actor has claimed there", lost},
		{"Yours to work in", own},
		{"Claimed by others, so not yours to change", others},
	} {
		for i, item := range section.items {
			if i == 0 {
				text += "\n" + section.title + ":"
			} else if i == 8 || len(text) > briefingRoom-300 {
				text += fmt.Sprintf("\n- and %d more", len(section.items)-i)
				break
			}
			text += "\n- " + feedback.Clip(item, 250)
		}
	}
	return text
}
