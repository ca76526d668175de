package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"guardrails/internal/install"
)

type binDirFlag struct {
	BinDir string `type:"path" placeholder:"DIR" help:"The folder for the commands. The default is ~/.local/bin."`
}

func (f binDirFlag) binDir(a *app) string {
	return cmp.Or(f.BinDir, install.DefaultBinDir(a.project.Home))
}

type installCmd struct {
	binDirFlag

	Client  *string `enum:"claude,codex" placeholder:"claude|codex" help:"The client to set up. The default is Claude Code, if it is on PATH."`
	NoTrust bool    `help:"For Codex: leave the hooks untrusted, to review them with /hooks first."`
}

// installer has no launcher if the error says so, and can then only look at the clients and uninstall.
func (a *app) installer() (install.Installer, error) {
	launcher, err := install.FindLauncher(a.project.Self)
	return install.Installer{Launcher: launcher, Home: a.project.Home, Out: a.stdout}, err
}

func (c installCmd) Run(a *app) error {
	installer, err := a.installer()
	if err != nil {
		return err
	}
	if err := installer.Link(c.binDir(a)); err != nil {
		return err
	}
	installer.AddCompletions()
	if c.Client != nil && *c.Client == "codex" {
		err = installer.AddToCodex(a.ctx, !c.NoTrust)
	} else if err = installer.AddToClaude(a.ctx); c.Client == nil && errors.Is(err, install.ErrNoClient) {
		fmt.Fprintf(a.stdout, "%v, so no plugin was registered\nhint: run this again once it is, or with --client codex\n", err)
		err = nil
	}
	if err != nil {
		return err
	}
	fmt.Fprintln(a.stdout)
	// Whoever installs from inside our own clone does not need the linters for our languages.
	if a.project.Root == filepath.Dir(filepath.Dir(installer.Launcher)) {
		empty, err := os.MkdirTemp("", "guardrails-install-")
		if err != nil {
			return err
		}
		defer func() { _ = os.Remove(empty) }()
		a.project = a.project.Project(empty, nil)
	}
	return doctorCmd{}.Run(a)
}
