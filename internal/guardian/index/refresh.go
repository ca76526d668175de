package index

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"guardrails/internal/guardian/instructions"
	"guardrails/internal/guardian/layout"
	"guardrails/internal/guardian/passage"
	"guardrails/internal/guardian/words"
)

// entry is a page as the index has it.
type entry struct {
	source
	id                    int64
	path, sha256, problem string
}

// Labels are a page's tags and aliases, and the targets of its wiki links.
type Labels struct {
	Tags    []string `json:"tags,omitempty"`
	Aliases []string `json:"aliases,omitempty"`
	Links   []string `json:"links,omitempty"`
}

func entries(from querier) (map[string]entry, error) {
	// One column, since each call into SQLite costs as much as a stat.
	var e entry
	var joined string
	all := map[string]entry{}
	return all, each(from, "SELECT id, format('%s|%s|%s|%s|%s|%s', kind, tool, stamp, sha256, problem, path) FROM pages", nil, []any{&e.id, &joined}, func() {
		for _, field := range []*string{(*string)(&e.kind), &e.tool, &e.stamp, &e.sha256, &e.problem} {
			*field, joined, _ = strings.Cut(joined, "|")
		}
		e.path = joined
		all[e.path] = e
	})
}

// refresh makes the words match the files. It writes only if a stat shows a change.
// A search is told of a file that is left out once, when it turns up; a rebuild lists them all.
func (s *store) refresh(ctx context.Context, rebuild bool) (summary Summary, err error) {
	found, skipped, err := s.sources(ctx)
	if err != nil {
		return summary, err
	}
	known, err := entries(s.db)
	if err != nil {
		return summary, err
	}
	current := func(e entry, now source) bool { return e.source == now && now.stamp != "" }
	if !maps.EqualFunc(known, found, current) {
		err = s.write(ctx, func(tx *batch) error {
			if known, err = entries(tx); err != nil { // another process may have done the work while we waited
				return err
			}
			for rel, e := range known {
				if _, exists := found[rel]; !exists {
					tx.remove(e.id)
					delete(known, rel)
					summary.Removed++
				}
			}
			for _, rel := range slices.Sorted(maps.Keys(found)) {
				if old := known[rel]; !current(old, found[rel]) && cmp.Or(ctx.Err(), tx.err) == nil {
					known[rel] = s.update(tx, old, entry{source: found[rel], path: rel}, &summary)
					if problem := known[rel].problem; problem != old.problem && problem != "" && !rebuild {
						s.report.note("%s: left out: %s", rel, problem)
					}
				}
			}
			return nil
		})
	}
	for _, e := range known {
		if e.problem != "" {
			skipped = append(skipped, Skipped{e.path, e.problem})
		} else {
			summary.Pages++
		}
	}
	slices.SortFunc(skipped, func(a, b Skipped) int { return cmp.Compare(a.Path, b.Path) })
	summary.Skipped = append([]Skipped{}, slices.CompactFunc(skipped, func(a, b Skipped) bool { return a.Path == b.Path })...)
	return summary, cmp.Or(err, ctx.Err())
}

func (s *store) update(tx *batch, old, e entry, summary *Summary) entry {
	text, err := ReadText(s.repo.Abs(e.path))
	if e.sha256 = fmt.Sprintf("%x", sha256.Sum256([]byte(text))); err != nil {
		e.problem = err.Error()
	}
	if old.sha256 == e.sha256 && old.problem == e.problem && old.kind == e.kind {
		e.id = old.id
		tx.run("UPDATE pages SET stamp = ? WHERE id = ?", e.stamp, e.id)
		return e
	}
	if old.id != 0 {
		tx.remove(old.id)
		summary.Changed++
	} else if err == nil {
		summary.Added++
	}
	if e.kind == InstructionPage {
		text = instructions.WithoutPointers(text)
	}
	doc := passage.Split(e.path, hideCredentials(text))
	labels, _ := json.Marshal(Labels{doc.Tags, doc.Aliases, doc.Links}) // strings always encode
	e.id = tx.run("INSERT INTO pages VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)", e.path, string(e.kind), e.tool, e.stamp, e.sha256, e.problem, doc.Title, string(labels))
	if err == nil && (e.kind != InstructionPage || strings.TrimSpace(text) != "") {
		tx.insert(e, doc)
	}
	return e
}

// These stand in place of a passage's id for what the model reads of a page itself.
const (
	titleMeaning   = 0
	openingMeaning = -1
)

func (b *batch) insert(e entry, doc passage.Document) {
	mean := func(passage int64, text string) {
		if sum := sha256.Sum256([]byte(text)); e.kind != layout.ClaimPage { // see Query.wants
			b.run("INSERT INTO meanings VALUES (?, ?, ?, ?)", e.id, passage, sum[:], text)
		}
	}
	b.run("DELETE FROM complete")
	mean(titleMeaning, doc.Names())
	mean(openingMeaning, doc.Opening())
	title := words.Searchable(doc.Title)
	var headings []string
	body := []string{words.Searchable(doc.Fields + " " + e.path)}
	for _, p := range doc.Passages {
		id := b.run("INSERT INTO passages VALUES (NULL, ?, ?, ?, ?)", e.id, p.Line, p.Heading, p.Text)
		heading, text := words.Searchable(p.Heading), words.Searchable(p.Text)
		b.run("INSERT INTO passage_words (rowid, names, headings, body) VALUES (?, ?, ?, ?)", id, title, heading, text)
		if p.Prose != "" {
			mean(id, doc.Meaning(p))
		}
		headings, body = append(headings, words.Searchable(p.OwnHeading())), append(body, text)
	}
	names := doc.Names() + " " + strings.Join(doc.Tags, " ")
	if e.kind == VaultPage { // Obsidian calls a note by its file's name
		names += " " + strings.TrimSuffix(path.Base(e.path), path.Ext(e.path))
	}
	b.run("INSERT INTO page_words (rowid, names, headings, body) VALUES (?, ?, ?, ?)",
		e.id, words.Searchable(names), strings.Join(slices.Compact(headings), " "), strings.Join(body, " "))
}

// remove keeps the page's vectors, since most of its passages come back unchanged.
func (b *batch) remove(id int64) {
	b.run("DELETE FROM passage_words WHERE rowid IN (SELECT id FROM passages WHERE page = ?)", id)
	b.run("DELETE FROM page_words WHERE rowid = ?", id)
	b.run("DELETE FROM meanings WHERE page = ?", id)
	b.run("DELETE FROM passages WHERE page = ?", id)
	b.run("DELETE FROM pages WHERE id = ?", id)
}
