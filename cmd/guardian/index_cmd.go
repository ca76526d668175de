package main

import (
	"fmt"
	"path/filepath"
	"strings"

	"guardrails/internal/console"
	"guardrails/internal/guardian/index"
	"guardrails/internal/guardian/page"
)

type indexCmd struct {
	Rebuild rebuildCmd `cmd:"" help:"Bring the index up to date. Only what changed is read and embedded."`
	Search  searchCmd  `cmd:"" help:"Find the pages that answer a question."`
}

// modelFlags choose between words alone and words with meaning.
type modelFlags struct {
	Semantic bool   `xor:"mode" help:"Use the embedding model, and download it (213 MiB) if it is absent. By default it is used if it is there."`
	Lexical  bool   `xor:"mode,model" help:"Do without the model."`
	Model    string `xor:"model" placeholder:"DIR" help:"Read the model from this folder. Also GUARDIAN_MODEL."`
}

func (f modelFlags) mode() index.Mode {
	switch {
	case f.Semantic:
		return index.Semantic
	case f.Lexical:
		return index.Lexical
	}
	return index.Auto
}

// place is where a path that the user typed lies.
func (a *app) place(typed string) string {
	if typed == "" || filepath.IsAbs(typed) {
		return typed
	}
	return filepath.Join(a.dir, typed)
}

// index opens the worktree's index. The model is released when the process ends.
func (a *app) index(modelFolder string) (*index.Index, error) {
	_, err := a.tree()
	return index.New(a.repo, a.place(modelFolder)), err
}

type rebuildCmd struct {
	modelFlags   `embed:""`
	DefaultModel bool `xor:"model" help:"Forget the folder that an earlier --model named."`
	JSON         bool `help:"Print the summary as JSON."`
}

func (c rebuildCmd) Run(a *app) error {
	x, err := a.index(c.Model)
	if err != nil {
		return err
	}
	if c.Model != "" || c.DefaultModel {
		if err := c.remember(a, x); err != nil {
			return err
		}
	}
	summary, err := x.Rebuild(a.ctx, c.mode(), a.reporter())
	if err != nil {
		return err
	}
	if c.JSON {
		return console.JSON(a.stdout, summary)
	}
	a.printSummary(summary)
	if summary.Model == "" && !c.Lexical {
		fmt.Fprintln(a.stdout, "Search goes by words alone. To search by meaning too, run guardian index rebuild --semantic.")
	}
	return nil
}

// remember makes a folder the repository's model, once it has proved to hold one.
func (c rebuildCmd) remember(a *app, x *index.Index) error {
	if c.Model != "" {
		if _, err := x.Model(a.ctx, index.Semantic, a.reporter()); err != nil {
			return err
		}
	}
	return index.Local(a.repo).Update(a.ctx, func(s *index.Settings, _ bool) error {
		s.Model = a.place(c.Model)
		return nil
	})
}

func (a *app) printSummary(s index.Summary) {
	for _, skipped := range s.Skipped {
		fmt.Fprintf(a.stderr, "%s: left out: %s\n", page.OneLine(skipped.Path), skipped.Reason)
	}
	fmt.Fprintln(a.stdout, s)
}

type searchCmd struct {
	Query      []string `arg:"" help:"Any text. Put -- before one that starts with a dash."`
	Limit      int      `default:"5" placeholder:"N" help:"The most pages to show (5)."`
	Kind       []string `placeholder:"KIND" help:"Only router, quadro, wiki, decisao, trabalho, claim, handoff, instrucao, obsidian or pattern. The default is all but claim."`
	Tool       string   `placeholder:"TOOL" help:"Of the instruction files, only those of claude, agents, gemini or cursor."`
	modelFlags `embed:""`
	JSON       bool `help:"Print the hits as JSON."`
}

func (c searchCmd) Run(a *app) error {
	x, err := a.index(c.Model)
	if err != nil {
		return err
	}
	q := index.Query{Text: strings.Join(c.Query, " "), Limit: c.Limit, Tool: strings.ToLower(c.Tool), Mode: c.mode()}
	for _, name := range c.Kind {
		kind, err := index.ParseKind(name)
		if err != nil {
			return err
		}
		q.Kinds = append(q.Kinds, kind)
	}
	results, err := x.Search(a.ctx, q, a.reporter())
	if err != nil {
		return err
	}
	if c.JSON {
		return console.JSON(a.stdout, results.Hits)
	}
	for _, hit := range results.Hits {
		fmt.Fprint(a.stdout, hit)
	}
	if len(results.Hits) == 0 {
		fmt.Fprintln(a.stdout, "No page matches.")
	}
	return nil
}
