package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"guardrails/internal/console"
	"guardrails/internal/feedback"
	"guardrails/internal/guardian/ledger"
	"guardrails/internal/guardian/page"
)

type statusCmd struct {
	JSON bool `help:"Print the status as JSON."`
}

func (c statusCmd) Run(a *app) error {
	l, err := a.ledger()
	if err != nil {
		return err
	}
	o := l.Overview(a.ctx, a.caller)
	if c.JSON {
		return cmp.Or(console.JSON(a.stdout, o), unreadable(o.Unreadable))
	}
	fmt.Fprintln(a.stdout, "Mode:", o.Mode)
	if o.Actor != "" {
		fmt.Fprintln(a.stdout, "You:", o.Actor)
	}
	for _, peer := range o.Sessions {
		where := ""
		if peer.Worktree != a.repo.Root {
			where = " in " + peer.Worktree
		}
		fmt.Fprintf(a.stdout, "Present: %s (%s)%s, last seen %s\n", peer.Actor, peer.Client, where, ledger.Clock(peer.Seen, o.State.Now))
	}
	fmt.Fprintln(a.stdout)
	if err := a.printClaims(o.State, o.State.Active()); err != nil {
		return err
	}
	fmt.Fprintln(a.stdout)
	if err := a.printHandoffs(o.State.Pending()); err != nil {
		return err
	}

	fmt.Fprintf(a.stdout, "\n%s:\n", l.Layout.Board)
	lines := slices.DeleteFunc(strings.Split(o.Board, "\n"), func(line string) bool { return strings.TrimSpace(line) == "" })
	for _, line := range lines[:min(len(lines), l.Layout.BoardLines)] {
		fmt.Fprintln(a.stdout, " ", feedback.Clip(page.OneLine(line), 200))
	}
	if cut := len(lines) - l.Layout.BoardLines; cut > 0 {
		fmt.Fprintln(a.stdout, "  and", feedback.Count(cut, "more line"))
	}
	return unreadable(o.Unreadable)
}
