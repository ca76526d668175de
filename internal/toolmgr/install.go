package toolmgr

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"guardrails/internal/safefile"
)

const (
	// installPatience is how long a gate waits for an install; a cold one takes minutes.
	installPatience = 15 * time.Second
	// retryAfter keeps an offline machine from trying again on every turn.
	retryAfter = time.Hour
	// maxInstallTime ends an install that hangs, so that its lock is not held for good.
	maxInstallTime = 30 * time.Minute
)

// Install gets the pinned version, verified, by the first route that works on this machine.
// Environments cannot be moved, so it is built in place, and Find sees it only after one last atomic step.
func (m *Manager) Install(ctx context.Context, tool Tool) error {
	home := m.home(tool)
	unlock, err := safefile.Lock(ctx, home+".lock")
	if err != nil {
		return err
	}
	defer unlock()
	if _, found := m.managed(tool); found {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, maxInstallTime)
	defer cancel()
	var causes []string
	for _, route := range m.routes(tool) {
		if err = m.installBy(ctx, route, tool); err == nil {
			return os.RemoveAll(home + ".failed")
		}
		causes = append(causes, route.name+": "+err.Error())
		if err := errors.Join(os.RemoveAll(home), context.Cause(ctx)); errors.Is(err, context.Canceled) {
			return err // an interruption says nothing of the next try
		}
	}
	if len(causes) == 0 {
		causes = []string{"no verified download is pinned for " + platform}
	}
	if tool.Hint != "" {
		causes = append(causes, tool.Hint)
	}
	err = fmt.Errorf("installing %s %s: %s", tool.Name, tool.Version, strings.Join(causes, "; "))
	return errors.Join(err, safefile.Write(home+".failed", []byte(err.Error()), safefile.PrivateFile))
}

func (m *Manager) installBy(ctx context.Context, route route, tool Tool) error {
	if m.Progress != nil {
		m.Progress(fmt.Sprintf("installing %s %s with %s", tool.Name, tool.Version, route.name))
	}
	home := m.home(tool)
	if err := errors.Join(os.RemoveAll(home), os.MkdirAll(home, safefile.PrivateDir)); err != nil {
		return err
	}
	built, err := route.install(ctx, tool, m.Files(tool))
	if err == nil {
		built, err = exec.LookPath(built)
	}
	if err != nil {
		return err
	}
	entry := filepath.Join(home, filepath.Base(built))
	if route.inPlace {
		return os.Symlink(built, entry)
	}
	return errors.Join(os.Rename(built, entry), os.RemoveAll(m.Files(tool)))
}

// InstallInBackground starts the install of a missing tool, unless one runs or has just failed.
func (m *Manager) InstallInBackground(tool Tool) error {
	if _, err := m.Find(tool); err == nil || !tool.Pinned() || !m.AutoInstall {
		return nil
	}
	if err := m.recentFailure(tool); err != nil {
		return err
	}
	unlock, err := safefile.TryLock(m.home(tool) + ".lock")
	if unlock == nil {
		return err
	}
	unlock()
	cmd := exec.Command(m.Self, "tools", "install", tool.Name)
	cmd.Dir, cmd.Env = m.Dir, append(m.registrySettings(), m.Env...)
	return Detach(cmd)
}

func (m *Manager) recentFailure(tool Tool) error {
	path := m.home(tool) + ".failed"
	if info, err := os.Stat(path); err != nil || time.Since(info.ModTime()).Abs() > retryAfter {
		return nil
	}
	cause, _ := os.ReadFile(path)
	return fmt.Errorf("%s; to try again, run: guardrails tools install %s", cause, tool.Name)
}

func (m *Manager) awaitInstall(ctx context.Context, tool Tool) error {
	if err := m.InstallInBackground(tool); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, installPatience)
	defer cancel()
	for {
		if _, found := m.managed(tool); found {
			return nil
		}
		if err := m.recentFailure(tool); err != nil {
			return err
		}
		if m.Impatient || ctx.Err() != nil {
			return fmt.Errorf("%s %w", tool.Name, ErrInstalling)
		}
		time.Sleep(50 * time.Millisecond)
	}
}
