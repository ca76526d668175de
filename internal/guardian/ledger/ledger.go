// Package ledger keeps claims and handoffs. Each is a markdown file, written only by an explicit command.
// A locked ledger under the git common dir imports those files and adds what is live: renewals, who is
// present, and the names that they go by. The command line and the hooks are both fronts on it.
package ledger

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"time"

	"guardrails/internal/gitrepo"
	"guardrails/internal/guardian/layout"
	"guardrails/internal/safefile"
	"guardrails/internal/tree"
)

// afterlife is how long the ledger remembers a claim or session that has ended, and so how late a resume may come.
const afterlife = 24 * time.Hour

// Ledger is the way to a repository's claims and handoffs from one worktree.
type Ledger struct {
	Repo   *gitrepo.Repo
	Layout layout.Layout
	Now    func() time.Time
}

// Open returns nil and layout.ErrNone where the protocol is not used. With any other error the ledger
// still works, on the default layout, so that a broken guardian.json frees no claim.
func Open(repo *gitrepo.Repo) (*Ledger, error) {
	l, err := layout.Load(tree.Tree{Root: repo.Root})
	if errors.Is(err, layout.ErrNone) {
		return nil, err
	}
	return &Ledger{Repo: repo, Layout: l, Now: time.Now}, err
}

// Tree is the worktree as it is on disk.
func (l *Ledger) Tree() tree.Tree { return tree.Tree{Root: l.Repo.Root} }

// Dir holds what the worktrees of a repository share.
func Dir(repo *gitrepo.Repo) string { return filepath.Join(repo.CommonDir, "guardrails", "protocol") }

// State is the ledger at one moment.
type State struct {
	safefile.Versioned
	Claims   []*Claim           `json:"claims,omitempty"` // the earliest first
	Sessions []*Session         `json:"sessions,omitempty"`
	Folders  map[string]*folder `json:"folders,omitempty"` // by worktree

	// Handoffs are stored apart, since they only pile up and a tool call has no use for them.
	Handoffs      []*Handoff `json:"-"`
	HandoffFaults []Fault    `json:"-"`
	Now           time.Time  `json:"-"`
	root          string
}

type handoffBook struct {
	safefile.Versioned
	Handoffs []*Handoff         `json:"handoffs,omitempty"`
	Folders  map[string]*folder `json:"folders,omitempty"`
}

func (l *Ledger) claimsDocument() safefile.Document[State, *State] {
	return safefile.Document[State, *State]{Path: filepath.Join(Dir(l.Repo), "ledger.json"), Version: 1}
}

func (l *Ledger) handoffsDocument() safefile.Document[handoffBook, *handoffBook] {
	return safefile.Document[handoffBook, *handoffBook]{Path: filepath.Join(Dir(l.Repo), "handoffs.json"), Version: 1}
}

// refresh imports the claim files that have changed, in this worktree or in all, and drops what has ended.
func (l *Ledger) refresh(s *State, everywhere bool) (changed bool) {
	s.Now, s.root = l.Now().UTC().Truncate(time.Millisecond), l.Repo.Root
	changed = l.scan(&s.Folders, everywhere, func(in layout.Layout) string { return in.Claims }, s.importClaim)
	s.Claims = slices.DeleteFunc(s.Claims, func(c *Claim) bool { return c.forgettable(s.Now) })
	if changed {
		slices.SortFunc(s.Claims, earlier)
	}
	return s.dropDeadSessions() || changed
}

func (l *Ledger) refreshHandoffs(s *State, book *handoffBook) {
	s.Handoffs = book.Handoffs
	l.scan(&book.Folders, true, func(in layout.Layout) string { return in.Handoffs }, s.importHandoff)
	s.HandoffFaults = book.Folders[s.root].Faults
	slices.SortStableFunc(s.Handoffs, func(a, b *Handoff) int { return a.Created.Compare(b.Created) })
	for _, h := range s.Handoffs {
		s.passClaims(h)
	}
}

// updateClaims changes the ledger under its lock, having imported this worktree's claims.
func (l *Ledger) updateClaims(ctx context.Context, change func(*State) error) (state *State, err error) {
	err = l.claimsDocument().Update(ctx, func(s *State, _ bool) error {
		state = s
		l.refresh(s, false)
		return change(s)
	})
	return state, err
}

// update is updateClaims with the files of all worktrees, and with the handoffs.
func (l *Ledger) update(ctx context.Context, change func(*State) error) (state *State, err error) {
	err = l.claimsDocument().Update(ctx, func(s *State, _ bool) error {
		state = s
		l.refresh(s, true)
		return l.handoffsDocument().Update(ctx, func(book *handoffBook, _ bool) error {
			l.refreshHandoffs(s, book)
			err := change(s)
			book.Handoffs = s.Handoffs
			return err
		})
	})
	return state, err
}

// Read returns the whole state. It works in a repository that cannot be written to as well.
func (l *Ledger) Read(ctx context.Context) *State {
	s, err := l.update(ctx, func(*State) error { return nil })
	if err != nil {
		s, _ = l.claimsDocument().Read() // what cannot be read is rebuilt from the files
		book, _ := l.handoffsDocument().Read()
		l.refresh(s, true)
		l.refreshHandoffs(s, book)
	}
	return s
}

// Glance returns the claims and the sessions. It takes no lock unless a claim file of this worktree has changed.
func (l *Ledger) Glance(ctx context.Context) *State {
	s, _ := l.claimsDocument().Read() // what cannot be read is rebuilt from the files
	if l.refresh(s, false) {
		if saved, err := l.updateClaims(ctx, func(*State) error { return nil }); err == nil {
			return saved
		}
	}
	return s
}
