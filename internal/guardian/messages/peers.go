package messages

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"guardrails/internal/console"
	"guardrails/internal/feedback"
	"guardrails/internal/gitrepo"
	"guardrails/internal/guardian/ledger"
	"guardrails/internal/guardian/page"
	"guardrails/internal/safefile"
)

const (
	// PersonName is the actor of a terminal that gave no name. As a recipient it means the one in the sender's worktree.
	PersonName = "person"
	// PersonClient is the client of every terminal, and of the manager.
	PersonClient = "cli"

	personPrefix = "cli-"
	// shellClient is a session known only by the commands that it has run.
	shellClient = "shell"
)

// Peer is a session, or a person's terminal in one worktree.
type Peer struct {
	Address
	Worktree   string       `json:"worktree"`
	Branch     string       `json:"branch"` // empty on a detached HEAD
	Claims     []HeldClaim  `json:"claims"`
	Seen       time.Time    `json:"last_activity,omitzero"`
	Supervised bool         `json:"supervised,omitempty"`
	Unread     int          `json:"unacknowledged"`
	actor      ledger.Actor // for its other names
}

// HeldClaim is a claim in force.
type HeldClaim struct {
	ID      string    `json:"id"`
	Scope   []string  `json:"scope"`
	Task    string    `json:"task,omitempty"`
	Expires time.Time `json:"expires"`
}

func sessionPeer(session *ledger.Session) Peer {
	actor := session.Actor()
	name := actor.Name
	if ledger.SameName(name, PersonName) || isPersonID(page.Fold(name)) { // its words must not pass for a person's
		name = session.Key
	}
	return Peer{
		Address:  Address{session.Key, name, cmp.Or(session.Client, shellClient)},
		Worktree: session.Tree, Seen: session.Seen, Supervised: session.Supervisor.ID != 0, actor: actor,
	}
}

func personPeer(root, name string) Peer {
	name = cmp.Or(name, PersonName)
	return Peer{Address: Address{personPrefix + digest(root, page.Fold(name))[:8], name, PersonClient}, Worktree: root, actor: ledger.Actor{Name: name}}
}

// person is the record by which a terminal that gave a name can be written to.
type person struct {
	safefile.Versioned
	Name     string `json:"name"`
	Worktree string `json:"worktree"`
}

func (p *Post) personDocument(id string) safefile.Document[person, *person] {
	return safefile.Document[person, *person]{Path: p.store.path("people", id), Version: formatVersion}
}

// people lists each worktree's terminal, and those that have sent or read under a name.
func (p *Post) people() (people []Peer) {
	roots := p.Ledger.Repo.Worktrees()
	for _, root := range roots {
		people = append(people, personPeer(root, ""))
	}
	named, _ := os.ReadDir(p.store.path("people")) // there may be none
	for _, entry := range named {
		if record, _ := p.personDocument(entry.Name()).Read(); slices.Contains(roots, record.Worktree) && isPersonID(entry.Name()) {
			people = append(people, personPeer(record.Worktree, record.Name))
		}
	}
	return people
}

func isPersonID(id string) bool { return Address{ID: id}.IsPerson() }

func (p *Post) known(s *ledger.State) (peers []Peer) {
	for _, session := range s.Present() {
		peers = append(peers, sessionPeer(session))
	}
	return append(peers, p.people()...)
}

// Peers lists everyone who can be written to: the sessions that are present, and then the people.
func (p *Post) Peers(ctx context.Context) []Peer {
	s := p.Ledger.Read(ctx)
	peers, active, branches := p.known(s), s.Active(), map[string]string{}
	for i := range peers {
		peer := &peers[i]
		if _, asked := branches[peer.Worktree]; !asked {
			if repo := gitrepo.Find(peer.Worktree); repo != nil && repo.Root == peer.Worktree {
				branches[peer.Worktree] = repo.CurrentBranch(ctx)
			}
		}
		open, _ := os.ReadDir(p.store.index(peer.ID, openIndex)) // there may be none
		peer.Branch, peer.Unread, peer.Claims = branches[peer.Worktree], len(open), []HeldClaim{}
		for _, c := range active {
			if c.Session == peer.ID || c.Session == "" && peer.actor.Owns(c) {
				peer.Claims = append(peer.Claims, HeldClaim{c.ID, c.Scope, c.Task, c.Expires})
			}
		}
	}
	return peers
}

