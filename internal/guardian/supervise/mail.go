package supervise

import (
	"errors"
	"slices"
	"strings"
	"time"
	"uuid"

	"guardrails/internal/guardian/ledger"
	"guardrails/internal/guardian/messages"
)

const (
	// pushRoom bounds the messages that go together. A longer one goes alone.
	pushRoom = 8000
	// replyPatience is how long a push that the client has refused, or not confirmed, holds up the next.
	replyPatience = 10 * time.Second
)

// mail is where the deliveries stand.
type mail struct {
	// unseen are the pushes that are not yet part of the conversation, by ref.
	unseen   map[string][]*messages.Message
	holdTill time.Time
	// lastStir is when the client was last busy, or was last pushed something.
	lastStir time.Time
	wakes    int
	asleep   bool
}

// deliver pushes what is due. Until the client confirms a push, its messages are uncertain.
func (s *supervisor) deliver() error {
	if s.peer == "" || time.Now().Before(s.holdTill) {
		return nil
	}
	if s.asleep || !messages.Due(s.post.Ledger.Repo, s.agent.Session) {
		if s.Once && !s.busy && len(s.unseen) == 0 {
			return errDone
		}
		return nil
	}
	room, texts := pushRoom-len(messages.Preamble), []string{messages.Preamble}
	taken, _, err := s.post.Take(s.ctx, s.peer, func(m *messages.Message) messages.Choice {
		text, first := messages.Fenced(m), len(texts) == 1
		if room -= len(text) + 2; room < 0 && !first || !s.mayWake(m, first) {
			return messages.Leave
		}
		texts = append(texts, text)
		return messages.Push
	})
	if len(taken) > 0 {
		if s.unseen == nil {
			s.unseen = map[string][]*messages.Message{}
		}
		ref := uuid.New().String()
		s.unseen[ref], s.lastStir, s.holdTill = taken, time.Now(), time.Now().Add(replyPatience)
		s.driver.push(ref, strings.Join(texts[:1+len(taken)], "\n\n"))
	}
	return err
}

// checkUnseen gives up on what an idle client sits on, as one does that is too old to understand a push.
func (s *supervisor) checkUnseen() error {
	if s.busy {
		s.lastStir = time.Now()
	}
	if len(s.unseen) == 0 || time.Since(s.lastStir) < s.idlePatience {
		return nil
	}
	s.holdTill = time.Time{}
	return s.dropAll("its recipient's client is idle, and has not said that it showed it to the model")
}

// mayWake counts the turns that agents start, and a person's message starts the count again.
func (s *supervisor) mayWake(m *messages.Message, first bool) bool {
	switch {
	case m.From.IsPerson():
		s.wakes = 0
	case s.busy || !first:
	case s.wakes >= s.MaxWakes:
		s.asleep = true
		s.notice("other agents have started %d turns in a row, so their messages stay queued until a person writes to %s", s.MaxWakes, s.peer)
		return false
	default:
		s.wakes++
	}
	return true
}

// checkForPerson ends the sleep, which a message behind those that wait could not do by itself.
func (s *supervisor) checkForPerson() error {
	if !s.asleep {
		return nil
	}
	box, err := s.post.Inbox(s.ctx, ledger.Caller{Session: s.agent.Session, Exact: true}, 0)
	if slices.ContainsFunc(box.Messages, func(m *messages.Message) bool { return m.State == messages.Queued && !m.Announced && m.From.IsPerson() }) {
		s.asleep, s.wakes = false, -1 // the turn that it starts is the person's
	}
	return err
}

// accepted is called when the client has queued a push, and shown when it has made it part of the conversation.
func (s *supervisor) accepted(ref string) error {
	taken := s.unseen[ref]
	if taken == nil {
		return nil
	}
	s.holdTill = time.Time{}
	return s.post.Watch(s.ctx, s.self, taken...)
}

func (s *supervisor) shown(ref string) error {
	taken := s.unseen[ref]
	if taken == nil {
		return nil
	}
	delete(s.unseen, ref)
	s.holdTill = time.Time{}
	for _, m := range taken {
		s.notice("%s from %s is submitted", m.ID, m.From)
	}
	return s.post.Conclude(s.ctx, messages.Submitted, "", taken...)
}

// refused queues again what the client has surely not taken.
func (s *supervisor) refused(ref, why string) error {
	return s.giveUp(ref, messages.Queued, "its recipient's client refused it for now: "+why)
}

func (s *supervisor) dropped(ref, why string) error { return s.giveUp(ref, messages.Uncertain, why) }

func (s *supervisor) dropAll(why string) (err error) {
	for ref := range s.unseen {
		err = errors.Join(err, s.dropped(ref, why))
	}
	return err
}

func (s *supervisor) giveUp(ref string, state messages.State, why string) error {
	taken := s.unseen[ref]
	if taken == nil {
		return nil
	}
	delete(s.unseen, ref)
	for _, m := range taken {
		s.notice("%s from %s is %s: %s", m.ID, m.From, state, why)
	}
	return s.post.Conclude(s.ctx, state, why, taken...)
}
