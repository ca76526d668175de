package main

import (
	"errors"
	"fmt"
	"os"
	"text/tabwriter"
)

// target is a measured value and its limit, which is an upper one unless atLeast is set.
type target struct {
	name         string
	limit, value float64
	atLeast      bool
}

func printCases(title string, cases []*benchCase) {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "\n%s\tmedian ms\truns\tgit calls\tpeak MB\n", title)
	for _, c := range cases {
		fmt.Fprintf(table, "%s\t%.2f\t%d\t%d\t%.0f\n", c.name, c.medianMs(), len(c.times), c.gitCalls, c.peakMB)
	}
	_ = table.Flush()
}

func printTargets(targets []target) (missed error) {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\ntarget\tlimit\tresult\t")
	for _, t := range targets {
		sign, met, word := "≤", t.value <= t.limit, "met"
		if t.atLeast {
			sign, met = "≥", t.value >= t.limit
		}
		if !met {
			missed, word = errors.New("a target was missed"), "MISSED"
		}
		fmt.Fprintf(table, "%s\t%s %g\t%.3g\t%s\n", t.name, sign, t.limit, t.value, word)
	}
	_ = table.Flush()
	return missed
}
