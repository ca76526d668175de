package main

import (
	"errors"
	"flag"
	"fmt"
	"time"
)

var stopSubjects = flag.String("go-stop", "github.com/tailscale/hujson,github.com/alecthomas/kong", "packages for go-stop, written as for -go")

// inTurn is the gate's checks for a change that touches no import, as a script would run them.
const inTurn = `cd "$2" && go build ./... && golangci-lint run --allow-parallel-runners --issues-exit-code=0 "$1" >/dev/null 2>&1 &&
go test -vet=off -race -coverpkg="$1" -coverprofile="$HOME/profile" ./... >/dev/null`

// goStops times the wait at the end of a turn, some seconds after a change to one function.
func goStops(r *rig) (targets []target, err error) {
	subjects, err := realPackages(*stopSubjects)
	if err = errors.Join(err, r.useGoTools(), r.configure("tools: {install: false}\ngate: {budget: 10m}\n")); err != nil {
		return nil, err
	}
	for _, s := range subjects {
		ours, err := r.findSpots(s)
		theirs, theirErr := r.findSpots(s)
		if err = errors.Join(err, theirErr); err != nil {
			return nil, err
		}
		r.repo = ours.repo
		stop := func(pause time.Duration) *benchCase {
			return &benchCase{name: fmt.Sprint("Stop after a pause of ", pause), next: func() (process, error) {
				edited, err := r.edit(&ours.body, newLine)
				if err == nil {
					_, err = r.time(edited, r.env)
				}
				time.Sleep(pause)
				stop := r.hook("edit", "stop", nil)
				stop.want = "passed"
				return stop, err
			}}
		}
		cases := []*benchCase{stop(5 * time.Second), stop(0), {name: "the same checks in turn", next: func() (process, error) {
			return process{argv: []string{"sh", "-c", inTurn, "sh", "./" + s.dir, theirs.repo}}, theirs.body.put(newLine)
		}}}
		if err := r.measure(cases, r.runs/50+1); err != nil {
			return nil, fmt.Errorf("%s: %w", s.name, err)
		}
		printCases(fmt.Sprintf("%s (%d lines)", s.name, ours.lines), cases)
		targets = append(targets, target{s.name + ": the wait, as a share of the checks in turn", 0.5, cases[0].medianMs() / cases[2].medianMs(), false})
	}
	return targets, nil
}
