package main

import (
	"fmt"
	"slices"

	"guardrails/internal/console"
	"guardrails/internal/feedback"
	"guardrails/internal/guardian/ledger"
	"guardrails/internal/guardian/page"
	"guardrails/internal/guardian/scope"
)

type claimCmd struct {
	Create claimCreateCmd `cmd:"" default:"withargs" help:"Reserve files, and print the claim's id. The word create can be left out."`
	List   claimListCmd   `cmd:"" help:"List the claims in force."`
	Renew  claimRenewCmd  `cmd:"" help:"Start a claim's lease again."`
	Prune  claimPruneCmd  `cmd:"" help:"Remove the files of claims that are long over, and bring the others up to date."`
}

type claimCreateCmd struct {
	Task    string   `placeholder:"TEXT" help:"What the files are needed for."`
	Minutes float64  `default:"60" help:"How long the claim lasts after the last work in it."`
	Scope   []string `arg:"" help:"Files, folders or quoted patterns, from the working folder."`
}

func (c claimCreateCmd) Run(a *app) error {
	l, err := a.ledger()
	if err != nil {
		return err
	}
	set, err := scope.Parse(a.repo.Root, a.dir, c.Scope)
	if err != nil {
		return err
	}
	claim, err := l.Claim(a.ctx, a.caller, ledger.Request{Task: c.Task, Scope: set, Minutes: c.Minutes})
	if err != nil {
		return err
	}
	fmt.Fprintln(a.stdout, claim.ID)
	fmt.Fprintf(a.stderr, "%q holds %s until %s\n", claim.Actor, feedback.List(claim.Scope, 5), ledger.Clock(claim.Expires, l.Now()))
	if dir := set.Fills(a.repo.Root); dir != "" {
		fmt.Fprintf(a.stderr, "hint: this leaves new files in %s/ free; to hold them too, name the folder or quote the pattern\n", dir)
	}
	return nil
}

type claimListCmd struct {
	All  bool `help:"Include those that have ended."`
	JSON bool `help:"Print them as JSON."`
}

func (c claimListCmd) Run(a *app) error {
	l, err := a.ledger()
	if err != nil {
		return err
	}
	state := l.Read(a.ctx)
	claims := state.Active()
	if c.All {
		claims = l.AllClaims(state)
	}
	if c.JSON {
		err = console.JSON(a.stdout, state.Listed(claims))
	} else {
		err = a.printClaims(state, claims)
	}
	if err != nil {
		return err
	}
	return unreadable(state.Faults())
}

func (a *app) printClaims(state *ledger.State, claims []*ledger.Claim) error {
	if len(claims) == 0 {
		fmt.Fprintln(a.stdout, "No claims.")
		return nil
	}
	table := console.Table(a.stdout)
	fmt.Fprintln(table, "CLAIM\tACTOR\tUNTIL\tSCOPE\tTASK")
	for _, claim := range claims {
		until := ledger.Clock(claim.Expires, state.Now)
		if status := claim.Status(state.Now); status != ledger.Active {
			until = string(status)
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", page.OneLine(claim.ID), claim.Actor, until, feedback.List(claim.Scope, 3), cell(claim.Task))
	}
	return table.Flush()
}

func cell(text string) string { return feedback.Clip(page.OneLine(text), 60) }

// unreadable keeps a list from passing for complete.
func unreadable(faults ...[]ledger.Fault) error {
	var lines []string
	for _, fault := range slices.Concat(faults...) {
		lines = append(lines, fault.String())
	}
	if len(lines) == 0 {
		return nil
	}
	return console.Refusal{Reason: "not listed: " + feedback.List(lines, 5), Hint: ledger.FaultHint}
}

type claimRenewCmd struct {
	ID      string  `arg:"" help:"The claim."`
	Minutes float64 `placeholder:"N" help:"The new length of its lease. The default is the old one."`
}

func (c claimRenewCmd) Run(a *app) error {
	l, err := a.ledger()
	if err != nil {
		return err
	}
	claim, err := l.Renew(a.ctx, a.caller, c.ID, c.Minutes)
	if err == nil {
		fmt.Fprintf(a.stdout, "%s: %s\n", feedback.List(claim.Scope, 5), claim.Describe(l.Now()))
	}
	return err
}

type claimPruneCmd struct {
	JSON bool `help:"Print the files as JSON."`
}

func (c claimPruneCmd) Run(a *app) error {
	l, err := a.ledger()
	if err != nil {
		return err
	}
	pruned, err := l.Prune(a.ctx)
	if err != nil {
		return err
	}
	if c.JSON {
		return console.JSON(a.stdout, pruned)
	}
	fmt.Fprintf(a.stdout, "removed %s, updated %d\n", feedback.Count(len(pruned.Removed), "file"), len(pruned.Updated))
	return nil
}

type releaseCmd struct {
	ID    string `arg:"" help:"The claim."`
	Force bool   `help:"Release it although it is another actor's."`
}

func (c releaseCmd) Run(a *app) error {
	l, err := a.ledger()
	if err != nil {
		return err
	}
	claim, err := l.Release(a.ctx, a.caller, c.ID, c.Force)
	if err == nil {
		fmt.Fprintf(a.stdout, "released %s, which %q held\n", feedback.List(claim.Scope, 5), claim.Actor)
	}
	return err
}
