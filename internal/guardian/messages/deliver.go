package messages

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"guardrails/internal/gitrepo"
	"guardrails/internal/guardian/ledger"
	"guardrails/internal/liveness"
	"guardrails/internal/safefile"
)

// Due reports whether a message waits to be pushed into a session, given by its client's id. It costs one stat.
func Due(repo *gitrepo.Repo, session string) bool {
	_, err := os.Stat(storeOf(repo).index(ledger.DefaultName(session), dueIndex))
	return err == nil
}

// Unacknowledged gives the ids in a peer's inbox that nothing is going to push any more.
func Unacknowledged(repo *gitrepo.Repo, peer string) (ids []string) {
	s := storeOf(repo)
	open, _ := os.ReadDir(s.index(peer, openIndex)) // there may be none
	for _, entry := range open {
		if _, err := os.Stat(filepath.Join(s.index(peer, dueIndex), entry.Name())); err != nil {
			ids = append(ids, entryID(entry.Name()))
		}
	}
	return ids
}

// Follow lets Due find the inbox of a session that /clear has given a new id.
func Follow(repo *gitrepo.Repo, session, key string) error {
	s, name := storeOf(repo), ledger.DefaultName(session)
	if name == key {
		return nil
	}
	if err := os.MkdirAll(s.path("inbox"), safefile.PrivateDir); err != nil {
		return err
	}
	if err := os.Symlink(key, s.path("inbox", name)); !errors.Is(err, os.ErrExist) {
		return err
	}
	return nil
}

// Choice is what a deliverer does with a message that is due.
type Choice int

// A message that is left keeps all later ones waiting, which keeps their order.
const (
	Leave Choice = iota
	Push
	// Announce tells the recipient only that the message is in its inbox. It stays queued.
	Announce
)

// Take starts the delivery of a peer's due messages, and counts those that it leaves. The ones to push are
// uncertain from now on, so that no kill can make them go out twice. The caller hands them over, and then calls Conclude.
func (p *Post) Take(ctx context.Context, peer string, choose func(*Message) Choice) (taken []*Message, left int, err error) {
	err = p.store.locked(ctx, func() (failure error) {
		left, _, err = p.store.walk(peer, dueIndex, true, func(m *Message) bool {
			switch choose(m) {
			case Leave:
				return false
			case Push:
				m.Attempts++
				failure = p.move(m, Uncertain, "its recipient's client has not confirmed that it took it")
			case Announce:
			}
			if failure == nil {
				taken = append(taken, m)
			}
			return failure == nil
		})
		return errors.Join(err, failure)
	})
	return taken, left, err
}

// Conclude records what became of messages that were taken: Submitted, Queued if the client surely did not
// take them, or Uncertain. It leaves alone a message that has meanwhile been acknowledged, discarded or retried.
func (p *Post) Conclude(ctx context.Context, outcome State, note string, taken ...*Message) error {
	return p.revisit(ctx, taken, func(was, m *Message) error {
		if was.State == Uncertain && m.State != Queued {
			return p.move(m, outcome, note)
		}
		if was.State == Queued && outcome == Submitted {
			return p.announce(m)
		}
		return nil
	})
}

// Watch is Conclude for messages that a client has taken and has yet to show to its model. They are submitted
// while the watcher lives to report their fate, and uncertain if it dies first.
func (p *Post) Watch(ctx context.Context, watcher liveness.Process, taken ...*Message) error {
	return p.revisit(ctx, taken, func(_, m *Message) error {
		if m.State == Queued {
			return nil
		}
		return p.moveWatched(m, Submitted, "it waits in its recipient's client for the model's next step", watcher)
	})
}

// MarkAnnounced keeps messages that their recipient knows of from being pushed. Their state stays as it is.
func (p *Post) MarkAnnounced(ctx context.Context, known ...*Message) error {
	return p.revisit(ctx, known, func(_, m *Message) error { return p.announce(m) })
}

func (p *Post) announce(m *Message) error {
	if !m.isDue() {
		return nil
	}
	m.Announced, m.Note = true, "its recipient has been told that it is in the inbox"
	return p.store.save(m)
}

// revisit changes those of the messages that are still open, and have not been handed out again since they were read.
func (p *Post) revisit(ctx context.Context, read []*Message, change func(was, m *Message) error) error {
	return p.store.locked(ctx, func() error {
		var failures []error
		for _, was := range read {
			m, err := p.store.load(was.ID)
			if m != nil && m.Attempts == was.Attempts && m.State.Open() {
				err = change(was, m)
			}
			failures = append(failures, err)
		}
		return errors.Join(failures...)
	})
}
