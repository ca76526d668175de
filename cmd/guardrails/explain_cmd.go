package main

import (
	"fmt"
	"os"
	"strings"

	"guardrails/internal/effects"
	"guardrails/internal/guards"
	"guardrails/internal/project"
	"guardrails/internal/secrets"
)

type explainCmd struct {
	Command    string `arg:"" help:"The command, in quotes. It is never run."`
	PowerShell bool   `name:"powershell" help:"Read the command as PowerShell."`
	JSON       bool   `help:"Print the explanation as JSON."`
}

type explanation struct {
	Effects    []effects.Line `json:"effects"`
	ReadOnly   bool           `json:"read_only"`
	Verdict    string         `json:"verdict"`
	Objections []objection    `json:"objections"`
}

type objection struct {
	Action string `json:"action"`
	Guard  string `json:"guard"`
	Reason string `json:"reason"`
	Hint   string `json:"hint,omitempty"`
}

func (c explainCmd) Run(a *app) error {
	if a.project.ConfigErr != nil {
		return a.project.ConfigErr
	}
	if !a.project.Config.Trusted {
		fmt.Fprintln(a.stderr, a.project.UntrustedNotice())
	}
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	call := effects.Call{Kind: effects.Shell, Dir: dir, Text: c.Command}
	if c.PowerShell {
		call.Kind = effects.PowerShell
	}
	in := a.project.GuardInput(project.ShellSession(), dir)
	in.Effects = effects.Of(call, effects.Env{Home: in.Home, Getenv: in.Getenv})
	told := explanation{Effects: orEmpty(in.Effects.Describe(dir)), ReadOnly: in.Effects.ReadOnly, Objections: []objection{}}
	strictest := guards.Pass
	for _, verdict := range guards.Judge(a.ctx, in) {
		strictest = max(strictest, verdict.Action)
		told.Objections = append(told.Objections, objection{verdict.Action.String(), verdict.Guard, verdict.Reason, secrets.Mask(verdict.Hint)})
	}
	told.Verdict = strictest.String()
	if c.JSON {
		err = a.printJSON(told)
	} else {
		err = told.print(a)
	}
	if err == nil && strictest >= guards.Ask {
		return errFindings
	}
	return err
}

func (e explanation) print(a *app) error {
	table := a.table()
	for _, line := range e.Effects {
		fmt.Fprintf(table, "%s\t%s\n", line.Verb, printable(line.Object))
	}
	for _, objection := range e.Objections {
		fmt.Fprintf(table, "%s\t%s: %s\n", strings.ToUpper(objection.Action), objection.Guard, printable(objection.Reason))
		if objection.Hint != "" {
			fmt.Fprintf(table, "\thint: %s\n", printable(objection.Hint))
		}
	}
	if len(e.Objections) == 0 {
		fmt.Fprintln(table, "PASS\tno guard objects")
	}
	return table.Flush()
}
