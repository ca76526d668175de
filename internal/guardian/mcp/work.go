package mcp

import (
	"cmp"
	"fmt"
	"strings"

	"guardrails/internal/feedback"
	"guardrails/internal/guardian/brief"
	"guardrails/internal/guardian/index"
	"guardrails/internal/guardian/ledger"
	"guardrails/internal/guardian/scope"
)

type searchInput struct {
	Query     string `json:"query" jsonschema:"A question, or for a brief the task, in any words."`
	Brief     bool   `json:"brief,omitempty"`
	Limit     int    `json:"limit,omitempty" jsonschema:"The most pages. The default is 5."`
	MaxTokens int    `json:"max_tokens,omitempty" jsonschema:"A brief's budget. The default is 2000."`
}

// search uses the embedding model if it is at hand, and never downloads it.
func (s *Server) search(c call, in searchInput) (any, error) {
	kept, _ := s.indexes.LoadOrStore(c.ledger.Repo.Root, index.New(c.ledger.Repo, ""))
	pages := kept.(*index.Index)
	var text strings.Builder
	limit, report := cmp.Or(in.Limit, 5), index.Reporter{Note: func(note string) { fmt.Fprintln(&text, "Note:", note) }}
	if in.Brief {
		b, err := brief.Make(c.ctx, c.ledger, pages, brief.Request{Task: in.Query, Limit: limit, MaxTokens: cmp.Or(in.MaxTokens, 2000)}, report)
		return text.String() + b.Markdown, err
	}
	results, err := pages.Search(c.ctx, index.Query{Text: in.Query, Limit: limit}, report)
	for _, hit := range results.Hits {
		fmt.Fprint(&text, hit)
	}
	if len(results.Hits) == 0 {
		text.WriteString("No page matches.")
	}
	return text.String(), err
}

type claimInput struct {
	Action  string   `json:"action,omitempty" jsonschema:"claim (the default), release or renew."`
	Paths   []string `json:"paths,omitempty" jsonschema:"To claim: files, folders or patterns, from the root of the repository."`
	Task    string   `json:"task,omitempty" jsonschema:"To claim: what they are needed for."`
	Minutes float64  `json:"minutes,omitempty" jsonschema:"How long the claim lasts after your last work in it. The default is 60."`
	ID      string   `json:"id,omitempty" jsonschema:"To release or renew: the claim."`
}

func (c call) scope(paths []string) (scope.Set, error) {
	return scope.Parse(c.ledger.Repo.Root, c.ledger.Repo.Root, paths)
}

func claim(c call, in claimInput) (_ any, err error) {
	var held *ledger.Claim
	switch in.Action {
	case "", "claim":
		request := ledger.Request{Task: in.Task, Minutes: cmp.Or(in.Minutes, ledger.DefaultMinutes)}
		if request.Scope, err = c.scope(in.Paths); err == nil {
			held, err = c.ledger.Claim(c.ctx, c.caller, request)
		}
	case "release":
		held, err = c.ledger.Release(c.ctx, c.caller, in.ID, false)
	case "renew":
		held, err = c.ledger.Renew(c.ctx, c.caller, in.ID, in.Minutes)
	default:
		err = noSuchAction(in.Action, "claim, release or renew")
	}
	if err != nil {
		return nil, err
	}
	return c.listed(held)[0], nil
}

func (c call) listed(claims ...*ledger.Claim) []ledger.ListedClaim {
	return (&ledger.State{Now: c.ledger.Now()}).Listed(claims)
}

func noSuchAction(action, valid string) error {
	return fmt.Errorf("no action is called %q\nhint: use %s", feedback.Clip(action, 100), valid)
}

type handoffInput struct {
	Action   string   `json:"action" jsonschema:"create, accept, show or cancel."`
	To       string   `json:"to,omitempty" jsonschema:"To create: the addressee's actor name or id."`
	WorkItem string   `json:"work_item,omitempty" jsonschema:"To create: what the work is."`
	Summary  string   `json:"summary,omitempty" jsonschema:"To create: what is done and what is left."`
	Files    []string `json:"files,omitempty" jsonschema:"To create: the files, folders or patterns that it is about."`
	ID       string   `json:"id,omitempty" jsonschema:"To accept, show or cancel: the handoff."`
}

func handoff(c call, in handoffInput) (_ any, err error) {
	var taken ledger.Acceptance
	note := othersWords
	switch in.Action {
	case "create":
		offer := ledger.Offer{To: in.To, WorkItem: in.WorkItem, Summary: in.Summary}
		if offer.Files, err = c.scope(in.Files); err == nil {
			taken.Handoff, err = c.ledger.Hand(c.ctx, c.caller, offer)
		}
		note = "The addressee hears of it at its next prompt. To reach it sooner, send it the id."
	case "accept":
		taken, err = c.ledger.Accept(c.ctx, c.caller, in.ID)
	case "show":
		taken.Handoff, err = c.ledger.Read(c.ctx).FindHandoff(in.ID)
	case "cancel":
		taken.Handoff, err = c.ledger.Cancel(c.ctx, c.caller, in.ID)
	default:
		err = noSuchAction(in.Action, "create, accept, show or cancel")
	}
	if err != nil {
		return nil, err
	}
	shown := ledger.ListedHandoffs(taken.Handoff)[0]
	if in.Action == "create" || in.Action == "cancel" {
		shown.Summary = feedback.Clip(shown.Summary, 100)
	}
	return struct {
		ledger.Handoff
		Yours    []ledger.ListedClaim `json:"claims_now_yours,omitempty"`
		Withheld []ledger.ListedClaim `json:"claims_withheld_by_a_third,omitempty"`
		Note     string               `json:"note"`
	}{shown, c.listed(taken.Passed...), c.listed(taken.Withheld...), note}, nil
}
