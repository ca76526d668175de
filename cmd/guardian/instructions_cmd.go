package main

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"strings"

	"guardrails/internal/console"
	"guardrails/internal/guardian/instructions"
	"guardrails/internal/guardian/page"
)

type instructionsCmd struct {
	Status instructionsStatusCmd `cmd:"" help:"Show, for each folder, whose rules each tool sees."`
	Sync   instructionsSyncCmd   `cmd:"" help:"Write pointers to the rules that a tool does not see."`
}

type instructionsFlags struct {
	Tools []string `enum:"claude,agents,gemini,cursor" placeholder:"TOOL" help:"Count a missing file as a gap only for these: ${enum}."`
	JSON  bool     `help:"Print the result as JSON."`
}

func (f instructionsFlags) survey(a *app) ([]instructions.Folder, error) {
	if _, err := a.tree(); err != nil {
		return nil, err
	}
	return instructions.Survey(a.ctx, a.repo, f.Tools)
}

type instructionsStatusCmd struct{ instructionsFlags }

func (c instructionsStatusCmd) Run(a *app) error {
	folders, err := c.survey(a)
	switch {
	case err != nil:
		return err
	case c.JSON:
		return console.JSON(a.stdout, folders)
	case len(folders) == 0:
		fmt.Fprintln(a.stdout, "No instruction files.")
		return nil
	}
	table := console.Table(a.stdout)
	fmt.Fprintln(table, "FOLDER\tTOOL\tFILE\tLINES\tSEES\tMISSES")
	for _, folder := range folders {
		for _, file := range folder.Files {
			name, lines := path.Base(file.Path), fmt.Sprint(file.Lines)
			if !file.Exists {
				name, lines = "-", "-"
			} else if file.LinkTo != "" {
				name += " -> " + page.OneLine(file.LinkTo)
			}
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n", page.OneLine(folder.Path), file.Tool, name, lines,
				cmp.Or(strings.Join(file.Sees, " "), "-"), cmp.Or(strings.Join(file.Misses, " "), "-"))
			if file.Problem != "" {
				fmt.Fprintln(a.stderr, file.Problem)
			}
		}
	}
	return table.Flush()
}

type instructionsSyncCmd struct{ instructionsFlags }

func (c instructionsSyncCmd) Run(a *app) error {
	folders, err := c.survey(a)
	if err != nil {
		return err
	}
	changes, err := instructions.Sync(a.repo, folders)
	if c.JSON {
		return errors.Join(console.JSON(a.stdout, changes), err)
	}
	for _, change := range changes {
		fmt.Fprintln(a.stdout, change.Action, change.Path)
	}
	if len(changes) == 0 && err == nil {
		fmt.Fprintln(a.stdout, "nothing to change")
	}
	return err
}
