package main

import (
	"errors"
	"fmt"

	"guardrails/internal/install"
	"guardrails/internal/state"
	"guardrails/internal/update/schedule"
)

type uninstallCmd struct {
	binDirFlag

	Client *string `enum:"claude,codex" placeholder:"claude|codex" help:"Clear only this client's settings, and keep the commands and git hooks."`
}

func (c uninstallCmd) Run(a *app) error {
	installer, _ := a.installer() // a copy from go install has no launcher, and leaves traces too
	store := a.project.Store
	places := append(store.Footprints(), state.Footprint{Root: a.project.Root})
	fromCodex := func() error {
		return errors.Join(installer.RemoveFromCodex(a.ctx), installer.RemoveCodexServers(a.ctx))
	}
	switch {
	case c.Client != nil && *c.Client == "codex":
		return fromCodex()
	case c.Client != nil:
		return errors.Join(installer.RemoveFromSettings(places), installer.RemoveFromClaude(a.ctx))
	}
	err := installer.RemoveFromClaude(a.ctx)
	if errors.Is(err, install.ErrNoClient) {
		fmt.Fprintf(a.stdout, "%v, so its plugins were not touched\n", err)
		err = nil
	}
	// After a failure the command stays on PATH, to be run again.
	err = errors.Join(err, fromCodex(), installer.RemoveFromSettings(places), installer.RemoveGitHooks(a.ctx, places), schedule.Of(store).Disable())
	if err != nil {
		return err
	}
	if err := errors.Join(store.ForgetFootprints(), installer.RemoveCompletions(), installer.Unlink(c.binDir(a))); err != nil {
		return err
	}
	fmt.Fprintln(a.stdout, "kept your config, and the tools and records in ~/.local/share/guardrails")
	return nil
}
