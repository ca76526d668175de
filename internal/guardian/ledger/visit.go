package ledger

import (
	"context"
	"slices"

	"guardrails/internal/gitrepo"
	"guardrails/internal/guardian/scope"
)

// Fence tells one actor's files from those of others.
type Fence struct {
	state  *State
	who    Actor
	active []*Claim
	owned  []bool
	index  scope.Index
	exempt func(rel string) bool
}

// Fence prepares the claims in force for many paths.
func (l *Ledger) Fence(s *State, who Actor) *Fence {
	f := &Fence{state: s, who: who, active: s.Active(), exempt: l.Layout.IsRecord}
	sets := make([]scope.Set, len(f.active))
	for i, c := range f.active {
		sets[i], f.owned = c.Scope, append(f.owned, who.Owns(c))
	}
	f.index = scope.NewIndex(sets)
	return f
}

// At returns the actor's own claims on a path, or else another's that keeps the actor out.
func (f *Fence) At(rel string) (own []*Claim, blocker *Claim) {
	covering := f.index.Covering(rel)
	if len(covering) == 0 || f.exempt(rel) {
		return nil, nil
	}
	slices.Sort(covering)
	for _, at := range slices.Compact(covering) {
		c := f.active[at]
		if f.owned[at] {
			own = append(own, c)
		} else if !slices.ContainsFunc(own, func(mine *Claim) bool { return !f.state.allied(mine, c) }) { // the earlier claim holds
			return nil, c
		}
	}
	return own, nil
}

// Others lists the claims in force that are not the actor's.
func (f *Fence) Others() (claims []*Claim) {
	for i, c := range f.active {
		if !f.owned[i] {
			claims = append(claims, c)
		}
	}
	return claims
}

// Visitor is an agent during one hook event. It reads each repository's ledger once.
type Visitor struct {
	Agent
	visits map[string]*Visit
}

// Visit is a ledger as one agent finds it.
type Visit struct {
	*Ledger
	*Fence
	State *State
	Me    Actor
	// LayoutErr says what is wrong with guardian.json.
	LayoutErr error

	agent Agent
	due   bool // the agent's presence is to be written
}

// At returns nil for no repository, or one that does not use the protocol.
func (v *Visitor) At(ctx context.Context, repo *gitrepo.Repo) *Visit {
	if v == nil || repo == nil {
		return nil
	}
	visit, seen := v.visits[repo.Root]
	if seen {
		return visit
	}
	if l, err := Open(repo); l != nil {
		s := l.Glance(ctx)
		known := s.session(v.Session)
		visit = &Visit{Ledger: l, State: s, LayoutErr: err, agent: v.Agent}
		visit.due = known == nil || !known.Ended.IsZero() && !known.Revoked || known.Client == "" || s.Now.Sub(known.Seen) > seenEvery
		session, _ := s.attend(v.Agent)
		visit.Me = session.actor(v.Sub)
		visit.Fence = l.Fence(s, visit.Me)
	}
	if v.visits == nil {
		v.visits = map[string]*Visit{}
	}
	v.visits[repo.Root] = visit
	return visit
}

// Activity is what a hook has seen an agent do.
type Activity struct {
	// Paths are being written, which renews the agent's claims on them.
	Paths []string
	// Intents are the guardian commands about to run. Over matches those whose calls have ended.
	Intents []*Intent
	Over    func(*Intent) bool
}

// Record notes an activity and the agent's presence. Most calls have nothing to write.
func (v *Visit) Record(ctx context.Context, activity Activity) error {
	over := func(intent *Intent) bool { return activity.Over != nil && activity.Over(intent) }
	renewed := map[string]bool{}
	for _, rel := range activity.Paths {
		own, _ := v.At(rel)
		for _, c := range own {
			if v.State.Now.Add(c.lease()).Sub(c.Expires) > min(seenEvery, c.lease()/20) {
				renewed[c.ID] = true
			}
		}
	}
	if !v.due && len(renewed)+len(activity.Intents) == 0 && !slices.ContainsFunc(v.State.session(v.agent.Session).Intents, over) {
		return nil
	}
	_, err := v.updateClaims(ctx, func(s *State) error {
		session, _ := s.attend(v.agent)
		session.Intents = append(slices.DeleteFunc(session.Intents, over), activity.Intents...)
		for _, c := range s.Active() {
			if renewed[c.ID] {
				c.extend(s.Now)
			}
		}
		return nil
	})
	v.due = false
	return err
}
