package main

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"guardrails/internal/feedback"
	"guardrails/internal/state"
)

type logCmd struct {
	Limit uint `short:"n" default:"20" help:"How many of the latest stops to list."`
	All   bool `help:"List stops in every repository, not only this one."`
	JSON  bool `help:"Print the stops as JSON."`
}

func (c logCmd) Run(a *app) error {
	stops := slices.DeleteFunc(a.project.Store.Runs(), func(run state.Run) bool {
		return run.Kind != state.GuardStop || !c.All && !run.Within(a.project.Root)
	})
	stops = stops[len(stops)-int(min(uint(len(stops)), c.Limit)):]
	if c.JSON {
		return a.printJSON(orEmpty(stops))
	}
	if len(stops) == 0 {
		fmt.Fprintln(a.stdout, "no call has been stopped")
	}
	for _, stop := range stops {
		fmt.Fprintf(a.stdout, "%s  %s  %s\n    %s\n    %s\n", stop.Time.Local().Format(time.DateTime), stop.Action, stop.Guard,
			printable(feedback.Clip(stop.Call, 200)), printable(stop.Reason))
	}
	return nil
}

// printable keeps an agent's text from moving the terminal's cursor.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}
