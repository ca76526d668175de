package ledger

import (
	"cmp"
	"context"
	"slices"
	"time"

	"guardrails/internal/guardian/page"
	"guardrails/internal/liveness"
)

const (
	// seenEvery bounds how often presence alone is written.
	seenEvery = 30 * time.Second
	// clearGrace is how long a session that was cleared waits for its successor.
	clearGrace = time.Minute
	// silenceLimit ends a session whose process cannot be watched, unless it holds a claim.
	silenceLimit = time.Hour
	// revokedAfterlife is as long as Claude Code keeps a session that could be resumed.
	revokedAfterlife = 30 * 24 * time.Hour
)

// Session is a client's session, as the hooks last saw it.
type Session struct {
	ID string `json:"id"`
	// Key stays the same when /clear gives the session a new ID. It is the default name too.
	Key     string           `json:"key"`
	Name    string           `json:"name"`
	Client  string           `json:"client,omitempty"` // empty until a hook has seen it
	Tree    string           `json:"tree"`
	Process liveness.Process `json:"process,omitzero"`
	Seen    time.Time        `json:"seen"`
	Ended   time.Time        `json:"ended,omitzero"`
	Cleared bool             `json:"cleared,omitempty"`
	Aliases []Alias          `json:"aliases,omitempty"`
	Intents []*Intent        `json:"intents,omitempty"`

	// Supervisor is the guardian that runs the client, if one does.
	Supervisor liveness.Process `json:"supervisor,omitzero"`
	// Revoked is final: the session stays ended, whatever its client goes on to do.
	Revoked bool `json:"revoked,omitempty"`
}

// DefaultName is the name of a session that was given none. Some clients' ids all start alike.
func DefaultName(sessionID string) string { return "agent-" + digest([]byte(sessionID))[:8] }

func newSession(id string) *Session {
	return &Session{ID: id, Key: DefaultName(id), Name: DefaultName(id)}
}

// Actor is the session's main agent.
func (session *Session) Actor() Actor { return session.actor("") }

// Agent is what a hook knows of who is at work.
type Agent struct {
	Session, Sub string
	Client       string
	Name         string // from ActorVariable
	Process      liveness.Process
}

// DefaultName is what the agent's session is called until it types a name.
func (a Agent) DefaultName() string { return cmp.Or(page.OneLine(a.Name), DefaultName(a.Session)) }

// Present lists the sessions that have not ended.
func (s *State) Present() []*Session {
	return slices.DeleteFunc(slices.Clone(s.Sessions), func(session *Session) bool { return !session.Ended.IsZero() })
}

func (s *State) session(id string) *Session {
	for _, session := range s.Sessions {
		if session.ID == id {
			return session
		}
	}
	return nil
}

func (s *State) claimsOf(session *Session) []*Claim {
	return slices.DeleteFunc(slices.Clone(s.Claims), func(c *Claim) bool { return c.Session != session.Key })
}

func (s *State) dropDeadSessions() (changed bool) {
	for _, session := range s.Present() {
		alive, known := cmp.Or(session.Supervisor, session.Process).Alive()
		silence := s.Now.Sub(session.Seen)
		if known && !alive || session.Cleared && silence > clearGrace || !known && silence > silenceLimit &&
			!slices.ContainsFunc(s.claimsOf(session), func(c *Claim) bool { return c.Status(s.Now) == Active }) {
			s.end(session, session.Seen)
			changed = true
		}
	}
	s.Sessions = slices.DeleteFunc(s.Sessions, func(session *Session) bool {
		keep := afterlife
		if session.Revoked {
			keep = revokedAfterlife
		}
		return !session.Ended.IsZero() && s.Now.Sub(session.Ended) > keep && s.Now.Sub(session.Seen) > keep && len(s.claimsOf(session)) == 0
	})
	return changed
}

func (s *State) end(session *Session, at time.Time) {
	session.Ended, session.Intents, session.Cleared, session.Supervisor = at, nil, false, liveness.Process{}
	for _, c := range s.claimsOf(session) {
		if c.Status(at) == Active {
			c.Live.Lapsed, c.Live.Sub = at.UnixMilli(), ""
		}
	}
}

// attend records that an agent is at work. If its session had ended, it takes back the claims that are still free.
func (s *State) attend(agent Agent) (session *Session, lost []*Claim) {
	if session = s.session(agent.Session); session == nil {
		session = newSession(agent.Session)
		s.Sessions = append(s.Sessions, session)
	}
	session.Client, session.Process, session.Seen, session.Cleared = agent.Client, agent.Process, s.Now, false
	if session.Revoked {
		return session, nil
	}
	session.Name, session.Ended = cmp.Or(page.OneLine(agent.Name), session.Key), time.Time{}
	if agent.Sub == "" || session.Tree == "" {
		session.Tree = s.root
	}
	for _, c := range s.claimsOf(session) {
		switch {
		case c.Live.Lapsed == 0 || !c.Released.IsZero():
		case s.refuseOverlap(session.Actor(), c.Scope) == nil:
			c.Live.Lapsed = 0
			c.extend(s.Now)
		default:
			c.Released, lost = s.Now, append(lost, c)
		}
	}
	return session, lost
}

// Arrival is what a session finds when it starts.
type Arrival struct {
	*State
	Me Actor
	// Lost are the claims that it held before a resume, and that others have taken since.
	Lost []*Claim
}

// Arrive records the start of a session or subagent. One that follows a /clear goes on as the session before it.
func (l *Ledger) Arrive(ctx context.Context, agent Agent, afterClear bool) (arrival Arrival, err error) {
	arrival.State, err = l.update(ctx, func(s *State) error {
		if before := s.predecessor(agent); afterClear && before != nil && s.session(agent.Session) == nil {
			before.ID, before.Intents = agent.Session, nil
			s.adoptSubagents(before, func(string) bool { return true })
		}
		session, lost := s.attend(agent)
		arrival.Me, arrival.Lost = session.actor(agent.Sub), lost
		return nil
	})
	return arrival, err
}

// predecessor is the session that the same process ran, or where that is unknown the last one cleared in this tree.
func (s *State) predecessor(agent Agent) (found *Session) {
	for _, session := range s.Present() {
		if session.Process != agent.Process {
			continue
		}
		if (agent.Process.ID != 0 || session.Cleared && session.Tree == s.root) &&
			(found == nil || session.Cleared && !found.Cleared || session.Cleared == found.Cleared && session.Seen.After(found.Seen)) {
			found = session
		}
	}
	return found
}

// adoptSubagents gives the claims of subagents that have finished to their parent.
func (s *State) adoptSubagents(session *Session, finished func(sub string) bool) {
	for _, c := range s.claimsOf(session) {
		if finished(c.Live.Sub) {
			c.Live.Sub = ""
		}
	}
}

// Leave records the end of a subagent or of a session. A session that was cleared keeps its claims for its successor.
func (l *Ledger) Leave(ctx context.Context, agent Agent, cleared bool) error {
	_, err := l.updateClaims(ctx, func(s *State) error {
		switch session := s.session(agent.Session); {
		case session == nil:
		case agent.Sub != "":
			s.adoptSubagents(session, func(sub string) bool { return sub == agent.Sub })
		case cleared:
			session.Cleared, session.Seen = true, s.Now
		default:
			s.end(session, s.Now)
		}
		return nil
	})
	return err
}
