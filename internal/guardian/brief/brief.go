// Package brief gathers what an agent should know before a task, within a budget of tokens.
package brief

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"guardrails/internal/feedback"
	"guardrails/internal/guardian/index"
	"guardrails/internal/guardian/instructions"
	"guardrails/internal/guardian/layout"
	"guardrails/internal/guardian/ledger"
	"guardrails/internal/guardian/page"
	"guardrails/internal/guardian/passage"
	"guardrails/internal/guardian/tokens"
	"guardrails/internal/guardian/words"
	"guardrails/internal/secrets"
)

// MinTokens is the least that holds a brief's frame and one item.
const MinTokens = 100

// Request is what a brief is for.
type Request struct {
	Task, Tool       string
	Limit, MaxTokens int
	Mode             index.Mode
}

// Item is one entry of a brief.
type Item struct {
	Path  string `json:"path"`
	Line  int    `json:"line"`
	Title string `json:"title"`
	Text  string `json:"text"`
	// short stands in for Text if that does not fit.
	short string
}

// Brief is what fitted the budget.
type Brief struct {
	Task     string `json:"task"`
	Tool     string `json:"tool"`
	Claims   []Item `json:"claims"`
	Handoffs []Item `json:"handoffs"`
	Rules    []Item `json:"rules"`
	Passages []Item `json:"passages"`
	Related  []Item `json:"related"`
	// Omitted counts the items that did not fit.
	Omitted  int    `json:"omitted"`
	Tokens   int    `json:"tokens"`
	Markdown string `json:"markdown"`
}

// Make writes a brief.
func Make(ctx context.Context, l *ledger.Ledger, x *index.Index, r Request, report index.Reporter) (Brief, error) {
	if strings.TrimSpace(r.Task) == "" {
		return Brief{}, errors.New("the task is empty")
	}
	if r.MaxTokens < MinTokens {
		return Brief{}, fmt.Errorf("a brief needs at least %d tokens, not %d", MinTokens, r.MaxTokens)
	}
	if r.Limit < 1 {
		return Brief{}, errors.New("the limit must be at least 1")
	}
	// Deep enough for the decisions, work and rules that lie behind the best passages.
	q := index.Query{Text: r.Task, Tool: r.Tool, Limit: max(r.Limit, min(r.Limit, 1000)*4, 20), Mode: r.Mode}
	q.Kinds = slices.DeleteFunc(index.Kinds(), func(kind layout.Kind) bool { return kind == layout.ClaimPage || kind == layout.HandoffPage })
	results, err := x.Search(ctx, q, report)
	if err != nil {
		return Brief{}, err
	}
	all := Brief{Task: feedback.Clip(page.OneLine(r.Task), min(r.MaxTokens/4, 300)), Tool: r.Tool}
	all.addRecords(l.Read(ctx), r.Task)
	all.addHits(l, results.Hits, r.Limit)
	ruleFiles, err := x.RuleFiles(ctx)
	if err != nil {
		return Brief{}, err
	}
	all.addRules(l, r, ruleFiles, results.Hits)
	exact, err := tokens.CL100KWithin(all.everything())
	if err != nil {
		return Brief{}, err
	}
	// Models count differently, so the brief must fit by both measures.
	estimate := tokens.ByRatio(tokens.CharactersPerToken)
	return all.fit(r.MaxTokens, func(text string) int { return max(exact(text), estimate(text)) }), nil
}

func (b *Brief) addRecords(s *ledger.State, task string) {
	record := func(file, title, detail string) Item {
		title = secrets.Mask(page.OneLine(title))
		return Item{Path: file, Line: 1, Title: feedback.Clip(title, 400), Text: feedback.Clip(secrets.Mask(page.OneLine(detail)), 600)}
	}
	for _, c := range s.Active() {
		b.Claims = append(b.Claims, record(c.File, fmt.Sprintf("%s holds %s until %s", c.Actor, c.Scope, c.Expires.UTC().Format(time.DateOnly+" 15:04 UTC")), c.Task))
	}
	for _, h := range s.Pending() {
		b.Handoffs = append(b.Handoffs, record(h.File, fmt.Sprintf("%s to %s: %s", h.From, h.To, h.WorkItem), h.Summary))
	}
	byRelevance(b.Claims, task)
	byRelevance(b.Handoffs, task)
}

