package main

import (
	"fmt"
	"slices"

	"guardrails/internal/console"
	"guardrails/internal/feedback"
	"guardrails/internal/guardian/audit"
	"guardrails/internal/guardian/instructions"
	"guardrails/internal/guardian/precommit"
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
	var told struct {
		audit.Report
		Hook bool `json:"hook_installed"`
		// Advice is about the set-up of this clone, which CI need not have.
		Advice []string `json:"advice"`
	}
	told.Report, told.Advice = audit.Run(a.ctx, l), []string{}
	if told.Hook, err = precommit.Installed(a.ctx, a.repo); err != nil {
		told.Advice = append(told.Advice, err.Error())
	} else if !told.Hook {
		told.Advice = append(told.Advice, "commits are not checked: run guardian hook install")
	}
	ignored, err := a.repo.Ignored(a.ctx, []string{l.Layout.Claims + "/any.md", l.Layout.Handoffs + "/any.md"})
	if err != nil {
		return err
	}
	if len(ignored) > 0 {
		told.Advice = append(told.Advice, "git ignores the claims or the handoffs, so other clones will not see them")
	}
	folders, err := instructions.Survey(a.ctx, a.repo, nil)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(folders, func(folder instructions.Folder) bool {
		return slices.ContainsFunc(folder.Files, func(file *instructions.File) bool { return file.Exists && len(file.Misses) > 0 })
	}) {
		told.Advice = append(told.Advice, "some tools do not see the others' instructions: run guardian instrucoes sync")
	}
	if !c.JSON {
		fmt.Fprintln(a.stdout, "mode:", told.Mode)
		for _, advice := range told.Advice {
			fmt.Fprintln(a.stdout, "note:", advice)
		}
	}
	return a.printAudit(told.Report, c.JSON, told)
}
