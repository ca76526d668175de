// Package provenance tells the lines that a change wrote from those that it kept, moved or reindented.
package provenance

import (
	"bytes"
	"strings"

	"guardrails/internal/feedback"
	"guardrails/internal/tree"
)

// Place is a line of a file. Lines count from 1.
type Place struct {
	Path string
	Line int
}

// Map leads from today's lines to the baseline's.
type Map struct {
	// origins has an entry for each line of each changed file: a zero Place if the line is new.
	origins map[string][]Place
}

type line struct {
	Place
	text string
	file []string // squeezed
}

// around is a line with some of its neighbours.
func around(before, after int, sameFile bool) func(line) string {
	return func(l line) string {
		key := strings.Join(l.file[max(l.Line-1-before, 0):l.Line], "\n") + "\x00" + strings.Join(l.file[l.Line:min(l.Line+after, len(l.file))], "\n")
		if sameFile {
			key += "\x00" + l.Path
		}
		return key
	}
}

// Trace compares the changed files as a whole, so that code may move between them. Each old line
// accounts for one of today's, the one with the likest neighbours, so a copy is new.
func Trace(today, baseline tree.Tree, changed []string) Map {
	now, before := linesOf(today, changed), linesOf(baseline, changed)
	m := Map{origins: make(map[string][]Place, len(changed))}
	for _, path := range changed {
		m.origins[path] = nil
	}
	partners := feedback.Pair(now, before, around(4, 4, true), around(4, 4, false), around(4, 0, false), around(0, 4, false),
		around(1, 1, false), around(1, 0, false), around(0, 1, false), around(0, 0, true), around(0, 0, false))
	pairRenamed(now, before, partners)
	for i, partner := range partners {
		var origin Place
		if partner >= 0 {
			origin = before[partner].Place
		}
		m.origins[now[i].Path] = append(m.origins[now[i].Path], origin)
	}
	return m
}

func linesOf(t tree.Tree, paths []string) (lines []line) {
	for _, path := range paths {
		content, _ := t.ReadFile(path)
		var texts, file []string
		for text := range bytes.Lines(content) {
			texts, file = append(texts, string(text)), append(file, feedback.Squeeze(string(text)))
		}
		for i := range file {
			lines = append(lines, line{Place{path, i + 1}, texts[i], file})
		}
	}
	return lines
}

// Origin returns where the baseline has a line.
func (m Map) Origin(at Place) (origin Place, kept bool) {
	origins, changed := m.origins[at.Path]
	if !changed || at.Line < 1 || at.Line > len(origins) {
		return at, !changed
	}
	return origins[at.Line-1], origins[at.Line-1] != Place{}
}

// Wrote reports whether any line from first to last is new.
func (m Map) Wrote(path string, first, last int) bool {
	for line := first; line <= last; line++ {
		if _, kept := m.Origin(Place{path, line}); !kept {
			return true
		}
	}
	return false
}
