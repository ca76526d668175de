package toolmgr

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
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

// Install builds the pinned version, verified against Go's checksum database, and renames it into place.
func (m *Manager) Install(ctx context.Context, tool Tool) error {
	home := m.home(tool)
	unlock, err := safefile.Lock(ctx, home+".lock")
	if err != nil {
		return err
	}
	defer unlock()
	if exists(home) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, maxInstallTime)
	defer cancel()
	staging := home + ".partial"
	defer func() { _ = os.RemoveAll(staging) }()
	if err = errors.Join(os.RemoveAll(staging), os.Mkdir(staging, safefile.PrivateDir)); err == nil {
		err = m.goInstall(ctx, tool, staging)
	}
	if err != nil {
		err = fmt.Errorf("installing %s %s: %w", tool.Name, tool.Version, err)
		return errors.Join(err, safefile.Write(home+".failed", []byte(err.Error()), safefile.PrivateFile))
	}
	return errors.Join(os.RemoveAll(home+".failed"), os.Rename(staging, home))
}

func (m *Manager) goInstall(ctx context.Context, tool Tool, into string) error {
	goPath, err := m.Find(Go)
	if err != nil {
		return err
	}
	// The user's settings for their own code must neither change this build nor exempt it from verification.
	// An empty value would fall back to the go env file, hence the harmless ones.
	env := []string{
		"GOBIN=" + into, "GOFLAGS=-buildvcs=false", "GOWORK=off", "GO111MODULE=on", "GOOS=", "GOARCH=", "CGO_ENABLED=0",
		"GONOSUMDB=none.invalid", "GOINSECURE=none.invalid",
	}
	out, err := m.Run(ctx, Command{Path: goPath, Args: []string{"env", "GOSUMDB"}, Dir: into, Env: env})
	if err != nil {
		return err
	}
	if strings.TrimSpace(string(out.Stdout)) == "off" {
		return fmt.Errorf("GOSUMDB is off, so the download cannot be verified; put %s on PATH yourself", tool.Name)
	}
	out, err = m.Run(ctx, Command{Path: goPath, Args: []string{"install", tool.GoPackage + "@" + tool.Version}, Dir: into, Env: env})
	if err == nil && out.ExitCode != 0 {
		out.Stderr = withoutProgress(out.Stderr)
		return out.Failure()
	}
	return err
}

func withoutProgress(stderr []byte) (rest []byte) {
	for line := range strings.Lines(string(stderr)) {
		if !strings.HasPrefix(line, "go: downloading ") {
			rest = append(rest, line...)
		}
	}
	return rest
}

// InstallInBackground starts the install of a missing tool, unless one runs or has just failed.
func (m *Manager) InstallInBackground(tool Tool) error {
	if _, err := m.Find(tool); err == nil || tool.GoPackage == "" || !m.AutoInstall {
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
	cmd.Dir, cmd.Env = m.Dir, m.Env
	return startDetached(cmd)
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
	for !exists(m.home(tool)) {
		if err := m.recentFailure(tool); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%s %w", tool.Name, ErrInstalling)
		case <-time.After(100 * time.Millisecond):
		}
	}
	return nil
}
