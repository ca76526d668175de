package ledger

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"guardrails/internal/console"
	"guardrails/internal/liveness"
)

// SessionByKey returns nil for a session that was never known, or is forgotten.
func (s *State) SessionByKey(key string) *Session {
	if at := slices.IndexFunc(s.Sessions, func(session *Session) bool { return session.Key == key }); at >= 0 {
		return s.Sessions[at]
	}
	return nil
}

// Revocation is the answer to whatever a revoked session asks.
func (session *Session) Revocation() error {
	return console.Refusal{
		Reason: fmt.Sprintf("%s: this session was revoked, and can no longer send, claim or hand off", session.Key),
		Hint:   "stop, and tell the user; a new session gets a new identity",
	}
}

// Join records that a session is at work, on the word of something other than its hooks. What they said stands.
func (l *Ledger) Join(ctx context.Context, agent Agent) (*Session, error) {
	return l.JoinAfter(ctx, l.Glance(ctx), agent)
}

// JoinAfter is Join for a caller that has just had a Glance.
func (l *Ledger) JoinAfter(ctx context.Context, s *State, agent Agent) (session *Session, err error) {
	if err := checkName("actor", agent.Name); err != nil {
		return nil, err
	}
	if session = s.session(agent.Session); session == nil || !session.Ended.IsZero() || s.Now.Sub(session.Seen) > seenEvery {
		_, err = l.updateClaims(ctx, func(s *State) error {
			session = s.join(agent)
			return nil
		})
	}
	if err == nil && session.Revoked {
		err = session.Revocation()
	}
	return session, err
}

func (s *State) join(agent Agent) *Session {
	session := s.session(agent.Session)
	if session != nil && session.Ended.IsZero() {
		session.Seen, session.Client = s.Now, cmp.Or(session.Client, agent.Client)
		return session
	}
	if session != nil {
		agent.Client, agent.Name = cmp.Or(session.Client, agent.Client), cmp.Or(agent.Name, session.Name)
	}
	session, _ = s.attend(agent)
	return session
}

// Supervise records a session that lasts as long as the supervisor's process.
func (l *Ledger) Supervise(ctx context.Context, agent Agent, supervisor liveness.Process) (session *Session, err error) {
	if err := checkName("actor", agent.Name); err != nil {
		return nil, err
	}
	_, err = l.updateClaims(ctx, func(s *State) error {
		session = s.join(agent)
		session.Supervisor = supervisor
		return nil
	})
	return session, err
}

// Revoke ends a session for good, which frees its claims. An agent may revoke another only with the user's approval.
func (l *Ledger) Revoke(ctx context.Context, caller Caller, key string) error {
	_, err := l.updateClaims(ctx, func(s *State) error {
		who, err := s.identify(caller)
		session := s.SessionByKey(key)
		switch {
		case err != nil:
			return err
		case session == nil:
			return fmt.Errorf("%s: no such session", key)
		case who.Session != "" && who.Session != key && !who.approved:
			return console.Refusal{Reason: key + ": only a person can stop another's session", Hint: "ask the user to run this in their own terminal"}
		case session.Ended.IsZero():
			s.end(session, s.Now)
		}
		session.Revoked = true
		return nil
	})
	return err
}

// TakeIntent removes the hooks' record of a call, and returns it with its session, or nils.
func (l *Ledger) TakeIntent(ctx context.Context, call string) (session *Session, intent *Intent, err error) {
	_, err = l.updateClaims(ctx, func(s *State) error {
		for _, candidate := range s.Sessions {
			if at := slices.IndexFunc(candidate.Intents, func(open *Intent) bool { return open.Call == call }); at >= 0 {
				session, intent = candidate, candidate.Intents[at]
				candidate.Intents = slices.Delete(candidate.Intents, at, at+1)
				break
			}
		}
		return nil
	})
	return session, intent, err
}
