package obsidian

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"guardrails/internal/console"
	"guardrails/internal/gitrepo"
	"guardrails/internal/guardian/layout"
	"guardrails/internal/safefile"

	"github.com/fsnotify/fsnotify"
)

// Monitor is a worktree's one watcher. It holds a lock while it runs, and ends when its record is removed,
// so that stopping it never signals a process id that may have passed to another program.
type Monitor struct{ dir string }

// MonitorOf touches nothing yet.
func MonitorOf(repo *gitrepo.Repo) Monitor {
	return Monitor{filepath.Join(repo.GitDir, "guardrails", "monitor")}
}

func (m Monitor) record() string { return filepath.Join(m.dir, "pid") }

// Log is where a monitor in the background writes.
func (m Monitor) Log() string { return filepath.Join(m.dir, "log") }

// PID is the process id of the monitor that last started, or empty.
func (m Monitor) PID() string {
	data, _ := os.ReadFile(m.record())
	return strings.TrimSpace(string(data))
}

// Reserve takes the monitor's place, or refuses if another has it.
func (m Monitor) Reserve() (release func(), err error) {
	release, err = safefile.TryLock(filepath.Join(m.dir, "lock"))
	if release == nil && err == nil {
		err = console.Refusal{Reason: "a monitor is running already, as process " + m.PID(), Hint: "stop it with guardian obsidian-monitor --stop"}
	}
	return release, err
}

// Stop ends the monitor and waits for that. It reports whether there was one.
func (m Monitor) Stop(ctx context.Context) (bool, error) {
	release, err := m.Reserve()
	if err == nil {
		release()
		return false, nil
	}
	if err := os.RemoveAll(m.record()); err != nil {
		return false, err
	}
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	if release, err = safefile.Lock(ctx, filepath.Join(m.dir, "lock")); err != nil {
		return false, err
	}
	release()
	return true, nil
}

// Watch calls refresh at the start, and whenever the vault has changed and then been quiet for a while.
// It returns once it is stopped. The caller must have reserved the place.
func (m Monitor) Watch(ctx context.Context, vault string, debounce time.Duration, refresh func(context.Context)) error {
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return err
	}
	defer func() { _ = watcher.Close() }()
	if err := errors.Join(watcher.Add(m.dir), watchAll(watcher, vault)); err != nil {
		return err
	}
	if err := safefile.Write(m.record(), fmt.Appendln(nil, os.Getpid()), safefile.PrivateFile); err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	due, ended := time.NewTimer(0), make(chan struct{})
	defer func() {
		stop()
		<-ended
		_ = os.Remove(m.record())
	}()
	go func() { // apart from the events, since embedding can take minutes
		defer close(ended)
		for {
			select {
			case <-ctx.Done():
				return
			case <-due.C:
				refresh(ctx)
			}
		}
	}()
	for {
		select {
		case <-ctx.Done():
			return nil
		case err = <-watcher.Errors:
			if errors.Is(err, fsnotify.ErrEventOverflow) || errors.Is(err, fs.ErrNotExist) { // events were lost
				err = watchAll(watcher, vault)
				due.Reset(debounce)
			}
		case event := <-watcher.Events:
			gone := event.Has(fsnotify.Remove | fsnotify.Rename)
			switch {
			case gone && event.Name == m.record():
				return nil
			case gone && event.Name == vault:
				return fmt.Errorf("%s: the vault was moved or removed", vault)
			case filepath.Dir(event.Name) == m.dir, ignored(filepath.Base(event.Name)):
			case event.Has(fsnotify.Create):
				err = watchAll(watcher, event.Name)
				due.Reset(debounce)
			case gone || layout.IsMarkdown(event.Name):
				due.Reset(debounce)
			}
		}
		if err != nil {
			return err
		}
	}
}

// watchAll watches a folder and those below it. One that vanishes meanwhile or is closed to us has no notes to index.
func watchAll(watcher *fsnotify.Watcher, top string) error {
	return filepath.WalkDir(top, func(dir string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			if dir != top && ignored(entry.Name()) {
				return filepath.SkipDir
			}
			err = watcher.Add(dir)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
			return fmt.Errorf("%s: cannot be watched: %w", dir, err)
		}
		return nil
	})
}
