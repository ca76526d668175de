package harden

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"guardrails/internal/safefile"
	"guardrails/internal/tree"
)

// workspace is one worker's copy of the repository. Tests run there, so that a mutant which writes or
// deletes the wrong file harms neither the user's tree nor the verdict of another mutant.
type workspace struct {
	session *session
	dir     string
	copy    tree.Tree
	temp    string // the tests' TMPDIR, which is short for the sake of socket names

	watched string // the package whose files are stamped
	stamps  map[string]stamp
	folders []string
}

type stamp struct {
	size     int64
	mode     fs.FileMode
	modified time.Time
}

// A file beside each workspace names its TMPDIR, so that the next run finds what a killed one has left.
const tempPrefix, tempRecord = "gr", ".temp"

// mostWatched bounds what is looked at after each run.
const mostWatched = 400

// enter makes the workspace ready for a package's tests, and returns their working folder.
func (w *workspace) enter(ctx context.Context, pkg string) (string, error) {
	var err error
	if w.temp == "" {
		if w.temp, err = os.MkdirTemp("", tempPrefix); err != nil {
			return "", err
		}
		if err := safefile.Write(w.dir+tempRecord, []byte(w.temp), safefile.PrivateFile); err != nil {
			return "", errors.Join(err, os.Remove(w.temp))
		}
	}
	if w.copy.Root == "" {
		if err := errors.Join(removeAll(w.dir), os.MkdirAll(w.dir, safefile.PrivateDir)); err != nil {
			return "", err
		}
		copied, err := w.session.env.Tree.Copy(ctx, w.session.Repo, safefile.Resolve(w.dir), w.session.IsSecret)
		if err != nil {
			return "", err
		}
		w.copy, w.watched = copied, ""
	}
	if w.watched != pkg {
		w.watch(pkg)
	}
	return w.copy.Abs(pkg), nil
}

// watch stamps the package's folder and those below it, the nearest first. Other packages are left out.
func (w *workspace) watch(pkg string) {
	w.watched, w.stamps, w.folders = pkg, map[string]stamp{}, nil
	for queue := []string{pkg}; len(queue) > 0 && len(w.stamps) < mostWatched; queue = queue[1:] {
		dir := queue[0]
		found := w.look(dir)
		isPackage := false
		for rel := range found {
			isPackage = isPackage || path.Ext(rel) == ".go"
		}
		if dir != pkg && (isPackage && !strings.Contains(dir, "testdata") || len(found) > mostWatched) {
			continue
		}
		w.folders = append(w.folders, dir)
		for rel, seen := range found {
			if w.stamps[rel] = seen; seen.mode.IsDir() && path.Base(rel) != ".git" {
				queue = append(queue, rel)
			}
		}
	}
}

func (w *workspace) look(dir string) map[string]stamp {
	found := map[string]stamp{}
	entries, _ := os.ReadDir(w.copy.Abs(dir)) // a folder that is gone shows in its parent
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && info.IsDir() {
			found[path.Join(dir, entry.Name())] = stamp{mode: info.Mode()}
		} else if err == nil {
			found[path.Join(dir, entry.Name())] = stamp{info.Size(), info.Mode(), info.ModTime()}
		}
	}
	return found
}

// tidy undoes what a run did. What cannot be undone file by file gets the next run a new copy.
func (w *workspace) tidy() {
	if left, err := os.ReadDir(w.temp); err != nil || len(left) > 0 {
		_ = removeAll(w.temp)
		_ = os.Mkdir(w.temp, safefile.PrivateDir) // the next run's tests will say if it is missing
	}
	intact, rewritten := 0, false
	for _, dir := range w.folders {
		for rel, now := range w.look(dir) {
			switch before, known := w.stamps[rel]; {
			case !known:
				_ = removeAll(w.copy.Abs(rel))
			case now == before:
				intact++
			case before.mode.IsRegular() && w.restore(rel, before.mode) == nil:
				intact, rewritten = intact+1, true
			}
		}
	}
	if intact < len(w.stamps) {
		w.copy = tree.Tree{}
	} else if rewritten {
		w.watch(w.watched)
	}
}

func (w *workspace) restore(rel string, mode fs.FileMode) error {
	content, err := w.session.env.Tree.ReadFile(rel)
	if err != nil {
		return err
	}
	return safefile.Write(w.copy.Abs(rel), content, mode)
}

// removeAll also removes read-only folders, such as a module cache that a killed test left.
func removeAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, safefile.PrivateDir)
		}
		return nil
	})
	return os.RemoveAll(dir)
}

// crew is the workspaces that work side by side.
type crew []*workspace

func newCrew(s *session, size int) crew {
	workers := make(crew, size)
	for i := range workers {
		workers[i] = &workspace{session: s, dir: filepath.Join(s.scratch, strconv.Itoa(i))}
	}
	return workers
}

// each does the jobs 0 to count-1, starting them in order, and stops at the first error.
func (c crew) each(ctx context.Context, count int, job func(ctx context.Context, w *workspace, i int) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	var next, done atomic.Int64
	var workers sync.WaitGroup
	for _, w := range c {
		workers.Go(func() {
			for i := int(next.Add(1)) - 1; i < count && ctx.Err() == nil; i = int(next.Add(1)) - 1 {
				if err := job(ctx, w, i); err != nil {
					cancel(err)
					return
				}
				done.Add(1)
			}
		})
	}
	if workers.Wait(); int(done.Load()) == count {
		return nil
	}
	return context.Cause(ctx)
}

func removeTempFolders(scratch string) {
	entries, _ := os.ReadDir(scratch)
	for _, entry := range entries {
		if path.Ext(entry.Name()) != tempRecord {
			continue
		}
		named, _ := os.ReadFile(filepath.Join(scratch, entry.Name()))
		if temp := string(named); strings.HasPrefix(filepath.Base(temp), tempPrefix) {
			_ = removeAll(temp)
		}
	}
}
