package manager

import (
	"cmp"
	"html/template"
	"regexp"
	"strings"
	"sync"

	"guardrails/internal/guardian/index"
	"guardrails/internal/guardian/layout"
	"guardrails/internal/guardian/setup"
	"guardrails/internal/guardian/words"

	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/renderer/html"
)

var (
	searchPage = page{
		Name: "search", Title: "Search", Group: "Work", Lead: "Ask the wiki, the decisions, the plans and the instruction files, as the agents do.",
		needs: needsRepository, load: loadSearch,
	}
	auditPage = page{
		Name: "audit", Title: "Audit", Group: "Checks", Lead: "What is wrong with the protocol's files, and with the set-up of this clone.",
		needs: needsProtocol, load: func(v *visit) (any, error) { return setup.Diagnose(v.ctx, v.Ledger) },
	}
	manualPage = page{Name: "manual", Title: "Manual", Group: "Manage", Lead: "The same text as guardian manual prints.", load: loadManual}
)

const maxHits = 20

type searchView struct {
	index.Results
	Asked bool
	Notes []string
	query words.Query
}

func loadSearch(v *visit) (any, error) {
	q := index.Query{Text: strings.TrimSpace(v.Field("q")), Limit: maxHits}
	view := &searchView{query: words.Parse(q.Text)}
	if q.Text == "" {
		return view, nil
	}
	if name := v.Field("kind"); name != "" {
		kind, err := index.ParseKind(name)
		if err != nil {
			return view, err
		}
		q.Kinds = []layout.Kind{kind}
	}
	var err error
	view.Results, err = v.m.index(v.Repo).Search(v.ctx, q, index.Reporter{Note: func(text string) { view.Notes = append(view.Notes, text) }})
	view.Asked = err == nil
	return view, err
}

type piece struct {
	Text   string
	Marked bool
}

var wordOrGap = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\pL\pM\pN]+|[^\pL\pM\pN]+`) })

// Mark splits a text, and marks the query's words.
func (s *searchView) Mark(text string) (pieces []piece) {
	for _, part := range wordOrGap().FindAllString(text, -1) {
		_, matches := s.query.Matches(part)
		pieces = append(pieces, piece{part, matches > 0})
	}
	return pieces
}

type manualView struct {
	Language string
	Text     template.HTML
	Chapters [][]string // each the heading's markup, its id and its text
}

var chapterHeading = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`<h2 id="([^"]+)">([^<]+)`) })

func loadManual(v *visit) (any, error) {
	language := cmp.Or(v.Field("lang"), "en")
	markdown, err := v.m.Manual(language)
	if err != nil {
		return manualView{}, err
	}
	_, body, _ := strings.Cut(markdown, "\n") // the page has a title
	var text strings.Builder
	err = html.New().Render(&text, []byte(body), parser.New(parser.WithAutoHeadingID()).Parse([]byte(body)))
	ours := template.HTML(text.String()) // and the renderer drops raw HTML
	return manualView{language, ours, chapterHeading().FindAllStringSubmatch(text.String(), -1)}, err
}
