package changes

import (
	"context"
	"slices"
	"time"
)

// transition is a file going from one content to another by an agent's doing.
type transition struct {
	path string
	from version
	to   sighting
	// resolves is set within a merge or rebase, where the content in between is nobody's base.
	resolves bool
	sides    []string
}

// record enters a transition in the agent's accounts.
func (u *update) record(ctx context.Context, agent Agent, t transition, direct bool, command string) {
	for _, account := range u.accountsOf(agent) {
		e := account.Files[t.path]
		switch {
		case e == nil:
			e = &entry{Base: t.from, Accepted: t.from, Made: t.from == absent && !t.resolves}
			account.Files[t.path] = e
		case t.resolves:
			e.displace()
		default:
			u.absorb(ctx, e, sighting{Version: t.from}, false)
		}
		if !e.active() {
			e.By, e.Direct = nil, false
		}
		e.Now, e.Pending, e.Direct, e.Command = t.to, true, e.Direct || direct, command
		if !slices.Contains(e.By, agent.Sub) {
			e.By = append(e.By, agent.Sub)
		}
		if t.resolves {
			e.Accepted = t.to.Version
			account.Sides = slices.Compact(slices.Sorted(slices.Values(append(account.Sides, t.sides...))))
		}
		account.Changed = time.Now()
	}
}

// maxDisplaced bounds what an entry remembers when someone else keeps saving the file.
const maxDisplaced = 32

func (e *entry) displace() {
	if !e.active() || e.Now.Version == absent {
		return
	}
	if e.Displaced == nil || len(e.Displaced) >= maxDisplaced {
		e.Displaced = map[version]version{}
	}
	e.Displaced[e.Now.Version] = e.Base
}

// absorb takes someone else's change to the file into its base, so that only the agent's part stays new.
func (u *update) absorb(ctx context.Context, e *entry, now sighting, byCheckout bool) {
	if now.Version != e.Now.Version {
		base, cameBack := e.Displaced[now.Version]
		e.displace()
		accepted := base
		if !cameBack {
			// A file that the agent made stays its own when a person touches it up.
			if e.Base != absent || e.Now.Version == absent || byCheckout {
				base = u.applyChange(ctx, e.Base, e.Now.Version, now.Version)
			}
			if accepted = base; e.Accepted != e.Base {
				accepted = u.applyChange(ctx, e.Accepted, e.Now.Version, now.Version)
			}
		}
		e.Base, e.Accepted, e.Made = base, accepted, false
	}
	e.Now = now
}

// applyChange makes the change from before to after in target. Where that cannot be done, after wins.
func (u *update) applyChange(ctx context.Context, target, before, after version) version {
	if before == after {
		return target
	}
	if target == before || u.Repo == nil || !target.saved() || !before.saved() || !after.saved() {
		return after
	}
	merged, err := u.Repo.ApplyChange(ctx, u.blobPath(target), u.blobPath(before), u.blobPath(after))
	if err != nil { // a binary file
		return after
	}
	saved, err := u.save(merged, u.load(after).Mode)
	if err != nil {
		return after
	}
	return saved
}

// reconcile brings an agent's entries up to date with what others have done to its files.
// Work that a checkout brings back is due for the gate again.
func (u *update) reconcile(ctx context.Context, agent Agent, byCheckout bool) error {
	for path, e := range u.files(agent) {
		now, err := u.look(path, e.Now)
		if err != nil {
			return err
		}
		wasActive := e.active()
		u.absorb(ctx, e, now, byCheckout)
		e.Pending = e.Pending || byCheckout && !wasActive && e.active()
	}
	return nil
}
