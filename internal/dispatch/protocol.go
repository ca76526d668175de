package dispatch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"guardrails/internal/changes"
	"guardrails/internal/config"
	"guardrails/internal/effects"
	"guardrails/internal/events"
	"guardrails/internal/feedback"
	"guardrails/internal/guardian/hold"
	"guardrails/internal/guardian/ledger"
	"guardrails/internal/guards"
	"guardrails/internal/liveness"
	"guardrails/internal/project"
	"guardrails/internal/state"
)

func newVisitor(event events.Event, client events.Client) *ledger.Visitor {
	agent := ledger.Agent{Session: event.Session, Sub: event.Agent, Client: string(client), Name: os.Getenv(ledger.ActorVariable)}
	if client == events.Claude { // another client may have inherited the variable
		agent.Process = liveness.Parse(os.Getenv("CLAUDE_PID"))
	}
	return &ledger.Visitor{Agent: agent}
}

// stayAtWork keeps the session's holds from lapsing.
func (h *hook) stayAtWork(p *project.Project) {
	if p.Repo != nil {
		hold.Touch(p.Repo, h.event.Session)
	}
}

// noteOnce tells the user of trouble that must not stop the agent.
func (h *hook) noteOnce(ctx context.Context, what string, err error) {
	if err != nil && h.update(ctx, func(session *state.Session) { session.NoticeOnce(what + oneLine(err)) }) != nil {
		h.notices = append(h.notices, what+oneLine(err))
	}
}

const ledgerTrouble = "claims and holds may be out of date: "

// recordCall renews the claims that a call works in, and tells its guardian commands which agent runs them.
func (h *hook) recordCall(ctx context.Context, predicted effects.Effects, calls map[*project.Project]*changes.Call) {
	activities := map[*ledger.Visit]ledger.Activity{}
	for p, call := range calls {
		activities[h.visitor.At(ctx, p.Repo)] = ledger.Activity{Paths: call.Named}
	}
	for _, run := range guards.GuardianRuns(predicted, h.visitor.Name) {
		visit := h.visitor.At(ctx, run.Repo)
		activity := activities[visit]
		activity.Intents = append(activity.Intents, &ledger.Intent{Call: h.event.CallID, Sub: h.event.Agent, Name: run.Name, Args: run.Args})
		activities[visit] = activity
	}
	for visit, activity := range activities {
		if visit != nil {
			h.noteOnce(ctx, ledgerTrouble, visit.Record(ctx, activity))
		}
	}
}

// recordChanges holds what a call has changed and renews the claims on it. It returns the files that no guard
// foresaw under another actor's claim.
func (h *hook) recordChanges(ctx context.Context, p *project.Project, result changes.Ended, open state.Call) (trespasses []feedback.Finding) {
	if p.Repo == nil {
		return nil
	}
	h.stayAtWork(p)
	visit, name := h.visitor.At(ctx, p.Repo), h.visitor.DefaultName()
	var own []string
	for _, file := range result.Files {
		var blocker *ledger.Claim
		if visit != nil {
			_, blocker = visit.At(file.Path)
		}
		switch {
		case result.Integrating || visit != nil && visit.Layout.IsRecord(file.Path):
		case blocker == nil:
			own = append(own, file.Path)
		case !slices.Contains(open.Asked, p.Repo.Abs(file.Path)) && p.Config.Guards[guards.ClaimsID] != config.Off:
			trespasses = append(trespasses, feedback.Finding{
				Check: "another actor's files", Severity: feedback.Goalpost, Path: file.Path, Subject: blocker.ID,
				Message: blocker.Describe(visit.State.Now), Via: project.Via([]changes.Change{file})[file.Path],
				Hint: "if your command did this, change these files no further, not even to undo it, and tell the user",
			})
		}
	}
	var err error
	if visit != nil {
		name = visit.Me.Name
		err = visit.Record(ctx, ledger.Activity{Paths: own, Over: func(intent *ledger.Intent) bool {
			return intent.Call == h.event.CallID && h.event.Background == ""
		}})
	}
	if len(own) > 0 {
		err = errors.Join(err, hold.Take(ctx, p.Repo, h.visitor.Agent, name, own))
	}
	h.noteOnce(ctx, ledgerTrouble, err)
	if trespasses = h.shownFindings(p, trespasses); len(trespasses) > 0 {
		h.noteOnce(ctx, "changed during an agent's call: ", fmt.Errorf("%s, which is %s", trespasses[0].Path, trespasses[0].Message))
	}
	return trespasses
}

// withoutOthersFiles keeps our fixers off what another actor has claimed.
func (h *hook) withoutOthersFiles(ctx context.Context, p *project.Project, files []changes.Change) []changes.Change {
	visit := h.visitor.At(ctx, p.Repo)
	return slices.DeleteFunc(slices.Clone(files), func(file changes.Change) bool {
		if visit == nil {
			return false
		}
		_, blocker := visit.At(file.Path)
		return blocker != nil || len(visit.State.Faults()) > 0
	})
}

// forgetIntents drops the agent's guardian commands that never ran, so that a refused one cannot pass for approved.
func (h *hook) forgetIntents(ctx context.Context) (err error) {
	for _, p := range h.places() {
		if visit := h.visitor.At(ctx, p.Repo); visit != nil {
			err = errors.Join(err, visit.Record(ctx, ledger.Activity{Over: func(intent *ledger.Intent) bool { return intent.Sub == h.event.Agent }}))
		}
	}
	return err
}

// endTurn frees the files that the turn has changed. A subagent's claims go to its parent, and its files stay held.
func (h *hook) endTurn(ctx context.Context, working func(sub string) bool) {
	err := h.forgetIntents(ctx)
	for _, p := range h.places() {
		if visit := h.visitor.At(ctx, p.Repo); h.event.Agent != "" && visit != nil {
			err = errors.Join(err, visit.Leave(ctx, h.visitor.Agent, false))
		} else if h.event.Agent == "" && p.Repo != nil {
			err = errors.Join(err, hold.Drop(ctx, p.Repo, h.event.Session, working))
		}
	}
	h.noteOnce(ctx, ledgerTrouble, err)
}

// inBackground is stillWorking for the events in which the client lists no background tasks.
func (h *hook) inBackground(sub string) bool { return sub != "" && h.session().Agent(sub).Working }

// leave ends the session's holds and, unless it goes on after /clear, its claims.
func (h *hook) leave(ctx context.Context) (err error) {
	for _, p := range h.places() {
		if p.Repo == nil {
			continue
		}
		if l, _ := ledger.Open(p.Repo); l != nil { // a broken layout was told at the start
			err = errors.Join(err, l.Leave(ctx, h.visitor.Agent, h.event.Source == "clear"))
		}
		err = errors.Join(err, hold.Drop(ctx, p.Repo, h.event.Session, func(string) bool { return false }))
	}
	return err
}

func joinTexts(texts ...string) string {
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "\n\n")
}
