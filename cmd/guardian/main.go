// Command guardian lets several agents share a repository, through claims, handoffs and knowledge kept in git.
package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"

	"guardrails/internal/completion"
	"guardrails/internal/console"
	"guardrails/internal/gitrepo"
	"guardrails/internal/guardian/ledger"
	"guardrails/internal/project"
	"guardrails/internal/safefile"
	"guardrails/internal/tree"

	"github.com/alecthomas/kong"
)

type cli struct {
	Root    string           `placeholder:"DIR" help:"Work as if started in this folder."`
	Actor   string           `env:"GUARDIAN_ACTOR" placeholder:"NAME" help:"Who acts. The default is the coding agent's session."`
	Version kong.VersionFlag `help:"Print the version."`

	Init         initCmd         `cmd:"" help:"Create the protocol's files. Those that exist are left as they are."`
	Status       statusCmd       `cmd:"" help:"Show the mode, who is present, the claims, the handoffs and the board."`
	Claim        claimCmd        `cmd:"" help:"Reserve files, and list, renew or prune claims."`
	Release      releaseCmd      `cmd:"" help:"End a claim."`
	Handoff      handoffCmd      `cmd:"" help:"Pass work to another actor."`
	Audit        auditCmd        `cmd:"" help:"Find what is wrong with the protocol's files. Exits 1 on an error."`
	Doctor       doctorCmd       `cmd:"" help:"Check the set-up and run the audit. Exits 1 on an error."`
	Hook         hookCmd         `cmd:"" help:"Manage git's pre-commit hook."`
	Instructions instructionsCmd `cmd:"" name:"instrucoes" aliases:"instructions" help:"Let each coding tool see the others' instruction files."`

	Sessions sessionsCmd `cmd:"" help:"List the peers, and start or revoke a session."`
	Messages messagesCmd `cmd:"" help:"Write to a peer, and read what was written to you."`
	MCP      mcpCmd      `cmd:"" name:"mcp" help:"Serve the protocol to a coding agent, over stdio. It starts no model."`

	Desktop  desktopCmd  `cmd:"" help:"Open the manager: sessions, claims, messages, checks and set-up, in a browser."`
	Simulate simulateCmd `cmd:"" help:"Try coordination scenarios in a disposable home and repository. Exits 1 if one fails."`
	Manual   manualCmd   `cmd:"" help:"Print the manual."`

	Index           indexCmd           `cmd:"" help:"Search the knowledge base, and build its index."`
	Embed           embedCmd           `cmd:"" help:"Print a text's vector."`
	Brief           briefCmd           `cmd:"" help:"Gather what a task needs: passages, rules, decisions, claims and handoffs."`
	Benchmark       benchmarkCmd       `cmd:"" help:"Compare the tokens that grep, a code graph, the router and the index spend on an answer."`
	ObsidianSetup   obsidianSetupCmd   `cmd:"" help:"Index the notes of an Obsidian vault too."`
	ObsidianMonitor obsidianMonitorCmd `cmd:"" help:"Index and embed the vault's notes as they change."`

	Signup        signupCmd        `cmd:"" help:"Create an account on a team server, and connect this repository. The password is asked for, or read from stdin."`
	Login         loginCmd         `cmd:"" help:"Connect this repository to your account, with a new key. The password is asked for, or read from stdin."`
	Logout        logoutCmd        `cmd:"" help:"Revoke this repository's key, and forget it."`
	ResetPassword resetPasswordCmd `cmd:"" help:"Have a link for a new password mailed to you."`
	Configure     configureCmd     `cmd:"" help:"Connect this repository with a key that was issued elsewhere."`
	Report        reportCmd        `cmd:"" help:"Send the audit's and the gate's metrics to the team server, or queue them while it is away."`
	License       licenseCmd       `cmd:"" help:"Show how this installation stands with the team server. Exits 1 unless it is active."`
	SyncPatterns  syncPatternsCmd  `cmd:"" help:"Fetch the curated patterns that relate to your pages, without sending their text."`
	Contribute    contributeCmd    `cmd:"" help:"Anonymise a page, show it, and propose it to the team's library."`
	Serve         serveCmd         `cmd:"" help:"Run the team server. GUARDIAN_ADMIN_TOKEN opens the admin's routes."`
	Proposals     proposalsCmd     `cmd:"" help:"Curate the pattern library, with GUARDIAN_ADMIN_TOKEN."`
	Admin         adminCmd         `cmd:"" help:"Manage a team server's accounts, with GUARDIAN_ADMIN_TOKEN."`

	Update     updateCmd          `cmd:"" help:"Keep the plugin and its programs up to date."`
	Completion completion.Command `cmd:"" help:"Print the script that completes guardrails and guardian in a shell."`
}

// app is what a command's Run is given.
type app struct {
	ctx            context.Context
	dir            string        // the working folder, or --root
	repo           *gitrepo.Repo // nil outside a repository; see tree
	caller         ledger.Caller
	stdout, stderr io.Writer
}

// tree is the worktree, for the commands that need one.
func (a *app) tree() (tree.Tree, error) {
	if a.repo == nil {
		return tree.Tree{}, fmt.Errorf("%s: not in a git repository\nhint: run git init, or name one with --root", a.dir)
	}
	return tree.Tree{Root: a.repo.Root}, nil
}

// ledger opens the claims and handoffs, for the commands that need the protocol and a sound layout.
func (a *app) ledger() (*ledger.Ledger, error) {
	if _, err := a.tree(); err != nil {
		return nil, err
	}
	return ledger.Open(a.repo)
}

func main() {
	os.Exit(console.ExitCode(os.Stderr, "guardian", run(os.Args[1:])))
}

// newParser knows no other command if args start with one. Reading the others' flags would take a good part of a search's or a commit hook's time.
func newParser(root *cli, args ...string) (*kong.Kong, error) {
	var others []string
	named := false
	for field := range reflect.TypeFor[cli]().Fields() {
		if _, isCommand := field.Tag.Lookup("cmd"); isCommand && len(args) > 0 && args[0] == strings.ToLower(field.Name) {
			named = true
		} else if isCommand {
			others = append(others, field.Name)
		}
	}
	if !named {
		others = nil
	}
	return kong.New(root, kong.Name("guardian"), kong.Vars{"version": console.Version},
		kong.IgnoreFields(`^cli\.(`+strings.Join(others, "|")+`)$`),
		kong.WithHyphenPrefixedParameters(true), // a summary may be a list
		kong.Description("Lets several agents share a repository, through claims, handoffs and knowledge kept in git."))
}

func run(args []string) error {
	var root cli
	parser, err := newParser(&root, args...)
	if err != nil {
		return err
	}
	if len(args) == 0 {
		args = []string{"--help"}
	}
	if args[0] == completion.Request {
		return completion.Answer(os.Stdout, parser.Model.Node, args[1:])
	}
	command, err := parser.Parse(args)
	if err != nil {
		return fmt.Errorf("%w\nhint: see guardian --help", err)
	}
	dir, err := filepath.Abs(root.Root)
	if err != nil {
		return err
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return fmt.Errorf("%s: no such folder", dir)
	}
	ctx, release := console.Interruptible(context.Background())
	defer release()
	return command.Run(&app{
		ctx: ctx, dir: safefile.Resolve(dir), repo: gitrepo.Find(dir), stdout: os.Stdout, stderr: os.Stderr,
		caller: ledger.Caller{Name: root.Actor, Session: project.ShellSession(), Args: args},
	})
}
