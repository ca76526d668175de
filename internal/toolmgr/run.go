package toolmgr

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// maxOutput bounds the memory that one stream of a runaway tool can take.
const maxOutput = 256 << 20

// ErrTimeout means that a tool was killed, with its children, because its time ran out.
var ErrTimeout = errors.New("did not finish in time and was killed")

// Command is one run of a tool.
type Command struct {
	Path  string
	Args  []string
	Dir   string
	Env   []string // on top of the manager's
	Stdin []byte
	// QuitFirst has Go programs print their stacks before they are killed.
	QuitFirst bool
}

// Output is what a tool printed, and how it ended.
type Output struct {
	Stdout, Stderr []byte
	ExitCode       int
}

// Failure describes an exit that the caller cannot explain.
func (o Output) Failure() error {
	text := bytes.TrimSpace(o.Stderr)
	if len(text) == 0 {
		text = bytes.TrimSpace(o.Stdout)
	}
	lines := strings.FieldsFunc(string(text[:min(len(text), 1<<16)]), func(r rune) bool { return r == '\n' || r == '\r' })
	if slices.Contains(lines, "Traceback (most recent call last):") { // Python names the cause last
		lines = lines[len(lines)-1:]
	}
	if len(lines) > 3 && strings.HasPrefix(strings.TrimSpace(lines[2]), "^") { // Node first quotes the line that threw
		lines = lines[3:]
	}
	return fmt.Errorf("exited with status %d: %.600s", o.ExitCode, strings.Join(lines[:min(len(lines), 3)], " "))
}

// Run runs a command in the allow-listed environment and leaves none of its processes behind.
// An exit status is no error. The output so far comes with ErrTimeout too.
func (m *Manager) Run(ctx context.Context, command Command) (Output, error) {
	cmd := exec.CommandContext(ctx, command.Path, command.Args...)
	cmd.Dir = command.Dir
	cmd.Env = slices.Concat(m.Env, []string{"PWD=" + command.Dir}, command.Env)
	if command.Stdin != nil {
		cmd.Stdin = bytes.NewReader(command.Stdin)
	}
	var stdout, stderr cappedBuffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	cmd.WaitDelay = time.Second // a leaked child may hold the pipes open
	startInOwnGroup(cmd)
	cmd.Cancel = func() error { return killTree(cmd.Process, command.QuitFirst) }
	err := cmd.Run()
	if cmd.Process != nil {
		killGroup(cmd.Process)
	}

	output := Output{stdout.data, stderr.data, cmd.ProcessState.ExitCode()}
	name := filepath.Base(command.Path)
	switch {
	case err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded):
		return output, ErrTimeout
	case err != nil && ctx.Err() != nil:
		return output, context.Cause(ctx)
	case stdout.overflowed || stderr.overflowed:
		return output, fmt.Errorf("%s printed more than %d MiB", name, maxOutput>>20)
	case output.ExitCode < 0:
		return output, fmt.Errorf("%s: %w", name, err)
	}
	return output, nil
}

type cappedBuffer struct {
	data       []byte
	overflowed bool
}

func (b *cappedBuffer) Write(p []byte) (int, error) {
	if b.overflowed = b.overflowed || len(b.data)+len(p) > maxOutput; !b.overflowed {
		b.data = append(b.data, p...)
	}
	return len(p), nil
}
