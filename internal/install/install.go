// Package install connects a copy of the plugin to the user's PATH and to their coding clients.
package install

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// LauncherVariable is set by the launcher to its own path.
const LauncherVariable = "GUARDRAILS_LAUNCHER"

// clientTimeout ends a client's command that hangs. Offline, Claude Code retries for some 20 s.
const clientTimeout = 2 * time.Minute

// ErrNoClient means that a client's program is not on PATH.
var ErrNoClient = errors.New("is not on PATH")

// Installer changes one user's set-up, and says what it did on Out.
type Installer struct {
	Launcher string // bin/guardrails in the plugin; see FindLauncher
	Home     string
	Out      io.Writer
}

// FindLauncher returns the launcher of the plugin that the running binary belongs to.
func FindLauncher(self string) (string, error) {
	for _, path := range []string{os.Getenv(LauncherVariable), filepath.Join(self, "..", "..", "bin", "guardrails")} {
		if isLauncher(path) {
			return filepath.EvalSymlinks(path)
		}
	}
	return "", fmt.Errorf("%s: this binary is not part of a copy of the plugin\nhint: run bin/guardrails in a clone or an unpacked release", self)
}

func isLauncher(path string) bool {
	_, err := os.Stat(filepath.Join(filepath.Dir(path), "lib", "launcher.sh"))
	return filepath.IsAbs(path) && err == nil
}

func (i Installer) root() string {
	return filepath.Dir(filepath.Dir(i.Launcher))
}

func (i Installer) say(format string, args ...any) {
	fmt.Fprintf(i.Out, format+"\n", args...)
}

// clientCommand runs in the home folder, where no repository's settings apply.
func (i Installer) clientCommand(ctx context.Context, name string, args ...string) (*exec.Cmd, error) {
	path, err := exec.LookPath(name)
	if err != nil {
		return nil, fmt.Errorf("%s %w", name, ErrNoClient)
	}
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Dir, cmd.WaitDelay = i.Home, time.Second
	return cmd, nil
}

// ask runs a client's command. Unless result is nil, it adds --json and decodes the answer.
func (i Installer) ask(ctx context.Context, result any, client string, args ...string) error {
	ctx, cancel := context.WithTimeout(ctx, clientTimeout)
	defer cancel()
	if result != nil {
		args = append(args, "--json")
	}
	cmd, err := i.clientCommand(ctx, client, args...)
	if err != nil {
		return err
	}
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err == nil && result != nil {
		err = json.Unmarshal(out, result)
	}
	if err != nil {
		return fmt.Errorf("%s %s: %w: %s", client, strings.Join(args, " "), err, lastLine(string(out)+stderr.String()))
	}
	return nil
}

func lastLine(text string) string {
	text = strings.TrimSpace(text)
	return text[strings.LastIndexByte(text, '\n')+1:]
}
