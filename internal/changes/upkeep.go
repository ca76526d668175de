package changes

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"time"
)

// Recover stands in for a session's lost record: everything that differs from the commit at which
// the session began is presumed to be its work. It returns the journal's ID.
func (j *Journal) Recover(ctx context.Context, session, base string) (id string, err error) {
	err = j.update(ctx, func(u *update) error {
		id = u.ID
		if _, err := u.Repo.Commit(ctx, base); err != nil && base != "" { // the repository has been made anew
			if base, err = u.Repo.Commit(ctx, "HEAD"); err != nil {
				return err
			}
		}
		paths, err := differingFrom(ctx, u.Repo, base)
		if err != nil {
			return err
		}
		committed, err := u.committed(ctx, base, paths)
		if err != nil {
			return err
		}
		agent := Agent{Session: session}
		for _, path := range paths {
			now, err := u.look(path, sighting{})
			if err != nil {
				return err
			}
			// What was entered since the loss starts from content that may be the session's own.
			delete(u.account(agent).Files, path)
			if now.Version != committed[path] {
				u.record(ctx, agent, transition{path: path, from: committed[path], to: now}, false, "")
				u.files(agent)[path].Made = false // a presumption is no licence to delete it
			}
		}
		return nil
	})
	return id, err
}

// blobGrace covers a gate that is still reading blobs which the journal no longer needs.
const blobGrace = time.Hour

// Prune drops the accounts that have been idle for longer than keep, and the content that nothing refers to.
func (j *Journal) Prune(ctx context.Context, keep time.Duration) error {
	if _, err := os.Stat(j.dir); err != nil {
		return nil
	}
	return j.update(ctx, func(u *update) error {
		maps.DeleteFunc(u.Accounts, func(_ string, a *account) bool { return time.Since(a.Changed) > keep })
		needed := u.neededBlobs()
		dir := filepath.Join(j.dir, "blobs")
		blobs, _ := os.ReadDir(dir)
		for _, blob := range blobs {
			if info, err := blob.Info(); err == nil && !needed[blob.Name()] && time.Since(info.ModTime()) > blobGrace {
				_ = os.Remove(filepath.Join(dir, blob.Name()))
			}
		}
		return nil
	})
}

func (s *stored) neededBlobs() map[string]bool {
	needed := map[string]bool{}
	need := func(versions ...version) {
		for _, v := range versions {
			if v.saved() {
				needed[string(v[1:])] = true
			}
		}
	}
	for _, seen := range s.Seen.Dirty {
		need(seen.Version)
	}
	for _, call := range s.Calls {
		for _, before := range call.Before {
			need(before)
		}
	}
	for _, account := range s.Accounts {
		for _, e := range account.Files {
			need(e.Now.Version, e.Base, e.Accepted)
			for displaced, base := range e.Displaced {
				need(displaced, base)
			}
		}
	}
	return needed
}
