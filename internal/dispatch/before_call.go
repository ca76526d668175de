package dispatch

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"
	"time"

	"guardrails/internal/effects"
	"guardrails/internal/events"
	"guardrails/internal/feedback"
	"guardrails/internal/gitrepo"
	"guardrails/internal/guards"
	"guardrails/internal/project"
	"guardrails/internal/secrets"
	"guardrails/internal/state"
)

// maxVerdicts is how many objections to one call are spelled out.
const maxVerdicts = 5

// beforeCall runs the guards, and opens a call that may write in the journals that it can reach.
func (h *hook) beforeCall(ctx context.Context) (events.Decision, error) {
	if h.event.Call.Kind == effects.Other {
		h.vouchForCall(ctx)
		return events.Decision{}, nil
	}
	p := h.project(h.event.Dir)
	input := p.GuardInput(h.event.Session, h.event.Dir)
	input.Effects, input.Visitor = h.effects(), h.visitor
	h.stayAtWork(p)
	verdicts := withoutMergeResolutions(ctx, p, guards.Judge(ctx, input))
	decision := h.decisionOn(verdicts)
	if len(verdicts) > 0 {
		// A log that cannot be written must not change the verdict.
		_ = h.Store.Log(ctx, state.Run{
			Kind: state.GuardStop, Session: h.event.Session, Agent: h.event.Agent, Root: p.Root,
			Action: verdicts[0].Action.String(), Guard: verdicts[0].Guard, Reason: verdicts[0].Reason,
			Call: cmp.Or(h.commandLabel(), h.event.Call.Path),
		})
	}
	if decision.Action == events.Block {
		return decision, nil
	}

	asked := decision.Action == events.Ask
	_, yields := yieldReason(input.Effects)
	if input.Effects.ReadOnly && !yields {
		return decision, nil
	}
	open := state.Call{}
	for _, verdict := range verdicts {
		if asked && verdict.Path != "" {
			open.Asked = append(open.Asked, verdict.Path)
		}
	}
	calls := h.journalCalls(input.Effects)
	h.recordCall(ctx, input.Effects, calls)
	for p, call := range calls {
		call.Asked = asked
		id, err := p.Journal(h.event.Session).Begin(ctx, *call)
		if err == nil {
			err = h.enter(ctx, p, id)
		}
		if err != nil {
			h.noteBlindSpot(ctx, err)
			continue
		}
		open.Places = append(open.Places, p.Root)
	}
	if err := h.update(ctx, func(session *state.Session) {
		agent := session.Agent(h.event.Agent)
		if agent.Calls == nil {
			agent.Calls = map[string]state.Call{}
		}
		if agent.Calls[h.event.CallID], session.IdleSince = open, (time.Time{}); yields {
			session.Yielding = h.event.Agent
		}
	}); err != nil && len(h.notices) == 0 {
		h.noteBlindSpot(ctx, err)
	}
	return decision, nil
}

func (h *hook) effects() effects.Effects {
	return effects.Of(h.event.Call, effects.Env{Home: h.Home, Getenv: os.Getenv})
}

// commandLabel is the command as it may be stored and shown, and empty for any other call.
func (h *hook) commandLabel() string {
	if !h.event.Call.Kind.IsCommand() {
		return ""
	}
	// Masking comes before the final cut, which could leave half a credential unrecognised.
	masked := secrets.Mask(feedback.Clip(strings.TrimSpace(h.event.Call.Text), 16<<10))
	return cmp.Or(feedback.Clip(masked, 400), "(empty)")
}

// withoutMergeResolutions lets an agent resolve a conflict in any file: both sides are already the project's.
func withoutMergeResolutions(ctx context.Context, p *project.Project, verdicts []guards.Verdict) []guards.Verdict {
	if len(verdicts) == 0 || p.Repo == nil {
		return verdicts
	}
	if _, open := p.Repo.Integrating(); !open {
		return verdicts
	}
	status, _ := p.Repo.Status(ctx) // if git cannot tell, every verdict stands
	return slices.DeleteFunc(verdicts, func(verdict guards.Verdict) bool {
		secret := slices.ContainsFunc(guards.All(), func(g guards.Guard) bool { return g.ID == verdict.Guard && g.Family == guards.Secrets })
		return !secret && slices.ContainsFunc(status.Dirty, func(file gitrepo.DirtyFile) bool {
			return file.Unmerged && p.Repo.Abs(file.Path) == verdict.Path
		})
	})
}

func (h *hook) decisionOn(verdicts []guards.Verdict) events.Decision {
	if len(verdicts) == 0 {
		return events.Decision{}
	}
	var lines []string
	for i, verdict := range verdicts[:min(len(verdicts), maxVerdicts)] {
		lines = append(lines, feedback.Clip(verdict.Reason, 400)+" (guard "+verdict.Guard+")")
		last := i+1 == min(len(verdicts), maxVerdicts)
		if verdict.Hint != "" && (last || verdicts[i+1].Hint != verdict.Hint) {
			lines = append(lines, "hint: "+verdict.Hint)
		}
	}
	if cut := len(verdicts) - maxVerdicts; cut > 0 {
		lines = append(lines, "and "+feedback.Count(cut, "more objection"))
	}
	text := strings.Join(lines, "\n")
	switch action := verdicts[0].Action; {
	case action == guards.Warn:
		return events.Decision{ForUser: []string{"let through, since mode is warn:\n" + text}}
	case action == guards.Deny:
		return events.Decision{Action: events.Block, Reason: text}
	case h.client.CanAsk():
		return events.Decision{Action: events.Ask, Reason: text}
	default:
		return events.Decision{Action: events.Block, Reason: text + "\nThis needs the user's approval, which cannot be asked for here: ask them to do it."}
	}
}
