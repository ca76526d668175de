package main

import (
	"errors"
	"fmt"
	"time"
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
	if err := r.warmUp(&ours.body); err != nil {
		return nil, err
	}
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
	cases := []*benchCase{
		hook("a line with a finding", &ours.body, uncheckedError, "not checked"), line,
		hook("a new function", &ours.after, "\nfunc added%d() {}", ""),
		hook("a change to the most used struct", &ours.fields, "\t// %d", ""),
		recipe, standard,
	}
	if err := r.measure(cases, r.runs/25+1); err != nil {
		return nil, err
	}
	printCases(fmt.Sprintf("%s (%d lines, %d in the edited file)", s.name, ours.lines, ours.fileLines), cases)
	return []target{
		{s.name + ": × faster than the usual recipe", 3, recipe.medianMs() / line.medianMs(), true},
		{s.name + ": × faster than golangci-lint", 10, standard.medianMs() / line.medianMs(), true},
		{s.name + ": peak MB of any edit", 200, max(cases[0].peakMB, cases[1].peakMB, cases[2].peakMB, cases[3].peakMB), false},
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

// warmUp edits until the background has filled the cache, and then turns the background off, which would disturb the peers.
func (r *rig) warmUp(at *spot) error {
	err := r.configure("tools: {install: false}\n")
	for deadline := time.Now().Add(10 * time.Minute); err == nil; time.Sleep(2 * time.Second) {
		var p process
		if p, err = r.edit(at, uncheckedError); err != nil {
			break
		}
		p.want = "not checked"
		if _, cold := r.time(p, r.env); cold == nil || time.Now().After(deadline) {
			err = cold
			break
		}
	}
	p, editErr := r.edit(at, newLine)
	if err = errors.Join(err, editErr, r.configure("tools: {install: false, warm_up: false}\n")); err == nil {
		_, err = r.time(p, r.env)
	}
	return err
}
