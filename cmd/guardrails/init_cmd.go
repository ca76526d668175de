package main

import "guardrails/internal/initrepo"

type initCmd struct {
	Write bool `help:"Merge the rules into .claude/settings.json, keeping everything else."`
}

func (c initCmd) Run(a *app) error {
	if a.project.ConfigErr != nil {
		return a.project.ConfigErr
	}
	return initrepo.Run(a.project.Root, a.project.Config.Config, c.Write, a.stdout, a.stderr)
}
