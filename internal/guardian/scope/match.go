package scope

import (
	"path"
	"strings"

	"guardrails/internal/guardian/page"

	"github.com/bmatcuk/doublestar/v4"
)

// glob is one alternative of a pattern, folded, since a clone may lie on a disk that ignores case.
type glob struct {
	text string // in doublestar's syntax
	// prefix and suffix are the plain text that every match starts and ends with.
	prefix, suffix string
	// literal is set if prefix is the whole path. Should that turn out to be a folder, it covers all below it.
	literal bool
}

// globsOf reads brackets both as a class of characters and as themselves, as in app/[id]/page.tsx.
func globsOf(pattern string) (globs []glob) {
	for _, text := range expand(page.Fold(pattern)) {
		text = path.Clean(text)
		globs = append(globs, newGlob(text, "*?", "[]{}"))
		if strings.Contains(text, "[") && hasOnlyClasses(text) {
			globs = append(globs, newGlob(text, "*?[]", "{}"))
		}
	}
	return globs
}

func hasOnlyClasses(text string) bool {
	for segment := range strings.SplitSeq(text, "/") {
		if _, valid := tokenize(segment); !valid {
			return false
		}
	}
	return true
}

func newGlob(text, wildcards, plain string) glob {
	g := glob{text: text, prefix: text, literal: true}
	if first := strings.IndexAny(text, wildcards); first >= 0 {
		// A ** can stand for nothing, and takes a slash with it.
		g.prefix = strings.TrimSuffix(text[:first], "/")
		g.suffix, g.literal = strings.TrimPrefix(text[strings.LastIndexAny(text, wildcards)+1:], "/"), false
	}
	for _, char := range plain {
		g.text = strings.ReplaceAll(g.text, string(char), `\`+string(char))
	}
	return g
}

func (g glob) matches(folded string) bool {
	rest, starts := strings.CutPrefix(folded, g.prefix)
	switch {
	case !starts:
		return false
	case g.literal || g.text[len(g.prefix):] == "/**":
		return rest == "" || rest[0] == '/'
	}
	return strings.HasSuffix(folded, g.suffix) && matchSegments(g.text, folded)
}

// matchSegments gives doublestar one name at a time, since it would let a class such as [!a] match a slash.
func matchSegments(pattern, rel string) bool {
	var afterStars, retry string
	starred := false
	for rel != "" {
		segment, morePattern, _ := strings.Cut(pattern, "/")
		name, moreNames, _ := strings.Cut(rel, "/")
		switch {
		case segment == "**":
			starred, afterStars, retry, pattern = true, morePattern, rel, morePattern
		case pattern != "" && doublestar.MatchUnvalidated(segment, name):
			pattern, rel = morePattern, moreNames
		case !starred:
			return false
		default:
			_, retry, _ = strings.Cut(retry, "/")
			pattern, rel = afterStars, retry
		}
	}
	return strings.ReplaceAll(pattern+"/", "**/", "") == "" || pattern == ""
}

// Covers reports whether a path from the root lies in the set.
func (s Set) Covers(rel string) bool {
	return len(NewIndex([]Set{s}).Covering(rel)) > 0
}

// Index finds the sets that cover a path, in time that depends on the path's depth and not on the number of sets.
type Index struct {
	byPlace map[string][]indexed // by the deepest whole path that a glob starts with
}

type indexed struct {
	glob
	set int
}

// NewIndex prepares sets for many paths.
func NewIndex(sets []Set) Index {
	index := Index{map[string][]indexed{}}
	for i, set := range sets {
		for _, pattern := range set {
			for _, g := range globsOf(pattern) {
				place := g.prefix
				if !g.literal && !strings.HasPrefix(g.text, place+"/") {
					place = parent(place)
				}
				index.byPlace[place] = append(index.byPlace[place], indexed{g, i})
			}
		}
	}
	return index
}

func parent(rel string) string { return rel[:max(strings.LastIndexByte(rel, '/'), 0)] }

// Covering returns the positions of the sets that cover a path, in no order and perhaps repeated.
func (x Index) Covering(rel string) (sets []int) {
	folded := page.Fold(rel)
	for place := folded; ; place = parent(place) {
		for _, entry := range x.byPlace[place] {
			if entry.matches(folded) {
				sets = append(sets, entry.set)
			}
		}
		if place == "" {
			return sets
		}
	}
}
