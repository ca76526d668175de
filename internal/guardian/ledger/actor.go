package ledger

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"guardrails/internal/console"
)

// ActorVariable names the actor where no flag does.
const ActorVariable = "GUARDIAN_ACTOR"

// Caller is what a command knows of who runs it.
type Caller struct {
	Name    string // from --actor or ActorVariable
	Session string // the client's id for it
	Sub     string // a shell is not told; see Intent
	Args    []string
	// Exact is set if Session and Sub are all there is to know, so that no shell command's Intent is taken for the caller's.
	Exact bool
}

// Actor is who acts, as the ledger knows them. The zero value is a person who gave no name.
type Actor struct {
	Name    string
	Session string // a Session's Key
	Sub     string

	// standing is the name that the session was started with, and aliases those that this agent or its parent typed.
	standing string
	aliases  []string
	// typed is set if Name was given for this command and is not the standing one.
	typed bool
	// hooked is set if the hooks watch the session, and approved if they judged this very command and it was let run.
	hooked, approved bool
}

// Alias is a name that an agent has typed.
type Alias struct {
	Name string `json:"name"`
	Sub  string `json:"sub,omitempty"`
}

// Intent is a guardian command that the hooks have let through. It tells the command which subagent runs it.
type Intent struct {
	Call string   `json:"call"`
	Sub  string   `json:"sub,omitempty"`
	Name string   `json:"name,omitempty"`
	Args []string `json:"args"`
	Used bool     `json:"used,omitempty"`
	Tree string   `json:"tree,omitempty"` // for an MCP call, whose server does not follow the agent into a worktree
}

func (a Actor) needName() error {
	if a.Name == "" {
		return errors.New("no actor is known\nhint: say who you are with --actor NAME, or set " + ActorVariable)
	}
	return nil
}

// GoesBy reports whether a name is one of the actor's.
func (a Actor) GoesBy(name string) bool {
	return SameName(a.Name, name) || SameName(a.standing, name) || SameName(a.Session, name) ||
		!a.typed && slices.ContainsFunc(a.aliases, func(alias string) bool { return SameName(alias, name) })
}

// Owns reports whether the actor may work in a claim.
func (a Actor) Owns(c *Claim) bool {
	switch inSession := c.Session != "" && c.Session == a.Session; {
	case inSession && c.Live.Sub == a.Sub:
		return !a.typed || a.GoesBy(c.Actor)
	case inSession: // only siblings exclude each other
		return c.Live.Sub == "" || a.Sub == ""
	case c.Session != "" && a.hooked: // two agents that happen to type the same name are still two
		return SameName(a.standing, c.Actor)
	}
	return a.GoesBy(c.Actor)
}

// Controls reports whether the actor may release, renew, edit or hand off a claim.
func (a Actor) Controls(c *Claim) bool {
	return a.Owns(c) && (a.Sub == "" || c.Session == a.Session && c.Live.Sub == a.Sub)
}

// Typing returns the actor as it is for a command that is given a name.
func (a Actor) Typing(name string) Actor {
	if name != "" {
		a.Name, a.typed = name, !SameName(name, a.standing)
	}
	return a
}

func (session *Session) actor(sub string) Actor {
	a := Actor{Name: session.Name, Session: session.Key, Sub: sub, standing: session.Name, hooked: session.Client != ""}
	if sub != "" {
		a.Name += "/" + digest([]byte(sub))[:4]
	}
	a.aliases = []string{a.Name}
	for _, alias := range session.Aliases {
		if alias.Sub == sub {
			a.Name = alias.Name
		}
		if alias.Sub == sub || alias.Sub == "" || sub == "" {
			a.aliases = append(a.aliases, alias.Name)
		}
	}
	return a
}

// holderOf is the actor that holds a claim.
func (s *State) holderOf(c *Claim) Actor { return s.actorIn(c.Session, c.Live.Sub, c.Actor) }

