package index

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"guardrails/internal/argv"
	"guardrails/internal/feedback"
	"guardrails/internal/guardian/encoder"
	"guardrails/internal/guardian/instructions"
	"guardrails/internal/guardian/layout"
	"guardrails/internal/guardian/page"
	"guardrails/internal/guardian/words"
)

// Query is a search.
type Query struct {
	Text  string
	Limit int
	Kinds []layout.Kind // none means all but claims
	Tool  string        // leaves out the other tools' instruction files
	Mode  Mode
}

// Hit is a page, and its passage that fits the query best.
type Hit struct {
	Path    string      `json:"path"`
	Line    int         `json:"line"` // where the snippet starts
	Title   string      `json:"title"`
	Heading string      `json:"heading"`
	Kind    layout.Kind `json:"kind"`
	Tool    string      `json:"tool,omitempty"`
	Score   float64     `json:"score"`
	Snippet string      `json:"snippet"`
	Labels

	// Passage is the whole text, which starts at PassageLine.
	Passage     string `json:"-"`
	PassageLine int    `json:"-"`
	// Worded is set if the page has some of the query's words, and is not only near it in meaning.
	Worded bool `json:"-"`
}

// Place is the title and the heading.
func (h Hit) Place() string { return strings.TrimSuffix(h.Title+" > "+h.Heading, " > ") }

// String is the hit as it is printed.
func (h Hit) String() string {
	return fmt.Sprintf("%s:%d  %s\n  %s\n", page.OneLine(h.Path), h.Line, h.Place(), h.Snippet)
}

// kindNames has each kind's other names.
func kindNames() map[layout.Kind]string {
	return map[layout.Kind]string{
		layout.RouterPage: "", layout.BoardPage: "board", layout.WikiPage: "", layout.DecisionPage: "decisoes decision decisions",
		layout.WorkPage: "work", layout.ClaimPage: "claims", layout.HandoffPage: "handoffs",
		InstructionPage: "instrucoes instruction instructions", VaultPage: "vault", PatternPage: "patterns padrao padroes",
	}
}

// Kinds lists all kinds of page.
func Kinds() []layout.Kind { return slices.Sorted(maps.Keys(kindNames())) }

// ParseKind reads a kind's name, in Portuguese or English.
func ParseKind(name string) (layout.Kind, error) {
	for kind, others := range kindNames() {
		if key := page.Key(name); key != "" && argv.Listed(string(kind)+" "+others, key) {
			return kind, nil
		}
	}
	return "", fmt.Errorf("no kind of page is called %q\nhint: use router, quadro, wiki, decisao, trabalho, claim, handoff, instrucao, obsidian or pattern", name)
}

func (q Query) check() error {
	switch {
	case q.Limit < 1:
		return errors.New("the limit must be at least 1")
	case q.Tool != "" && !slices.ContainsFunc(instructions.Families(), func(f instructions.Family) bool { return f.Tool == q.Tool }):
		return fmt.Errorf("no tool is called %q\nhint: use claude, agents, gemini or cursor", q.Tool)
	}
	return nil
}

// wants leaves out claims unless they are asked for. They pile up, repeat the words of every task and answer no question.
func (q Query) wants(kind layout.Kind) bool {
	return len(q.Kinds) == 0 && kind != layout.ClaimPage || slices.Contains(q.Kinds, kind)
}

// Results are the best pages, the best first.
type Results struct {
	Hits []Hit
	// Hybrid says whether the model took part.
	Hybrid bool
}

// Search looks at the pages as they are now.
func (x *Index) Search(ctx context.Context, q Query, report Reporter) (results Results, err error) {
	if err := q.check(); err != nil {
		return results, err
	}
	err = x.with(ctx, report, func(s *store) error {
		if _, err := s.refresh(ctx, false); err != nil {
			return err
		}
		model, err := s.modelFor(ctx, q.Mode)
		if err != nil {
			return err
		}
		r := ranker{store: s, query: words.Parse(q.Text)}
		if model != nil && strings.TrimSpace(q.Text) != "" {
			r.model, r.vector = model.ID, pack(model.Embed(q.Text))
		}
		results.Hybrid = model != nil
		results.Hits, err = r.search(q)
		return err
	})
	return results, err
}

// modelFor returns the model if the search is to use it.
func (s *store) modelFor(ctx context.Context, mode Mode) (*encoder.Model, error) {
	if mode == Auto && s.folder == "" {
		if embedded, err := s.hasVectors(); !embedded || err != nil {
			return nil, err
		}
	}
	model, err := s.Model(ctx, mode, s.report)
	if model == nil {
		return nil, err
	}
	todo, err := s.pending(model)
	if len(todo) <= onTheWay || err != nil {
		return model, cmp.Or(err, s.embed(ctx, model, todo, quietly))
	}
	effort := some
	if mode == Semantic {
		effort = allIfFree
	}
	if _, err := s.embedPending(ctx, model, effort); err != nil {
		return nil, err
	}
	if todo, err = s.pending(model); len(todo) > 0 {
		s.report.note("%s can only be found by their words so far\nhint: guardian index rebuild embeds them", feedback.Count(len(todo), "passage"))
	}
	return model, err
}

func (r *ranker) search(q Query) ([]Hit, error) {
	// One snapshot, since a writer may give the ids to other pages. It ends with the connection.
	if _, err := r.db.Exec("BEGIN"); err != nil {
		return nil, err
	}
	if err := r.admit(q); err != nil {
		return nil, err
	}
	ranked, err := r.rank(q.Limit)
	if err != nil {
		return nil, err
	}
	hits := []Hit{}
	for _, c := range ranked {
		h, labels := Hit{Score: math.Round(c.score*1e6) / 1e6, Worded: c.bm25 > 0}, ""
		err := each(r.db, `SELECT path, title, kind, tool, labels, line, heading, text FROM pages JOIN passages ON page = pages.id
			WHERE pages.id = ? ORDER BY passages.id != ?, passages.id LIMIT 1`, []any{c.page, c.passage()},
			[]any{&h.Path, &h.Title, (*string)(&h.Kind), &h.Tool, &labels, &h.PassageLine, &h.Heading, &h.Passage}, func() {})
		if err != nil || json.Unmarshal([]byte(labels), &h.Labels) != nil {
			return nil, errors.Join(errVersion, err)
		}
		offset, snippet := snippetOf(h.Passage, r.query)
		h.Line, h.Snippet = h.PassageLine+offset, snippet
		hits = append(hits, h)
	}
	return hits, nil
}

// admit lists the pages that may be returned. Of instruction files with the same text, such as a symlink and its target, one is enough.
func (r *ranker) admit(q Query) error {
	var e entry
	r.pages = map[int64]*candidate{}
	seen := map[string]bool{}
	return each(r.db, "SELECT id, kind, tool, iif(tool = '', '', sha256) FROM pages WHERE problem = '' ORDER BY path", nil,
		[]any{&e.id, (*string)(&e.kind), &e.tool, &e.sha256}, func() {
			if q.wants(e.kind) && (e.tool == "" || (q.Tool == "" || q.Tool == e.tool) && !seen[e.sha256]) {
				seen[e.sha256], r.pages[e.id] = true, &candidate{page: e.id, order: len(r.pages)}
			}
		})
}
