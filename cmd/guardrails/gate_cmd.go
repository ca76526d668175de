package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"guardrails/internal/changes"
	"guardrails/internal/console"
	"guardrails/internal/feedback"
	"guardrails/internal/project"
	"guardrails/internal/runner"
	"guardrails/internal/state"
	"guardrails/internal/toolmgr"
)

type gateCmd struct {
	Base    string        `xor:"what" placeholder:"REF" help:"Check what has changed since the branch left REF. The default is HEAD, or in an agent's shell that agent's changes."`
	Staged  bool          `xor:"what" help:"Check the staged changes, as they would be committed."`
	All     bool          `xor:"what" help:"Check everything, old findings too."`
	Budget  time.Duration `placeholder:"TIME" help:"Overrides gate.budget."`
	Format  string        `enum:"text,json,sarif,github" default:"text" help:"How to print the result: ${enum}."`
	JSON    bool          `help:"Short for --format=json."`
	Explain bool          `help:"Also list the files, each check and its time, and the old findings."`
	Warm    bool          `hidden:""` // for the hooks
}

func (c gateCmd) Run(a *app) error {
	p := a.project
	if err := errors.Join(a.needRepo(), p.ConfigErr); err != nil {
		return err
	}
	if c.Budget < 0 {
		return fmt.Errorf("--budget is %s, and must be positive", c.Budget)
	}
	if c.Warm {
		p.WarmGate(a.ctx, project.ShellSession())
		return nil
	}
	if !p.Config.Trusted {
		fmt.Fprintln(a.stderr, p.UntrustedNotice())
	}
	change, err := c.change(a.ctx, p)
	if err != nil {
		return err
	}
	checker := p.Runner()
	if c.Budget > 0 {
		checker.Config.Gate.Budget = c.Budget
	}
	checker.Provision(a.ctx, change.Files, func(tool toolmgr.Tool) {
		fmt.Fprintf(a.stderr, "installing %s %s, once\n", tool.Name, tool.Version)
	})
	if console.IsTerminal(a.stderr) {
		checker.Progress = func(run runner.CheckRun) { fmt.Fprintln(a.stderr, describeCheck(run)) }
	}
	started := time.Now()
	outcome := checker.Gate(a.ctx, change, true)
	if a.ctx.Err() != nil {
		return context.Cause(a.ctx)
	}

	gate := state.Gate{Verdict: outcome.Verdict(), Summary: summarise(change, outcome)}
	// An agent's own run, or one with only the index or nothing to check, must not stand in for the verdict on a turn.
	if len(change.Files) > 0 && !c.Staged && project.ShellSession() == "" {
		run := state.Run{Files: len(change.Files), Milliseconds: time.Since(started).Milliseconds()}
		if err := p.Record(a.ctx, gate, run, outcome); err != nil {
			fmt.Fprintln(a.stderr, "the verdict was not recorded:", err)
		}
	}
	if err := c.print(a, gateResult{gate.Verdict, change.Files, outcome, gate.Summary}); err != nil || gate.Verdict == state.Passed {
		return err
	}
	return errFindings
}

func (c gateCmd) change(ctx context.Context, p *project.Project) (runner.Change, error) {
	switch session := project.ShellSession(); {
	case c.All:
		return p.WholeTree(ctx)
	case c.Staged:
		return p.StagedChange(ctx)
	case c.Base != "":
		return p.ChangeSince(ctx, c.Base)
	case session != "" && p.Store.Session(session).Places[p.Root] != nil:
		work, err := p.Journal(session).Work(ctx, changes.Scope{Agent: changes.Agent{Session: session}})
		if err == nil && len(work.Changes) > 0 {
			return p.WorkChange(ctx, work), nil
		}
	}
	return p.ChangeSince(ctx, "HEAD")
}

func summarise(change runner.Change, outcome runner.Outcome) string {
	files := feedback.Count(len(change.Files), "file")
	switch {
	case len(change.Files) == 0:
		return "nothing has changed"
	case len(outcome.Findings) > 0:
		return feedback.Count(len(outcome.Findings), "finding") + " in a change of " + files
	case len(outcome.Problems) > 0:
		return outcome.Problems[0].Text
	case len(outcome.Checks) == 0:
		return "no check applies to " + files
	default:
		return feedback.Count(len(outcome.Checks), "check") + " on " + files
	}
}

func (c gateCmd) print(a *app, result gateResult) error {
	switch {
	case c.JSON || c.Format == "json":
		return result.printJSON(a)
	case c.Format == "sarif":
		return result.printSARIF(a)
	case c.Format == "github":
		return result.printGitHub(a)
	default:
		return result.printText(a, c.Explain)
	}
}
