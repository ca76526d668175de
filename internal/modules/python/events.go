package python

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"regexp"
	"strconv"
	"strings"
	"time"

	"guardrails/internal/coverage"
	"guardrails/internal/feedback"
	"guardrails/internal/modules"
	"guardrails/internal/toolmgr"
)

// event is a line of the driver's.
type event struct {
	Kind, Name, Path, Cause, Text string
	Line, End, At, Count          int
	Time                          float64
	Statements                    []coverage.Statement
}

// eventLog is what a run of the driver came to.
type eventLog struct {
	modules.Result
	call         modules.Call
	missing      []string
	running, end *event
}

func readEvents(call modules.Call, lines []byte) eventLog {
	log := eventLog{call: call}
	for line := range bytes.Lines(lines) {
		var e event
		if json.Unmarshal(line, &e) != nil { // a kill cuts the last one short
			break
		}
		switch e.Kind {
		case "missing":
			log.missing = append(log.missing, e.Name)
		case "start":
			log.running = &e
		case "finish":
			log.running = nil
		case "failed":
			log.Findings = append(log.Findings, log.failure(e, e.Cause))
		case "uncollected":
			file := call.Path(e.Path)
			log.Findings = append(log.Findings, modules.FailedTest(pytestName, "importing "+path.Base(file), file, lineIn(e.Text, file), e.Cause))
			log.Incomplete = file + " cannot be imported"
		case "unrun":
			log.Incomplete = feedback.Count(e.Count, "test") + " did not fit in the time budget"
		case "coverage":
			if log.Coverage == nil {
				log.Coverage = coverage.Profile{}
			}
			log.Coverage[call.Path(e.Path)] = e.Statements
		case "end":
			log.end = &e
		}
	}
	log.Untested = modules.Unreached(log.Coverage)
	return log
}

func (l eventLog) failure(test event, cause string) feedback.Finding {
	file := l.call.Path(test.Path)
	finding := modules.FailedTest(pytestName, test.Name, file, cmp.Or(test.At, test.Line), cause)
	finding.Code = []feedback.Span{{Path: file, First: test.Line, Last: test.End}}
	return finding
}

// lineIn finds where a traceback first passes through a file.
func lineIn(traceback, file string) (line int) {
	if match := regexp.MustCompile(regexp.QuoteMeta(path.Base(file)) + `(?::|", line )(\d+)`).FindStringSubmatch(traceback); match != nil {
		line, _ = strconv.Atoi(match[1])
	}
	return line
}

// timedOut blames the running test only if it had a good part of the time to itself.
func (l eventLog) timedOut(took time.Duration) (modules.Result, error) {
	if time.Since(time.UnixMilli(int64(l.running.Time*1000))) < took/3 {
		l.Incomplete = "the tests did not fit in the time budget"
		return l.Result, nil
	}
	stuck := l.failure(*l.running, "it was still running when the time ran out")
	stuck.Rule = feedback.Timeout
	l.Findings = append(l.Findings, stuck)
	return l.Result, fmt.Errorf("%w, while running %s", toolmgr.ErrTimeout, l.running.Name)
}

// The exit statuses of pytest that are not those of a run.
const (
	internalError = 3
	usageError    = 4
)

func (l eventLog) ended(out toolmgr.Output) (modules.Result, error) {
	said := strings.Join(modules.Tail(out), "\n")
	conftest := regexp.MustCompile(`while loading conftest '(.*)'`).FindStringSubmatch(string(out.Stderr))
	switch {
	case l.end == nil && l.running != nil:
		l.Findings = append(l.Findings, l.failure(*l.running, "it ended the interpreter\n"+said))
		l.Incomplete = "the tests crash before all have run"
	case l.end == nil:
		return l.Result, fmt.Errorf("did not get to its report: %s", said[strings.LastIndex(said, "\n")+1:])
	case l.end.Path != "":
		return modules.Result{}, fmt.Errorf("the baseline's tests import %s from the worktree", l.call.Path(l.end.Path))
	case conftest != nil:
		file := l.call.Path(conftest[1])
		cause := strings.TrimPrefix(said[strings.LastIndex(said, "\nE ")+1:], "E ")
		l.Findings = append(l.Findings, modules.FailedTest(pytestName, "importing conftest.py", file, lineIn(said, file), cause))
		l.Incomplete = file + " cannot be imported"
	case l.end.Count == internalError || l.end.Count == usageError:
		out.ExitCode = l.end.Count
		return l.Result, out.Failure()
	case (l.end.Count == 1 || l.end.Count == 2) && len(l.Findings) == 0 && l.Incomplete == "":
		l.Incomplete = "it fails with no failed test: " + said[strings.LastIndex(said, "\n")+1:]
	}
	return l.Result, nil
}
