package main

import (
	"cmp"
	"fmt"

	"guardrails/internal/console"
	"guardrails/internal/guardian/layout"
	"guardrails/internal/guardian/setup"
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
	if _, err := a.tree(); err != nil {
		return err
	}
	done, err := setup.Init(a.repo, c.over, a.stderr)
	if err != nil {
		return err
	}
	if c.JSON {
		return console.JSON(a.stdout, done.Steps)
	}
	for _, step := range done.Steps {
		fmt.Fprintln(a.stdout, step)
	}
	fmt.Fprintf(a.stdout, "The mode is %s. Commit these files, and run guardian hook install.\n", done.Mode)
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
