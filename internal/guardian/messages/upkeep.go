package messages

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strings"
	"time"

	"guardrails/internal/guardian/ledger"
	"guardrails/internal/safefile"
)

const (
	// keepFor is how long a message waits for its acknowledgement, and how long it is kept after its last change.
	keepFor = 30 * 24 * time.Hour
	// day is how long the ledger remembers a session that has ended.
	day = 24 * time.Hour

	revokedNote  = "its recipient was revoked"
	orphanedNote = "its recipient's supervisor was killed before the client had shown it to the model"
	// EndedNote is why the inbox of a session that cannot be resumed is discarded.
	EndedNote = "its recipient's session has ended"
)

// Discard closes all that a peer has not acknowledged, and counts it.
func (p *Post) Discard(ctx context.Context, peer, why string) (count int, err error) {
	err = p.store.locked(ctx, func() (failure error) {
		_, _, err := p.store.walk(peer, openIndex, true, func(m *Message) bool {
			failure, count = p.discard(m, why), count+1
			return failure == nil
		})
		return errors.Join(err, failure)
	})
	return count, err
}

func (p *Post) discard(m *Message, why string) error {
	return p.move(m, Discarded, why+" while it was "+string(m.State))
}

// doom says why an open message can no longer be acknowledged, or nothing.
func doom(s *ledger.State, m *Message) string {
	switch session := s.SessionByKey(m.To.ID); {
	case !m.State.Open():
	case session != nil && session.Revoked:
		return revokedNote
	case session == nil && !m.To.IsPerson() && s.Now.Sub(m.Sent) > day: // a lost ledger forgets sessions that still run
		return EndedNote
	case s.Now.Sub(m.Changed) > keepFor:
		return "30 days passed"
	}
	return ""
}

// isOrphaned reports whether the one process that could learn if the model saw a message is gone.
func (m *Message) isOrphaned() bool {
	alive, known := m.Watcher.Alive()
	return known && !alive
}

// settle needs the lock.
func (p *Post) settle(s *ledger.State, m *Message) error {
	if why := doom(s, m); why != "" {
		return p.discard(m, why)
	}
	if m.isOrphaned() {
		return p.move(m, Uncertain, orphanedNote)
	}
	return nil
}

// current brings a message that was read without the lock up to date with its recipient's fate.
func (p *Post) current(ctx context.Context, s *ledger.State, m *Message) (_ *Message, err error) {
	if doom(s, m) != "" || m.isOrphaned() {
		err = p.store.locked(ctx, func() error {
			fresh, err := p.store.load(m.ID)
			m = cmp.Or(fresh, m)
			return cmp.Or(err, p.settle(s, m))
		})
	}
	if session := s.SessionByKey(m.To.ID); m.State.Open() && !m.To.IsPerson() && (session == nil || !session.Ended.IsZero()) {
		m.Note = strings.TrimPrefix(m.Note+"; ", "; ") + EndedNote + ", so it waits for a day in case that is resumed"
	}
	return m, err
}

// sweep removes old messages and the litter of kills, once a day. It needs the lock, and leaves what fails for the next day.
func (p *Post) sweep(s *ledger.State) {
	stamp := p.store.path("swept")
	if info, err := os.Stat(stamp); err == nil && s.Now.Sub(info.ModTime()) < day {
		return
	}
	_ = os.WriteFile(stamp, nil, safefile.PrivateFile)
	_ = os.Chtimes(stamp, s.Now, s.Now)
	files, _ := os.ReadDir(p.store.path("all"))
	for _, file := range files {
		info, err := file.Info()
		if err != nil || s.Now.Sub(info.ModTime()) < keepFor && !strings.HasPrefix(file.Name(), safefile.TempPrefix) {
			continue
		}
		if m, _ := p.store.load(strings.TrimSuffix(file.Name(), ".json")); m != nil && m.State.Open() {
			_ = p.settle(s, m)
		} else {
			_ = os.Remove(p.store.path("all", file.Name()))
		}
	}
	inboxes, _ := os.ReadDir(p.store.path("inbox"))
	for _, inbox := range inboxes {
		path := p.store.path("inbox", inbox.Name())
		key, err := os.Readlink(path)
		if inbox.IsDir() || err == nil && s.SessionByKey(key) == nil {
			_ = os.Remove(path) // a folder only if it is empty
		}
	}
}
