package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"guardrails/internal/coverage"
	"guardrails/internal/gitrepo"
	"guardrails/internal/guardian/ledger"
	"guardrails/internal/guardian/messages"
	"guardrails/internal/safefile"
	"guardrails/internal/state"
)

// managerPages times each page, and returns its rows after those given.
func (s *longSession) managerPages(before []*benchCase, err error) ([]*benchCase, error) {
	// A state folder of its own keeps the long run log from the other rows.
	data := filepath.Join(s.home, "manager-state")
	if err = errors.Join(err, s.logRuns(data), s.converse(), s.finish(s.beginEdit(1))); err != nil {
		return nil, err
	}
	env := append(slices.Clone(s.env), "CLAUDE_PLUGIN_DATA="+data, "PATH="+filepath.Join(s.home, "counter")+":"+os.Getenv("PATH"))
	var first *benchCase
	for page := range strings.FieldsSeq("overview messages search?q=topic audit stops gate setup operations team manual repositories") {
		c := &benchCase{name: "manager: " + page}
		if err := s.visit(c, page, env); err != nil {
			return nil, fmt.Errorf("%s: %w", c.name, err)
		}
		if first == nil {
			first = &benchCase{name: "manager: the first page after a start", times: c.times[:1], gitCalls: c.gitCalls, peakMB: c.peakMB}
			before = append(before, first)
		}
		c.times, before = c.times[1:], append(before, c)
	}
	return before, nil
}

// logRuns writes 30 lines for each call of the session, which at 1,000 calls is about as much as a log keeps.
func (s *longSession) logRuns(dir string) error {
	var log bytes.Buffer
	for i := 30 * s.workload.calls; i > 0; i-- {
		run := state.Run{Kind: state.GateRun, Verdict: state.Failed, Findings: map[string]int{"go test": 1}, Coverage: coverage.Ratio{Covered: i % 100, Total: 100}}
		if i%2 == 0 {
			run = state.Run{Kind: state.GuardStop, Action: "deny", Guard: "git-discard", Call: "git reset --hard", Reason: "this would discard uncommitted changes"}
		}
		run.Root, run.Time = s.repo, time.Now().Add(-time.Duration(i)*time.Minute)
		if err := json.NewEncoder(&log).Encode(run); err != nil {
			return err
		}
	}
	return safefile.Write(filepath.Join(dir, "runs.jsonl"), log.Bytes(), safefile.PrivateFile)
}

// converse leaves the person as many messages as the session has calls.
func (s *longSession) converse() error {
	l, err := ledger.Open(gitrepo.Find(s.repo))
	for i := 0; i < s.workload.calls && err == nil; i++ {
		_, err = messages.Open(l).Send(context.Background(), ledger.Caller{Name: "other"}, messages.Draft{To: messages.PersonName, Text: fmt.Sprint("note ", i)})
	}
	return err
}

// visit starts a manager, and loads one page again and again.
func (s *longSession) visit(c *benchCase, page string, env []string) (err error) {
	desktop := exec.Command(s.guardian(), "desktop", "--no-browser")
	desktop.Dir, desktop.Env = s.repo, env
	stdout, err := desktop.StdoutPipe()
	if err == nil {
		err = desktop.Start()
	}
	if err != nil {
		return err
	}
	defer func() {
		err = errors.Join(err, desktop.Process.Signal(os.Interrupt), desktop.Wait())
		c.peakMB = peakMB(desktop.ProcessState)
	}()
	address, err := bufio.NewReader(stdout).ReadString('\n')
	path, query, _ := strings.Cut(page, "?")
	address = strings.Replace(strings.TrimSpace(address), "/?", "/"+path+"?"+query+"&", 1)
	calls := filepath.Join(s.home, "git-calls")
	for len(c.times) < s.runs/30+2 && err == nil {
		start := time.Now()
		err = loadPage(address)
		c.times = append(c.times, time.Since(start))
		log, _ := os.ReadFile(calls)
		c.gitCalls, err = len(log), errors.Join(err, os.RemoveAll(calls))
	}
	return err
}

func loadPage(address string) error {
	response, err := http.Get(address)
	if err != nil {
		return err
	}
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s\n%s", response.Status, body)
	}
	return errors.Join(err, response.Body.Close())
}
