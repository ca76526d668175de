package typescript

import (
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"guardrails/internal/coverage"
	"guardrails/internal/feedback"
	"guardrails/internal/modules"
	"guardrails/internal/toolmgr"
)

// testReport is jest's format, which vitest writes too.
type testReport struct {
	TestResults []struct {
		Name, Status, Message string
		AssertionResults      []struct {
			FullName, Status string
			FailureMessages  []string
			Location         struct{ Line int }
		}
	}
}

func readTests(call modules.Call, runner, file string, out toolmgr.Output) (result modules.Result, err error) {
	var report testReport
	if data, _ := os.ReadFile(file); json.Unmarshal(data, &report) != nil || report.TestResults == nil {
		return result, modules.Unreadable(out)
	}
	for _, suite := range report.TestResults {
		file, before := call.Path(suite.Name), len(result.Findings)
		for _, test := range suite.AssertionResults {
			if test.Status == "failed" {
				cause := strings.Join(test.FailureMessages, "\n")
				line := cmp.Or(lineIn(cause, file), test.Location.Line)
				finding := modules.FailedTest(runner, strings.TrimSpace(test.FullName), file, line, withoutNoise(call, cause))
				finding.Code = []feedback.Span{{Path: file, First: min(cmp.Or(test.Location.Line, line), line), Last: line}}
				result.Findings = append(result.Findings, finding)
			}
		}
		if suite.Status == "failed" && len(result.Findings) == before {
			result.Findings = append(result.Findings, modules.FailedTest(runner, "loading "+path.Base(file), file, lineIn(suite.Message, file), withoutNoise(call, suite.Message)))
			result.Incomplete = file + " cannot be loaded"
		}
	}
	said := string(out.Stdout) + string(out.Stderr)
	if _, stray, found := strings.Cut(said, "Unhandled Errors"); found {
		_, stray, _ = strings.Cut(stray[strings.Index(stray, "\n")+1:], "⎯\n")
		stray, _, _ = strings.Cut(stray, "⎯")
		result.Findings = append(result.Findings, modules.FailedTest(runner, "code that outlives its test", "", 0, withoutNoise(call, stray)))
	}
	if out.ExitCode != 0 && len(result.Findings) == 0 && !strings.Contains(said, "threshold") { // the gate has its own
		return result, out.Failure()
	}
	return result, nil
}

// lineIn finds where a stack first passes through a file.
func lineIn(stack, file string) (line int) {
	if match := regexp.MustCompile(regexp.QuoteMeta(path.Base(file)) + `:(\d+):\d+`).FindStringSubmatch(stack); match != nil {
		line, _ = strconv.Atoi(match[1])
	}
	return line
}

// withoutNoise drops the frames of libraries from a failure, and the tree's own path.
func withoutNoise(call modules.Call, text string) string {
	lines := modules.Keep(strings.Split(text, "\n"), func(line string) bool {
		frame := strings.HasPrefix(strings.TrimSpace(line), "at ")
		return !strings.Contains(line, "● Test suite failed to run") &&
			(!frame || strings.Contains(line, call.Tree.Root) && !strings.Contains(line, "node_modules"))
	})
	return strings.ReplaceAll(strings.Join(lines, "\n"), call.Tree.Root+"/", "")
}

type span struct{ Start, End struct{ Line, Column int } }

// fileCoverage is istanbul's format.
type fileCoverage struct {
	StatementMap map[string]span
	S            map[string]int
	FnMap        map[string]struct {
		Name string
		Loc  span
	}
}

func readCoverage(call modules.Call, file string, measured []string) (coverage.Profile, error) {
	var report map[string]fileCoverage
	if data, _ := os.ReadFile(file); json.Unmarshal(data, &report) != nil {
		return nil, errors.New("wrote no coverage that we can read")
	}
	profile := coverage.Profile{}
	for name, covered := range report {
		if rel := call.Path(name); slices.Contains(measured, rel) {
			profile[rel] = covered.statements()
		}
	}
	return profile, nil
}

func (f fileCoverage) statements() (statements []coverage.Statement) {
	for id, at := range f.StatementMap {
		statements = append(statements, coverage.Statement{Line: at.Start.Line, End: at.End.Line, Column: at.Start.Column, Covered: f.S[id] > 0})
	}
	slices.SortFunc(statements, func(a, b coverage.Statement) int { return cmp.Or(a.Line-b.Line, a.Column-b.Column) })
	for i := range statements {
		s, innermost := &statements[i], 0
		if i+1 < len(statements) { // a compound statement ends where its first inner one starts
			s.End = min(s.End, max(statements[i+1].Line-1, s.Line))
		}
		for _, function := range f.FnMap {
			if start := function.Loc.Start.Line; start > innermost && start <= s.Line && s.Line <= function.Loc.End.Line && !strings.HasPrefix(function.Name, "(") {
				s.Func, innermost = function.Name, start
			}
		}
	}
	return statements
}
