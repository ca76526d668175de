package changes

import (
	"bytes"
	"context"
	"maps"
	"os"
	"slices"
	"strings"

	"guardrails/internal/safefile"
	"guardrails/internal/tree"
)

// Change is a file that differs from the baseline.
type Change struct {
	Path    string
	Deleted bool
	// Direct is set if the agent named the file, and Named if the call that just ended did.
	// Otherwise the file changed while Command ran.
	Direct, Named bool
	Command       string
	// Committed is set if the call that just ended has committed the file too.
	Committed bool
	// Unapproved is set if the file has changed since the user last approved it.
	Unapproved bool

	journal             *Journal
	base, accepted, now version
}

// Base is the file as the baseline has it.
func (c Change) Base() tree.File { return c.journal.load(c.base) }

// Accepted is the file as the user last approved it.
func (c Change) Accepted() tree.File { return c.journal.load(c.accepted) }

// Now is the file as the agent left it.
func (c Change) Now() tree.File { return c.journal.load(c.now) }

// Opaque reports whether the content is unknown to the journal, as with a secret or very large file.
func (c Change) Opaque() bool { return c.base.is(kindOpaque) || c.now.is(kindOpaque) }

func (j *Journal) change(path string, e *entry) Change {
	return Change{
		Path: path, Deleted: e.Now.Version == absent, Direct: e.Direct, Command: e.Command,
		Unapproved: e.Accepted != e.Now.Version,
		journal:    j, base: e.Base, accepted: e.Accepted, now: e.Now.Version,
	}
}

// Work is what an agent has changed in the tree as it is now.
type Work struct {
	JournalID string
	Changes   []Change
	// Pending is set if any of it is newer than the last verdict.
	Pending     bool
	Integrating bool
	Disputed    []string
	// Undone lists the files that were changed since the last verdict, and hold nothing of it now.
	Undone []string

	journal *Journal
	account *account
}

// Scope says which part of an agent's work is wanted.
type Scope struct {
	Agent Agent
	// Skip leaves out a file, given the agents of the session that changed it; "" is the main one.
	Skip func(by []string) bool
}

func (s Scope) entries(data *stored) map[string]*entry {
	entries := maps.Clone(data.files(s.Agent))
	maps.DeleteFunc(entries, func(_ string, e *entry) bool { return s.Skip != nil && s.Skip(e.By) })
	return entries
}

// Work returns an agent's changes, less what others have done to those files since.
func (j *Journal) Work(ctx context.Context, scope Scope) (work Work, err error) {
	err = j.update(ctx, func(u *update) error {
		if slices.ContainsFunc(u.Calls, func(call *Call) bool { return u.scans(call) && call.Agent.Session == scope.Agent.Session }) {
			if err := u.observe(ctx); err != nil {
				return err
			}
		}
		work = Work{JournalID: u.ID, Integrating: u.integrating(), journal: j, account: u.Accounts[scope.Agent.key()]}
		if work.account == nil {
			return nil
		}
		if !work.Integrating {
			if err := u.reconcile(ctx, scope.Agent, false); err != nil {
				return err
			}
		}
		work.list(scope.entries(u.stored))
		return nil
	})
	return work, err
}

func (w *Work) list(entries map[string]*entry) {
	w.Disputed = w.account.Disputed
	for _, path := range slices.Sorted(maps.Keys(entries)) {
		if e := entries[path]; e.active() {
			w.Changes = append(w.Changes, w.journal.change(path, e))
		} else if e.Pending {
			w.Undone = append(w.Undone, path)
		}
		w.Pending = w.Pending || entries[path].Pending
	}
}

// Baselines returns today's tree with the work undone, then each side of a merge that the agent resolved.
func (w Work) Baselines(ctx context.Context) ([]tree.Tree, error) {
	undone := tree.Tree{Root: w.journal.Root, Overlay: map[string]tree.File{}}
	for _, change := range w.Changes {
		if !change.base.is(kindOpaque) {
			undone.Overlay[change.Path] = change.Base()
		}
	}
	baselines := []tree.Tree{undone}
	if w.account == nil {
		return baselines, nil
	}
	for _, commit := range w.account.Sides {
		side, err := CommitTree(ctx, w.journal.Repo, commit)
		if err != nil {
			return baselines, err
		}
		for path, e := range w.account.Files { // the agent's own commits excuse nothing
			content, _ := side.ReadFile(path)
			for displaced, base := range e.Displaced {
				if content != nil && bytes.Equal(content, w.journal.load(displaced).Data) {
					side.Overlay[path] = w.journal.load(base)
				}
			}
		}
		baselines = append(baselines, side)
	}
	return baselines, nil
}

// Rewrite replaces a file that the agent has just changed with its fixed content, unless anyone has saved it since.
func (j *Journal) Rewrite(ctx context.Context, agent Agent, change Change, fixed []byte) error {
	return j.update(ctx, func(u *update) error {
		now, err := u.look(change.Path, sighting{})
		if err != nil || now.Version != change.now || now.Version.is(kindSymlink) {
			return err
		}
		info, err := os.Stat(u.abs(change.Path))
		if err != nil {
			return err
		}
		if err := safefile.Write(u.abs(change.Path), fixed, info.Mode().Perm()); err != nil {
			return err
		}
		saved, err := u.save(fixed, info.Mode())
		u.Seen.Dirty[change.Path] = sighting{Version: saved}
		for _, account := range u.accountsOf(agent) {
			if e := account.Files[change.Path]; e != nil && e.Now.Version == change.now {
				if e.Accepted == change.now {
					e.Accepted = saved
				}
				e.Now = sighting{Version: saved}
			}
		}
		return err
	})
}

// Conclusion is what a turn's end means for the work that it judged.
type Conclusion struct {
	// Passed moves the baseline up to the work. Otherwise the work stays new, and is gated again after the next change.
	Passed bool
	// Shown lists the files whose unapproved changes the user has now been told of.
	Shown []string
}

// Conclude records that a turn has ended on some work. Files that have changed again since stay pending.
func (j *Journal) Conclude(ctx context.Context, scope Scope, work Work, conclusion Conclusion) error {
	if work.account == nil {
		return nil
	}
	return j.update(ctx, func(u *update) error {
		account := u.account(scope.Agent)
		for path, e := range scope.entries(u.stored) {
			if judged := work.account.Files[path]; judged == nil || judged.Now.Version != e.Now.Version {
				continue
			}
			e.Pending = false
			if conclusion.Passed || slices.Contains(conclusion.Shown, path) {
				e.Accepted = e.Now.Version
			}
			if conclusion.Passed && e.active() {
				e.Base, e.Displaced = e.Now.Version, nil
			}
			if !e.active() && len(e.Displaced) == 0 && (!e.Made || e.Now.Version == absent) {
				delete(account.Files, path)
			}
		}
		account.Disputed = nil
		if conclusion.Passed {
			account.Sides = nil
			// The session's verdict covers its subagents, except for files still left in its account.
			for key, sub := range u.Accounts {
				if strings.HasPrefix(key, scope.Agent.key()+"/") {
					maps.DeleteFunc(sub.Files, func(path string, _ *entry) bool {
						return account.Files[path] == nil || !account.Files[path].active()
					})
				}
			}
		}
		return nil
	})
}
