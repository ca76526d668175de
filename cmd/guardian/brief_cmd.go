package main

import (
	"fmt"
	"strings"

	"guardrails/internal/console"
	"guardrails/internal/guardian/brief"
	"guardrails/internal/guardian/index"
)

type briefCmd struct {
	Task       []string `arg:"" help:"The task, in any words."`
	Tool       string   `placeholder:"TOOL" help:"Only the rules that claude, agents, gemini or cursor reads. The default is all."`
	Limit      int      `default:"5" placeholder:"N" help:"The most passages (5)."`
	MaxTokens  int      `default:"2000" placeholder:"N" help:"The budget (2000)."`
	Output     string   `name:"saida" aliases:"output" placeholder:"FILE" help:"Write the markdown to this file. Also --output."`
	modelFlags `embed:""`
	JSON       bool `help:"Print the brief as JSON."`
}

func (c briefCmd) Run(a *app) error {
	l, err := a.ledger()
	if err != nil {
		return err
	}
	request := brief.Request{Task: strings.Join(c.Task, " "), Tool: strings.ToLower(c.Tool), Limit: c.Limit, MaxTokens: c.MaxTokens, Mode: c.mode()}
	b, err := brief.Make(a.ctx, l, index.New(a.repo, a.place(c.Model)), request, a.reporter())
	if err == nil && c.Output != "" {
		err = a.save(c.Output, b.Markdown)
	}
	switch {
	case err != nil:
		return err
	case c.JSON:
		return console.JSON(a.stdout, b)
	case c.Output == "":
		fmt.Fprint(a.stdout, b.Markdown)
	case c.Output != "-":
		fmt.Fprintf(a.stdout, "Wrote %s (%d tokens).\n", c.Output, b.Tokens)
	}
	return nil
}
