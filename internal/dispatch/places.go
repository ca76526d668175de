package dispatch

import (
	"context"
	"errors"
	"maps"
	"os"
	"slices"

	"guardrails/internal/changes"
	"guardrails/internal/project"
	"guardrails/internal/state"
)

// places opens the projects in which the session has worked and that still exist, the event's own first.
func (h *hook) places() []*project.Project {
	places := []*project.Project{h.project(h.event.Dir)}
	for _, root := range slices.Sorted(maps.Keys(h.session().Places)) {
		if _, err := os.Stat(root); err == nil && !slices.Contains(places, h.project(root)) {
			places = append(places, h.project(root))
		}
	}
	return places
}

// enter notes that the session works in a project, whose journal has the given ID, or none yet.
// If that is not the journal which the session knew, its changes are worked out again from git.
func (h *hook) enter(ctx context.Context, p *project.Project, journalID string) error {
	known := h.session().Places[p.Root]
	if known != nil && known.JournalID == journalID && known.Loose == (p.Repo == nil) {
		return nil
	}
	place := state.Place{Loose: p.Repo == nil, JournalID: journalID}
	lost := false
	if p.Repo != nil {
		var err error
		if known != nil && !known.Loose {
			place.BaseCommit, lost = known.BaseCommit, known.JournalID != ""
		} else if place.BaseCommit, err = p.Repo.Commit(ctx, "HEAD"); err != nil {
			return err
		}
		// A session that has lost its own record too cannot know whether it had worked here.
		if lost = lost || h.session().Rebuilt && changes.Rebuilt(journalID); lost {
			if place.JournalID, err = p.Journal(h.event.Session).Recover(ctx, h.event.Session, place.BaseCommit); err != nil {
				return err
			}
		}
	}
	if known == nil {
		if err := h.Store.UpdateRepo(ctx, p.Root, func(repo *state.Repo) { repo.LastSession = h.event.Session }); err != nil {
			return err
		}
	}
	return h.update(ctx, func(session *state.Session) {
		if session.Places[p.Root] = &place; lost {
			session.NoticeOnce("the change journal of " + p.Root + " was lost or corrupt and has been rebuilt; " +
				"all that changed there since this session began counts as the agent's work")
		}
	})
}

// closeCalls ends, in every project, the session's open calls for which over is true.
func (h *hook) closeCalls(ctx context.Context, over func(call *changes.Call) bool) error {
	var failures []error
	for _, p := range h.places() {
		failures = append(failures, p.Journal(h.event.Session).CloseCalls(ctx, func(call *changes.Call) bool {
			return call.Agent.Session == h.event.Session && over(call)
		}))
	}
	return errors.Join(failures...)
}

// unreturned matches this agent's calls that never reported back.
func (h *hook) unreturned(call *changes.Call) bool {
	return call.Agent == h.agent && call.Task == ""
}

const unseen = "changes may have gone unseen: "

// noteBlindSpot records that changes may have gone unseen. Refusing the call instead would lock
// the agent out of mending the cause, such as a full disk or a broken git index.
func (h *hook) noteBlindSpot(ctx context.Context, cause error) {
	gap := unseen + oneLine(cause)
	// The cause may be that time ran out.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), quickDeadline/5)
	defer cancel()
	if err := h.update(ctx, func(session *state.Session) { session.AddGap(gap) }); err != nil {
		h.Store.MarkUnrecorded(h.event.Session, h.event.Agent, "")
		h.notices = append(h.notices, "not verified: "+gap)
	}
}

// noteConfig tells the user, once, of a config that is broken or waits for their trust.
func noteConfig(session *state.Session, p *project.Project) {
	if p.ConfigErr != nil {
		session.NoticeOnce(oneLine(p.ConfigErr) + "; the last good config applies until it is mended")
	} else if !p.Config.Trusted {
		session.NoticeOnce(p.UntrustedNotice())
	}
}
