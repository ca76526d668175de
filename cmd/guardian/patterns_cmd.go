package main

import (
	"fmt"
	"strings"

	"guardrails/internal/console"
	"guardrails/internal/feedback"
	"guardrails/internal/guardian/index"
	"guardrails/internal/guardian/team"
	"guardrails/internal/guardian/team/api"
)

type syncPatternsCmd struct {
	modelFlags `embed:""`
	DryRun     bool `xor:"output" help:"Print the payload, and send nothing."`
	JSON       bool `xor:"output" help:"Print the patterns as JSON."`
}

func (c syncPatternsCmd) Run(a *app) error {
	client, err := a.team()
	if err == nil && !c.DryRun {
		_, err = client.Connection() // before any time goes into embedding
	}
	if err != nil {
		return err
	}
	outline, err := client.Outline(a.ctx, index.New(a.repo, a.place(c.Model)), c.mode(), a.reporter())
	if err != nil {
		return err
	}
	if c.DryRun {
		return console.JSON(a.stdout, outline)
	}
	patterns, err := client.Sync(a.ctx, outline)
	if err != nil {
		return err
	}
	if c.JSON {
		return console.JSON(a.stdout, patterns)
	}
	for _, p := range patterns {
		fmt.Fprintf(a.stdout, "%s  %s (near %s)\n", p.Path, p.Title, p.RelatedTo)
	}
	fmt.Fprintf(a.stdout, "%s related to %s\n", feedback.Count(len(patterns), "pattern"), feedback.Count(len(outline.Pages), "page"))
	return nil
}

type contributeCmd struct {
	File        string   `arg:"" help:"A markdown page."`
	Tags        []string `placeholder:"TAG" help:"What it is about."`
	Yes         bool     `short:"y" xor:"send" help:"Send without asking. Without a terminal, nothing is sent otherwise."`
	DryRun      bool     `xor:"send" help:"Show the text, and send nothing."`
	NoEmbedding bool     `help:"Send no embedding of the anonymised text."`
}

func (c contributeCmd) Run(a *app) error {
	client, err := a.team()
	if err != nil {
		return err
	}
	connection, err := client.Connection()
	if err != nil && !c.DryRun {
		return err
	}
	draft, err := client.Draft(a.ctx, a.place(c.File), c.Tags)
	if err != nil {
		return err
	}
	printPage(a, draft.Title, draft.Tags, draft.Text)
	fmt.Fprintf(a.stdout, "Replaced: %s. Read it through: the name of a customer or a product is not recognised.\n", draft.Replaced)
	switch {
	case c.DryRun:
		return nil
	case !c.Yes && (!interactive() || !a.agrees("Send all of this to "+connection.URL+"?")):
		return console.Refusal{Reason: "nothing was sent", Hint: "confirm on a terminal, or add --yes"}
	}
	return c.send(a, client, draft)
}

func (c contributeCmd) send(a *app, client *team.Client, draft team.Draft) error {
	if !c.NoEmbedding {
		model, err := index.New(a.repo, "").Model(a.ctx, index.Auto, a.reporter())
		if err != nil {
			return err
		}
		if model != nil {
			draft.Embed(model)
		}
	}
	proposal, err := client.Contribute(a.ctx, draft)
	if err == nil {
		fmt.Fprintln(a.stdout, standingOf(proposal))
	}
	return err
}

func printPage(a *app, title string, tags []string, text string) {
	fmt.Fprintln(a.stdout, "Title:", api.Line(title))
	if len(tags) > 0 {
		fmt.Fprintln(a.stdout, "Tags:", api.Line(strings.Join(tags, ", ")))
	}
	fmt.Fprintf(a.stdout, "-----\n%s\n-----\n", strings.TrimSuffix(api.Visible(text), "\n"))
}

func standingOf(p api.Proposal) string {
	standing := p.ID + ": " + p.Status
	if p.Slug != "" {
		standing += " as " + p.Slug
	} else if p.Reason != "" {
		standing += ": " + p.Reason
	}
	return api.Line(standing)
}
