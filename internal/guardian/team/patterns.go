package team

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"guardrails/internal/guardian/index"
	"guardrails/internal/guardian/layout"
	"guardrails/internal/guardian/page"
	"guardrails/internal/guardian/passage"
	"guardrails/internal/guardian/team/anonymize"
	"guardrails/internal/guardian/team/api"
	"guardrails/internal/safefile"
	"guardrails/internal/tree"

	"go.yaml.in/yaml/v3"
)

// readKnowledge visits each decision and wiki page, with its text or the reason that it has none.
func (c *Client) readKnowledge(visit func(rel, text string, unread error)) error {
	t := tree.Tree{Root: c.repo.Root}
	l, err := layout.Load(t)
	if err != nil {
		return err
	}
	pages, _ := l.Pages(t)
	for _, p := range pages {
		if isKnowledge(l, p) {
			text, unread := index.ReadPage(t.Abs(p.Path))
			visit(p.Path, text, unread)
		}
	}
	return nil
}

// Outline returns what a sync sends: the slug, title, checksum and embedding of each decision and wiki page.
func (c *Client) Outline(ctx context.Context, x *index.Index, mode index.Mode, report index.Reporter) (api.Pages, error) {
	outline := api.Pages{Model: api.Hashing, Pages: []api.Page{}}
	var openings []string
	err := c.readKnowledge(func(rel, text string, unread error) {
		if unread != nil {
			if report.Note != nil {
				report.Note(fmt.Sprintf("%s: left out: %v", page.OneLine(rel), unread))
			}
			return
		}
		doc, sum := passage.Split(rel, text), api.Digest(text)
		openings = append(openings, doc.Opening())
		outline.Pages = append(outline.Pages, api.Page{
			Slug:  cmp.Or(api.Slug(strings.TrimSuffix(path.Base(rel), path.Ext(rel))), sum[:12]),
			Title: api.Line(doc.Title), SHA256: sum, Embedding: api.Hashed(doc.Title + "\n" + text),
		})
	})
	if err != nil {
		return outline, err
	}
	model, err := x.Model(ctx, mode, report)
	if model == nil || err != nil {
		return outline, err
	}
	vectors, err := x.Vectors(ctx, model, openings, report)
	centre(model, vectors...)
	for i, vector := range vectors {
		outline.Pages[i].Embedding = vector
	}
	outline.Model = modelName(model)
	return outline, err
}

// Pattern is a curated pattern that this worktree now has.
type Pattern struct {
	Path      string  `json:"path"`
	Title     string  `json:"title"`
	RelatedTo string  `json:"related_to"`
	Score     float32 `json:"score"`
}

// Sync sends an outline, and makes the related patterns the pages in index.PatternDir. After an error, those are as they were.
func (c *Client) Sync(ctx context.Context, outline api.Pages) ([]Pattern, error) {
	b, server, err := c.connected()
	if err != nil {
		return nil, err
	}
	best := map[string]api.Match{}
	// With no page there is still one request, so that a bad key or an absent server is told.
	for from := 0; from == 0 || from < len(outline.Pages); from += api.MaxPages {
		batch := outline.Pages[from:min(from+api.MaxPages, len(outline.Pages))]
		matches, err := Call(ctx, server, api.Sync, b.Key, "", api.Pages{Model: outline.Model, Pages: batch})
		if err != nil {
			return nil, err
		}
		for _, match := range matches {
			if err := match.Check(); err != nil {
				return nil, fmt.Errorf("%s sent a pattern that cannot be kept: %w", server.URL, err)
			}
			if known, seen := best[match.Slug]; !seen || match.Score > known.Score {
				best[match.Slug] = match
			}
		}
	}
	// The server cannot tell a page's anonymised copy by its checksum, and in a search the copy would compete with the page.
	err = c.readKnowledge(func(_, text string, _ error) {
		maps.DeleteFunc(best, func(_ string, match api.Match) bool { return anonymize.IsCopy(match.Text, text) })
	})
	if err != nil {
		return nil, err
	}
	matches := slices.SortedFunc(maps.Values(best), func(a, b api.Match) int { return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(a.Slug, b.Slug)) })
	return c.keep(ctx, matches[:min(len(matches), api.MaxMatches)])
}

func (c *Client) keep(ctx context.Context, matches []api.Match) ([]Pattern, error) {
	dir, err := c.inTree(index.PatternDir)
	if err != nil {
		return nil, err
	}
	unlock, err := safefile.Lock(ctx, filepath.Join(c.stateDir(), "patterns.lock"))
	if err != nil {
		return nil, err
	}
	defer unlock()
	kept, err := []Pattern{}, c.hideFromGit()
	for _, match := range matches {
		// The prefix keeps a slug from naming an instruction file, such as claude.md, or a device on Windows.
		rel := path.Join(index.PatternDir, "team-"+match.Slug+".md")
		kept = append(kept, Pattern{rel, match.Title, match.RelatedTo, match.Score})
		err = errors.Join(err, writePattern(c.repo.Abs(rel), match))
	}
	entries, _ := os.ReadDir(dir) // there is none before the first pattern
	for _, entry := range entries {
		name := entry.Name()
		if strings.HasPrefix(name, "team-") && !slices.ContainsFunc(kept, func(p Pattern) bool { return path.Base(p.Path) == name }) {
			err = errors.Join(err, os.Remove(filepath.Join(dir, name)))
		}
	}
	return kept, err
}

// writePattern puts our front matter in place of the contributor's.
func writePattern(file string, match api.Match) error {
	front, err := yaml.Marshal(struct {
		Title string
		Tags  []string `yaml:",flow"`
	}{match.Title, match.Tags})
	if err != nil {
		return err
	}
	_, body, _ := page.Split(match.Text)
	return safefile.Write(file, fmt.Appendf(nil, "---\n%s---\n%s", front, body), safefile.PrivateFile)
}