// Identify says whose inbox a caller has, and makes it known. The zero Caller is the person in this worktree.
// A caller in a session is that session, whatever name it gives.
func (p *Post) Identify(ctx context.Context, caller ledger.Caller) (Peer, error) {
	s := p.Ledger.Glance(ctx)
	if caller.Session != "" {
		caller.Name = ""
	}
	who, err := s.Who(caller)
	if err != nil {
		return Peer{}, err
	}
	if who.Session == "" {
		me := personPeer(p.Ledger.Repo.Root, who.Name)
		return me, p.remember(me)
	}
	known := s.SessionByKey(who.Session)
	if known != nil {
		caller.Session = known.ID
	}
	session, err := p.Ledger.JoinAfter(ctx, s, ledger.Agent{Session: caller.Session})
	switch {
	case err == nil:
		return sessionPeer(session), nil
	case known != nil && !known.Revoked && session == nil: // a sandbox lets it read, and not write
		return sessionPeer(known), nil
	}
	return Peer{}, err
}

func (p *Post) remember(me Peer) error {
	document := p.personDocument(me.ID)
	if record, _ := document.Read(); record.Name != "" || ledger.SameName(me.Actor, PersonName) {
		return nil
	}
	data, _ := json.Marshal(person{safefile.Versioned{Version: formatVersion}, me.Actor, me.Worktree}) // strings always encode
	return safefile.Write(document.Path, data, safefile.PrivateFile)
}

// Find is the peer that a send to a name would reach, for a front that asks first.
func (p *Post) Find(ctx context.Context, name string) (Peer, error) {
	return p.find(p.Ledger.Glance(ctx), name)
}

// find resolves an id, or a name that only one peer goes by.
func (p *Post) find(s *ledger.State, name string) (Peer, error) {
	name = strings.TrimSpace(name)
	if ledger.SameName(name, PersonName) { // no session can take this name
		return personPeer(p.Ledger.Repo.Root, ""), nil
	}
	if session := s.SessionByKey(page.Fold(name)); session != nil && session.Ended.IsZero() {
		return sessionPeer(session), nil
	}
	peers, gone := p.known(s), endedSession(s, name)
	named := func(peer Peer) bool { return peer.actor.GoesBy(name) && s.SessionByKey(page.Fold(name)) == nil }
	for _, matches := range []func(Peer) bool{
		func(peer Peer) bool { return ledger.SameName(peer.ID, name) },
		func(peer Peer) bool { return !peer.IsPerson() && named(peer) },
		// The terminal that started a session often has its name, and must not inherit its mail.
		func(peer Peer) bool { return gone == nil && named(peer) },
	} {
		switch found := slices.DeleteFunc(slices.Clone(peers), func(peer Peer) bool { return !matches(peer) }); {
		case len(found) == 1:
			return found[0], nil
		case len(found) > 1:
			return Peer{}, fmt.Errorf("%q is the name of several peers\nhint: use one of their ids: %s", name, listOf(found))
		}
	}
	hint := "the known ones are " + listOf(peers)
	if gone != nil && gone.Revoked {
		return Peer{}, console.Refusal{Reason: fmt.Sprintf("%q: that session was revoked", name), Hint: hint}
	} else if gone != nil {
		return Peer{}, console.Refusal{Reason: fmt.Sprintf("%q: that session has ended", name), Hint: hint}
	}
	return Peer{}, fmt.Errorf("%q: no such recipient\nhint: %s", feedback.Clip(name, 100), hint)
}

func endedSession(s *ledger.State, name string) *ledger.Session {
	for _, session := range slices.Backward(s.Sessions) {
		if !session.Ended.IsZero() && session.Actor().GoesBy(name) {
			return session
		}
	}
	return nil
}

func listOf(peers []Peer) string {
	var names []string
	for _, peer := range peers {
		names = append(names, peer.String())
	}
	return feedback.List(names, 50)
}

// Revoke ends a session for good: it can no longer act, its claims are free, and its inbox is discarded.
// A supervisor notices, and ends the client.
func (p *Post) Revoke(ctx context.Context, caller ledger.Caller, name string) (peer Peer, discarded int, err error) {
	s := p.Ledger.Glance(ctx)
	peer, err = p.find(s, name)
	if gone := endedSession(s, strings.TrimSpace(name)); err != nil && gone != nil && (gone.Key == name || isRefusal(err)) {
		peer, err = sessionPeer(gone), nil // so that it cannot be resumed
	}
	if err != nil {
		return Peer{}, 0, err
	}
	if peer.IsPerson() {
		return Peer{}, 0, fmt.Errorf("%s: is a terminal, not a session", peer)
	}
	if err := p.Ledger.Revoke(ctx, caller, peer.ID); err != nil {
		return Peer{}, 0, err
	}
	discarded, err = p.Discard(ctx, peer.ID, revokedNote)
	return peer, discarded, err
}
