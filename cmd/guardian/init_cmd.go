package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"guardrails/internal/console"
	"guardrails/internal/guardian/layout"
	"guardrails/internal/guardian/ledger"
	"guardrails/internal/guardian/precommit"
	"guardrails/internal/guardian/scaffold"
	"guardrails/internal/tree"
)

type initCmd struct {
	Mode       layout.Mode `aliases:"modo" enum:"shared,branches," default:"" placeholder:"MODE" help:"shared (one tree and branch for all; the default) or branches (one each)."`
	Lang       string      `enum:"en,pt," default:"" placeholder:"LANG" help:"The language of the pages: en (the default) or pt."`
	Router     string      `placeholder:"FILE" help:"The page that says where to find what (router.md)."`
	Board      string      `name:"quadro" aliases:"board" placeholder:"FILE" help:"The work board (quadro.md). Also --board."`
	Wiki       string      `placeholder:"DIR" help:"Lasting knowledge (wiki)."`
	Decisions  string      `name:"decisoes" aliases:"decisions" placeholder:"DIR" help:"Decision records (decisoes). Also --decisions."`
	Work       string      `name:"trabalho" aliases:"work" placeholder:"DIR" help:"Plans and notes (trabalho). Also --work."`
	Claims     string      `placeholder:"DIR" help:"Claims (claims)."`
	Handoffs   string      `placeholder:"DIR" help:"Handoffs (handoffs)."`
	BoardLines *int        `name:"quadro-max-linhas" aliases:"board-max-lines" placeholder:"N" help:"The board's budget (20). Also --board-max-lines."`
	JSON       bool        `help:"Print what was created and kept as JSON."`
}

func (c initCmd) Run(a *app) error {
	t, err := a.tree()
	if err != nil {
		return err
	}
	current, err := layout.Load(t)
	fresh := errors.Is(err, layout.ErrNone)
	if err != nil && !fresh {
		return err
	}
	if !fresh {
		current.Fallback, _, _ = current.Mode(t) // the audit reports a mode that cannot be read
	}
	wanted := c.over(current)
	if err := wanted.Clean(); err != nil {
		return err
	}
	if declared, line, _ := wanted.Mode(t); line > 0 && declared != wanted.Fallback {
		if wanted.Fallback = declared; c.Mode != "" {
			fmt.Fprintf(a.stderr, "%s:%d: the mode stays %s\nhint: to switch, edit that line and %s\n", wanted.Router, line, declared, wanted.Rules())
		}
	}
	if !fresh && wanted != current {
		fmt.Fprintf(a.stderr, "%s exists, so its layout applies and the flags do not\nhint: edit it, then run guardian init again\n", layout.FileName)
		wanted = current
	}
	if fresh {
		if err := refuseStrangers(t, wanted); err != nil {
			return err
		}
	}
	steps, err := scaffold.Init(t.Root, wanted)
	if err != nil {
		return err
	}
	_ = precommit.Remember(a.repo) // for a hook that all repositories share, which otherwise looks on PATH
	if c.JSON {
		return console.JSON(a.stdout, steps)
	}
	for _, step := range steps {
		fmt.Fprintln(a.stdout, map[bool]string{true: "created", false: "kept   "}[step.Created], step.Path)
	}
	fmt.Fprintf(a.stdout, "The mode is %s. Commit these files, and run guardian hook install.\n", wanted.Fallback)
	return nil
}

// over applies the flags that were given.
func (c initCmd) over(l layout.Layout) layout.Layout {
	l.Fallback, l.Language = cmp.Or(c.Mode, l.Fallback), cmp.Or(c.Lang, l.Language)
	l.Router, l.Board, l.Wiki = cmp.Or(c.Router, l.Router), cmp.Or(c.Board, l.Board), cmp.Or(c.Wiki, l.Wiki)
	l.Decisions, l.Work = cmp.Or(c.Decisions, l.Decisions), cmp.Or(c.Work, l.Work)
	l.Claims, l.Handoffs = cmp.Or(c.Claims, l.Claims), cmp.Or(c.Handoffs, l.Handoffs)
	l.BoardLines = *cmp.Or(c.BoardLines, &l.BoardLines)
	return l
}

// refuseStrangers keeps init out of a folder that already means something else. Its pages would be unreadable claims, which stop every edit.
func refuseStrangers(t tree.Tree, l layout.Layout) error {
	_, faults := (&ledger.Ledger{Layout: l}).FiledClaims(t)
	for _, fault := range faults {
		if strings.HasSuffix(fault.Problem, "no actor") {
			return fmt.Errorf("%s, so it is no claim\nhint: choose another folder with --claims DIR", fault)
		}
	}
	return nil
}
