// Package words says what counts as a word and as an identifier, alike for pages and for queries.
package words

import (
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Fold takes letter case and accents out of a text.
func Fold(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return strings.ToLower(text)
	}
	bare := strings.Map(func(r rune) rune {
		switch {
		case r >= 0x300 && r <= 0x36f: // the accents of Latin, Greek and Cyrillic; in other scripts, marks are letters
			return -1
		case r == 'ς':
			return 'σ'
		}
		return unicode.ToLower(r)
	}, norm.NFKD.String(text))
	return norm.NFC.String(strings.ReplaceAll(bare, "ß", "ss"))
}

func inWord(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || r >= 0x300 && unicode.IsMark(r)
}

// unspaced is true of the scripts in which spaces do not set words apart.
func unspaced(r rune) bool {
	return r >= 0xe00 && (r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai))
}

// Split returns a text's folded words. Each character of an unspaced script counts as one.
func Split(text string) (words []string) {
	for run := range strings.FieldsFuncSeq(Fold(text), func(r rune) bool { return !inWord(r) }) {
		for run != "" {
			end := strings.IndexFunc(run, unspaced)
			if end < 0 {
				end = len(run)
			} else if end == 0 {
				_, end = utf8.DecodeRuneInString(run)
			}
			words, run = append(words, run[:end]), run[end:]
		}
	}
	return words
}

// Searchable is a text as the full-text index is given it: its words, and then the parts of those in camelCase.
func Searchable(text string) string {
	all := Split(text)
	for run := range strings.FieldsFuncSeq(text, func(r rune) bool { return !inWord(r) }) {
		if parts := humps(run); len(parts) > len(run) {
			all = append(all, Split(parts)...)
		}
	}
	return Singular(strings.Join(all, " "))
}

// plurals are those of Portuguese that an English stemmer does not take off.
var plurals = sync.OnceValue(func() *strings.Replacer {
	return strings.NewReplacer("coes ", "cao ", "soes ", "sao ", "droes ", "drao ", "gioes ", "giao ", "nioes ", "niao ", "veis ", "vel ", "gens ", "gem ",
		"cais ", "cal ", "iais ", "ial ", "nais ", "nal ", "rais ", "ral ", "tais ", "tal ", "uais ", "ual ")
})

// Singular gives one form to a Portuguese noun's singular and plural, in folded words with single spaces.
func Singular(words string) string {
	return strings.TrimSuffix(plurals().Replace(words+" "), " ")
}

// humps puts spaces between the parts of a word in camelCase.
func humps(word string) string {
	var parts strings.Builder
	previous, done := rune(0), 0
	for at, r := range word {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			parts.WriteString(word[done:at])
			parts.WriteByte(' ')
			done = at
		}
		previous = r
	}
	return parts.String() + word[done:]
}
