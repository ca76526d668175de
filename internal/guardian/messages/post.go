package messages

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"guardrails/internal/console"
	"guardrails/internal/feedback"
	"guardrails/internal/guardian/ledger"
	"guardrails/internal/liveness"
	"guardrails/internal/safefile"
)

// Post is the way to a repository's peers and messages from one worktree. It is safe for concurrent use.
type Post struct {
	Ledger *ledger.Ledger
	store  store
}

// Open reads and writes nothing.
func Open(l *ledger.Ledger) *Post { return &Post{l, storeOf(l.Repo)} }

func (p *Post) now() time.Time { return p.Ledger.Now().UTC().Truncate(time.Millisecond) }

func (p *Post) move(m *Message, state State, note string) error {
	return p.moveWatched(m, state, note, liveness.Process{})
}

func (p *Post) moveWatched(m *Message, state State, note string, watcher liveness.Process) error {
	m.State, m.Note, m.Changed, m.Announced, m.Watcher = state, note, p.now(), false, watcher
	return p.store.save(m)
}

func isRefusal(err error) bool {
	_, refused := errors.AsType[console.Refusal](err)
	return refused
}

// Draft asks for a message to be sent.
type Draft struct {
	To   string // a peer's id or name
	Text string
	// Key makes a send safe to repeat: a sender's second message with the same key is the first.
	Key string
}

// Receipt is a message that is stored.
type Receipt struct {
	*Message
	// Repeated says that an earlier send with the same key stored it.
	Repeated bool `json:"repeated,omitempty"`
}

// Send queues a message. Once it has returned without an error, no kill can lose the message.
func (p *Post) Send(ctx context.Context, caller ledger.Caller, draft Draft) (receipt Receipt, err error) {
	if draft.Text, err = CleanText("message", draft.Text, MaxText); err != nil {
		return Receipt{}, err
	}
	if len(draft.Key) > maxKey || !utf8.ValidString(draft.Key) {
		return Receipt{}, fmt.Errorf("the key is not UTF-8 of at most %d bytes", maxKey)
	}
	me, err := p.Identify(ctx, caller)
	if err != nil {
		return Receipt{}, err
	}
	err = p.store.locked(ctx, func() (err error) {
		receipt, err = p.send(p.Ledger.Glance(ctx), me, draft)
		return err
	})
	return receipt, err
}

// send is given the ledger as it is under the lock, so a revocation either stops the message or discards it.
func (p *Post) send(s *ledger.State, me Peer, draft Draft) (Receipt, error) {
	id := newID(me.ID, draft.Key)
	to, unknown := p.find(s, draft.To)
	if earlier, err := p.store.load(id); err != nil {
		return Receipt{}, err
	} else if earlier != nil {
		name := strings.TrimSpace(draft.To)
		if earlier.Text == draft.Text && (earlier.To.ID == to.ID || ledger.SameName(earlier.To.ID, name) || ledger.SameName(earlier.To.Actor, name)) {
			return Receipt{earlier, true}, p.settle(s, earlier)
		}
		return Receipt{}, console.Refusal{
			Reason: fmt.Sprintf("the key %q belongs to %s, which has another text or recipient", draft.Key, id), Hint: "give each message its own key",
		}
	}
	if unknown != nil {
		return Receipt{}, unknown
	}
	p.sweep(s)
	m := &Message{ID: id, From: me.Address, To: to.Address, Key: draft.Key, Text: draft.Text, Sent: p.now(), State: Queued}
	m.Changed = m.Sent
	return Receipt{Message: m}, p.store.add(m)
}

// Inbox is what one peer has not acknowledged.
type Inbox struct {
	Owner    Address    `json:"owner"`
	Messages []*Message `json:"messages"` // the oldest first
	// More counts the messages beyond the limit.
	More int `json:"more,omitempty"`
	// Unreadable names the files of messages that are damaged.
	Unreadable []string `json:"unreadable,omitempty"`
}

