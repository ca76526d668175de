package scope

import (
	"slices"
	"strings"
	"unicode"
)

// Compiled is a set that is ready to be compared with many others.
type Compiled []shape

type shape struct {
	glob
	pattern  string
	segments [][]token // nil for a **
}

// token is a star, or one character out of some ranges.
type token struct {
	star, negated bool
	ranges        [][2]rune
}

// Compile prepares the set for Overlap.
func (s Set) Compile() (compiled Compiled) {
	for _, pattern := range s {
		for _, g := range globsOf(pattern) {
			sh := shape{glob: g, pattern: pattern}
			for segment := range strings.SplitSeq(g.text, "/") {
				tokens, _ := tokenize(segment)
				if segment == "**" {
					tokens = nil
				}
				sh.segments = append(sh.segments, tokens)
			}
			compiled = append(compiled, sh)
		}
	}
	return compiled
}

// Overlap returns a pattern of each set such that some path, which need not exist, matches both.
func (c Compiled) Overlap(other Compiled) (ours, theirs string, overlap bool) {
	for i := range c {
		for j := range other {
			if a, b := &c[i], &other[j]; a.overlaps(b) {
				return a.pattern, b.pattern, true
			}
		}
	}
	return "", "", false
}

// Overlaps is Overlap for a single comparison.
func (s Set) Overlaps(other Set) bool {
	_, _, overlap := s.Compile().Overlap(other.Compile())
	return overlap
}

func (a *shape) overlaps(b *shape) bool {
	if !strings.HasPrefix(a.prefix, b.prefix) && !strings.HasPrefix(b.prefix, a.prefix) {
		return false
	}
	return a.holds(b) || b.holds(a) ||
		intersect(a.segments, b.segments, func(segment []token) bool { return segment == nil }, segmentsMeet)
}

// holds reports whether b names something below a, which shows that a is a folder after all.
func (a *shape) holds(b *shape) bool {
	return a.literal && strings.HasPrefix(b.text, a.text+"/")
}

func segmentsMeet(a, b []token) bool {
	return intersect(a, b, func(t token) bool { return t.star }, tokensMeet)
}

// intersect reports whether two sequences can match the same text, where a star matches any run of items.
// It serves for the names in a path and for the characters in a name, in time len(a) × len(b).
func intersect[T any](a, b []T, star func(T) bool, meet func(T, T) bool) bool {
	// In row i, reached[j] says that a[:i] and b[:j] can match the same start.
	reached, next := make([]bool, len(b)+1), make([]bool, len(b)+1)
	reached[0] = true
	for i := 0; ; i++ {
		for j := range reached {
			if !reached[j] {
				continue
			}
			inA, inB := i < len(a), j < len(b)
			switch {
			case inA && star(a[i]), inB && star(b[j]):
				// The star ends here, or takes in the other side's next item.
				next[j] = next[j] || inA
				if inB {
					reached[j+1] = true
				}
			case inA && inB && meet(a[i], b[j]):
				next[j+1] = true
			}
		}
		if i == len(a) {
			return reached[len(b)]
		}
		reached, next = next, reached
		clear(next)
	}
}

// tokensMeet need only try the characters at which one of the two starts to match.
func tokensMeet(a, b token) bool {
	both := func(char rune) bool {
		return char != '/' && char <= unicode.MaxRune && a.matches(char) && b.matches(char)
	}
	edge := func(span [2]rune) bool { return both(span[0]) || both(span[1]+1) }
	return slices.ContainsFunc(a.ranges, edge) || slices.ContainsFunc(b.ranges, edge) || both(1) || both('/'+1)
}

func (t token) matches(char rune) bool {
	return t.negated != slices.ContainsFunc(t.ranges, func(span [2]rune) bool { return span[0] <= char && char <= span[1] })
}

// tokenize reads one name of a glob. It is not valid if a bracket opens no class that could match.
func tokenize(segment string) (tokens []token, valid bool) {
	tokens = []token{}
	chars := []rune(segment)
	for i := 0; i < len(chars); i++ {
		switch char := chars[i]; char {
		case '*':
			tokens = append(tokens, token{star: true})
		case '?':
			tokens = append(tokens, token{negated: true})
		case '[':
			length := slices.Index(chars[i:], ']')
			class, valid := parseClass(chars[i+1 : i+max(length, 1)])
			if !valid {
				return nil, false
			}
			tokens, i = append(tokens, class), i+length
		default:
			if char == '\\' && i+1 < len(chars) {
				i++
			}
			tokens = append(tokens, token{ranges: [][2]rune{{chars[i], chars[i]}}})
		}
	}
	return tokens, true
}

func parseClass(chars []rune) (class token, valid bool) {
	if len(chars) > 0 && (chars[0] == '!' || chars[0] == '^') {
		class.negated, chars = true, chars[1:]
	}
	for i := 0; i < len(chars); i++ {
		span := [2]rune{chars[i], chars[i]}
		if i+2 < len(chars) && chars[i+1] == '-' {
			span[1], i = chars[i+2], i+2
		}
		if span[0] > span[1] {
			return class, false
		}
		class.ranges = append(class.ranges, span)
	}
	return class, len(chars) > 0 && !slices.Contains(chars, '{') && !slices.Contains(chars, '}')
}
