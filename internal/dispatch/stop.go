package dispatch

import (
	"context"
	"errors"
	"slices"
	"time"

	"guardrails/internal/changes"
	"guardrails/internal/config"
	"guardrails/internal/events"
	"guardrails/internal/feedback"
	"guardrails/internal/project"
	"guardrails/internal/runner"
	"guardrails/internal/state"
)

// review is one project's part in the end of a turn.
type review struct {
	project *project.Project
	journal *changes.Journal
	work    changes.Work
	outcome runner.Outcome
	moved   []feedback.Finding // goalposts
	// waits is set if the work is to be gated at a later stop, whether or not anything changes.
	waits   bool
	elapsed time.Duration
}

// stop gates what an agent has changed. For a subagent that is the static checks of its own files.
func (h *hook) stop(ctx context.Context) (events.Decision, error) {
	if h.event.Internal {
		return events.Decision{}, nil
	}
	unrecorded, forget := h.Store.Unrecorded(h.event.Session, h.event.Agent)
	if err := h.update(ctx, func(session *state.Session) {
		if session.Agent(h.event.Agent).Calls = nil; unrecorded {
			session.AddGap(unseen + "a hook was killed, or could not write its state")
		}
	}); err != nil {
		return events.Decision{}, err
	}
	forget()
	if err := h.closeCalls(ctx, h.endedByStop); err != nil {
		h.noteBlindSpot(ctx, err)
	}
	scope := changes.Scope{Agent: h.agent}
	if h.agent.Sub == "" {
		scope.Skip = func(by []string) bool { return slices.ContainsFunc(by, h.stillWorking) }
	}
	reviews, err := h.pendingWork(ctx, scope)
	if err != nil {
		return events.Decision{}, err
	}

	yield := h.session().Agent(h.event.Agent).Yield
	if !h.project(h.event.Dir).Config.Gate.Yield {
		yield = ""
	}
	for _, r := range reviews {
		if yield == "" {
			h.examine(ctx, r)
		}
	}
	if ctx.Err() != nil {
		return events.Decision{}, context.Cause(ctx)
	}

	var end ending
	if err := h.update(ctx, func(session *state.Session) { end = h.weigh(session, reviews, yield) }); err != nil {
		return events.Decision{}, err
	}
	if end.action != blocks {
		h.endTurn(ctx, h.stillWorking)
	}
	if h.turnIsGreen = end.verdict == "" || end.verdict == state.Passed; end.verdict == "" {
		return events.Decision{}, nil
	}
	decision, reportPath := h.announce(end)
	return decision, h.conclude(ctx, scope, reviews, end, reportPath)
}

// stillWorking reports whether a subagent goes on in the background. The client's list can name
// a workflow in place of its agents, so any that has started and not stopped counts while the list is not empty.
func (h *hook) stillWorking(sub string) bool {
	return sub != "" && (slices.Contains(h.event.Running, sub) || len(h.event.Running) > 0 && h.session().Agent(sub).Working)
}

func (h *hook) endedByStop(call *changes.Call) bool {
	if call.Task != "" {
		return h.event.Running != nil && !slices.Contains(h.event.Running, call.Task)
	}
	return call.Agent == h.agent || h.agent.Sub == "" && !h.stillWorking(call.Agent.Sub)
}

// pendingWork finds the repositories in which something has changed since the last verdict. If
// nothing has, it asks git nothing.
func (h *hook) pendingWork(ctx context.Context, scope changes.Scope) ([]*review, error) {
	var reviews []*review
	for _, p := range h.places() {
		if p.Repo == nil {
			continue
		}
		journal := p.Journal(h.event.Session)
		glimpse, known := journal.Glimpse(), h.session().Places[p.Root]
		if known != nil && known.JournalID != "" && known.JournalID != glimpse.ID || h.session().Rebuilt {
			if err := h.enter(ctx, p, glimpse.ID); err != nil {
				return nil, err
			}
			glimpse = journal.Glimpse()
		}
		if !glimpse.Busy(h.agent) {
			continue
		}
		work, err := journal.Work(ctx, scope)
		if err != nil {
			return nil, err
		}
		if work.Pending || len(work.Disputed) > 0 {
			reviews = append(reviews, &review{project: p, journal: journal, work: work})
		}
	}
	return reviews, nil
}

