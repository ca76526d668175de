package main

import (
	"bytes"
	"fmt"
	"os"
	"strings"

	"guardrails/internal/console"
	"guardrails/internal/guardian/brief"
	"guardrails/internal/guardian/index"
	"guardrails/internal/guardian/instructions"
	"guardrails/internal/guardian/layout"
	"guardrails/internal/safefile"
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

// save writes text, or any other value as JSON, to a file that the user named. "-" is standard output.
func (a *app) save(typed string, value any) (err error) {
	var data bytes.Buffer
	if text, isText := value.(string); isText {
		data.WriteString(text)
	} else if err := console.JSON(&data, value); err != nil {
		return err
	}
	switch info, statErr := os.Stat(a.place(typed)); {
	case typed == "-":
		_, err = data.WriteTo(a.stdout)
	case statErr == nil && a.wouldLosePage(a.place(typed), data.Bytes()):
		err = console.Refusal{Reason: typed + ": the output would replace this page", Hint: "name another file, or remove it first"}
	case statErr == nil && !info.Mode().IsRegular(): // a rename would replace /dev/null
		err = os.WriteFile(a.place(typed), data.Bytes(), 0o644)
	default:
		err = safefile.WriteInTree(safefile.Resolve(a.place(typed)), data.Bytes())
	}
	return err
}

// wouldLosePage is true of the protocol's pages and the instruction files, unless one starts as the output does, and so is an earlier one.
func (a *app) wouldLosePage(file string, output []byte) bool {
	t, err := a.tree()
	if err != nil {
		return false
	}
	l, _ := layout.Load(t) // without a layout, only instruction files are known
	rel, inside := a.repo.Rel(safefile.Resolve(file))
	if !inside || l.KindOf(rel) == "" && instructions.ToolOf(rel) == "" {
		return false
	}
	old, err := index.ReadText(file)
	return err != nil || old != "" && !strings.HasPrefix(old, string(output[:min(len(output), len("# Brief:"))]))
}