// Inbox reads the caller's oldest messages, or all if limit is 0. It changes no message's state.
func (p *Post) Inbox(ctx context.Context, caller ledger.Caller, limit int) (Inbox, error) {
	me, err := p.Identify(ctx, caller)
	if err != nil {
		return Inbox{}, err
	}
	// A listing made during sends could show a message and miss an earlier one. In a sandbox there is no lock to be had.
	unlock, unlocked := safefile.Lock(ctx, p.store.path("lock"))
	if unlocked == nil {
		defer unlock()
	}
	inbox := Inbox{Owner: me.Address, Messages: []*Message{}}
	inbox.More, inbox.Unreadable, err = p.store.walk(me.ID, openIndex, unlocked == nil, func(m *Message) bool {
		fits := limit <= 0 || len(inbox.Messages) < limit
		if fits {
			if m.isOrphaned() { // whoever next settles it stores this
				m.State, m.Note = Uncertain, orphanedNote
			}
			inbox.Messages = append(inbox.Messages, m)
		}
		return fits
	})
	return inbox, err
}

// visible loads a message for its sender, its recipient or a person.
func (p *Post) visible(me Peer, id string) (m *Message, err error) {
	if id = strings.ToLower(strings.TrimSpace(id)); isID(id) {
		m, err = p.store.load(id)
	}
	if err == nil && (m == nil || !me.sees(m)) {
		return nil, fmt.Errorf("%q: no such message from or to %s\nhint: guardian messages list shows the latest", feedback.Clip(id, 100), me)
	}
	return m, err
}

func (me Peer) sees(m *Message) bool { return me.IsPerson() || m.From.ID == me.ID || m.To.ID == me.ID }

// change runs on one message under the lock.
func (p *Post) change(ctx context.Context, caller ledger.Caller, id string, change func(Peer, *Message) error) (m *Message, err error) {
	me, err := p.Identify(ctx, caller)
	if err != nil {
		return nil, err
	}
	err = p.store.locked(ctx, func() (err error) {
		if m, err = p.visible(me, id); err != nil {
			return err
		}
		return change(me, m)
	})
	return m, err
}

// Ack confirms that the recipient has read a message. Doing so twice is no error.
func (p *Post) Ack(ctx context.Context, caller ledger.Caller, id string) (*Message, error) {
	return p.change(ctx, caller, id, func(me Peer, m *Message) error {
		switch {
		case m.To.ID != me.ID:
			return console.Refusal{Reason: fmt.Sprintf("%s: only its recipient, %s, can acknowledge it, and you are %s", m.ID, m.To, me)}
		case m.State == Discarded:
			return console.Refusal{Reason: fmt.Sprintf("%s: was discarded: %s", m.ID, m.Note)}
		case m.State == Acknowledged:
			return nil
		}
		return p.move(m, Acknowledged, "")
	})
}

// Retry queues an uncertain message again, under its id and key. Its recipient may then get it twice, so
// this is for a person, whom the front must have asked to confirm.
func (p *Post) Retry(ctx context.Context, caller ledger.Caller, id string) (*Message, error) {
	return p.change(ctx, caller, id, func(me Peer, m *Message) error {
		if !me.IsPerson() {
			return console.Refusal{Reason: m.ID + ": only a person can retry a delivery", Hint: "ask the user to run this in their own terminal"}
		}
		if err := p.settle(p.Ledger.Glance(ctx), m); err != nil {
			return err
		}
		if m.State != Uncertain {
			return console.Refusal{Reason: fmt.Sprintf("%s: is %s, and only an uncertain delivery can be retried", m.ID, m.State)}
		}
		return p.move(m, Queued, "")
	})
}

// Get returns a message as it stands, to its sender, its recipient or a person.
func (p *Post) Get(ctx context.Context, caller ledger.Caller, id string) (*Message, error) {
	me, err := p.Identify(ctx, caller)
	if err != nil {
		return nil, err
	}
	m, err := p.visible(me, id)
	if err != nil {
		return nil, err
	}
	return p.current(ctx, p.Ledger.Glance(ctx), m)
}

// historyReach bounds how far History looks for one session's messages among everyone's.
const historyReach = 2000

// History returns the latest messages, newest first: a session's own, or for a person everyone's.
func (p *Post) History(ctx context.Context, caller ledger.Caller, limit int) ([]*Message, error) {
	me, err := p.Identify(ctx, caller)
	if err != nil {
		return nil, err
	}
	ids, err := p.store.latest(min(limit, 1<<24) + historyReach)
	s, found, seen := p.Ledger.Glance(ctx), []*Message{}, map[string]bool{}
	for id := range slices.Values(ids) {
		if len(found) >= limit || err != nil {
			break
		}
		// The inbox names a file that cannot be read.
		if m, _ := p.store.load(id); m != nil && me.sees(m) && !seen[id] {
			m, err = p.current(ctx, s, m)
			found, seen[id] = append(found, m), true
		}
	}
	return found, err
}
