package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"

	"guardrails/internal/console"
	"guardrails/internal/guardian/simulate"
)

type simulateCmd struct {
	Samples int    `default:"20" placeholder:"N" help:"How many times to play each scenario (20)."`
	JSON    string `placeholder:"FILE" help:"Write the report as JSON too; - is standard output."`
	Inside  string `hidden:"" help:"For the simulation's own process: its disposable home."`
}

func (c simulateCmd) Run(a *app) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	if c.Inside != "" {
		return simulate.Play(a.ctx, self, c.Inside, c.Samples, func(s simulate.Sample) error { return json.NewEncoder(a.stdout).Encode(s) })
	}
	bar, told := &progressBar{to: a.stderr, redraw: true}, map[string]bool{}
	result, err := simulate.Run(a.ctx, self, c.Samples, func(s simulate.Sample, done, total int) {
		if s.Failure != "" && !told[s.Scenario] {
			told[s.Scenario] = true
			fmt.Fprintln(a.stderr, s)
		}
		if console.IsTerminal(a.stderr) {
			bar.show("Simulating", int64(done), int64(total))
		}
	})
	if err != nil {
		return err
	}
	if c.JSON != "-" {
		err = printSimulation(a, result)
	}
	if a.repo != nil {
		err = cmp.Or(err, result.Save(a.ctx, a.repo.Root))
	}
	if c.JSON != "" {
		err = cmp.Or(err, a.save(c.JSON, result))
	}
	return cmp.Or(err, result.Err())
}

func printSimulation(a *app, result *simulate.Result) error {
	table := console.Table(a.stdout)
	fmt.Fprintln(table, "SCENARIO\tPASSED\tP50\tP95")
	for _, s := range result.Scenarios {
		fmt.Fprintf(table, "%s\t%d/%d\t%.1f ms\t%.1f ms\n", s.Name, s.Passed, s.Samples, s.P50, s.P95)
	}
	return table.Flush()
}
