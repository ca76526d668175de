// Package audit finds what has gone wrong with the protocol's files. It is deterministic, and changes nothing in the tree.
package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"guardrails/internal/feedback"
	"guardrails/internal/guardian/layout"
	"guardrails/internal/guardian/ledger"
	"guardrails/internal/guardian/page"
	"guardrails/internal/tree"
)

// Severity says whether a finding fails the audit.
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// Finding is one thing wrong.
type Finding struct {
	File     string   `json:"file"`
	Line     int      `json:"line"`
	Severity Severity `json:"severity"`
	Rule     string   `json:"rule"`
	Message  string   `json:"message"`
	Hint     string   `json:"hint"`
	// subject stays the same while it is the same fault, wherever it moves and whatever its figures.
	subject string
}

func (f Finding) String() string {
	return fmt.Sprintf("%s:%d: %s: %s (%s)", page.OneLine(f.File), f.Line, f.Severity, f.Message, f.Rule)
}

// Report is the outcome of an audit.
type Report struct {
	// Score is 100, less 10 for each error and 2 for each warning.
	Score    int         `json:"score"`
	Errors   int         `json:"errors"`
	Warnings int         `json:"warnings"`
	Pages    int         `json:"pages"`
	Mode     layout.Mode `json:"mode"`
	Findings []Finding   `json:"findings"`
}

type auditor struct {
	Report
	ledger ledger.Ledger
	state  *ledger.State
	tree   tree.Tree
}

func (a *auditor) add(f Finding) {
	f.Line, f.subject = max(f.Line, 1), cmp.Or(f.subject, f.File)
	a.Findings = append(a.Findings, f)
}

// Run audits a worktree as it is on disk.
func Run(ctx context.Context, l *ledger.Ledger) Report {
	return run(ctx, *l, l.Read(ctx), l.Tree())
}

func run(ctx context.Context, l ledger.Ledger, state *ledger.State, t tree.Tree) Report {
	a := &auditor{Findings: []Finding{}, ledger: l, state: state, tree: t}
	switch own, err := layout.Load(t); {
	case err == nil:
		a.ledger.Layout = own
	case !errors.Is(err, layout.ErrNone): // a baseline from before init is read with today's layout
		a.add(Finding{
			File: layout.FileName, Severity: Error, Rule: "layout", Message: strings.TrimPrefix(err.Error(), layout.FileName+": "),
			Hint: "correct it; until then the default layout applies",
		})
	}
	pages, strays := a.ledger.Layout.Pages(t)
	a.Pages = len(pages)
	a.checkStructure(strays)
	a.checkPages(ctx, pages)
	a.checkClaims()
	a.checkHandoffs()

	slices.SortStableFunc(a.Findings, func(x, y Finding) int {
		return cmp.Or(cmp.Compare(x.Severity, y.Severity), cmp.Compare(x.File, y.File), cmp.Compare(x.Line, y.Line))
	})
	for _, f := range a.Findings {
		if f.Severity == Error {
			a.Errors++
		}
	}
	a.Warnings = len(a.Findings) - a.Errors
	a.Score = max(0, 100-10*a.Errors-2*a.Warnings)
	return a.Report
}

// Introduced returns the errors that the worktree has and none of its baselines does.
func Introduced(ctx context.Context, l *ledger.Ledger, baselines []tree.Tree) []feedback.Finding {
	state := l.Read(ctx)
	errorsIn := func(t tree.Tree) (findings []feedback.Finding) {
		for _, f := range run(ctx, *l, state, t).Findings {
			if f.Severity == Error {
				findings = append(findings, feedback.Finding{
					Check: "guardian audit", Rule: f.Rule, Severity: feedback.Unclean, Path: f.File, Line: f.Line,
					Message: f.Message, Hint: f.Hint, Subject: f.subject,
				})
			}
		}
		return findings
	}
	fresh := errorsIn(l.Tree())
	for _, baseline := range baselines {
		if len(fresh) > 0 {
			fresh, _ = feedback.Split(fresh, errorsIn(baseline))
		}
	}
	return fresh
}
