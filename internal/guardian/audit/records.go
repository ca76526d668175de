package audit

import (
	"cmp"
	"fmt"
	"time"

	"guardrails/internal/guardian/ledger"
	"guardrails/internal/guardian/page"
)

// abandonedAfter is how long a handoff may wait.
const abandonedAfter = 24 * time.Hour

func (a *auditor) addFaults(rule string, faults []ledger.Fault) {
	for _, fault := range faults {
		a.add(Finding{File: fault.File, Line: fault.Line, Severity: Error, Rule: rule, Message: fault.Problem, Hint: ledger.FaultHint})
	}
}

// lineOf finds a field in a record's file.
func (a *auditor) lineOf(rel, labels string) int {
	data, _ := a.tree.ReadFile(rel) // the file may be in another worktree only
	return page.ReadHeader(data).Field(labels).Line
}

func (a *auditor) checkClaims() {
	filed, faults := a.ledger.FiledClaims(a.tree)
	a.addFaults("unreadable-claim", faults)
	now := a.state.Now
	for _, onDisk := range filed {
		if c := cmp.Or(a.state.Claim(onDisk.ID), onDisk); c.Status(now) == ledger.Expired {
			a.add(Finding{
				File: onDisk.File, Line: a.lineOf(onDisk.File, "expires"), Severity: Warning, Rule: "expired-claim",
				Message: fmt.Sprintf("the claim of %q on %s expired at %s", c.Actor, c.Scope, ledger.Clock(c.Expires, now)),
				Hint:    "renew it, or run guardian claim prune",
			})
		}
	}
	for _, conflict := range a.state.Conflicts() {
		later := conflict.Later
		a.add(Finding{
			File: later.File, Line: a.lineOf(later.File, "scope"), Severity: Error, Rule: "conflicting-claims",
			Message: fmt.Sprintf("%s of %q overlaps %s, %s, which is earlier and holds", conflict.LaterScope, later.Actor, conflict.EarlierScope, conflict.Earlier.Describe(now)),
			Hint:    "release the later claim, and claim what is free", subject: conflict.Earlier.ID + " " + later.ID,
		})
	}
}

func (a *auditor) checkHandoffs() {
	_, faults := a.ledger.FiledHandoffs(a.tree)
	a.addFaults("unreadable-handoff", faults)
	for _, h := range a.state.Pending() {
		if a.state.Now.Sub(h.Created) > abandonedAfter {
			a.add(Finding{
				File: h.File, Line: a.lineOf(h.File, "status"), Severity: Warning, Rule: "abandoned-handoff",
				Message: fmt.Sprintf("the handoff from %q to %q has waited since %s", h.From, h.To, ledger.Clock(h.Created, a.state.Now)),
				Hint:    "accept it, or run guardian handoff cancel",
			})
		}
	}
}
