package project

import (
	"context"

	"guardrails/internal/changes"
	"guardrails/internal/toolmgr"
)

// PauseWarmUp frees the machine for an edit's own checks. restart has another process run WarmGate.
func (p *Project) PauseWarmUp(session string) (restart func()) {
	if p.Repo == nil || !p.Config.Tools.WarmUp {
		return func() {}
	}
	p.Runner().Overtake()
	return func() {
		p.Tools().WarmUp("gate "+p.Root, toolmgr.Command{
			Path: p.Self, Args: []string{"gate", "--warm"}, Dir: p.Root, Env: []string{claudeSession + "=" + session},
		})
	}
}

// WarmGate fills the caches for a session's next gate. It only reads the journal, since the agent works on meanwhile.
func (p *Project) WarmGate(ctx context.Context, session string) {
	if work := p.Journal(session).Glimpse().Work(changes.Agent{Session: session}); work.Pending && !p.Store.Session(session).Paused {
		p.Runner().Warm(ctx, p.WorkChange(ctx, work))
	}
}
