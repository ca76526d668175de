package main

import (
	"fmt"
	"slices"
	"strings"

	"guardrails/internal/console"
	"guardrails/internal/feedback"
	"guardrails/internal/guardian/ledger"
	"guardrails/internal/guardian/page"
	"guardrails/internal/guardian/scope"
)

type handoffCmd struct {
	Create handoffCreateCmd `cmd:"" help:"Offer work to another actor, and print the handoff's id."`
	Accept handoffAcceptCmd `cmd:"" help:"Take a handoff that is addressed to you, with the sender's claims on its files."`
	List   handoffListCmd   `cmd:"" help:"List the handoffs that wait."`
	Show   handoffShowCmd   `cmd:"" help:"Print a handoff."`
	Cancel handoffCancelCmd `cmd:"" help:"Withdraw or decline a handoff."`
}

type handoffCreateCmd struct {
	To       string   `required:"" placeholder:"NAME" help:"The addressee."`
	WorkItem string   `required:"" placeholder:"TEXT" help:"What the work is."`
	Summary  string   `required:"" placeholder:"TEXT" help:"What is done and what is left."`
	Files    []string `sep:"none" placeholder:"FILE" help:"The files, folders or patterns that it is about."`
	More     []string `arg:"" optional:"" name:"file" help:"More of them."`
}

func (c handoffCreateCmd) Run(a *app) error {
	l, err := a.ledger()
	if err != nil {
		return err
	}
	if len(c.Files) == 0 && len(c.More) > 0 {
		return fmt.Errorf("unexpected argument %q\nhint: put a text of several words in quotes, and files after --files", c.More[0])
	}
	files, err := scope.Parse(a.repo.Root, a.dir, slices.Concat(c.Files, c.More))
	if err != nil {
		return err
	}
	h, err := l.Hand(a.ctx, a.caller, ledger.Offer{To: c.To, WorkItem: c.WorkItem, Summary: c.Summary, Files: files})
	if err == nil {
		fmt.Fprintln(a.stdout, h.ID)
	}
	return err
}

type handoffAcceptCmd struct {
	ID string `arg:"" help:"The handoff."`
}

func (c handoffAcceptCmd) Run(a *app) error {
	l, err := a.ledger()
	if err != nil {
		return err
	}
	taken, err := l.Accept(a.ctx, a.caller, c.ID)
	if err != nil {
		return err
	}
	a.printHandoff(taken.Handoff)
	for _, claim := range taken.Passed {
		fmt.Fprintf(a.stdout, "\n%s: now %s\n", feedback.List(claim.Scope, 5), claim.Describe(l.Now()))
	}
	for _, claim := range taken.Withheld {
		fmt.Fprintf(a.stderr, "%s: did not pass to you, since another claim is in the way\nhint: see guardian status\n", feedback.List(claim.Scope, 5))
	}
	return nil
}

func (a *app) printHandoff(h *ledger.Handoff) {
	fmt.Fprintf(a.stdout, "%s: %s, from %q to %q\nWork item: %s\n", page.OneLine(h.ID), h.Status, h.From, h.To, page.OneLine(h.WorkItem))
	if len(h.Files) > 0 {
		fmt.Fprintln(a.stdout, "Files:", h.Files)
	}
	fmt.Fprintln(a.stdout, "Summary:")
	for line := range strings.Lines(h.Summary) {
		indent := len(line) - len(strings.TrimLeft(line, " \t"))
		fmt.Fprintln(a.stdout, strings.TrimRight("  "+line[:indent]+page.OneLine(line), " "))
	}
}

type handoffListCmd struct {
	All  bool `help:"Include those that were accepted or canceled."`
	JSON bool `help:"Print them as JSON."`
}

func (c handoffListCmd) Run(a *app) error {
	l, err := a.ledger()
	if err != nil {
		return err
	}
	state := l.Read(a.ctx)
	handoffs := state.Pending()
	if c.All {
		handoffs = state.Handoffs
	}
	if c.JSON {
		err = console.JSON(a.stdout, ledger.ListedHandoffs(handoffs...))
	} else {
		err = a.printHandoffs(handoffs)
	}
	if err != nil {
		return err
	}
	return unreadable(state.HandoffFaults)
}

func (a *app) printHandoffs(handoffs []*ledger.Handoff) error {
	if len(handoffs) == 0 {
		fmt.Fprintln(a.stdout, "No handoffs.")
		return nil
	}
	table := console.Table(a.stdout)
	fmt.Fprintln(table, "HANDOFF\tFROM\tTO\tSTATUS\tWORK ITEM")
	for _, h := range handoffs {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", page.OneLine(h.ID), h.From, h.To, h.Status, cell(h.WorkItem))
	}
	return table.Flush()
}

type handoffShowCmd struct {
	ID   string `arg:"" help:"The handoff."`
	JSON bool   `help:"Print it as JSON."`
}

func (c handoffShowCmd) Run(a *app) error {
	l, err := a.ledger()
	if err != nil {
		return err
	}
	h, err := l.Read(a.ctx).FindHandoff(c.ID)
	if err != nil {
		return err
	}
	if c.JSON {
		return console.JSON(a.stdout, ledger.ListedHandoffs(h)[0])
	}
	a.printHandoff(h)
	return nil
}

type handoffCancelCmd struct {
	ID string `arg:"" help:"The handoff."`
}

func (c handoffCancelCmd) Run(a *app) error {
	l, err := a.ledger()
	if err != nil {
		return err
	}
	h, err := l.Cancel(a.ctx, a.caller, c.ID)
	if err == nil {
		fmt.Fprintln(a.stdout, "canceled", page.OneLine(h.ID))
	}
	return err
}
