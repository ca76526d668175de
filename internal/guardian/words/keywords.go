package words

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
)

// Keywords are the stems that a text uses most, without its function words and numbers. Of equals, the earlier comes first.
func Keywords(text string, limit int) []string {
	var stems []string
	uses := map[string]int{}
	for _, word := range Split(text) {
		if len(word) < 2 || isStopWord(word) || !strings.ContainsFunc(word, unicode.IsLetter) {
			continue
		}
		stem := Stem(word)
		if uses[stem]++; uses[stem] == 1 {
			stems = append(stems, stem)
		}
	}
	slices.SortStableFunc(stems, func(a, b string) int { return cmp.Compare(uses[b], uses[a]) })
	return stems[:min(len(stems), limit)]
}
