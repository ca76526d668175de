package changes

import (
	"context"
	"maps"
	"os"
	"slices"
)

// maxNewUntracked bounds the copying when a folder such as node_modules is not ignored.
const maxNewUntracked = 2000

// snapshot is the worktree at the last git status: a commit and the files that differ from it.
type snapshot struct {
	Head   string              `json:"head,omitempty"`
	Branch string              `json:"branch,omitempty"`
	Dirty  map[string]sighting `json:"dirty,omitempty"`
	// Sides is set while a merge or rebase is open.
	Sides []string `json:"sides,omitempty"`
}

func (u *update) integrating() bool {
	if u.Repo == nil {
		return false
	}
	_, open := u.Repo.Integrating()
	return open
}

func (u *update) takeSnapshot(ctx context.Context) (snapshot, error) {
	status, err := u.Repo.Status(ctx)
	if err != nil {
		return snapshot{}, err
	}
	now := snapshot{Head: status.Head, Branch: status.Branch, Dirty: make(map[string]sighting, len(status.Dirty))}
	if sides, open := u.Repo.Integrating(); open {
		now.Sides = append([]string{status.Head}, sides...)
	}
	room := maxNewUntracked
	for _, file := range status.Dirty {
		seen, known := u.Seen.Dirty[file.Path]
		if file.Untracked && !known {
			room--
		}
		if file.Untracked && !known && room < 0 {
			seen = u.glance(file.Path)
		} else if seen, err = u.look(file.Path, seen); err != nil {
			return snapshot{}, err
		}
		seen.Unmerged = file.Unmerged
		now.Dirty[file.Path] = seen
	}
	return now, nil
}

// observe takes a snapshot, and gives what changed since the last one to the commands that were open.
func (u *update) observe(ctx context.Context) error {
	before := u.Seen
	now, err := u.takeSnapshot(ctx)
	if err != nil {
		return err
	}
	u.Seen = now
	if !slices.ContainsFunc(u.Calls, u.scans) {
		return nil
	}
	integrating := before.Sides != nil || now.Sides != nil ||
		slices.ContainsFunc(u.Calls, func(call *Call) bool { return call.Squashes })
	var moves []headMove
	if before.Head != now.Head && !integrating {
		moves = u.headMoves(ctx, before, now)
	}
	transitions, err := u.transitions(ctx, before, now, moves)
	if err != nil {
		return err
	}
	for _, t := range transitions {
		unmerged := before.Dirty[t.path].Unmerged
		if integrating && !unmerged && u.namer(t.path) == nil {
			continue // git brought it
		}
		if integrating || unmerged {
			if t, err = u.resolution(ctx, t); err != nil {
				return err
			}
			t.sides = slices.Concat(before.Sides, t.sides)
		}
		u.attribute(ctx, t)
	}
	if now.Sides != nil || !integrating && !slices.ContainsFunc(moves, headMove.arrives) {
		return nil
	}
	for _, call := range u.Calls {
		for _, agent := range []Agent{call.Agent, call.Agent.main()} {
			if err := u.reconcile(ctx, agent, true); err != nil {
				return err
			}
		}
	}
	return nil
}

// transitions lists the files that differ between two snapshots for another reason than git bringing them in.
func (u *update) transitions(ctx context.Context, before, now snapshot, moves []headMove) ([]transition, error) {
	candidates := maps.Clone(now.Dirty)
	gone := slices.Collect(maps.Keys(before.Dirty))
	for _, move := range moves {
		if !move.arrives() {
			committed, err := u.Repo.Diff(ctx, move.from, move.to)
			if err != nil {
				return nil, err
			}
			gone = append(gone, committed...)
		}
	}
	for _, path := range gone {
		if _, listed := candidates[path]; !listed {
			seen, err := u.look(path, before.Dirty[path])
			if err != nil {
				return nil, err
			}
			candidates[path] = seen
		}
	}

	var changed, wereClean []string
	for path, seen := range candidates {
		last, wasDirty := before.Dirty[path]
		if !wasDirty {
			wereClean = append(wereClean, path)
		}
		if !wasDirty || last.Version != seen.Version {
			changed = append(changed, path)
		}
	}
	expected, err := u.committed(ctx, before.Head, wereClean)
	if err != nil {
		return nil, err
	}
	for path, seen := range before.Dirty {
		expected[path] = seen.Version
	}
	if err := u.followArrivals(ctx, moves, changed, expected, candidates); err != nil {
		return nil, err
	}

	var transitions []transition
	slices.Sort(changed)
	for _, path := range changed {
		if expected[path] != candidates[path].Version {
			transitions = append(transitions, transition{path: path, from: expected[path], to: candidates[path]})
		}
	}
	return transitions, nil
}

// resolution restates a change made in an open merge, whose earlier content may be full of conflict markers.
func (u *update) resolution(ctx context.Context, t transition) (transition, error) {
	head, err := u.Repo.Commit(ctx, "HEAD")
	if err != nil {
		return t, err
	}
	if sides, open := u.Repo.Integrating(); open {
		t.sides = append([]string{head}, sides...)
	}
	ours, err := u.committed(ctx, head, []string{t.path})
	t.from, t.resolves = ours[t.path], true
	return t, err
}

// namer returns the latest open call that names a path.
func (u *update) namer(path string) *Call {
	for _, call := range slices.Backward(u.Calls) {
		if (call.names(path) || slices.Contains(call.Generated, path)) && (!call.abandoned || !call.Asked) {
			return call
		}
	}
	return nil
}

// attribute gives a change to the call that names the file, or else to the only session with a command open.
func (u *update) attribute(ctx context.Context, t transition) {
	var suspects []*Call
	for _, call := range u.Calls {
		if u.scans(call) && !call.abandoned && !u.changedBefore(t.path, call) {
			suspects = append(suspects, call)
		}
	}
	namer := u.namer(t.path)
	if namer != nil && u.scans(namer) {
		u.record(ctx, namer.Agent, t, namer.names(t.path), namer.Command)
		namer.Changed = append(namer.Changed, t.path)
		return
	}
	// An edit in flight accounts for its own file. One whose agent has moved on was refused.
	if namer != nil && !slices.ContainsFunc(suspects, func(call *Call) bool {
		return call.Agent == namer.Agent && call.Started.After(namer.Started)
	}) {
		return
	}
	if len(suspects) == 0 {
		return
	}

	latest := suspects[len(suspects)-1]
	switch {
	case slices.ContainsFunc(suspects, func(call *Call) bool { return call.Agent.Session != latest.Agent.Session }):
		for _, call := range suspects {
			if account := u.account(call.Agent.main()); !slices.Contains(account.Disputed, t.path) {
				account.Disputed = append(account.Disputed, t.path)
			}
		}
	case slices.ContainsFunc(suspects, func(call *Call) bool { return call.Agent != latest.Agent }):
		u.record(ctx, latest.Agent.main(), t, false, latest.Command) // whichever of its agents it was
	default:
		u.record(ctx, latest.Agent, t, false, latest.Command)
		latest.Changed = append(latest.Changed, t.path)
	}
}

// changedBefore reports whether a file had changed before the call got to run.
func (u *update) changedBefore(path string, call *Call) bool {
	if call.ranSince.IsZero() || call.ranSince.Before(call.Started) {
		return false
	}
	info, err := os.Lstat(u.abs(path))
	// A file also appears when its folder is moved, which leaves the file's own times as they were.
	return err == nil && ChangeTime(info).Before(call.ranSince) && ChangeTime(info).After(call.Started.Add(-settleTime))
}
