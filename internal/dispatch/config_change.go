package dispatch

import (
	"context"
	"os"
	"slices"

	"guardrails/internal/changes"
	"guardrails/internal/events"
	"guardrails/internal/safefile"
	"guardrails/internal/settings"
	"guardrails/internal/state"
)

// configChange keeps the hooks on when the client's settings turn them off while an agent is at work.
// What the user approved, or saved between turns, applies at once.
func (h *hook) configChange(ctx context.Context) (events.Decision, error) {
	path := safefile.Resolve(h.event.SettingsFile)
	content, err := os.ReadFile(path)
	info, statErr := os.Stat(path)
	if err != nil || statErr != nil { // a file that is gone turns nothing off
		return events.Decision{}, nil
	}
	what, off := settings.TurnsHooksOff(content)
	betweenTurns := !h.session().IdleSince.IsZero() && changes.ChangeTime(info).After(h.session().IdleSince)
	cfg := h.project(h.event.Dir).Config
	if !off || betweenTurns || h.approved(path, content) || cfg.GuardsOnlyWarn(true) {
		return events.Decision{}, nil
	}
	reason := h.event.SettingsFile + ": " + what + " would turn Guardrails off in mid-turn, so this session keeps its settings. " +
		"A new session will run without Guardrails unless that is undone"
	// The block matters more than the record of it.
	_ = h.update(ctx, func(session *state.Session) { session.NoticeOnce(reason) })
	return events.Decision{Action: events.Block, Reason: reason}, nil
}

// approved reports whether the user approved a call on the file. The client may notice the change before the call has returned.
func (h *hook) approved(path string, content []byte) bool {
	for _, agent := range h.session().Agents {
		for _, call := range agent.Calls {
			if slices.Contains(call.Asked, path) {
				return true
			}
		}
	}
	return h.session().Approved[path] == state.Digest(content)
}
