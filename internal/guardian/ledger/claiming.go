package ledger

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"guardrails/internal/console"
	"guardrails/internal/guardian/layout"
	"guardrails/internal/guardian/page"
	"guardrails/internal/guardian/scope"
)

// Limits on what is typed, in bytes.
const (
	maxName    = 100
	maxTask    = 4 << 10
	maxSummary = 64 << 10
)

func checkText(what, text string, limit int) error {
	if len(text) > limit {
		return fmt.Errorf("the %s is longer than %d bytes", what, limit)
	}
	if !utf8.ValidString(text) {
		return fmt.Errorf("the %s is not UTF-8", what)
	}
	return nil
}

func checkMinutes(minutes float64) error {
	if minutes > 0 && minutes <= MaxMinutes {
		return nil
	}
	return fmt.Errorf("a claim cannot last %v minutes\nhint: choose more than 0 and at most %d, which is 30 days", minutes, MaxMinutes)
}

// act runs a command under the lock. Its file is its commit point: after a kill, the next import does the rest.
func (l *Ledger) act(ctx context.Context, caller Caller, change func(*State, Actor) error) error {
	_, err := l.update(ctx, func(s *State) error {
		removeLitter(Dir(l.Repo))
		who, err := s.identify(caller)
		if err != nil {
			return err
		}
		return change(s, who)
	})
	return err
}

// Request asks for a claim.
type Request struct {
	Task    string
	Scope   scope.Set
	Minutes float64
}

// Claim reserves a scope, unless it overlaps another actor's.
func (l *Ledger) Claim(ctx context.Context, caller Caller, request Request) (claim *Claim, err error) {
	if err := errors.Join(checkText("task", request.Task, maxTask), checkMinutes(request.Minutes)); err != nil {
		return nil, err
	}
	if len(request.Scope) == 0 {
		return nil, errors.New("a claim needs a scope")
	}
	err = l.act(ctx, caller, func(s *State, who Actor) error {
		if err := cmp.Or(who.needName(), s.refuseFaults(), s.refuseOverlap(who, request.Scope)); err != nil {
			return err
		}
		id := newID("c", s.Now)
		claim = &Claim{
			ID: id, File: path.Join(l.Layout.Claims, id+".md"), Actor: who.Name, Task: request.Task, Scope: request.Scope,
			Created: s.Now, Minutes: request.Minutes, Session: who.Session, Revision: 1, Live: Live{Sub: who.Sub},
		}
		claim.extend(s.Now)
		s.bind(who)
		s.Claims = append(s.Claims, claim)
		claim.Live.Source, err = l.write(claim.File, claim.fill)
		return err
	})
	return claim, err
}

// Refusal says that no file is known to be free.
func (f Fault) Refusal() error {
	return console.Refusal{Reason: f.String() + ", so what it claims is unknown", Hint: FaultHint}
}

func (s *State) refuseFaults() error {
	for _, root := range slices.Sorted(maps.Keys(s.Folders)) {
		if faults := s.Folders[root].Faults; len(faults) > 0 {
			fault := faults[0]
			if root != s.root {
				fault.File = filepath.Join(root, fault.File)
			}
			return fault.Refusal()
		}
	}
	return nil
}

// refuseOverlap returns nil if the actor is free to take a scope.
func (s *State) refuseOverlap(who Actor, wanted scope.Set) error {
	compiled := wanted.Compile()
	for _, c := range s.Active() {
		if who.Owns(c) {
			continue
		}
		if ours, theirs, overlap := compiled.Overlap(c.Scope.Compile()); overlap {
			refusal := console.Refusal{
				Reason: fmt.Sprintf("%s: overlaps %s, %s", ours, theirs, c.Describe(s.Now)),
				Hint:   fmt.Sprintf("claim other files, wait, or ask %q for a handoff", c.Actor),
			}
			if SameName(c.Actor, who.Name) {
				refusal.Hint = "another agent goes by the same name; claim other files, or wait"
			}
			return refusal
		}
	}
	return nil
}

// find looks an id up among the known ones, and never makes a path of it.
func (l *Ledger) find(s *State, id string) (*Claim, error) {
	if c := s.Claim(id); c != nil {
		return c, nil
	}
	if err := faultOf(s.Faults(), id); err != nil {
		return nil, err
	}
	for _, c := range l.AllClaims(s) {
		if SameName(c.ID, id) {
			if s.Claim(c.ID) == nil {
				s.Claims = append(s.Claims, c)
			}
			return c, nil
		}
	}
	return nil, fmt.Errorf("there is no claim %.100q\nhint: guardian claim list shows them", id)
}

func faultOf(faults []Fault, id string) error {
	for _, fault := range faults {
		if SameName(IDOf(fault.File), id) {
			return fmt.Errorf("%s\nhint: %s", fault, FaultHint)
		}
	}
	return nil
}

