package ledger

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"guardrails/internal/console"
	"guardrails/internal/guardian/scope"
)

// Offer asks for a handoff.
type Offer struct {
	To, WorkItem, Summary string
	Files                 scope.Set
}

// Hand creates a handoff. The sender keeps its claims until it is accepted.
func (l *Ledger) Hand(ctx context.Context, caller Caller, offer Offer) (h *Handoff, err error) {
	if offer.To = strings.TrimSpace(offer.To); offer.To == "" || strings.TrimSpace(offer.WorkItem) == "" || strings.TrimSpace(offer.Summary) == "" {
		return nil, errors.New("a handoff needs an addressee, a work item and a summary")
	}
	err = errors.Join(checkName("addressee", offer.To), checkText("work item", offer.WorkItem, maxTask), checkText("summary", offer.Summary, maxSummary))
	if err != nil {
		return nil, err
	}
	err = l.act(ctx, caller, func(s *State, who Actor) error {
		if err := who.needName(); err != nil {
			return err
		}
		id := newID("h", s.Now)
		h = &Handoff{
			ID: id, File: path.Join(l.Layout.Handoffs, id+".md"), From: who.Name, To: offer.To, WorkItem: offer.WorkItem,
			Summary: offer.Summary, Files: offer.Files, Status: Pending, Created: s.Now, Session: who.Session, Sub: who.Sub,
		}
		s.bind(who)
		s.Handoffs = append(s.Handoffs, h)
		h.Source, err = l.write(h.File, h.fill)
		return err
	})
	return h, err
}

func (l *Ledger) saveHandoff(h *Handoff) (err error) {
	h.Source, err = l.rewrite(h.File, h.Source, h.fill)
	return err
}

func (s *State) pending(id string) (*Handoff, error) {
	h, err := s.FindHandoff(id)
	switch {
	case err != nil:
		return nil, err
	case h.Status == Accepted:
		return nil, console.Refusal{Reason: fmt.Sprintf("%s: already accepted by %q", h.ID, h.To)}
	case h.Status == Canceled:
		return nil, console.Refusal{Reason: fmt.Sprintf("%s: was canceled", h.ID)}
	}
	return h, nil
}

// Acceptance is a handoff that has been taken.
type Acceptance struct {
	Handoff *Handoff
	// Passed are the sender's claims that came with it. Withheld are those that a third claim is in the way of.
	Passed, Withheld []*Claim
}

// Accept takes a handoff, which only its addressee can do, and only once.
func (l *Ledger) Accept(ctx context.Context, caller Caller, id string) (taken Acceptance, err error) {
	err = l.act(ctx, caller, func(s *State, who Actor) error {
		h, err := s.pending(id)
		if err = cmp.Or(err, who.needName()); err != nil {
			return err
		}
		if !who.GoesBy(h.To) {
			return console.Refusal{
				Reason: fmt.Sprintf("%s: is addressed to %q, not to %q", h.ID, h.To, who.Name),
				Hint:   "if that name means you, give it with --actor",
			}
		}
		if who.hooked && !who.approved && s.Taken(who, h.To) {
			return console.Refusal{Reason: fmt.Sprintf("%s: is addressed to %q, which is another session's name", h.ID, h.To)}
		}
		var moving []*Claim
		moving, taken.Withheld = s.claimsFor(h, who)
		for _, c := range moving {
			h.Passed = append(h.Passed, fmt.Sprint(c.ID, "@", c.Revision+1))
		}
		h.Status, h.Closed, h.Receiver = Accepted, s.Now, who.Session
		if err := l.saveHandoff(h); err != nil {
			return err
		}
		s.bind(who)
		taken.Handoff, taken.Passed = h, s.passClaims(h)
		for _, c := range taken.Passed {
			c.Live.Sub = who.Sub
			if c.Live.Source, err = l.rewrite(c.File, c.Live.Source, c.fill); err != nil {
				return fmt.Errorf("%s is accepted, but the file of a claim is not up to date: %w", h.ID, err)
			}
		}
		return nil
	})
	return taken, err
}

// claimsFor picks the sender's claims on a handoff's files, and those that overlap these, since two actors
// cannot share them. A sender often ends its session first, so one that has ended since the handoff counts.
func (s *State) claimsFor(h *Handoff, receiver Actor) (moving, withheld []*Claim) {
	sender := s.actorIn(h.Session, h.Sub, h.From)
	senders := slices.DeleteFunc(slices.Clone(s.Claims), func(c *Claim) bool {
		return !sender.Controls(c) || !c.Released.IsZero() || !c.Expires.After(h.Created) || c.Live.Lapsed != 0 && c.Live.Lapsed < h.Created.UnixMilli()
	})
	for wanted := []scope.Set{h.Files}; len(wanted) > 0; wanted = wanted[1:] {
		for _, c := range senders {
			if !slices.Contains(moving, c) && c.Scope.Overlaps(wanted[0]) {
				moving, wanted = append(moving, c), append(wanted, c.Scope)
			}
		}
	}
	for _, other := range s.Active() {
		if !slices.Contains(moving, other) && !receiver.Owns(other) &&
			slices.ContainsFunc(moving, func(c *Claim) bool { return c.Scope.Overlaps(other.Scope) }) {
			return nil, moving
		}
	}
	return moving, nil
}

// Cancel withdraws a handoff. That is for its sender or its addressee, or for a person who gives no name.
func (l *Ledger) Cancel(ctx context.Context, caller Caller, id string) (h *Handoff, err error) {
	err = l.act(ctx, caller, func(s *State, who Actor) error {
		if h, err = s.pending(id); err != nil {
			return err
		}
		if who.Name != "" && !who.GoesBy(h.From) && !who.GoesBy(h.To) {
			return console.Refusal{Reason: fmt.Sprintf("%s: is between %q and %q, not %q", h.ID, h.From, h.To, who.Name)}
		}
		h.Status, h.Closed = Canceled, s.Now
		return l.saveHandoff(h)
	})
	return h, err
}