// examine runs the outcome check and the gate, unless something says not to.
func (h *hook) examine(ctx context.Context, r *review) {
	unverified := func(reason string) { r.outcome.Problems = append(r.outcome.Problems, runner.Problem{Text: reason}) }
	started := time.Now()
	switch {
	case !r.work.Pending || len(r.work.Changes) == 0:
	case h.session().Paused:
		unverified("the gate is paused; /guardrails:resume turns it back on")
	case h.event.Planning:
		r.waits = true
		unverified("the gate does not run in plan mode")
	case r.work.Integrating:
		r.waits = true
		unverified("the gate waits until the merge or rebase is finished")
	default:
		p := h.holdRepoConfig(ctx, r.project, r.work.Changes)
		change := p.WorkChange(ctx, r.work)
		r.moved = movedGoalposts(p, r.work.Changes)
		change.Tree = withConfigFromBefore(change.Tree, r.work.Changes, r.moved)
		r.outcome = p.Runner().Gate(ctx, change, h.agent.Sub == "")
		r.audit(ctx)
		// The baseline has today's content of such a file, so it would fail for the same reason.
		if slices.ContainsFunc(r.outcome.Old, func(f feedback.Finding) bool { return f.Severity == feedback.Failing }) {
			for _, file := range r.work.Changes {
				if file.Opaque() && slices.Contains(change.Files, file.Path) {
					unverified("tests fail, and " + file.Path + " is too secret or too large to be undone in the baseline")
				}
			}
		}
		if p.ConfigErr != nil {
			text := "the config is broken, so the last good one was used: " + oneLine(p.ConfigErr)
			r.outcome.Problems = append(r.outcome.Problems, runner.Problem{Text: text, Key: text, Blocks: true})
		}
	}
	if len(r.work.Undone) > 0 && !r.work.Integrating {
		if commit, found := r.project.Repo.LeftBehind(ctx, h.session().Started, r.work.Undone); found {
			unverified("commit " + commit[:7] + " is on a branch that is not checked out, so it was not gated")
		}
	}
	if len(r.work.Disputed) > 0 {
		unverified("these files changed while several sessions ran commands, and no agent answers for them: " + feedback.List(r.work.Disputed, 5))
	}
	r.elapsed = time.Since(started)
}

// conclude records the verdict in each project, and unless the turn goes on, in its journal.
func (h *hook) conclude(ctx context.Context, scope changes.Scope, reviews []*review, end ending, reportPath string) error {
	if here := h.project(h.event.Dir); end.verdict != state.Passed && !slices.ContainsFunc(reviews, func(r *review) bool { return r.project == here }) {
		// Whoever asks for the verdict asks where the session ran.
		reviews = append(reviews, &review{project: here, journal: here.Journal(h.event.Session)})
	}
	var failures []error
	for _, r := range reviews {
		if (end.action != blocks || end.stalled) && !r.waits {
			conclusion := changes.Conclusion{Passed: end.verdict == state.Passed && r.work.Pending}
			for _, finding := range r.moved {
				// A config stays unapproved, so that the one from before goes on applying.
				if h.agent.Sub == "" && finding.Path != config.FileName && !isCheckConfig(finding.Path) {
					conclusion.Shown = append(conclusion.Shown, finding.Path)
				}
			}
			failures = append(failures, r.journal.Conclude(ctx, scope, r.work, conclusion))
		}
		outcome := r.outcome
		outcome.Findings = slices.Concat(outcome.Findings, r.moved)
		failures = append(failures, r.project.Record(ctx,
			state.Gate{Verdict: end.verdict, Summary: end.summary(), Report: reportPath},
			state.Run{
				Session: h.event.Session, Agent: h.event.Agent, Action: string(end.action),
				Files: len(r.work.Changes), Milliseconds: r.elapsed.Milliseconds(),
			},
			outcome))
	}
	return errors.Join(failures...)
}
