package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"guardrails/internal/safefile"
)

const (
	// The recipe's two checks run side by side, which is its fastest form.
	usualRecipe = `"$GOBIN/goimports" -w "$1" && "$GOBIN/gofumpt" -w "$1" || exit
go vet "$2" >/dev/null 2>&1 &
golangci-lint run --allow-parallel-runners --fast-only --issues-exit-code=0 "$2" >/dev/null && wait`
	standardSet = `golangci-lint run --allow-parallel-runners --issues-exit-code=0 "$2" >/dev/null`

	newLine = "\t_ = %d"
	// uncheckedError is a finding that go vet would not give, so it shows that the fast path answered.
	uncheckedError = "\tfunc() error { return nil }() // %d"
)

// goEdits times the hook after a fresh edit to real packages, beside what people run instead.
func goEdits(r *rig) (targets []target, err error) {
	subjects, err := realPackages(*goSubjects)
	if err = errors.Join(err, r.useGoTools()); err != nil {
		return nil, err
	}
	for _, s := range subjects {
		found, err := r.timeEdits(s)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", s.name, err)
		}
		targets = append(targets, found...)
	}
	return targets, nil
}

func (r *rig) timeEdits(s subject) ([]target, error) {
	// The peers work in a copy, or the hook would take their edits for a person's.
	ours, err := r.findSpots(s)
	if err != nil {
		return nil, err
	}
	theirs, err := r.findSpots(s)
	if err != nil {
		return nil, err
	}
	r.repo = ours.repo
	peer := func(name, script string) *benchCase {
		return &benchCase{name: name, next: func() (process, error) {
			argv := []string{"sh", "-c", `cd "$3"; ` + script, "sh", theirs.body.file, "./" + s.dir, theirs.repo}
			return process{argv: argv}, theirs.body.put(newLine)
		}}
	}
	hook := func(name string, at *spot, text, want string) *benchCase {
		return &benchCase{name: "hook, " + name, next: func() (process, error) {
			p, err := r.edit(at, text)
			p.want = want
			return p, err
		}}
	}
	line, recipe, standard := hook("one line", &ours.body, newLine, ""), peer("the usual recipe", usualRecipe), peer("golangci-lint, standard set", standardSet)
	structure := hook("a change to the most used struct", &ours.fields, "\t// %d", "")
	cases := []*benchCase{
		hook("a line with a finding", &ours.body, uncheckedError, "not checked"), line,
		hook("a new function", &ours.after, "\nfunc added%d() {}", ""),
		structure, recipe, standard,
	}
	// The first edits, made while the caches fill, are not timed.
	busy, runs := hook("one line, while the gate warms up", &ours.body, newLine, ""), r.runs/25+1
	err = r.inBackground(func() error { return r.measure([]*benchCase{busy}, 0) })
	if err == nil {
		err = errors.Join(r.measure(cases, runs), r.inBackground(func() error { return r.measure([]*benchCase{busy}, runs) }))
	}
	if err != nil {
		return nil, err
	}
	cases = slices.Insert(cases, 2, busy)
	printCases(fmt.Sprintf("%s (%d lines, %d in the edited file)", s.name, ours.lines, ours.fileLines), cases)
	return []target{
		{s.name + ": × faster than the usual recipe", 3, recipe.medianMs() / line.medianMs(), true},
		{s.name + ": × faster than golangci-lint", 10, standard.medianMs() / line.medianMs(), true},
		{s.name + ": peak MB", 200, max(line.peakMB, structure.peakMB), false},
	}, nil
}

// edit makes an edit as the agent, and returns the hook that follows it.
func (r *rig) edit(at *spot, text string) (process, error) {
	r.calls++
	call := fields{"tool_name": "Edit", "tool_input": fields{"file_path": at.file, "old_string": at.anchor, "new_string": at.anchor}}
	if _, err := r.time(r.hook("edit", "pre-tool-use", call), r.env); err != nil {
		return process{}, err
	}
	return r.hook("edit", "post-tool-use", call), at.put(text)
}

// inBackground runs work with the warm-ups on, and waits for them to end. Otherwise they would slow the peers.
func (r *rig) inBackground(work func() error) error {
	err := errors.Join(r.configure("tools: {install: false}\n"), work(), r.configure("tools: {install: false, warm_up: false}\n"))
	locks, _ := filepath.Glob(filepath.Join(r.home, ".local", "share", "guardrails", "tools", "warm-up", "*.lock"))
	for _, lock := range locks {
		for waiting := err == nil; waiting; time.Sleep(100 * time.Millisecond) {
			_, queued := os.Stat(strings.TrimSuffix(lock, ".lock"))
			waiting = queued == nil
		}
		if unlock, _ := safefile.Lock(context.Background(), lock); unlock != nil {
			unlock()
		}
	}
	return err
}