func (l *Ledger) save(c *Claim) (err error) {
	c.Revision++
	c.Live.Source, err = l.rewrite(c.File, c.Live.Source, c.fill)
	return err
}

// changeable returns a claim that the actor may release or renew.
func (l *Ledger) changeable(s *State, who Actor, id string, force bool) (*Claim, error) {
	c, err := l.find(s, id)
	switch {
	case err != nil:
		return nil, err
	case c.Status(s.Now) == Released:
		return nil, console.Refusal{Reason: fmt.Sprintf("%s: was released at %s", c.ID, Clock(c.Released, s.Now))}
	case who.Controls(c) || who.approved || who.Name == "" || force && !who.hooked:
		return c, nil
	}
	hint := fmt.Sprintf("ask %q, or release it with --force", c.Actor)
	if who.hooked {
		hint = "only the user can approve that; run the command by itself, with the id spelled out, and they are asked"
	}
	return nil, console.Refusal{Reason: fmt.Sprintf("%s: %s, not by %q", c.Scope, c.Describe(s.Now), who.Name), Hint: hint}
}

// Release ends a claim. A person who gives no name, or uses force, may end anyone's.
func (l *Ledger) Release(ctx context.Context, caller Caller, id string, force bool) (claim *Claim, err error) {
	err = l.act(ctx, caller, func(s *State, who Actor) error {
		if claim, err = l.changeable(s, who, id, force); err != nil {
			return err
		}
		claim.Released = s.Now
		return l.save(claim)
	})
	return claim, err
}

// Renew starts a new lease, of the claim's own length if minutes is 0. One that has ended must still be free.
func (l *Ledger) Renew(ctx context.Context, caller Caller, id string, minutes float64) (claim *Claim, err error) {
	if err := checkMinutes(cmp.Or(minutes, DefaultMinutes)); err != nil {
		return nil, err
	}
	err = l.act(ctx, caller, func(s *State, who Actor) error {
		if claim, err = l.changeable(s, who, id, false); err != nil {
			return err
		}
		ended := claim.Status(s.Now) != Active
		if who.Session != "" && !who.Controls(claim) { // the user has let the agent take it over
			claim.Actor, claim.Session, claim.Live.Sub = who.Name, who.Session, who.Sub
		}
		s.bind(who)
		if ended {
			if err := cmp.Or(s.refuseFaults(), s.refuseOverlap(s.holderOf(claim), claim.Scope)); err != nil {
				return err
			}
		}
		claim.Minutes, claim.Live.Lapsed = cmp.Or(minutes, claim.Minutes), 0
		claim.Expires = s.Now.Add(claim.lease())
		return l.save(claim)
	})
	return claim, err
}

// Pruned lists the files that Prune changed.
type Pruned struct {
	Removed []string `json:"removed"`
	Updated []string `json:"updated"`
}

// Prune brings this worktree's files up to date with the ledger. The file of a claim that has ended is removed
// only once no copy in another clone can still be in force; until then it says so.
func (l *Ledger) Prune(ctx context.Context) (pruned Pruned, err error) {
	pruned = Pruned{[]string{}, []string{}}
	_, err = l.update(ctx, func(s *State) error {
		var failures []error
		filed, _ := l.FiledClaims(l.Tree()) // the audit reports the faults
		for _, onDisk := range filed {
			c := cmp.Or(s.Claim(onDisk.ID), onDisk)
			switch ended := c.Status(s.Now) != Active; {
			case ended && c.Live.Latest < s.Now.UnixMilli():
				abs, err := layout.Confine(l.Repo.Root, onDisk.File)
				if err == nil {
					err = os.Remove(abs)
				}
				pruned.Removed, failures = append(pruned.Removed, onDisk.File), append(failures, err)
			case ended && onDisk.Released.IsZero(), !ended && (onDisk.Revision < c.Revision || onDisk.Expires.Before(c.Expires)):
				if ended {
					c.Released = cmp.Or(c.Released, s.Now)
				}
				pruned.Updated, failures = append(pruned.Updated, onDisk.File), append(failures, l.save(c))
			}
		}
		handoffs, _ := l.FiledHandoffs(l.Tree())
		for _, onDisk := range handoffs {
			if h := s.Handoff(onDisk.ID); h != nil && h.Status != onDisk.Status {
				pruned.Updated, failures = append(pruned.Updated, onDisk.File), append(failures, l.saveHandoff(h))
			}
		}
		return errors.Join(failures...)
	})
	return pruned, err
}

// SameName compares names and ids as people type them.
func SameName(a, b string) bool { return a != "" && (a == b || page.Fold(a) == page.Fold(b)) }

func checkName(what, name string) error {
	if err := checkText(what, name, maxName); err != nil {
		return err
	}
	if name != page.OneLine(name) || strings.HasPrefix(name, "-") {
		return fmt.Errorf("the %s %q is not a plain name on one line", what, name)
	}
	return nil
}
