package provenance

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"guardrails/internal/feedback"
)

// words splits a line into names and single other characters, up to its comment. A string is one word.
func (l line) words() (words []string) {
	comment := "//"
	if slices.Contains([]string{".py", ".rb", ".sh"}, path.Ext(l.Path)) {
		comment = "#"
	}
	text := strings.TrimSpace(l.text)
	if discarded, call, assigns := strings.Cut(text, " = "); assigns && strings.Trim(discarded, "_, ") == "" {
		text = call // to say that a result is ignored changes nothing
	}
	for text != "" && !strings.HasPrefix(text, comment) {
		end := max(len(text)-len(strings.TrimLeftFunc(text, inName)), 1)
		if strings.ContainsRune("\"'`", rune(text[0])) {
			for ; end < len(text) && text[end] != text[0]; end++ {
				if text[end] == '\\' {
					end++
				}
			}
			end = min(end+1, len(text))
		}
		words, text = append(words, text[:end]), strings.TrimSpace(text[end:])
	}
	return words
}

func inName(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

// shape is a line's code with its names left out.
func shape(l line) string {
	words := l.words()
	for i, word := range words {
		if first := []rune(word)[0]; inName(first) && !unicode.IsDigit(first) && !slices.Contains([]string{"true", "false", "True", "False"}, word) {
			words[i] = "_"
		}
	}
	return l.Path + "\x00" + strings.Join(words, " ")
}

// pairRenamed gives partners to the lines in which only a comment or a name has changed. A name counts as
// changed if the same one replaces it on several lines, and nowhere the reverse: one line alone is an edit.
func pairRenamed(now, before []line, partners []int) {
	taken := make([]bool, len(before))
	var added, removed []int
	for i, partner := range partners {
		if partner < 0 {
			added = append(added, i)
		} else {
			taken[partner] = true
		}
	}
	for i := range before {
		if !taken[i] {
			removed = append(removed, len(now)+i)
		}
	}
	all := slices.Concat(now, before)
	alike := feedback.Pair(added, removed, func(i int) string { return shape(all[i]) })
	swaps, lines := make([][][2]string, len(added)), map[[2]string]int{}
	for i, partner := range alike {
		if partner < 0 {
			continue
		}
		old := all[removed[partner]].words()
		for at, word := range now[added[i]].words() {
			if swap := [2]string{old[at], word}; word != old[at] && !slices.Contains(swaps[i], swap) {
				swaps[i] = append(swaps[i], swap)
				lines[swap]++
			}
		}
	}
	for i, partner := range alike {
		if partner >= 0 && !slices.ContainsFunc(swaps[i], func(s [2]string) bool { return lines[s] < 2 || lines[[2]string{s[1], s[0]}] > 0 }) {
			partners[added[i]] = removed[partner] - len(now)
		}
	}
}
