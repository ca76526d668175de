package index

import (
	"cmp"
	"database/sql"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"guardrails/internal/guardian/words"
)

// ranker scores the pages for one query.
type ranker struct {
	*store
	query  words.Query
	model  string
	vector []byte // nil for a lexical search
	pages  map[int64]*candidate
}

// match is a page's best passage by one measure.
type match struct {
	passage int64
	score   float64
}

func (m *match) offer(passage int64, score float64) {
	if m.passage == 0 || score > m.score {
		*m = match{passage, score}
	}
}

type candidate struct {
	page  int64
	order int // by path, which settles ties
	score float64

	bm25, coverage, passageBM25  float64
	byWords, byMeaning, byLetter match
	nearest, opening             float64 // cosines: of the best passage or the title, and of the page's opening
	vectors, literals            int
	wordVote, meaningVote        float64
}

// passage is the one to show, or 0 for the page's first.
func (c *candidate) passage() int64 {
	if c.meaningVote > c.wordVote {
		return cmp.Or(c.byLetter.passage, c.byMeaning.passage, c.byWords.passage)
	}
	return cmp.Or(c.byLetter.passage, c.byWords.passage, c.byMeaning.passage)
}

const (
	// fusion is the k of reciprocal rank fusion. The usual 60 suits many rankings; with two, it lets
	// what is middling in both bury the best of either.
	fusion = 5
	// rare is the most pages that may hold an identifier for it to put them first.
	rare = 5
	// inAddress weighs a match in the addresses of links, so that a passage that speaks of it is the one to show.
	inAddress = 0.01
)

func (r *ranker) rank(limit int) ([]*candidate, error) {
	if err := cmp.Or(r.scoreWords(), r.scoreLiterals(), r.scoreMeaning()); err != nil {
		return nil, err
	}
	all := slices.Collect(maps.Values(r.pages))
	sortBy := func(score func(*candidate) float64) []*candidate {
		slices.SortFunc(all, func(a, b *candidate) int { return cmp.Or(cmp.Compare(score(b), score(a)), a.order-b.order) })
		end := slices.IndexFunc(all, func(c *candidate) bool { return score(c) <= 0 })
		if end < 0 {
			return all
		}
		return all[:end]
	}
	vote := func(place int) float64 { return 1 / float64(fusion+place+1) }

	// Alone, words rank best over whole pages. Beside the model, which judges a page's subject, its best passage counts as much.
	bestPage, bestPassage := math.SmallestNonzeroFloat32, math.SmallestNonzeroFloat32
	for _, c := range all {
		bestPage, bestPassage = max(bestPage, c.bm25), max(bestPassage, c.passageBM25)
	}
	for place, c := range sortBy(func(c *candidate) float64 { return c.bm25/bestPage + c.passageBM25/bestPassage }) {
		// Words have as much say as the page has of the query, so little for a paraphrase or another language.
		if c.wordVote = vote(place); c.vectors > 0 {
			c.wordVote *= c.coverage
		} else {
			c.meaningVote = c.wordVote // a page that awaits its vectors must not fall behind for that
		}
	}
	for place, c := range sortBy(func(c *candidate) float64 {
		if c.vectors == 0 {
			return 0
		}
		return 3 + cmp.Or(c.nearest, c.opening) + cmp.Or(c.opening, c.nearest) // above 0 whatever the cosines
	}) {
		c.meaningVote = vote(place)
	}
	for _, c := range all {
		c.score = c.wordVote + c.meaningVote + float64(c.literals)
	}
	best := sortBy(func(c *candidate) float64 { return c.score })
	if best = best[:min(len(best), limit)]; r.vector == nil {
		return best, r.scorePassages(best)
	}
	return best, nil
}

// phrase quotes a term for FTS5. A term has only letters, digits and spaces.
func phrase(term string) string { return `"` + words.Singular(term) + `"` }

// visit runs a query whose first column is a page, for the pages that may be returned.
func (r *ranker) visit(query string, arg any, fields []any, visit func(*candidate)) error {
	var page int64
	return each(r.db, query, []any{arg}, append([]any{&page}, fields...), func() {
		if c := r.pages[page]; c != nil {
			visit(c)
		}
	})
}