func (s *State) actorIn(key, sub, name string) Actor {
	for _, session := range s.Sessions {
		if session.Key == key {
			return session.actor(sub).Typing(name)
		}
	}
	return Actor{Name: name, Session: key}
}

// Borrowed returns a claim in force that an agent would come to own merely by typing a name.
func (s *State) Borrowed(agent Actor, name string) *Claim {
	for _, c := range s.Active() {
		if c.Session == "" && SameName(c.Actor, name) && !agent.Owns(c) {
			return c
		}
	}
	return nil
}

// Taken reports whether a name is another present session's, and not the agent's.
func (s *State) Taken(agent Actor, name string) bool {
	agent.Name, agent.typed = "", false
	return !agent.GoesBy(name) && slices.ContainsFunc(s.Present(), func(other *Session) bool {
		return other.Key != agent.Session && other.actor("").GoesBy(name)
	})
}

// Who says who a caller is, and changes nothing.
func (s *State) Who(caller Caller) (Actor, error) {
	caller.Name = strings.TrimSpace(caller.Name)
	if err := checkName("actor", caller.Name); err != nil {
		return Actor{}, err
	}
	session, intent := s.intentOf(caller)
	if session == nil {
		return Actor{Name: caller.Name}, nil
	}
	sub := caller.Sub
	if intent != nil {
		sub = cmp.Or(sub, intent.Sub)
	} else if at := slices.IndexFunc(session.Aliases, func(alias Alias) bool { return SameName(alias.Name, caller.Name) }); at >= 0 {
		sub = cmp.Or(sub, session.Aliases[at].Sub)
	}
	agent := session.actor(sub)
	agent.approved = intent != nil && slices.Equal(intent.Args, caller.Args) && intent.Name == caller.Name
	if c := s.Borrowed(agent, caller.Name); c != nil && agent.hooked && !agent.approved {
		return Actor{}, console.Refusal{
			Reason: fmt.Sprintf("the name %q is someone else's: %s is %s", caller.Name, c.Scope, c.Describe(s.Now)),
			Hint:   fmt.Sprintf("leave the name out, and you act as %q", agent.Name),
		}
	}
	return agent.Typing(caller.Name), nil
}

// intentOf finds the caller's session, and the hooks' record that is most like its command.
func (s *State) intentOf(caller Caller) (session *Session, intent *Intent) {
	best := 0
	for _, candidate := range s.Sessions {
		own := candidate.ID == caller.Session
		if own && session == nil {
			session = candidate
		}
		for _, open := range candidate.Intents {
			sameArgs, named := slices.Equal(open.Args, caller.Args), SameName(open.Name, caller.Name)
			score := 1
			for _, sign := range []bool{sameArgs, named, !open.Used} { // the strongest first
				if score *= 2; sign {
					score++
				}
			}
			// A client that tells its shell no session is known by the command alone.
			if score > best && !caller.Exact && (own || caller.Session == "" && (sameArgs || named) && !open.Used) {
				best, session, intent = score, candidate, open
			}
		}
	}
	if session == nil && caller.Session != "" {
		session = newSession(caller.Session)
	}
	return session, intent
}

// identify is Who for a command that acts, and so makes its session known.
func (s *State) identify(caller Caller) (Actor, error) {
	who, err := s.Who(caller)
	session, intent := s.intentOf(caller)
	if err != nil || session == nil {
		return who, err
	}
	if session.Revoked {
		return Actor{}, session.Revocation()
	}
	if intent != nil {
		intent.Used = true
	}
	if !slices.Contains(s.Sessions, session) {
		session.Seen, session.Tree, s.Sessions = s.Now, s.root, append(s.Sessions, session)
	}
	return who, nil
}

// bind makes the name under which an agent took a claim or a handoff its own.
func (s *State) bind(who Actor) {
	for _, session := range s.Sessions {
		if alias := (Alias{who.Name, who.Sub}); session.Key == who.Session && who.typed {
			session.Aliases = append(slices.DeleteFunc(session.Aliases, func(old Alias) bool { return old == alias }), alias)
		}
	}
}
