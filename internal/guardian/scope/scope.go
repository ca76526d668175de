// Package scope holds the patterns that claims and handoffs name files by: reading them, matching paths,
// and deciding whether two of them can ever match the same path.
package scope

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"guardrails/internal/safefile"
)

// Limits that keep the comparison of two sets quick.
const (
	MaxPatterns     = 1000 // in a set, with braces expanded
	maxLength       = 1024
	maxAlternatives = 256
)

// Set is a list of patterns from the root, each as Parse leaves it.
type Set []string

// Parse reads patterns that were typed in dir, which lies in the worktree at root. A folder becomes all below it.
func Parse(root, dir string, typed []string) (Set, error) {
	var set Set
	seen, count := map[string]bool{}, 0
	for _, text := range typed {
		pieces := []string{text}
		if _, err := os.Lstat(filepath.Join(dir, text)); err != nil && strings.Contains(text, ",") {
			pieces = splitOutsideBraces(text)
		}
		for _, piece := range pieces {
			pattern, err := clean(root, dir, strings.TrimSpace(piece))
			if err != nil {
				return nil, fmt.Errorf("the scope %.100q %w", piece, err)
			}
			if !seen[pattern] {
				seen[pattern], set, count = true, append(set, pattern), count+len(expand(pattern))
			}
		}
		if count > MaxPatterns {
			return nil, fmt.Errorf("more than %d scopes\nhint: name a folder, or put the pattern in quotes so that the shell leaves it alone", MaxPatterns)
		}
	}
	return set, nil
}

// Fills returns the folder of which the set lists every entry, as a shell does for an unquoted FOLDER/**, or "".
func (s Set) Fills(root string) string {
	if len(s) < 2 {
		return ""
	}
	dir := path.Dir(strings.TrimSuffix(s[0], "/**"))
	entries, err := os.ReadDir(filepath.Join(root, dir))
	if err != nil || slices.Contains(s, path.Join(dir, "**")) || slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		name := path.Join(dir, entry.Name())
		return entry.Name()[0] != '.' && !slices.Contains(s, name) && !slices.Contains(s, name+"/**")
	}) || len(entries) == 0 {
		return ""
	}
	return dir
}

func clean(root, dir, text string) (string, error) {
	text = strings.ReplaceAll(text, `\`, "/")
	switch {
	case text == "":
		return "", errors.New("is empty")
	case len(text) > maxLength:
		return "", fmt.Errorf("is longer than %d bytes", maxLength)
	case !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl):
		return "", errors.New("holds a control character, or is not UTF-8")
	case text[0] == '!':
		return "", errors.New("is an exclusion, which a scope cannot have")
	case len(expand(text)) > maxAlternatives:
		return "", fmt.Errorf("has more than %d alternatives", maxAlternatives)
	}
	// The part before the first wildcard is a real path, whose symlinks the guards will have followed too.
	fixed, rest := text, ""
	if at := strings.IndexAny(text, "*?{"); at >= 0 {
		cut := strings.LastIndexByte(text[:at], '/') + 1
		fixed, rest = text[:cut], text[cut:]
	}
	if !filepath.IsAbs(fixed) {
		fixed = filepath.Join(dir, fixed)
	}
	rel, err := filepath.Rel(root, safefile.Resolve(filepath.Clean(fixed)))
	if err != nil || !filepath.IsLocal(rel) || strings.HasPrefix(text, "~/") || rest != "" && slices.ContainsFunc(expand(rest), climbs) {
		return "", errors.New("leads out of the repository")
	}
	pattern := path.Join(filepath.ToSlash(rel), rest)
	if info, err := os.Stat(fixed); strings.HasSuffix(text, "/") || rest == "" && (err == nil && info.IsDir() || err != nil && !looksLikeFile(pattern)) {
		pattern = path.Join(pattern, "**")
	}
	return pattern, nil
}

func climbs(pattern string) bool {
	return strings.HasPrefix(pattern, "/") || slices.Contains(strings.Split(pattern, "/"), "..")
}

// looksLikeFile judges a path that does not exist yet. To take it for a folder is safe, but would
// set main.go against **/*.py.
func looksLikeFile(rel string) bool { return strings.LastIndexByte(path.Base(rel), '.') > 0 }

func splitOutsideBraces(text string) (pieces []string) {
	depth, start := 0, 0
	for i, char := range text {
		switch {
		case char == '{':
			depth++
		case char == '}' && depth > 0:
			depth--
		case char == ',' && depth == 0:
			pieces, start = append(pieces, text[start:i]), i+1
		}
	}
	return append(pieces, text[start:])
}

// expand resolves braces as a shell does, where those with no comma are plain text. It stops once past the limit.
func expand(pattern string) []string {
	var opened []int
	for i, char := range pattern {
		if char == '{' {
			opened = append(opened, i)
		}
		if char != '}' || len(opened) == 0 {
			continue
		}
		start := opened[len(opened)-1]
		opened = opened[:len(opened)-1]
		if choices := splitOutsideBraces(pattern[start+1 : i]); len(choices) > 1 {
			var all []string
			for _, choice := range choices {
				if all = append(all, expand(pattern[:start]+choice+pattern[i+1:])...); len(all) > maxAlternatives {
					break
				}
			}
			return all
		}
	}
	return []string{pattern}
}

func (s Set) String() string { return strings.Join(s, " ") }
