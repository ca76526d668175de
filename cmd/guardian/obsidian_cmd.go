package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"guardrails/internal/console"
	"guardrails/internal/guardian/index"
	"guardrails/internal/guardian/layout"
	"guardrails/internal/guardian/obsidian"
	"guardrails/internal/safefile"
	"guardrails/internal/toolmgr"
)

type obsidianSetupCmd struct {
	Vault  string `arg:"" optional:"" help:"The vault's folder. By default it is looked for."`
	Yes    bool   `short:"y" help:"Take the vault that is found without asking."`
	Remove bool   `help:"Take the vault's notes out of the index."`
	JSON   bool   `help:"Print the vault and the summary as JSON."`
}

func (c obsidianSetupCmd) Run(a *app) error {
	x, err := a.vaultIndex()
	if err != nil {
		return err
	}
	vault, err := c.choose(a)
	if err != nil {
		return err
	}
	before, _ := index.Local(a.repo).Read() // what cannot be read names no vault
	if err := obsidian.Connect(a.ctx, a.repo, vault); err != nil {
		return err
	}
	if vault != before.Vault {
		if stopped, err := obsidian.MonitorOf(a.repo).Stop(a.ctx); err != nil {
			return err
		} else if stopped {
			fmt.Fprintf(a.stderr, "The monitor of %s has stopped.\n", before.Vault)
		}
	}
	summary, err := x.Rebuild(a.ctx, index.Auto, a.reporter())
	switch {
	case err != nil:
		return err
	case c.JSON:
		return console.JSON(a.stdout, struct {
			Vault string `json:"vault"`
			index.Summary
		}{vault, summary})
	case c.Remove:
		fmt.Fprintln(a.stdout, "No vault is indexed now.")
	default:
		fmt.Fprintf(a.stdout, "The notes in %s are indexed, as the kind %s.\n", vault, index.VaultPage)
	}
	a.printSummary(summary)
	return nil
}

// vaultIndex fails before anything is set up where the protocol is not.
func (a *app) vaultIndex() (*index.Index, error) {
	t, err := a.tree()
	if err == nil {
		_, err = layout.Load(t)
	}
	return index.New(a.repo, ""), err
}

func (c obsidianSetupCmd) choose(a *app) (string, error) {
	switch {
	case c.Remove:
		return "", nil
	case c.Vault != "":
		return safefile.Resolve(a.place(c.Vault)), nil
	}
	found := obsidian.Detect(a.repo.Root)
	const hint = "name it: guardian obsidian-setup FOLDER"
	switch {
	case len(found) == 0:
		return "", console.Refusal{Reason: "no Obsidian vault was found", Hint: hint}
	case len(found) > 1:
		return "", console.Refusal{Reason: "one of these vaults must be chosen:\n  " + strings.Join(found, "\n  "), Hint: hint}
	case c.Yes:
		return found[0], nil
	}
	if a.agrees(fmt.Sprintf("Let agents search the notes in %s?", found[0])) {
		return found[0], nil
	}
	return "", console.Refusal{Reason: "nothing was changed", Hint: "add --yes to agree"}
}

type obsidianMonitorCmd struct {
	Vault    string  `arg:"" optional:"" help:"The vault's folder. The default is the one that is set up."`
	Daemon   bool    `xor:"action" help:"Run in the background."`
	Stop     bool    `xor:"action" help:"End the monitor that is running."`
	Debounce float64 `default:"2" placeholder:"SECONDS" help:"How long the vault must be quiet before it is read (2)."`
}

func (c obsidianMonitorCmd) Run(a *app) error {
	x, err := a.vaultIndex()
	if a.repo != nil && c.Stop {
		stopped, err := obsidian.MonitorOf(a.repo).Stop(a.ctx)
		if err == nil {
			fmt.Fprintln(a.stdout, map[bool]string{true: "The monitor has stopped.", false: "No monitor was running."}[stopped])
		}
		return err
	}
	if err != nil {
		return err
	}
	if valid := c.Debounce >= 0 && c.Debounce <= 3600; !valid {
		return fmt.Errorf("--debounce is %v, and must be from 0 to 3600 seconds", c.Debounce)
	}
	monitor := obsidian.MonitorOf(a.repo)
	release, err := monitor.Reserve()
	if err != nil {
		return err
	}
	defer release()
	vault, err := c.connect(a)
	if err != nil {
		return err
	}
	if c.Daemon {
		if _, err := x.Rebuild(a.ctx, index.Lexical, a.reporter()); err != nil { // a fault should show here, not in the log
			return err
		}
		release()
		return c.detach(a, monitor)
	}
	fmt.Fprintln(a.stdout, "Watching", vault)
	return monitor.Watch(a.ctx, vault, time.Duration(c.Debounce*float64(time.Second)), func(ctx context.Context) {
		summary, err := x.Rebuild(ctx, index.Auto, a.reporter())
		if err != nil && ctx.Err() == nil {
			fmt.Fprintln(a.stderr, err)
		} else if summary.Added+summary.Changed+summary.Removed+summary.Embedded > 0 {
			a.printSummary(summary)
		}
	})
}

func (c obsidianMonitorCmd) connect(a *app) (string, error) {
	settings, err := index.Local(a.repo).Read()
	switch {
	case c.Vault != "":
		settings.Vault = safefile.Resolve(a.place(c.Vault))
	case err != nil:
		return "", err
	case settings.Vault == "":
		return "", errors.New("no vault is set up\nhint: name one, or run guardian obsidian-setup")
	}
	return settings.VaultIn(a.repo), obsidian.Connect(a.ctx, a.repo, settings.Vault)
}

// detach returns once the new process is watching.
func (c obsidianMonitorCmd) detach(a *app, monitor obsidian.Monitor) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	log, err := os.OpenFile(monitor.Log(), os.O_CREATE|os.O_WRONLY|os.O_TRUNC|os.O_APPEND, safefile.PrivateFile)
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }()
	cmd := exec.Command(self, "obsidian-monitor", "--debounce", fmt.Sprint(c.Debounce))
	cmd.Dir, cmd.Stdout, cmd.Stderr = a.repo.Root, log, log
	if err := toolmgr.Detach(cmd); err != nil {
		return err
	}
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	for monitor.PID() != fmt.Sprint(cmd.Process.Pid) {
		select {
		case status := <-exited:
			said, _ := os.ReadFile(monitor.Log())
			return console.Refusal{Reason: fmt.Sprintf("the monitor did not start (%v): %s", status, strings.TrimSpace(string(said)))}
		case <-a.ctx.Done():
			return cmd.Process.Kill()
		case <-time.After(10 * time.Millisecond):
		}
	}
	fmt.Fprintf(a.stdout, "The monitor runs as process %d, and writes to %s. Stop it with guardian obsidian-monitor --stop.\n", cmd.Process.Pid, monitor.Log())
	return nil
}
