// Command guardian lets several agents share a repository, through claims, handoffs and knowledge kept in git.
package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"guardrails/internal/console"
	"guardrails/internal/gitrepo"
	"guardrails/internal/safefile"
	"guardrails/internal/tree"

	"github.com/alecthomas/kong"
)

type cli struct {
	Root    string           `placeholder:"DIR" help:"Work as if started in this folder."`
	Version kong.VersionFlag `help:"Print the version."`

	Init initCmd `cmd:"" help:"Create the protocol's files. Those that exist are left as they are."`
}

// app is what a command's Run is given.
type app struct {
	ctx            context.Context
	dir            string        // the working folder, or --root
	repo           *gitrepo.Repo // nil outside a repository; see tree
	stdout, stderr io.Writer
}

// tree is the worktree, for the commands that need one.
func (a *app) tree() (tree.Tree, error) {
	if a.repo == nil {
		return tree.Tree{}, fmt.Errorf("%s: not in a git repository\nhint: run git init, or name one with --root", a.dir)
	}
	return tree.Tree{Root: a.repo.Root}, nil
}

func main() {
	os.Exit(console.ExitCode(os.Stderr, "guardian", run(os.Args[1:])))
}

func newParser(root *cli) (*kong.Kong, error) {
	return kong.New(root, kong.Name("guardian"), kong.Vars{"version": console.Version},
		kong.Description("Lets several agents share a repository, through claims, handoffs and knowledge kept in git."))
}

func run(args []string) error {
	var root cli
	parser, err := newParser(&root)
	if err != nil {
		return err
	}
	if len(args) == 0 {
		args = []string{"--help"}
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
	ctx, release := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer release()
	return command.Run(&app{ctx: ctx, dir: safefile.Resolve(dir), repo: gitrepo.Find(dir), stdout: os.Stdout, stderr: os.Stderr})
}
