// Command guardrails answers a coding agent's hook events, and runs the same checks for people and CI.
package main

import (
	"context"
	"fmt"
	"io"
	"os"

	"guardrails/internal/completion"
	"guardrails/internal/console"
	"guardrails/internal/project"

	"github.com/alecthomas/kong"
)

type cli struct {
	Version kong.VersionFlag `help:"Print the version."`

	Install    installCmd         `cmd:"" help:"Put the commands on PATH and the hooks into a client, then run doctor."`
	Uninstall  uninstallCmd       `cmd:"" help:"Undo install."`
	Doctor     doctorCmd          `cmd:"" help:"Check the set-up, and play a short session through the real hooks."`
	Completion completion.Command `cmd:"" help:"Print the script that completes guardrails and guardian in a shell."`

	Init       initCmd       `cmd:"" help:"Write a starting config, and print deny rules for Claude Code that hold with the plugin off."`
	Gate       gateCmd       `cmd:"" help:"Run the checks that end a turn."`
	Harden     hardenCmd     `cmd:"" help:"Check that the tests notice small faults in the Go functions that changed, and fuzz them."`
	Status     statusCmd     `cmd:"" help:"Show the last verdict, coverage by package, trends and the most frequent findings."`
	Statusline statuslineCmd `cmd:"" help:"Print the last verdict as one short line, for a client's status bar."`
	Config     configCmd     `cmd:"" help:"Show each setting and where it comes from."`
	Trust      trustCmd      `cmd:"" help:"Let this repository's config name commands, pass variables and loosen guards."`
	Explain    explainCmd    `cmd:"" help:"Show what a command would do, and what the guards make of it."`
	Log        logCmd        `cmd:"" help:"List the calls that guards have stopped."`
	Yield      yieldCmd      `cmd:"" help:"For an agent: end this turn as failed, with a reason for the user."`
	Pause      pauseCmd      `cmd:"" help:"Pause the gate for the latest session here."`
	Resume     resumeCmd     `cmd:"" help:"Turn a paused gate back on."`
	Tools      toolsCmd      `cmd:"" help:"List or install the tools behind the checks."`
	Hook       hookCmd       `cmd:"" help:"For the client: answer one hook event."`
}

const version = console.Version

// app is what a command's Run is given.
type app struct {
	ctx            context.Context
	project        *project.Project // of the working folder
	stdout, stderr io.Writer
}

const errFindings = console.ErrFindings

func main() {
	// Building the command line's model would take a hook longer than its own work.
	if hook, plain := plainHook(os.Args[1:]); plain {
		os.Exit(hook.serve())
	}
	os.Exit(console.ExitCode(os.Stderr, "guardrails", run()))
}

func newParser() (*kong.Kong, error) {
	return kong.New(&cli{}, kong.Name("guardrails"), kong.Vars{"version": version},
		kong.Description("Stops damage before it happens, checks each edit, and won't let a turn end on broken work."))
}

func run() error {
	parser, err := newParser()
	if err != nil {
		return err
	}
	args := os.Args[1:]
	if len(args) == 0 {
		args = []string{"--help"}
	}
	if args[0] == completion.Request {
		return completion.Answer(os.Stdout, parser.Model.Node, args[1:])
	}
	command, err := parser.Parse(args)
	if err != nil {
		return fmt.Errorf("%w\nhint: see guardrails --help", err)
	}
	host, err := project.NewHost()
	if err != nil {
		return err
	}
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	ctx, release := console.Interruptible(context.Background())
	defer release()
	// A command that an agent runs sees the config that its hooks do.
	store, inSession := host.Store.OfSession(project.ShellSession())
	if !inSession {
		root, _ := host.Locate(dir)
		store = host.Store.OfRepo(root)
	}
	host.Store = store
	return command.Run(&app{ctx, host.Project(dir, store.Held(project.ShellSession())), os.Stdout, os.Stderr})
}
