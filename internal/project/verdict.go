package project

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path"
	"time"

	"guardrails/internal/coverage"
	"guardrails/internal/feedback"
	"guardrails/internal/runner"
	"guardrails/internal/state"
)

// Record keeps a verdict as the project's last, and adds the run to the log.
func (p *Project) Record(ctx context.Context, gate state.Gate, run state.Run, outcome runner.Outcome) (err error) {
	run.Kind, run.Root, run.Verdict, run.Findings = state.GateRun, p.Root, gate.Verdict, map[string]int{}
	for _, finding := range outcome.Findings {
		run.Findings[finding.Kind()]++
	}
	if gate.Time = time.Now(); run.Agent == "" { // a subagent's stop is no verdict on the turn
		err = p.Store.UpdateRepo(ctx, p.Root, func(repo *state.Repo) {
			repo.LastGate, repo.LastSession = &gate, cmp.Or(run.Session, repo.LastSession)
			repo.Coverage = StillThere(p.Root, repo.Coverage)
			maps.Copy(repo.Coverage, outcome.Coverage)
			run.Coverage = coverage.Sum(repo.Coverage)
			for _, finding := range outcome.Flaky {
				repo.AddFlaky(path.Dir(finding.Path), finding.Subject, gate.Time)
			}
		})
	}
	return errors.Join(err, p.Store.Log(ctx, run))
}

func (p *Project) knownFlaky(finding feedback.Finding) bool {
	record, err := p.Store.Repo(p.Root)
	return err == nil && record.FlakyIndex(path.Dir(finding.Path), finding.Subject) >= 0
}

// Summaries of LastVerdict when no gate has spoken.
const (
	neverRun  = "no session or gate has run here"
	unchecked = "an agent has changed files, and no turn has ended since"
)

// LastVerdict is where the project stands. Changes on which no turn has ended, as when a session was
// killed or ran out of turns, make it not verified. So does never having seen a session.
func (p *Project) LastVerdict() state.Gate {
	record, err := p.Store.OfRepo(p.Root).Repo(p.Root)
	last := state.Gate{Verdict: state.Passed, Summary: "no agent has changed anything here"}
	switch {
	case err != nil:
		return state.Gate{Verdict: state.NotVerified, Summary: err.Error()}
	case record.LastGate != nil:
		last = *record.LastGate
	case record.LastSession == "":
		last = state.Gate{Verdict: state.NotVerified, Summary: neverRun}
	}
	if last.Verdict != state.Failed && p.Journal("").Glimpse().PendingSince(last.Time) {
		return state.Gate{Verdict: state.NotVerified, Summary: unchecked}
	}
	return last
}

// ErrNoSession means that a command which acts on a session found none.
var ErrNoSession = errors.New("no agent session is known here")

// Session finds the session that a command acts on: the one it was started from, else the project's latest.
func (p *Project) Session() (id string, store state.Store, err error) {
	if id = ShellSession(); id != "" {
		if store, found := p.Store.OfSession(id); found {
			return id, store, nil
		}
		return "", store, ErrNoSession
	}
	store = p.Store.OfRepo(p.Root)
	record, err := store.Repo(p.Root)
	if err == nil && record.LastSession == "" {
		err = ErrNoSession
	}
	return record.LastSession, store, err
}
