package guards

import (
	"context"
	"fmt"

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
	for _, t := range in.touches() {
		visit := in.Visitor.At(ctx, t.repo)
		if visit == nil || visit.Layout.IsRecord(t.rel) {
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
				verdicts = append(verdicts, Verdict{
					Action: Deny, Path: t.repo.Abs(rel), Reason: in.show(t.repo.Abs(rel)) + ": " + blocker.Describe(visit.State.Now),
					Hint: fmt.Sprintf("work on other files, or ask %q for a handoff to %q", blocker.Actor, visit.Me.Name),
				})
			}
		}
	}
	return verdicts
}
