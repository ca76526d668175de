package main

import (
	"cmp"
	"fmt"
	"slices"

	"guardrails/internal/doctor"
	"guardrails/internal/toolmgr"
)

type doctorCmd struct{}

func (doctorCmd) Run(a *app) error {
	// A binary that is no part of a plugin plays the session by itself.
	installer, _ := a.installer()
	report := doctor.Report{Out: a.stdout}

	fmt.Fprintln(a.stdout, "Set-up")
	report.Project(a.project)
	needed, others := a.tools()
	report.Tools(a.project.Tools(), append(needed, slices.DeleteFunc(others, func(tool toolmgr.Tool) bool { return !tool.Bundled })...))
	report.Clients(a.ctx, installer)

	fmt.Fprintln(a.stdout, "\nIn a scratch repository, an agent")
	if err := report.Session(a.ctx, cmp.Or(installer.Launcher, a.project.Self)); err != nil {
		return err
	}
	if report.Failures > 0 {
		fmt.Fprintf(a.stdout, "\n%d of these checks failed.\n", report.Failures)
		return errFindings
	}
	fmt.Fprintln(a.stdout, "\nEvery decision was right.")
	return nil
}
