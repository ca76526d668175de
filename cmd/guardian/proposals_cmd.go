package main

import (
	"fmt"
	"strings"

	"guardrails/internal/console"
	"guardrails/internal/guardian/team"
	"guardrails/internal/guardian/team/api"
)

type proposalsCmd struct {
	List    listProposalsCmd `cmd:"" help:"List the proposals, the newest first."`
	Show    showProposalCmd  `cmd:"" help:"Print a proposal."`
	Approve approveCmd       `cmd:"" help:"Make a proposal a pattern, which every account can then get."`
	Reject  rejectCmd        `cmd:"" help:"Decline a proposal, or withdraw its pattern."`
}

type listProposalsCmd struct {
	Status     string `placeholder:"STATUS" help:"Only those that are pending, approved or rejected."`
	serverFlag `embed:""`
	JSON       bool `help:"Print them as JSON."`
}

func (c listProposalsCmd) Run(a *app) error {
	proposals, err := asAdmin(a, c.serverFlag, api.ListProposals, strings.ToLower(c.Status), api.None{})
	if err != nil {
		return err
	}
	if c.JSON {
		return console.JSON(a.stdout, proposals)
	}
	table := console.Table(a.stdout)
	fmt.Fprintln(table, "ID\tSTATUS\tCREATED\tTITLE")
	for _, p := range proposals {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", api.Line(p.ID), api.Line(p.Status), team.Moment(p.Created), api.Line(p.Title))
	}
	return table.Flush()
}

type proposalArg struct {
	ID         string `arg:"" help:"The proposal's id."`
	serverFlag `embed:""`
}

type showProposalCmd struct {
	proposalArg `embed:""`
	JSON        bool `help:"Print it as JSON."`
}

func (c showProposalCmd) Run(a *app) error {
	p, err := asAdmin(a, c.serverFlag, api.GetProposal, c.ID, api.None{})
	if err != nil {
		return err
	}
	if c.JSON {
		return console.JSON(a.stdout, p)
	}
	fmt.Fprintln(a.stdout, standingOf(p))
	printPage(a, p.Title, p.Tags, p.Text)
	return nil
}

type approveCmd struct {
	proposalArg `embed:""`
	Slug        string   `placeholder:"SLUG" help:"The pattern's name. The default is made of its title."`
	Tags        []string `placeholder:"TAG" help:"Tags in place of the contributor's."`
}

func (c approveCmd) Run(a *app) error {
	for i, tag := range c.Tags {
		c.Tags[i] = api.Slug(tag)
	}
	return a.decided(asAdmin(a, c.serverFlag, api.Approve, c.ID, api.Approval{Slug: c.Slug, Tags: c.Tags}))
}

type rejectCmd struct {
	proposalArg `embed:""`
	Reason      string `placeholder:"TEXT" help:"Why, which its contributor sees on sending it again."`
}

func (c rejectCmd) Run(a *app) error {
	return a.decided(asAdmin(a, c.serverFlag, api.Reject, c.ID, api.Rejection{Reason: c.Reason}))
}

func (a *app) decided(p api.Proposal, err error) error {
	if err == nil {
		fmt.Fprintln(a.stdout, standingOf(p))
	}
	return err
}
