package golang

import (
	"bytes"
	"encoding/json"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"guardrails/internal/feedback"
	"guardrails/internal/tree"
)

// maxTestLines is how much of one test's output is kept.
const maxTestLines = 200

// packageRun is what go test -json told of one package.
type packageRun struct {
	importPath, dir string
	buildFailed     bool
	whole           testRun // the package's own status and output
	tests           []*testRun
}

type testRun struct {
	name     string
	status   string // the last action: run, pause, cont, pass, fail or skip
	lines    []string
	panicked bool
}

// readTestEvents reads the stream of go test -json, which may be cut off.
func readTestEvents(stream []byte) (runs []*packageRun, buildOutput string) {
	var build strings.Builder
	packages, tests := map[string]*packageRun{}, map[[2]string]*testRun{}
	for line := range bytes.Lines(stream) {
		var event struct{ Action, Package, Test, Output, FailedBuild string }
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
		tests[key].add(event.Action, event.Output)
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
		framing := slices.ContainsFunc([]string{"=== ", "--- FAIL", "--- PASS", "--- SKIP", "FAIL\t", "exit status "}, func(prefix string) bool {
			return strings.HasPrefix(line, prefix)
		})
		if !framing && line != "" && line != "FAIL" {
			if t.lines = append(t.lines, line); len(t.lines) > 2*maxTestLines { // the cause is at the end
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

// stuck names what was running when the run was cut off.
func (r *packageRun) stuck() (names []string) {
	if r.whole.status != "" {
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

func (r *packageRun) findings(out output) []feedback.Finding {
	var findings []feedback.Finding
	for _, test := range r.failures() {
		finding := feedback.Finding{
			Check: "go test", Severity: feedback.Failing, Subject: test.name, Path: r.dir,
			Hint: "fix the code, or the test if the change was meant; don't skip or delete it",
		}
		top, _, _ := strings.Cut(test.name, "/")
		lines := test.lines
		for _, parent := range r.tests { // a subtest's panic is printed under its top-level test
			if parent.name == top && parent != test && parent.panicked {
				lines = slices.Concat(lines, parent.lines)
			}
		}
		if file, line := declarationOf(out.tree, r.dir, top); line > 0 {
			finding.Path, finding.Line = file, line
		}
		title := test.name
		if title == "" {
			title, finding.Subject = "the test program", r.importPath
		}
		r.describe(&finding, out, title, lines)
		findings = append(findings, finding)
	}
	return findings
}

var (
	loggedAt  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^([^:]+\.go):(\d+):(?: (.*))?$`) })
	stackLine = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(.+\.go):(\d+)(?: \+0x[0-9a-f]+)?$`) })
)

// describe picks out of a test's output where it failed and the lines that say why.
func (r *packageRun) describe(finding *feedback.Finding, out output, title string, lines []string) {
	finding.Message = title + " failed"
	crash := slices.IndexFunc(lines, func(line string) bool {
		return strings.HasPrefix(line, "panic: ") || strings.HasPrefix(line, "fatal error: ")
	})
	if crash >= 0 {
		finding.Message += ": " + lines[crash]
		for _, line := range lines[crash:] {
			frame := stackLine().FindStringSubmatch(line)
			if frame == nil || !filepath.IsLocal(out.path(frame[1])) || !out.tree.Has(out.path(frame[1])) {
				continue
			}
			if finding.Detail = append(finding.Detail, "at "+out.path(frame[1])+":"+frame[2]); len(finding.Detail) == 1 {
				finding.Path = out.path(frame[1])
				finding.Line, _ = strconv.Atoi(frame[2])
			}
		}
		return
	}

	// t.Log and t.Error print alike, and the last word is the likeliest to be the failure.
	start, said := 0, ""
	for i, line := range slices.Backward(lines) {
		if logged := loggedAt().FindStringSubmatch(line); logged != nil {
			if file := path.Join(r.dir, path.Base(logged[1])); out.tree.Has(file) {
				finding.Path = file
				finding.Line, _ = strconv.Atoi(logged[2])
			}
			start, said = i+1, logged[3]
			break
		}
	}
	for _, line := range slices.Concat(lines[start:], lines[:max(start-1, 0)]) {
		if !strings.HasPrefix(line, "Error Trace:") && !strings.HasPrefix(line, "Test:") { // testify's repeat the heading
			finding.Detail = append(finding.Detail, strings.ReplaceAll(line, out.tree.Root+"/", ""))
		}
	}
	if said == "" && start > 0 && start < len(lines) { // an assertion library starts on the next line
		taken := min(len(finding.Detail), 3)
		said = strings.TrimPrefix(strings.Join(strings.Fields(strings.Join(finding.Detail[:taken], " ")), " "), "Error: ")
		finding.Detail = finding.Detail[taken:]
	}
	if said != "" {
		finding.Message += ": " + said
	}
}

// declarationOf finds a test function among a package's test files.
func declarationOf(t tree.Tree, dir, function string) (file string, line int) {
	for _, file := range t.FilesIn(dir) {
		if !isTest(file) {
			continue
		}
		content, _ := t.ReadFile(file)
		if at := bytes.Index(content, []byte("\nfunc "+function+"(")); at >= 0 {
			return file, bytes.Count(content[:at], []byte("\n")) + 2
		}
	}
	return "", 0
}
