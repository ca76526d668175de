package main

import (
	"errors"
	"fmt"

	"guardrails/internal/guardian/precommit"
	"guardrails/internal/guardian/setup"
	"guardrails/internal/project"
)

type hookCmd struct {
	Install   hookInstallCmd   `cmd:"" help:"Add guardian to the pre-commit hook, keeping what is there."`
	Uninstall hookUninstallCmd `cmd:"" help:"Take guardian out of the pre-commit hook."`
	Run       hookRunCmd       `cmd:"" help:"For git: check what is staged."`
}

type fileLimit struct {
	MaxFiles int `default:"25" help:"In shared mode, refuse more files than this unless your claims cover them all."`
}

func (f fileLimit) Validate() error {
	if f.MaxFiles < 0 {
		return errors.New("--max-files cannot be negative")
	}
	return nil
}

type hookInstallCmd struct{ fileLimit }

func (c hookInstallCmd) Run(a *app) error {
	if _, err := a.tree(); err != nil {
		return err
	}
	host, err := project.NewHost()
	if err != nil {
		return err
	}
	path, err := setup.InstallHook(a.ctx, a.repo, c.MaxFiles, host.Store)
	if path != "" {
		fmt.Fprintln(a.stdout, "installed in", path)
	}
	return err
}

type hookUninstallCmd struct{}

func (hookUninstallCmd) Run(a *app) error {
	if _, err := a.tree(); err != nil {
		return err
	}
	path, removed, err := precommit.Uninstall(a.ctx, a.repo)
	if err == nil {
		fmt.Fprintln(a.stdout, map[bool]string{true: "removed from", false: "not installed in"}[removed], path)
	}
	return err
}

type hookRunCmd struct {
	Hook string `arg:"" enum:"pre-commit" help:"The hook: ${enum}."`
	fileLimit
}

func (c hookRunCmd) Run(a *app) error {
	l, err := a.ledger()
	if l == nil { // the protocol is not used here
		return nil
	}
	if err != nil {
		fmt.Fprintf(a.stderr, "guardian: %v; the default layout applies\n", err)
	}
	return precommit.Check(a.ctx, l, a.caller, c.MaxFiles, a.stdout)
}
