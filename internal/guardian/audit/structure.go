package audit

import (
	"fmt"
	"math"
	"os"
	"path"
	"strings"
	"unicode/utf8"

	"guardrails/internal/guardian/layout"
	"guardrails/internal/guardian/page"
)

const (
	// overBudget is how many times its budget a page may be before that is an error.
	overBudget         = 3
	charactersPerToken = 3.7
)

// Tokens estimates what it costs a model to read a text.
func Tokens(text string) int {
	return int(math.Ceil(float64(utf8.RuneCountInString(text)) / charactersPerToken))
}

func (a *auditor) checkStructure(strays []string) {
	l := a.ledger.Layout
	missing := func(rel, what string) {
		a.add(Finding{File: rel, Severity: Error, Rule: "missing-file", Message: what + " is missing", Hint: "restore it, or run guardian init"})
	}
	for _, file := range [][2]string{{l.Router, "the router"}, {l.Board, "the board"}, {l.Rules(), "the page of working rules"}} {
		if !a.tree.Has(file[0]) {
			missing(file[0], file[1])
		}
	}
	for _, dir := range l.Folders() {
		if !a.hasFolder(dir) {
			missing(dir, "this folder of the protocol")
		}
	}
	for _, rel := range strays {
		a.add(Finding{
			File: rel, Severity: Warning, Rule: "unreadable-page", Hint: "replace it with a file",
			Message: "this symlink loops, dangles or leads out of the repository, and was not read",
		})
	}

	mode, line, err := l.Mode(a.tree)
	finding := Finding{File: l.Router, Line: line, Severity: Error, Rule: "mode", Hint: "give it the line Modo: shared, or Modo: branches"}
	if a.Mode = mode; err != nil {
		finding.Message = err.Error()
		a.add(finding)
	} else if line == 0 && a.tree.Has(l.Router) {
		finding.Severity, finding.Message = Warning, fmt.Sprintf("the router declares no mode, so it is %s, as in %s", mode, layout.FileName)
		a.add(finding)
	}
}

func (a *auditor) hasFolder(rel string) bool {
	if info, err := os.Stat(a.tree.Abs(rel)); err == nil {
		return info.IsDir()
	}
	for swapped, file := range a.tree.Overlay {
		if !file.Absent && layout.Below(swapped, rel) {
			return true
		}
	}
	return false
}

func isPlan(rel string) bool {
	return strings.EqualFold(path.Base(rel), "PLAN.md") || strings.EqualFold(path.Base(rel), "PLAN-REVIEW-LOG.md")
}

// checkText returns what is wrong with a page apart from its links.
func checkText(l layout.Layout, p layout.Page, text string) []Finding {
	switch {
	case p.Kind == layout.BoardPage:
		return checkBudget(p.Path, text, l.BoardLines, "board-size", "remove what is done, and move details to "+l.Work+"/")
	case isPlan(p.Path):
		return checkBudget(p.Path, text, l.PlanLines, "plan-size", "keep what is still open, and record what was settled in "+l.Decisions+"/")
	case p.Kind == layout.DecisionPage && !layout.IsAbout(p.Path) && page.Status(text) == "":
		return []Finding{{
			File: p.Path, Severity: Warning, Rule: "decision-status", Message: "this decision has no status",
			Hint: "add a line such as Status: accepted",
		}}
	}
	return nil
}

// checkBudget counts the lines that are not blank, and points at the first one too many.
func checkBudget(rel, text string, budget int, rule, hint string) []Finding {
	count, number, first := 0, 0, 0
	for line := range strings.Lines(text) {
		if number++; strings.TrimSpace(line) != "" {
			if count++; count == budget+1 {
				first = number
			}
		}
	}
	if count <= budget {
		return nil
	}
	severity, over := Warning, "over"
	if count > overBudget*budget {
		severity, over = Error, fmt.Sprintf("more than %d times", overBudget)
	}
	return []Finding{{
		File: rel, Line: first, Severity: severity, Rule: rule, Hint: hint,
		Message: fmt.Sprintf("%d lines, %s the budget of %d; about %d tokens for each session that reads it", count, over, budget, Tokens(text)),
	}}
}
