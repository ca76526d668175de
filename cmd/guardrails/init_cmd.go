package main

import (
	"cmp"
	"os"
	"os/exec"

	"guardrails/internal/initrepo"
)

type initCmd struct {
	Write      bool `help:"Merge the rules into .claude/settings.json, keeping everything else."`
	Statusline bool `help:"Only add a status line with the last verdict, in .claude/settings.local.json."`
}

func (c initCmd) Run(a *app) error {
	if a.project.ConfigErr != nil {
		return a.project.ConfigErr
	}
	if c.Statusline {
		// A link on PATH outlives an update of the plugin, and the status line has its own PATH.
		linked, _ := exec.LookPath("guardrails")
		err := initrepo.AddStatusLine(a.project.Root, a.project.Home, cmp.Or(linked, os.Getenv("GUARDRAILS_LAUNCHER"), a.project.Self), a.stderr)
		return cmp.Or(err, a.project.Store.AddFootprint(a.ctx, a.project.Root))
	}
	added, err := initrepo.Run(a.project.Root, a.project.Config.Config, c.Write, a.stdout, a.stderr)
	if len(added) == 0 {
		return err
	}
	return a.project.Store.AddFootprint(a.ctx, a.project.Root, added...)
}
