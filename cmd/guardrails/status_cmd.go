package main

import (
	"fmt"
	"time"

	"guardrails/internal/state"
)

type statusCmd struct {
	Check bool `help:"Exit 1 unless the last verdict is a pass."`
	JSON  bool `help:"Print the verdict as JSON."`
}

func (c statusCmd) Run(a *app) error {
	if err := a.needRepo(); err != nil {
		return err
	}
	last := a.project.LastVerdict()
	if c.JSON {
		if err := a.printJSON(last); err != nil {
			return err
		}
	} else {
		fmt.Fprintf(a.stdout, "%s: %s\n", last.Verdict, last.Summary)
		if !last.Time.IsZero() {
			fmt.Fprintln(a.stdout, "when:", last.Time.Local().Format(time.DateTime))
		}
		if last.Report != "" {
			fmt.Fprintln(a.stdout, "report:", last.Report)
		}
	}
	if c.Check && last.Verdict != state.Passed {
		return errFindings
	}
	return nil
}
