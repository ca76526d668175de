package main

import (
	"fmt"

	"guardrails/internal/console"
	"guardrails/internal/feedback"
	"guardrails/internal/guardian/audit"
	"guardrails/internal/guardian/setup"
)

type auditCmd struct {
	JSON bool `help:"Print the report as JSON."`
}

func (c auditCmd) Run(a *app) error {
	l, err := a.ledger()
	if l == nil { // a broken layout is a finding
		return err
	}
	report := audit.Run(a.ctx, l)
	return a.printAudit(report, c.JSON, report)
}

func (a *app) printAudit(report audit.Report, asJSON bool, whole any) error {
	if asJSON {
		if err := console.JSON(a.stdout, whole); err != nil {
			return err
		}
	} else {
		for i, finding := range report.Findings {
			fmt.Fprintln(a.stdout, finding)
			if i+1 == len(report.Findings) || report.Findings[i+1].Hint != finding.Hint {
				fmt.Fprintln(a.stdout, "hint:", finding.Hint)
			}
		}
		fmt.Fprintf(a.stdout, "score %d/100: %s and %s in %s\n", report.Score,
			feedback.Count(report.Errors, "error"), feedback.Count(report.Warnings, "warning"), feedback.Count(report.Pages, "page"))
	}
	if report.Errors > 0 {
		return console.ErrFindings
	}
	return nil
}

type doctorCmd struct {
	JSON bool `help:"Print the report as JSON."`
}

func (c doctorCmd) Run(a *app) error {
	l, err := a.ledger()
	if l == nil {
		return err
	}
	told, err := setup.Diagnose(a.ctx, l)
	if err != nil {
		return err
	}
	if !c.JSON {
		fmt.Fprintln(a.stdout, "mode:", told.Mode)
		for _, advice := range told.Advice {
			fmt.Fprintln(a.stdout, "note:", advice)
		}
	}
	return a.printAudit(told.Report, c.JSON, told)
}
