package main

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"guardrails/internal/coverage"
	"guardrails/internal/feedback"
	"guardrails/internal/project"
	"guardrails/internal/state"
)

type statusCmd struct {
	Check bool `help:"Print only the verdict, and exit 1 unless it is a pass."`
	JSON  bool `help:"Print as JSON."`
}

func (c statusCmd) Run(a *app) (err error) {
	if err := a.needRepo(); err != nil {
		return err
	}
	last := a.project.LastVerdict()
	switch {
	case c.JSON:
		err = a.printJSON(struct {
			state.Gate
			project.History
		}{last, a.project.History(a.project.Store.Runs(), time.Now())})
	case c.Check:
		printVerdict(a, last)
	default:
		printVerdict(a, last)
		err = printHistory(a, a.project.History(a.project.Store.Runs(), time.Now()))
	}
	if err == nil && c.Check && last.Verdict != state.Passed {
		return errFindings
	}
	return err
}

func printVerdict(a *app, last state.Gate) {
	fmt.Fprintf(a.stdout, "%s: %s\n", last.Verdict, last.Summary)
	if !last.Time.IsZero() {
		fmt.Fprintln(a.stdout, "when:", last.Time.Local().Format(time.DateTime))
	}
	if last.Report != "" {
		fmt.Fprintln(a.stdout, "report:", last.Report)
	}
}

func printHistory(a *app, history project.History) error {
	table := a.table()
	heading := func(rows int, text string) {
		if rows > 0 {
			fmt.Fprint(table, "\n", text, "\n")
		}
	}
	heading(len(history.Coverage), "package\tcoverage when last touched")
	for _, dir := range slices.Sorted(maps.Keys(history.Coverage)) {
		fmt.Fprintf(table, "%s\t%s\n", dir, history.Coverage[dir])
	}
	if len(history.Coverage) > 1 {
		fmt.Fprintf(table, "all of these\t%s\n", coverage.Sum(history.Coverage))
	}
	heading(len(history.Weeks), "week until\tgates\tpassed\tmedian time\tcoverage")
	for _, week := range history.Weeks {
		percent := "-"
		if week.Coverage.Total > 0 {
			percent = week.Coverage.Percent()
		}
		fmt.Fprintf(table, "%s\t%d\t%d\t%.1fs\t%s\n", week.Until.Format(time.DateOnly), week.Runs, week.Passed, float64(week.MedianMs)/1000, percent)
	}
	heading(len(history.Frequent), "most frequent findings\tgates")
	for _, frequent := range history.Frequent {
		fmt.Fprintf(table, "%s\t%d\n", frequent.Finding, frequent.Runs)
	}
	heading(len(history.Flaky), "flaky test\tseen")
	for _, test := range history.Flaky {
		fmt.Fprintf(table, "%s in %s\t%s, last on %s\n", test.Name, test.Dir, feedback.Count(test.Times, "time"), test.Last.Local().Format(time.DateOnly))
	}
	return table.Flush()
}