func (r *ranker) anyTerm() string {
	phrases := make([]string, len(r.query.Terms))
	for i, term := range r.query.Terms {
		phrases[i] = phrase(term)
	}
	return cmp.Or(strings.Join(phrases, " OR "), phrase(""))
}

func (r *ranker) scoreWords() error {
	var score float64
	err := r.visit("SELECT rowid, -bm25(page_words, 5, 2, 1) FROM page_words(?)", r.anyTerm(), []any{&score}, func(c *candidate) { c.bm25 = score })
	if err != nil || r.vector == nil {
		return err
	}
	return cmp.Or(r.scorePassages(slices.Collect(maps.Values(r.pages))), r.scoreCoverage())
}

// scorePassages finds each of some pages' best passage by its words.
func (r *ranker) scorePassages(pages []*candidate) error {
	var passage int64
	var score float64
	var listsLinks bool
	ids := make([]string, len(pages))
	for i, c := range pages {
		ids[i] = strconv.FormatInt(c.page, 10)
	}
	// The plus keeps SQLite from running the match once for each passage.
	query := `SELECT page, id, -bm25(passage_words, 2, 2, 1), text GLOB '[[]*' AND instr(text, ']') = instr(text, ']: http')
		FROM passage_words(?) CROSS JOIN passages ON id = passage_words.rowid
		WHERE +passage_words.rowid IN (SELECT id FROM passages WHERE page IN (` + strings.Join(ids, ",") + `))`
	return r.visit(query, r.anyTerm(), []any{&passage, &score, &listsLinks}, func(c *candidate) {
		if c.passageBM25 = max(c.passageBM25, score); listsLinks {
			score *= inAddress
		}
		c.byWords.offer(passage, score)
	})
}

// scoreCoverage finds the share of the query that each page has, where rare terms weigh more.
func (r *ranker) scoreCoverage() error {
	total := 0.0
	for _, term := range r.query.Terms {
		var holders []*candidate
		if err := r.visit("SELECT rowid FROM page_words(?)", phrase(term), nil, func(c *candidate) { holders = append(holders, c) }); err != nil {
			return err
		}
		weight := words.Rarity(len(holders), len(r.pages))
		total += weight
		for _, c := range holders {
			c.coverage += weight
		}
	}
	for _, c := range r.pages {
		c.coverage /= total
	}
	return nil
}

// scoreLiterals finds the pages that hold an identifier letter for letter, which words cannot tell from a_b's "a b".
func (r *ranker) scoreLiterals() error {
	for _, literal := range r.query.Literals {
		var passage int64
		var score float64
		var text string
		holders := map[*candidate]match{}
		err := r.visit(`SELECT page, id, -bm25(passage_words), text FROM passage_words('body : ' || ?1) JOIN passages ON id = passage_words.rowid
			UNION ALL SELECT id, 0, 0, title || ' ' || path || ' ' || replace(labels, '"', ' #') FROM page_words(?1) JOIN pages ON id = page_words.rowid`,
			phrase(strings.Join(words.Split(literal), " ")), []any{&passage, &score, &text}, func(c *candidate) {
				if len(holders) <= rare && holds(text, literal) {
					if !holds(withoutAnyAddress(text), literal) {
						score *= inAddress
					}
					best := holders[c]
					best.offer(passage, score)
					holders[c] = best
				}
			})
		if err != nil {
			return err
		}
		if len(holders) > rare {
			continue
		}
		for c, best := range holders {
			c.byLetter.offer(best.passage, best.score)
			c.literals++
		}
	}
	return nil
}

func (r *ranker) scoreMeaning() error {
	if r.vector == nil {
		return nil
	}
	var passage int64
	var vector sql.RawBytes
	return r.visit("SELECT page, passage, vector FROM meanings m CROSS JOIN vectors v ON v.model = ? AND v.sha256 = m.sha256", r.model,
		[]any{&passage, &vector}, func(c *candidate) {
			similarity := cosine(r.vector, vector)
			if c.vectors++; passage == openingMeaning {
				c.opening = similarity
				return
			}
			if c.nearest = max(c.nearest, similarity); passage != titleMeaning {
				c.byMeaning.offer(passage, similarity)
			}
		})
}
