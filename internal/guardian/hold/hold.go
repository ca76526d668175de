// Package hold keeps a session's files to itself until its turn ends. It needs no set-up, and holds within one worktree.
package hold

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"time"

	"guardrails/internal/gitrepo"
	"guardrails/internal/guardian/ledger"
	"guardrails/internal/liveness"
	"guardrails/internal/safefile"
)

// Lapse is how long a hold outlasts its session's last call, since an interrupt ends a turn unannounced.
const Lapse = 2 * time.Minute

// abandonedAfter is when the record of a session that never ended is removed.
const abandonedAfter = 24 * time.Hour

// turn is what one session has changed in its current turn. The file's time is that of its last call.
type turn struct {
	safefile.Versioned
	Name    string            `json:"name"`
	Process liveness.Process  `json:"process,omitzero"`
	Files   map[string]change `json:"files"`
}

type change struct {
	At  time.Time `json:"at"`
	Sub string    `json:"sub,omitempty"`
}

func dir(repo *gitrepo.Repo) string { return filepath.Join(repo.GitDir, "guardrails", "turns") }

func document(path string) safefile.Document[turn, *turn] {
	return safefile.Document[turn, *turn]{Path: path, Version: 1}
}

func pathOf(repo *gitrepo.Repo, session string) string {
	return filepath.Join(dir(repo), ledger.DefaultName(session)+".json")
}

// Take holds the files that an agent has just changed. name is what others are told to call it.
func Take(ctx context.Context, repo *gitrepo.Repo, agent ledger.Agent, name string, files []string) error {
	return document(pathOf(repo, agent.Session)).Update(ctx, func(t *turn, _ bool) error {
		if t.Name, t.Process = name, agent.Process; t.Files == nil {
			t.Files = map[string]change{}
		}
		for _, rel := range files {
			t.Files[rel] = change{time.Now(), agent.Sub}
		}
		return nil
	})
}

// Touch notes that a session has made a call. It costs one system call.
func Touch(repo *gitrepo.Repo, session string) {
	_ = os.Chtimes(pathOf(repo, session), time.Time{}, time.Now()) // a session that holds nothing has no file
}

// Drop lets go of a session's files, except those of the subagents that go on working.
func Drop(ctx context.Context, repo *gitrepo.Repo, session string, working func(sub string) bool) error {
	path := pathOf(repo, session)
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	left := 0
	err := document(path).Update(ctx, func(t *turn, _ bool) error {
		maps.DeleteFunc(t.Files, func(_ string, c change) bool { return !working(c.Sub) })
		left = len(t.Files)
		return nil
	})
	if err != nil || left > 0 {
		return err
	}
	return os.Remove(path)
}

// Prune removes what sessions left long ago.
func Prune(repo *gitrepo.Repo) {
	entries, _ := os.ReadDir(dir(repo))
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > abandonedAfter {
			_ = os.Remove(filepath.Join(dir(repo), entry.Name())) // the next start tries again
		}
	}
}

// Hold is a file that another session has changed in its unfinished turn.
type Hold struct {
	By      string
	Changed time.Time
}

// Against returns the holds on a session, by path. Where two sessions have changed a file, the later one has it.
func Against(repo *gitrepo.Repo, session string) map[string]Hold {
	own := pathOf(repo, session)
	entries, _ := os.ReadDir(dir(repo))
	holds := map[string]Hold{}
	for _, entry := range entries {
		path := filepath.Join(dir(repo), entry.Name())
		if path == own || !strings.HasSuffix(path, ".json") {
			continue
		}
		if info, err := entry.Info(); err != nil || time.Since(info.ModTime()) > Lapse {
			continue
		}
		other, _ := document(path).Read() // what cannot be read holds nothing, and is replaced at its session's next change
		if alive, known := other.Process.Alive(); known && !alive {
			continue
		}
		for rel, c := range other.Files {
			if c.At.After(holds[rel].Changed) {
				holds[rel] = Hold{other.Name, c.At}
			}
		}
	}
	if len(holds) > 0 {
		ours, _ := document(own).Read()
		maps.DeleteFunc(holds, func(rel string, h Hold) bool { return ours.Files[rel].At.After(h.Changed) })
	}
	return holds
}