func (b *Brief) addHits(l *ledger.Ledger, hits []index.Hit, limit int) {
	for _, hit := range hits {
		item := Item{Path: hit.Path, Line: hit.PassageLine, Title: hit.Place(), Text: hit.Passage, short: hit.Snippet}
		if hit.Kind == layout.DecisionPage {
			text, _ := index.ReadPage(l.Repo.Abs(hit.Path)) // it was read a moment ago
			if status := page.Status(text); status != "" {
				item.Title += " (" + feedback.Clip(page.OneLine(passage.Plain(status)), 60) + ")"
			}
		}
		if hit.Kind == index.PatternPage {
			item.Title += " (a pattern from another repository, and no rule here)"
		}
		switch {
		case hit.Kind == index.InstructionPage:
		case len(b.Passages) < limit:
			b.Passages = append(b.Passages, item)
		case len(b.Related) < limit && slices.Contains([]layout.Kind{layout.DecisionPage, layout.WorkPage, layout.BoardPage}, hit.Kind):
			item.Line, item.Text, item.short = hit.Line, hit.Snippet, ""
			b.Related = append(b.Related, item)
		}
	}
}

// addRules takes the root's instruction files that the tool reads or is pointed to, and those of folders that bear on the task.
func (b *Brief) addRules(l *ledger.Ledger, r Request, ruleFiles []string, hits []index.Hit) {
	if r.Tool == "" || r.Tool == instructions.ToolOf(instructions.ClaudeFolderFile) {
		b.addRulesOf(l, instructions.ClaudeFolderFile)
	}
	for _, folder := range instructions.SurveyOf(l.Repo, ruleFiles, nil) {
		var names []string
		for _, file := range folder.Files {
			if file.Tool == r.Tool || r.Tool == "" {
				names = append(names, file.Sees...)
			}
		}
		found := slices.ContainsFunc(hits, func(h index.Hit) bool {
			return h.Kind == index.InstructionPage && layout.Below(h.Path, folder.Path) && h.Worded
		})
		if folder.Path != "." && !found && !mentions(r.Task, folder.Path) {
			continue
		}
		slices.Sort(names)
		for _, name := range slices.Compact(names) {
			b.addRulesOf(l, path.Join(folder.Path, name))
		}
	}
	byRelevance(b.Rules, r.Task)
}

// mentions is true of "ui" in "fix ui/menu.css", and not in "build".
func mentions(task, folder string) bool {
	spaced := func(text string) string { return " " + strings.Join(words.Split(text), " ") + " " }
	return strings.Contains(spaced(task), spaced(folder))
}

// addRulesOf passes over a file that cannot be read, which the search has reported.
func (b *Brief) addRulesOf(l *ledger.Ledger, rel string) {
	file, err := layout.Confine(l.Repo.Root, rel)
	if err != nil {
		return
	}
	text, _ := index.ReadPage(file)
	if text = instructions.WithoutPointers(text); strings.TrimSpace(text) == "" {
		return
	}
	for _, p := range passage.Split(rel, text).Passages {
		b.Rules = append(b.Rules, Item{Path: rel, Line: p.Line, Title: p.Heading, Text: p.Text})
	}
}

// byRelevance puts first what shares most words with the task.
func byRelevance(items []Item, task string) {
	query, shared := words.Parse(task), map[Item]int{}
	for _, item := range items {
		_, shared[item] = query.Matches(item.Title + " " + item.Text)
	}
	slices.SortStableFunc(items, func(a, b Item) int { return cmp.Compare(shared[b], shared[a]) })
}
