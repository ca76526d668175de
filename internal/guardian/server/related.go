package server

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"guardrails/internal/guardian/server/store"
	"guardrails/internal/guardian/team/api"
	"guardrails/internal/guardian/words"

	"github.com/tphakala/simd/f32"
)

// How alike a page and a pattern must be, by each measure. All three are cosines.
const (
	nearByModel   = 0.5
	nearByHashing = 0.25
	nearByTitle   = 0.5
)

// related keeps nothing of what it is sent.
func (s *Server) related(c *call, sent api.Pages) ([]api.Match, error) {
	patterns, err := s.store.Patterns(c, sent.Model)
	if err != nil {
		return nil, err
	}
	nearest := rank(sent, patterns)
	matches := []api.Match{}
	for _, near := range nearest[:min(len(nearest), api.MaxMatches)] {
		p, err := s.store.Proposal(c, near.id)
		if err != nil {
			return nil, err
		}
		near.Text = p.Text
		matches = append(matches, near.Match)
	}
	return matches, nil
}

type nearPattern struct {
	api.Match
	id string
}

// rank leaves out the patterns that the repository has as pages of its own. Titles serve where two models' embeddings cannot be compared.
func rank(sent api.Pages, patterns []store.Pattern) (found []nearPattern) {
	threshold := float32(nearByModel)
	if sent.Model == api.Hashing {
		threshold = nearByHashing
	}
	names, own := make([][]string, len(sent.Pages)), map[string]bool{}
	for i, page := range sent.Pages {
		f32.Normalize(page.Embedding, page.Embedding)
		names[i], own[strings.ToLower(page.SHA256)] = nameWords(page.Title, page.Slug), true
	}
	for _, p := range patterns {
		best := nearPattern{api.Match{Slug: p.Slug, Title: p.Title, Tags: p.Tags}, p.ID}
		f32.Normalize(p.Embedding, p.Embedding)
		name := nameWords(p.Title, p.Slug, strings.Join(p.Tags, " "))
		for i, page := range sent.Pages {
			consider := func(score, least float32) {
				if score >= least && score > best.Score {
					best.Score, best.RelatedTo = score, page.Slug
				}
			}
			consider(overlap(name, names[i]), nearByTitle)
			if len(p.Embedding) == len(page.Embedding) {
				consider(f32.DotProduct(p.Embedding, page.Embedding), threshold)
			}
		}
		if best.Score > 0 && !own[p.SHA256] {
			found = append(found, best)
		}
	}
	slices.SortStableFunc(found, func(a, b nearPattern) int { return cmp.Compare(b.Score, a.Score) })
	return found
}

func nameWords(parts ...string) []string { return words.Keywords(strings.Join(parts, " "), 16) }

func overlap(a, b []string) float32 {
	shared := 0.0
	for _, word := range a {
		if slices.Contains(b, word) {
			shared++
		}
	}
	return float32(shared / math.Sqrt(float64(max(len(a)*len(b), 1))))
}
