package main

import (
	"errors"
	"fmt"

	"guardrails/internal/install"
)

type uninstallCmd struct {
	binDirFlag

	Client *string `enum:"claude,codex" placeholder:"claude|codex" help:"Remove the hooks from this client only, and keep the commands."`
}

func (c uninstallCmd) Run(a *app) error {
	installer, err := a.installer()
	switch {
	case err != nil:
		return err
	case c.Client != nil && *c.Client == "codex":
		return installer.RemoveFromCodex(a.ctx)
	case c.Client != nil:
		return installer.RemoveFromClaude(a.ctx)
	}
	if err = installer.RemoveFromClaude(a.ctx); errors.Is(err, install.ErrNoClient) {
		fmt.Fprintf(a.stdout, "%v, so its plugins were not touched\n", err)
		err = nil
	}
	// After a failure the command stays on PATH, to be run again.
	if err := errors.Join(err, installer.RemoveFromCodex(a.ctx)); err != nil {
		return err
	}
	if err := installer.Unlink(c.binDir(a)); err != nil {
		return err
	}
	fmt.Fprintln(a.stdout, "kept your config, and the tools and records in ~/.local/share/guardrails")
	return nil
}
