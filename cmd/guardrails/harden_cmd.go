package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"guardrails/internal/changes"
	"guardrails/internal/console"
	"guardrails/internal/events"
	"guardrails/internal/feedback"
	"guardrails/internal/harden"
	"guardrails/internal/project"
)

type hardenCmd struct {
	Packages []string `arg:"" optional:"" name:"package" help:"Folders, files or import paths, with or without /... If no function in them has changed, all are taken."`

	Base       string        `xor:"what" placeholder:"REF" help:"Take the functions changed since the branch left REF. The default is HEAD, or in an agent's shell that session's changes."`
	All        bool          `xor:"what" help:"Take every function, changed or not."`
	Budget     time.Duration `default:"2m" placeholder:"TIME" help:"Time for the whole run, by default 2m. The next run goes on where it ended."`
	MinScore   float64       `default:"70" placeholder:"PERCENT" help:"Exit with 1 below this score, by default 70."`
	Fuzztime   time.Duration `default:"10s" placeholder:"TIME" help:"Time for each fuzz target, by default 10s."`
	NoMutation bool          `xor:"how" help:"Only fuzz."`
	NoFuzz     bool          `xor:"how" help:"Only test mutants."`
	Fresh      bool          `help:"Reuse no verdict of an earlier run."`
	JSON       bool          `help:"Print the result as JSON."`
}

// Validate is called by kong.
func (c hardenCmd) Validate() error {
	switch {
	case c.Budget <= 0:
		return fmt.Errorf("--budget %s is not above zero", c.Budget)
	case c.Fuzztime <= 0:
		return fmt.Errorf("--fuzztime %s is not above zero; --no-fuzz turns fuzzing off", c.Fuzztime)
	case c.MinScore >= 0 && c.MinScore <= 100:
		return nil
	}
	return fmt.Errorf("--min-score %g is not from 0 to 100", c.MinScore)
}

func (c hardenCmd) Run(a *app) error {
	p := a.project
	if err := errors.Join(a.needRepo(), p.ConfigErr); err != nil {
		return err
	}
	if !p.Config.Trusted {
		fmt.Fprintln(a.stderr, p.UntrustedNotice())
	}
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	options := harden.Options{
		Packages: c.Packages, WorkDir: dir, All: c.All, OnlyChanged: c.Base != "", Budget: c.Budget, FuzzTime: c.Fuzztime,
		MinScore: c.MinScore, Mutation: !c.NoMutation, Fuzz: !c.NoFuzz, Fresh: c.Fresh,
	}
	if !c.All {
		if err := c.findChange(a.ctx, p, &options); err != nil {
			return err
		}
	}
	const clearLine = "\r\x1b[K"
	if console.IsTerminal(a.stderr) {
		options.Progress = func(text string) { fmt.Fprint(a.stderr, clearLine+feedback.Clip(text, 79)) }
	}
	result, err := harden.Run(a.ctx, p.Runner(), options)
	if options.Progress != nil {
		options.Progress("")
	}
	if err != nil {
		return err
	}
	if err := c.print(a, result); err != nil || result.Passed {
		return err
	}
	return errFindings
}

// findChange takes all that a session has changed in Go code, also what has passed the gate or been committed.
func (c hardenCmd) findChange(ctx context.Context, p *project.Project, options *harden.Options) error {
	session := p.Store.Session(project.ShellSession())
	if place := session.Places[p.Root]; place != nil && c.Base == "" {
		before, err := changes.CommitTree(ctx, p.Repo, place.BaseCommit)
		for _, agent := range session.Agents {
			for _, file := range agent.Touched {
				rel := p.Tree().Rel(file)
				if _, differs := before.Overlay[rel]; differs && harden.IsSource(rel) {
					options.Changed = append(options.Changed, rel)
				}
			}
		}
		if options.Before = before; err == nil && len(options.Changed) > 0 {
			return nil
		}
	}
	change, err := p.ChangeSince(ctx, cmp.Or(c.Base, "HEAD"))
	if err != nil {
		return err
	}
	baselines, err := change.Baselines(ctx)
	options.Changed, options.Before = change.Files, baselines[0]
	return err
}

func (c hardenCmd) print(a *app, result *harden.Result) error {
	if c.JSON {
		return a.printJSON(result)
	}
	report := result.Report()
	text := report.Full()
	if !console.IsTerminal(a.stdout) && len(text) >= events.MaxOutput {
		path, err := a.project.Store.SaveReport(cmp.Or(project.ShellSession(), a.project.Root), "harden", text)
		if err != nil {
			return err
		}
		text = report.Capped(events.MaxOutput-1, path)
	}
	_, err := fmt.Fprintln(a.stdout, text)
	return err
}
