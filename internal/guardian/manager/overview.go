package manager

import (
	"fmt"
	"slices"
	"time"

	"guardrails/internal/feedback"
	"guardrails/internal/guardian/ledger"
	"guardrails/internal/guardian/messages"
	"guardrails/internal/state"
)

var overviewPage = page{
	Name: "overview", Title: "Overview", Group: "Work", Lead: "Who is at work, what they hold, and what waits.",
	needs: needsSoundLayout, load: loadOverview, actions: map[string]action{"release": release, "stop": stopSession},
}

const maxClosedHandoffs = 3

type overview struct {
	ledger.Overview
	Agents []messages.Peer
	Recent []*ledger.Handoff // all that wait, then the latest that are closed
	Gate   state.Gate
	Chart  *chart
	Unread int // by the person
	Stops  int // in the last day
}

func loadOverview(v *visit) (any, error) {
	o := overview{Overview: v.Ledger.Overview(v.ctx, person), Gate: v.project().LastVerdict()}
	closed := slices.DeleteFunc(slices.Clone(o.State.Handoffs), func(h *ledger.Handoff) bool { return h.Status == ledger.Pending })
	slices.Reverse(closed)
	o.Recent = slices.Concat(o.State.Pending(), closed[:min(len(closed), maxClosedHandoffs)])
	me, err := v.post().Identify(v.ctx, person)
	for _, peer := range v.post().Peers(v.ctx) {
		if peer.ID == me.ID {
			o.Unread = peer.Unread
		} else if !peer.IsPerson() {
			o.Agents = append(o.Agents, peer)
		}
	}
	for stop := range v.runs(state.GuardStop) {
		if time.Since(stop.Time) > 24*time.Hour {
			break
		}
		o.Stops++
	}
	o.Chart = chartOf(v.runs(state.GateRun), v.Repo.Root)
	return o, err
}

// Remaining is the percentage of a claim's lease that is left.
func (overview) Remaining(c ledger.ListedClaim) int {
	return int(min(100, 100*time.Until(c.Expires).Minutes()/max(c.Minutes, 0.01)))
}

func release(v *visit) (string, error) {
	now := v.Ledger.Read(v.ctx)
	c := now.Claim(v.Field("id"))
	if c == nil || c.Status(now.Now) != ledger.Active {
		return "", fmt.Errorf("%.100q: no such claim is in force", v.Field("id"))
	}
	err := v.confirm(question{
		Title: fmt.Sprintf("Release the claim of %s?", c.Actor), Quote: feedback.List(c.Scope, 20), Button: "Release", Dangerous: true,
		Detail: fmt.Sprintf("It has %s left. Anyone can then change these files.", left(c.Expires)),
	})
	if err == nil {
		c, err = v.Ledger.Release(v.ctx, person, c.ID, true)
	}
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("Released %s, which %s held.", feedback.List(c.Scope, 5), c.Actor), nil
}

func stopSession(v *visit) (string, error) {
	peer, err := v.post().Find(v.ctx, v.Field("id"))
	if err == nil {
		err = v.confirm(question{
			Title: fmt.Sprintf("Stop %s?", peer.Address), Button: "Stop the session", Dangerous: true,
			Detail: "It loses its claims and its inbox, and can no longer send, claim or hand off. " +
				"Its client ends too if guardian started it. This cannot be undone.",
		})
	}
	if err != nil {
		return "", err
	}
	_, discarded, err := v.post().Revoke(v.ctx, person, peer.ID)
	return fmt.Sprintf("Stopped %s, and discarded %s.", peer.Address, feedback.Count(discarded, "message")), err
}
