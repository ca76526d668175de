package guards

import (
	"context"
	"fmt"
	"time"

	"guardrails/internal/guardian/hold"
)

func unfinishedTurnGuard() Guard {
	return Guard{
		ID: "unfinished-turn", Family: Collisions,
		Doc: "Denies an edit to a file that another session in the same worktree has changed in a turn that has not ended. It needs no set-up. " +
			"The hold lapses two minutes after that session's last call, and gives way to a claim, a release and a handoff.",
		Examples: []Example{
			{"echo more >> README.md", Deny, "another session is in the middle of changing README.md"},
			{"echo more >> notes.txt", Pass, "it has not touched notes.txt"},
		},
		Judge: judgeUnfinishedTurn,
	}
}

func judgeUnfinishedTurn(ctx context.Context, in *Input) []Verdict {
	if in.Visitor == nil {
		return nil
	}
	var verdicts []Verdict
	holds := map[string]map[string]hold.Hold{}
	for _, t := range append(in.edits(ctx), in.stashedHolds(ctx)...) {
		if holds[t.repo.Root] == nil {
			holds[t.repo.Root] = hold.Against(t.repo, in.Visitor.Session)
		}
		// A formatter or a package manager builds on what is in the file, and loses none of it.
		if len(holds[t.repo.Root]) == 0 || t.derived {
			continue
		}
		for _, rel := range in.filesOf(ctx, t) {
			held, isHeld := holds[t.repo.Root][rel]
			if !isHeld {
				continue
			}
			if visit := in.Visitor.At(ctx, t.repo); visit != nil {
				if own, blocker := visit.At(rel); len(own) > 0 || blocker != nil || visit.Read(ctx).GaveUp(rel, held.Changed) {
					continue
				}
			}
			verdicts = append(verdicts, Verdict{
				Action: Deny, Path: t.repo.Abs(rel),
				Reason: fmt.Sprintf("%s: another session, %q, changed it %s ago and has not finished its turn",
					in.show(t.repo.Abs(rel)), held.By, time.Since(held.Changed).Round(time.Second)),
				Hint: "work on other files and come back, or tell the user; the file is free when that turn ends or has made no call for two minutes",
			})
		}
	}
	return verdicts
}

// stashedHolds lists the held files that a stash would take out from under their session.
func (in *Input) stashedHolds(ctx context.Context) (touches []touch) {
	for _, g := range in.gitRuns(ctx) {
		verb, takes := sweepOf(g)
		if verb != "stash" || takes == nil {
			continue
		}
		repo := g.repo(in)
		if repo == nil || len(hold.Against(repo, in.Visitor.Session)) == 0 {
			continue
		}
		for _, file := range in.worktree(ctx, repo).unsaved {
			if !file.Ignored && takes(repo, file) {
				touches = append(touches, touch{repo: repo, rel: file.Path, by: "git " + g.Sub})
			}
		}
	}
	return touches
}
