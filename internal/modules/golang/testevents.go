package golang

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"guardrails/internal/feedback"
)

// How much of one test's output is kept.
const (
	maxTestLines   = 200
	maxReportLines = 2000
)

// packageRun is what go test -json told of one package.
type packageRun struct {
	importPath, dir string
	buildFailed     bool
	whole           testRun // the package's own status and output
	tests           []*testRun
	// hungBefore is set if we ended the run. A test that started before then, and had not ended, is taken to hang.
	hungBefore time.Time
	declared   map[string]feedback.Span
}

type testRun struct {
	name                  string
	status                string // the last action: run, pause, cont, pass, fail or skip
	lines                 []string
	started               time.Time
	panicked, raced, quit bool
}

// readTestEvents reads the stream of go test -json, which may be cut off.
func readTestEvents(stream []byte) (runs []*packageRun, buildOutput string) {
	var build strings.Builder
	packages, tests := map[string]*packageRun{}, map[[2]string]*testRun{}
	for line := range bytes.Lines(stream) {
		var event struct {
			Time                                       time.Time
			Action, Package, Test, Output, FailedBuild string
		}
		if json.Unmarshal(line, &event) != nil {
			continue
		}
		if event.Action == "build-output" {
			build.WriteString(event.Output)
		}
		if event.Package == "" {
			continue
		}
		run := packages[event.Package]
		if run == nil {
			run = &packageRun{importPath: event.Package}
			packages[event.Package], tests[[2]string{event.Package, ""}], runs = run, &run.whole, append(runs, run)
		}
		run.buildFailed = run.buildFailed || event.FailedBuild != ""
		key := [2]string{event.Package, event.Test}
		if tests[key] == nil {
			tests[key] = &testRun{name: event.Test}
			run.tests = append(run.tests, tests[key])
		}
		if tests[key].add(event.Action, event.Output); event.Action == "run" || event.Action == "cont" {
			tests[key].started = event.Time
		}
	}
	// A C compiler's warnings are build output too.
	if !slices.ContainsFunc(runs, func(run *packageRun) bool { return run.buildFailed }) {
		return runs, ""
	}
	return runs, build.String()
}

func (t *testRun) add(action, output string) {
	switch action {
	case "run", "pause", "cont", "pass", "fail", "skip":
		if t.status != "fail" { // with -count, one failure decides
			t.status = action
		}
	case "output":
		line := strings.TrimSpace(output)
		t.panicked = t.panicked || strings.HasPrefix(output, "panic: ")
		if strings.HasPrefix(output, "SIGQUIT: quit") {
			t.quit, t.lines = true, nil
		}
		t.raced = t.raced || line == "WARNING: DATA RACE"
		framing := slices.ContainsFunc([]string{"=== ", "--- FAIL", "--- PASS", "--- SKIP", "FAIL\t", "exit status "}, func(prefix string) bool {
			return strings.HasPrefix(line, prefix)
		})
		// Most causes are at the end. That of a crash or a race is at the start of a long report.
		switch reporting := t.panicked || t.raced || t.quit; {
		case framing || line == "" || line == "FAIL" || strings.HasPrefix(line, "coverage: "):
		case reporting && len(t.lines) > maxReportLines:
		default:
			if t.lines = append(t.lines, line); !reporting && len(t.lines) > 2*maxTestLines {
				t.lines = slices.Delete(t.lines, 0, maxTestLines)
			}
		}
	}
}

func (t *testRun) running() bool { return t.status == "run" || t.status == "cont" }

// leaves returns the tests that satisfy keep and have no subtest that does.
func (r *packageRun) leaves(keep func(*testRun) bool) []*testRun {
	parents := map[string]bool{}
	for _, test := range r.tests {
		for name := test.name; keep(test) && strings.Contains(name, "/"); {
			name = name[:strings.LastIndex(name, "/")]
			parents[name] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(r.tests), func(test *testRun) bool { return !keep(test) || parents[test.name] })
}

// cutOff reports whether we ended the test program.
func (r *packageRun) cutOff() bool {
	return !r.hungBefore.IsZero() && (r.whole.status == "" || r.stacks() != nil)
}

// stuck names what was running when the run was cut off.
func (r *packageRun) stuck() (names []string) {
	if !r.cutOff() {
		return nil
	}
	for _, test := range r.leaves((*testRun).running) {
		names = append(names, test.name)
	}
	return names
}

// crashed reports whether the test binary ended before it was through.
func (r *packageRun) crashed() bool {
	return r.whole.status == "fail" && !r.buildFailed && (r.whole.panicked || len(r.tests) == 0 ||
		slices.ContainsFunc(r.tests, func(test *testRun) bool { return test.panicked && test.status == "fail" || test.running() }))
}

// failures returns the tests to blame: those that failed, and for a crash outside any of them, those that were running.
func (r *packageRun) failures() []*testRun {
	failed := r.leaves(func(test *testRun) bool { return test.status == "fail" })
	if r.whole.status != "fail" || r.buildFailed || slices.ContainsFunc(r.tests, func(test *testRun) bool { return test.panicked && test.status == "fail" }) {
		return failed
	}
	if failed = append(failed, r.leaves((*testRun).running)...); len(failed) == 0 {
		return []*testRun{&r.whole}
	}
	return failed
}

// finished lists the top-level tests that need not run again after a crash.
func (r *packageRun) finished() (names []string) {
	done := slices.DeleteFunc(slices.Clone(r.tests), func(test *testRun) bool {
		return strings.Contains(test.name, "/") || test.running() || test.status == "pause"
	})
	for _, test := range append(done, r.failures()...) {
		if top, _, _ := strings.Cut(test.name, "/"); top != "" {
			names = append(names, top)
		}
	}
	return names
}

// hung reports whether a test had been running for long when the run was cut off.
func (r *packageRun) hung(test *testRun) bool {
	return test.running() && test.started.Before(r.hungBefore)
}

// stacks returns what the test program printed when it was told to quit.
func (r *packageRun) stacks() []string {
	for _, test := range append(slices.Clip(r.tests), &r.whole) {
		if test.quit {
			return test.lines
		}
	}
	return nil
}

func (r *packageRun) findings(out output) []feedback.Finding {
	blamed := r.failures()
	if r.cutOff() {
		blamed = r.leaves(func(test *testRun) bool { return test.status == "fail" || r.hung(test) })
	}
	var findings []feedback.Finding
	for _, test := range blamed {
		findings = append(findings, r.finding(out, test))
	}
	return findings
}
