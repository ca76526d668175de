package guards

import (
	"context"
	"fmt"
	"slices"

	"guardrails/internal/guardian/layout"
	"guardrails/internal/guardian/ledger"
)

func claimsGuard() Guard {
	return Guard{
		ID: ClaimsID, Family: Collisions,
		Doc: "Denies a write or a deletion under another actor's [claim](guardian.md), by any tool or command. " +
			"While a claim's file cannot be read, it denies every write but the one that mends it.",
		Examples: []Example{
			{"sed -i s/Mul/Times/ src/app.go", Deny, "another actor has claimed src/"},
			{"gofmt -w .", Deny, "it would rewrite src/app.go"},
			{"cp src/app.go copy.go", Pass, "reading is free"},
			{"black .", Pass, "no Python file is claimed"},
		},
		Judge: judgeClaims,
	}
}

func judgeClaims(ctx context.Context, in *Input) []Verdict {
	var verdicts []Verdict
	edits := slices.DeleteFunc(in.edits(ctx), func(t touch) bool { return in.Visitor.At(ctx, t.repo) == nil })
	hints := map[*ledger.Claim]string{}
	for _, t := range withoutLitter(ctx, edits) {
		visit := in.Visitor.At(ctx, t.repo)
		if visit.Layout.IsRecord(t.rel) {
			continue
		}
		if faults := visit.State.Faults(); len(faults) > 0 && t.rel != layout.FileName {
			verdicts = append(verdicts, Verdict{
				Action: Deny, Path: t.repo.Abs(t.rel), Hint: ledger.FaultHint,
				Reason: fmt.Sprintf("%s, so it is unknown whether %s is claimed", faults[0], t.rel),
			})
			continue
		}
		if len(visit.Others()) == 0 {
			continue
		}
		for _, rel := range in.filesOf(ctx, t) {
			if _, blocker := visit.At(rel); blocker != nil {
				if hints[blocker] == "" {
					hints[blocker] = wayIn(ctx, in, visit, blocker)
				}
				verdicts = append(verdicts, Verdict{
					Action: Deny, Path: t.repo.Abs(rel), Reason: in.show(t.repo.Abs(rel)) + ": " + blocker.Describe(visit.State.Now),
					Hint: hints[blocker],
				})
			}
		}
	}
	return verdicts
}

// wayIn says how the agent can come by a claim that is not its own.
func wayIn(ctx context.Context, in *Input, visit *ledger.Visit, c *ledger.Claim) string {
	runs := GuardianRuns(in.Effects, "")
	for _, h := range visit.Read(ctx).Pending() {
		accepting := slices.ContainsFunc(runs, func(run GuardianRun) bool { return slices.Contains(run.Args, h.ID) })
		if (accepting || visit.Me.GoesBy(h.To)) && ledger.SameName(h.From, c.Actor) && c.Scope.Overlaps(h.Files) {
			return fmt.Sprintf("the handoff %q brings this claim: run guardian handoff accept first, in a call of its own", h.ID)
		}
	}
	hint := fmt.Sprintf("work on other files, or ask %q for a handoff to %q", c.Actor, visit.Me.Name)
	if c.Session == "" {
		hint += "; if the user made this claim for you, guardian claim renew ID asks them to let you have it"
	}
	return hint
}
