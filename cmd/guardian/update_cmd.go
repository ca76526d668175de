package main

import (
	"cmp"
	"fmt"
	"time"

	"guardrails/internal/console"
	"guardrails/internal/update"
)

type updateCmd struct {
	Status  updateStatusCmd  `cmd:"" default:"withargs" help:"Show the installed version, the update policy and the last result."`
	Check   updateCheckCmd   `cmd:"" help:"Ask the release source for a newer stable version."`
	Enable  updateEnableCmd  `cmd:"" help:"Look for updates once a day, and apply them when no session is active."`
	Disable updateDisableCmd `cmd:"" help:"Stop updating in the background. The source is kept."`
	Apply   updateApplyCmd   `cmd:"" help:"Update all the programs now, unless a session is active."`
}

type sourceFlags struct {
	Source    *string `placeholder:"URL" help:"The folder that holds checksums.txt and the archives. It is remembered."`
	PublicKey *string `placeholder:"KEY" help:"Require checksums that are signed with this minisign key. It is remembered; an empty one forgets it."`
}

func (f sourceFlags) updater(a *app) (*update.Updater, error) {
	u, err := update.Open()
	if err != nil {
		return nil, err
	}
	return u, u.Configure(a.ctx, f.Source, f.PublicKey)
}

type resultFlag struct {
	JSON bool `help:"Print the result as JSON."`
}

func (f resultFlag) report(a *app, result update.Result, err error) error {
	switch {
	case result.Outcome == "":
	case f.JSON:
		err = cmp.Or(err, console.JSON(a.stdout, result))
	default:
		fmt.Fprintln(a.stdout, result)
	}
	return cmp.Or(err, result.ExitStatus())
}

type updateStatusCmd struct {
	JSON bool `help:"Print JSON."`
}

func (c updateStatusCmd) Run(a *app) error {
	u, err := update.Open()
	if err != nil {
		return err
	}
	status, err := u.Status()
	if err != nil {
		return err
	}
	if c.JSON {
		return console.JSON(a.stdout, status)
	}
	table := console.Table(a.stdout)
	row := func(name, value string) {
		if value != "" {
			fmt.Fprintf(table, "%s\t%s\n", name, value)
		}
	}
	row("version", fmt.Sprintf("%s (%s)", status.Version, status.Origin))
	row("policy", map[bool]string{true: "enabled", false: "disabled"}[status.Enabled])
	row("to update", status.Manual)
	if status.Source != "" {
		row("source", status.Source+map[bool]string{true: " (signed)", false: " (unsigned)"}[status.Signed])
	}
	if row("available", status.Available); status.Sessions > 0 {
		row("sessions", fmt.Sprint(status.Sessions, " active"))
	}
	if status.Last != nil {
		row("last result", fmt.Sprintf("%s (%s)", status.Last, status.Last.Time.Local().Format(time.DateTime)))
	}
	row("journal", status.Journal)
	return table.Flush()
}

type updateCheckCmd struct {
	sourceFlags
	resultFlag

	Force bool `help:"Ask even if the source has answered in the last day."`
}

func (c updateCheckCmd) Run(a *app) error {
	u, err := c.updater(a)
	if err != nil {
		return err
	}
	result, err := u.Check(a.ctx, c.Force)
	return c.report(a, result, err)
}

type updateEnableCmd struct {
	sourceFlags

	ConfirmLegacyMigrated bool `help:"Go ahead although a repository's git hook runs another copy of guardian."`
}

func (c updateEnableCmd) Run(a *app) error {
	u, err := c.updater(a)
	if err == nil {
		err = u.Enable(a.ctx, c.ConfirmLegacyMigrated)
	}
	if err == nil {
		fmt.Fprintln(a.stdout, "enabled: sessions look for an update once a day, and the last to end applies it")
	}
	return err
}

type updateDisableCmd struct{}

func (updateDisableCmd) Run(a *app) error {
	u, err := update.Open()
	if err == nil {
		err = u.Disable()
	}
	if err == nil {
		fmt.Fprintln(a.stdout, "disabled: nothing is updated in the background")
	}
	return err
}

type updateApplyCmd struct {
	sourceFlags
	resultFlag

	Scheduled bool `hidden:"" help:"For the hooks: do only what is due, in silence."`
}

func (c updateApplyCmd) Run(a *app) error {
	u, err := c.updater(a)
	if err != nil {
		return err
	}
	if c.Scheduled {
		return u.ApplyScheduled(a.ctx)
	}
	u.Progress = func(step update.Step) { fmt.Fprintf(a.stderr, "%s…\n", step) }
	result, err := u.Apply(a.ctx)
	return c.report(a, result, err)
}
