package harden

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"guardrails/internal/feedback"
	"guardrails/internal/secrets"
	"guardrails/internal/toolmgr"
	"guardrails/internal/tree"
)

// binary is a package's compiled tests.
type binary struct {
	*target
	path  string
	flags testFlags
	reads reads
}

// compile builds in the user's tree, where the build cache is warm, and writes nothing there.
func (t *target) compile(ctx context.Context, kind string, overlay map[string]tree.File, extra ...string) (*binary, error) {
	// Tests look at their own name, to tell whether they are being run as a command.
	name := path.Base(t.ImportPath())
	if major, err := strconv.Atoi(strings.TrimPrefix(name, "v")); err == nil && major > 1 && name[0] == 'v' {
		name = path.Base(path.Dir(t.ImportPath()))
	}
	if name += ".test"; runtime.GOOS == "windows" {
		name += ".exe"
	}
	b := &binary{target: t, path: filepath.Join(t.scratch, kind, name), flags: t.flags()}
	args := []string{"-c", "-vet=off", "-o", b.path}
	if !strings.Contains(t.Tools.Getenv("GOFLAGS"), "flags") {
		args = append(args, "-gcflags=-dwarf=false", "-ldflags=-s -w") // as go test does when it runs the binary itself
	}
	out, err := t.Go(ctx, overlay, "test", slices.Concat(args, extra, b.flags.build, []string{t.ImportPath()})...)
	if err == nil && out.ExitCode != 0 {
		err = &Problem{Text: "the tests do not compile", Detail: firstLines(string(out.Stderr))}
	}
	return b, err
}

func (t *target) flags() testFlags { return sortFlags(t.Tools.Getenv("GOFLAGS"), t.TestRule().Flags) }

// outcome is how one run of the binary ended.
type outcome struct {
	usage
	passed  bool
	output  []byte
	sites   []int // with no mutant active, those that ran
	skipped []string
	limit   Cause // the one that it hit, if any
	failed  bool  // a test that was to be cut short was seen to have failed
}

// attempt is one run of the binary.
type attempt struct {
	args   []string
	mutant *trial // or nil
	limits usage
	// cutShort ends a test soon after its first failed check.
	cutShort bool
	// inspect, if set, sees the working folder before it is tidied.
	inspect func(dir string)
}

// overtime is how many times its limit on the clock a process may take while it is still getting work done.
const overtime = 4

// run returns an error only if the run says nothing about the code, as when the budget ran out.
func (b *binary) run(ctx context.Context, w *workspace, a attempt) (outcome, error) {
	dir, err := w.enter(ctx, b.Dir)
	if err != nil {
		return outcome{}, err
	}
	defer w.tidy()
	started := time.Now()
	budgetEnd, _ := ctx.Deadline()
	// The probe ends a process at its limit. These seconds later we do, or it does if we are gone.
	const grace = 2 * time.Second
	deadline, cutOff := budgetEnd.Add(grace), budgetEnd.Add(grace)
	if a.limits.Wall > 0 {
		deadline, cutOff = started.Add(a.limits.Wall), started.Add(overtime*a.limits.Wall)
	}
	limited, cancel := context.WithDeadline(ctx, cutOff.Add(grace))
	defer cancel()
	logPath, args := w.dir+".log", []string{"-test.paniconexit0"}
	if a.mutant == nil && a.inspect == nil {
		args = append(args, "-test.testlogfile="+w.dir+".reads")
		defer b.reads.take(w.dir+".reads", dir, w.copy, b.env.Tree)
	}
	out, err := b.Tools.Run(limited, toolmgr.Command{
		Path: b.path, Dir: dir, Args: slices.Concat(args, a.args, b.flags.run),
		Env: []string{
			a.orders(deadline, cutOff, logPath), "TMPDIR=" + w.temp,
			"GORACE=" + strings.TrimSpace("atexit_sleep_ms=0 "+b.Tools.Getenv("GORACE")),
		},
	})
	o := outcome{Wall: time.Since(started), passed: err == nil && out.ExitCode == 0, output: append(out.Stdout, out.Stderr...)}
	o.readProbeLog(logPath)
	if a.inspect != nil {
		a.inspect(dir)
	}
	_, signalled := errors.AsType[*exec.ExitError](err)
	switch {
	case err != nil && ctx.Err() != nil:
		return o, context.Cause(ctx)
	case errors.Is(err, toolmgr.ErrTimeout):
		o.limit = Hang
	case err != nil && !signalled && len(o.output) == 0:
		return o, fmt.Errorf("starting the tests: %w", err)
	}
	return o, nil
}

// failedTests lists the top-level tests that the output reports.
func (o outcome) failedTests() (names []string) {
	for line := range bytes.Lines(o.output) {
		if rest, failed := bytes.CutPrefix(line, []byte("--- FAIL: ")); failed {
			name, _, _ := strings.Cut(string(rest), " ")
			names = append(names, name)
		}
	}
	return slices.Compact(names)
}

func (o outcome) crashed() bool {
	for line := range bytes.Lines(o.output) {
		if bytes.HasPrefix(line, []byte("panic: ")) || bytes.HasPrefix(line, []byte("fatal error: ")) {
			return true
		}
	}
	return len(o.output) == 0
}

// failure names what failed, or else what was run.
func (o outcome) failure() string {
	if names := o.failedTests(); len(names) > 0 {
		return feedback.List(names, 3)
	}
	return "the tests"
}

// excerpt is the output from its first failure on and, of a stack, the lines that are in the repository.
func (s *session) excerpt(ran outcome) []string {
	report := ran.output[max(bytes.Index(ran.output, []byte("--- FAIL")), 0):]
	text, _, _ := strings.Cut(string(report), "Failing input written")
	if start := regexp.MustCompile(`(?m)^\s*goroutine \d+ .*:$`).FindStringIndex(text); start != nil {
		stack := text[start[1]:]
		text = text[:start[0]]
		for line := range strings.Lines(stack) {
			if frame, ours := strings.CutPrefix(strings.TrimSpace(line), filepath.ToSlash(s.env.Tree.Root)+"/"); ours {
				place, _, _ := strings.Cut(frame, " +0x")
				text += "\nat " + place
			}
		}
	}
	return firstLines(text)
}

func firstLines(text string) (lines []string) {
	const most = 12
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "# ") && line != "FAIL" {
			if lines = append(lines, feedback.Clip(secrets.Mask(line), 1000)); len(lines) == most {
				break
			}
		}
	}
	return lines
}
