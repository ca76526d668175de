package dispatch

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"guardrails/internal/changes"
	"guardrails/internal/events"
	"guardrails/internal/gitrepo"
	"guardrails/internal/modules"
	"guardrails/internal/project"
	"guardrails/internal/state"
)

// sessionStart gives the model the standards of the languages present. It fires again after compaction.
func (h *hook) sessionStart(ctx context.Context) (events.Decision, error) {
	h.updatesAtStart()
	p := h.project(h.event.Dir)
	files := p.Files(ctx)
	decision := events.Decision{Reason: joinTexts(h.arrive(ctx, p), standards(p, files))}
	err := h.update(ctx, func(session *state.Session) {
		noteConfig(session, p)
		if repo := gitrepo.Find(h.event.Dir); p.Repo == nil && repo != nil && repo.Root != h.Home {
			session.NoticeOnce("git is not installed, so turns are not verified")
		}
		if h.event.Source == "compact" { // the model has forgotten what it was told
			session.Agent("").Reported = nil
		}
	})
	if h.session().Places[p.Root] == nil {
		err = errors.Join(err, h.enter(ctx, p, ""))
	}
	if err != nil {
		h.notices = append(h.notices, oneLine(err))
	}

	if h.Store.Prune() && p.Repo != nil {
		_ = p.Journal(h.event.Session).Prune(ctx, state.KeepSessions) // the next start tries again
	}
	if p.Repo != nil {
		for _, tool := range p.Runner().Missing(ctx, files) {
			_ = p.Tools().InstallInBackground(tool) // the gate reports a failure when it needs the tool
		}
	}
	return decision, nil
}

// subagentStart repeats the standards, which do not reach a subagent otherwise.
func (h *hook) subagentStart(ctx context.Context) (events.Decision, error) {
	p := h.project(h.event.Dir)
	if err := h.update(ctx, func(session *state.Session) { session.Agent(h.event.Agent).Working = true }); err != nil {
		h.noteBlindSpot(ctx, err)
	}
	return events.Decision{Reason: joinTexts(h.arrive(ctx, p), standards(p, p.Files(ctx)))}, nil
}

func standards(p *project.Project, files []string) string {
	present := slices.DeleteFunc(p.Runner().Enabled(), func(module modules.Module) bool {
		return !slices.ContainsFunc(files, func(path string) bool { return module.Match(p.Tree(), path) && !p.Config.Excluded(path) })
	})
	if len(present) == 0 {
		return ""
	}
	lines := []string{"Guardrails checks what you change, by any tool or command. Only problems that you add count."}
	for _, module := range present {
		lines = append(lines, module.Standards(p.Config.Config))
	}
	lines = append(lines, "Fix causes: don't add suppressions, skip or delete tests, or loosen the checks' config.")
	if p.Config.Gate.Yield && p.Repo != nil {
		lines = append(lines, `To end a turn red on purpose (a failing test first, a question), run: guardrails yield "REASON"`)
	}
	return strings.Join(lines, "\n")
}

// prompt starts a turn, and takes the user's pause and resume, which no agent can type.
func (h *hook) prompt(ctx context.Context) (events.Decision, error) {
	h.holdUpdates()
	if !h.event.ByPerson {
		return events.Decision{}, errors.Join(
			h.closeCalls(ctx, func(call *changes.Call) bool { return call.Task != "" && slices.Contains(h.event.Finished, call.Task) }),
			h.update(ctx, func(session *state.Session) { session.IdleSince = time.Time{} }))
	}
	command, _, _ := strings.Cut(strings.TrimSpace(h.event.Prompt), " ")
	if pause := command == "/guardrails:pause"; pause || command == "/guardrails:resume" {
		return events.Decision{Action: events.Block, Reason: PauseConfirmation(pause)},
			h.update(ctx, func(session *state.Session) { session.Paused = pause })
	}
	h.endTurn(ctx, h.inBackground) // the last one may have been interrupted
	return events.Decision{Reason: h.news(ctx)}, errors.Join(
		h.closeCalls(ctx, h.unreturned),
		h.update(ctx, func(session *state.Session) {
			agent := session.Agent("")
			agent.Blocks, agent.Yield, agent.Calls, agent.Stalled, session.IdleSince = 0, "", nil, nil, time.Time{}
			noteConfig(session, h.project(h.event.Dir))
		}))
}

// PauseConfirmation tells the user what pausing or resuming has done.
func PauseConfirmation(paused bool) string {
	if paused {
		return "Guardrails: the gate is paused for this session, and turns end as not verified. The guards stay on. /guardrails:resume turns it back on."
	}
	return "Guardrails: the gate is on again."
}

// interrupt ends a turn for which no Stop fires. Its work is gated with the next change, not at the next question.
func (h *hook) interrupt(ctx context.Context) (events.Decision, error) {
	if err := h.closeCalls(ctx, h.unreturned); err != nil {
		return events.Decision{}, err
	}
	h.endTurn(ctx, h.inBackground)
	scope := changes.Scope{Agent: h.agent, Skip: func(by []string) bool { return !slices.Contains(by, h.agent.Sub) }}
	reviews, err := h.pendingWork(ctx, scope)
	if err != nil {
		return events.Decision{}, err
	}
	end := ending{verdict: state.NotVerified, gaps: []string{"the turn was interrupted before the gate ran"}}
	changed := h.agent.Sub == "" && slices.ContainsFunc(reviews, func(r *review) bool { return len(r.work.Changes) > 0 })
	if changed {
		err = h.conclude(ctx, scope, reviews, end, "")
	}
	return events.Decision{}, errors.Join(err, h.update(ctx, func(session *state.Session) {
		if session.Agent(h.event.Agent).Calls = nil; h.agent.Sub == "" {
			session.IdleSince = time.Now()
		}
		if changed {
			session.Notices = append(session.Notices, "not verified: "+end.summary())
		}
	}))
}

// sessionEnd has about a second, so it only closes what is open and logs the session.
func (h *hook) sessionEnd(ctx context.Context) (events.Decision, error) {
	h.updatesAtEnd()
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	run := state.Run{Kind: state.SessionRun, Session: h.event.Session, Root: h.project(h.event.Dir).Root, Reason: h.event.Source}
	var touched []string
	for _, agent := range h.session().Agents {
		touched = append(touched, agent.Touched...)
	}
	if run.Files = len(slices.Compact(slices.Sorted(slices.Values(touched)))); !h.session().Started.IsZero() {
		run.Milliseconds = time.Since(h.session().Started).Milliseconds()
	}
	return events.Decision{}, errors.Join(h.leave(ctx), h.Store.Log(ctx, run), h.closeCalls(ctx, func(*changes.Call) bool { return true }))
}
