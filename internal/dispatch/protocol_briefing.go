package dispatch

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"guardrails/internal/events"
	"guardrails/internal/feedback"
	"guardrails/internal/guardian/hold"
	"guardrails/internal/guardian/layout"
	"guardrails/internal/guardian/ledger"
	"guardrails/internal/guardian/messages"
	"guardrails/internal/guardian/page"
	"guardrails/internal/guardian/precommit"
	"guardrails/internal/project"
	"guardrails/internal/state"
	"guardrails/internal/toolmgr"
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
	h.noteOnce(ctx, messageTrouble, messages.Follow(p.Repo, h.event.Session, arrival.Me.Session))
	_ = precommit.Remember(p.Repo) // git's hook also looks on PATH
	if launcher := os.Getenv("GUARDRAILS_LAUNCHER"); launcher != "" && h.event.Source == "startup" {
		// After an update, neither the first claim nor the first commit should wait for a build.
		bin := filepath.Dir(launcher)
		p.Tools().WarmUp("guardian", toolmgr.Command{Path: filepath.Join(bin, "guardian"), Args: []string{"--version"}, Dir: bin})
	}
	return joinTexts(briefing(l, arrival, h.handoffsToTell(ctx, arrival.State, arrival.Me, true)), h.inboxReminder(ctx, p.Repo, arrival.State, arrival.Me, true))
}

const handoffsTitle = "Handoffs to you, which guardian handoff accept ID takes"

// news tells a session at its next prompt of what has been handed to it since it started, and of messages that it has left open.
func (h *hook) news(ctx context.Context) string {
	visit := h.visitor.At(ctx, h.project(h.event.Dir).Repo)
	if visit == nil {
		return ""
	}
	return joinTexts(withSection("", handoffsTitle, h.handoffsToTell(ctx, visit.Read(ctx), visit.Me, false)), h.inboxReminder(ctx, visit.Repo, visit.State, visit.Me, false))
}

func (h *hook) handoffsToTell(ctx context.Context, s *ledger.State, me ledger.Actor, again bool) (lines []string) {
	waiting := slices.DeleteFunc(s.Pending(), func(handoff *ledger.Handoff) bool { return !me.GoesBy(handoff.To) })
	if len(waiting) == 0 {
		return nil
	}
	_ = h.update(ctx, func(session *state.Session) { // a failure here is met again, and told, by the caller
		for _, handoff := range waiting {
			if session.FirstTime("handoff "+h.event.Agent+handoff.ID) || again {
				lines = append(lines, fmt.Sprintf("%s from %q: %q", page.OneLine(handoff.ID), handoff.From, feedback.Clip(page.OneLine(handoff.WorkItem), 80)))
			}
		}
	})
	return lines
}

func briefing(l *ledger.Ledger, arrival ledger.Arrival, handoffs []string) string {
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
		`To reach the others: guardian sessions list, then guardian messages send --to ID "TEXT". Guardian's MCP tools do all this too.`,
	}
	var faults, lost, own, others []string
	for _, fault := range arrival.Faults() {
		faults = append(faults, fault.String())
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
	text := withSection(strings.Join(lines, "\n"), "No edit is allowed until these claims can be read; "+ledger.FaultHint, faults)
	text = withSection(text, handoffsTitle, handoffs)
	text = withSection(text, "No longer yours, since another actor has claimed there", lost)
	text = withSection(text, "Yours to work in", own)
	return withSection(text, "Claimed by others, so not yours to change", others)
}

// withSection adds a list, as far as there is room.
func withSection(text, title string, items []string) string {
	const most, itemRoom = 8, 250
	for i, item := range items {
		if i == 0 {
			text = strings.TrimSpace(text + "\n" + title + ":")
		} else if i == most || len(text)+itemRoom > briefingRoom {
			return text + fmt.Sprintf("\n- and %d more", len(items)-i)
		}
		text += "\n- " + feedback.Clip(item, itemRoom)
	}
	return text
}
