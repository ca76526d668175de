package ledger

import (
	"context"
	"slices"
	"time"

	"guardrails/internal/guardian/layout"
	"guardrails/internal/guardian/page"
)

// ListedClaim is a claim as it is shown, without the ledger's bookkeeping.
type ListedClaim struct {
	Claim
	Status Status `json:"status"`
}

// Listed prepares claims for JSON.
func (s *State) Listed(claims []*Claim) []ListedClaim {
	listed := make([]ListedClaim, len(claims))
	for i, c := range claims {
		listed[i] = ListedClaim{*c, c.Status(s.Now)}
		listed[i].Live = Live{}
	}
	return listed
}

// ListedHandoffs prepares handoffs for JSON.
func ListedHandoffs(handoffs ...*Handoff) []Handoff {
	listed := make([]Handoff, len(handoffs))
	for i, h := range handoffs {
		listed[i] = *h
		listed[i].Source, listed[i].Sub = Source{}, ""
	}
	return listed
}

// Peer is a session that is present.
type Peer struct {
	Actor    string    `json:"actor"`
	Client   string    `json:"client"`
	Worktree string    `json:"worktree"`
	Seen     time.Time `json:"seen"`
}

// Overview is the whole protocol at a glance.
type Overview struct {
	Mode       layout.Mode   `json:"mode"`
	Actor      string        `json:"actor,omitempty"` // the caller
	Sessions   []Peer        `json:"sessions"`
	Claims     []ListedClaim `json:"claims"`
	Handoffs   []Handoff     `json:"handoffs"`
	Unreadable []Fault       `json:"unreadable"`
	Board      string        `json:"board"`

	State *State `json:"-"`
}

// Overview reads what is in force.
func (l *Ledger) Overview(ctx context.Context, caller Caller) Overview {
	s := l.Read(ctx)
	o := Overview{
		State: s, Sessions: []Peer{}, Claims: s.Listed(s.Active()), Handoffs: ListedHandoffs(s.Pending()...),
		Unreadable: append([]Fault{}, slices.Concat(s.Faults(), s.HandoffFaults)...),
	}
	o.Mode, _, _ = l.Layout.Mode(l.Tree()) // the audit reports a mode that cannot be read
	if who, err := s.Who(caller); err == nil {
		o.Actor = who.Name
	}
	for _, session := range s.Present() {
		if session.Client != "" {
			o.Sessions = append(o.Sessions, Peer{session.Actor().Name, session.Client, session.Tree, session.Seen})
		}
	}
	if _, outside := layout.Confine(l.Repo.Root, l.Layout.Board); outside == nil {
		board, _ := l.Tree().ReadFile(l.Layout.Board) // the audit reports a missing board
		o.Board = page.Text(board)
	}
	return o
}
