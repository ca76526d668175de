package dispatch

import (
	"guardrails/internal/update/schedule"
)

// holdUpdates keeps the plugin from being replaced under this session.
func (h *hook) holdUpdates() {
	_ = h.Store.MarkActive(h.event.Session, h.visitor.Process) // the session's own state fails too, and says so
}

// updatesAtStart tells the user what an update has done meanwhile, and has the next one looked for.
func (h *hook) updatesAtStart() {
	h.holdUpdates()
	if h.event.Source != "startup" {
		return
	}
	updates := schedule.Of(h.Store)
	if notice := updates.TakeNotice(); notice != "" {
		h.notices = append(h.notices, notice)
	}
	if err := updates.Start(); err != nil {
		h.notices = append(h.notices, "updates are on, and cannot start: "+oneLine(err)+"; guardian update enable or disable mends this")
	}
}

// updatesAtEnd starts an update that has waited for this session, unless the client goes straight on to another.
func (h *hook) updatesAtEnd() {
	h.Store.MarkEnded(h.event.Session)
	if h.event.Source != "clear" && h.event.Source != "resume" {
		_ = schedule.Of(h.Store).Start() // the next start tells the user
	}
}
