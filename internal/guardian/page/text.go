// Package page reads and edits the protocol's markdown files as people type them. It parses no markdown,
// so that the hooks can import it.
package page

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

const bom = "\ufeff"

// Text returns a file without its BOM, and with Unix line ends.
func Text(data []byte) string {
	return strings.ReplaceAll(strings.ReplaceAll(strings.TrimPrefix(string(data), bom), "\r\n", "\n"), "\r", "\n")
}

// Fold makes the spellings of a name or path equal that differ in letter case, or in how an accent is encoded.
func Fold(text string) string {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return norm.NFC.String(strings.ToLower(text))
		}
	}
	return strings.ToLower(text)
}

// Key reduces a label or keyword to its lowercase letters and digits: "Work-item" and "**Situação**" give
// "workitem" and "situacao".
func Key(label string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, norm.NFD.String(label))
}

// OneLine makes someone's text safe to show in a message or a table.
func OneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || steers(r) }), " ")
}

// Printable makes someone's text safe to show as it is laid out.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if steers(r) && r != '\n' && r != '\t' {
			return ' '
		}
		return r
	}, text)
}

// steers is true of the characters that a terminal obeys.
func steers(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) }

// Prose yields the numbered lines of a text that lie outside fenced code blocks.
func Prose(text string) func(yield func(int, string) bool) {
	return func(yield func(int, string) bool) {
		number, fence := 0, ""
		for line := range strings.Lines(text) {
			number++
			bare := strings.TrimSpace(line)
			switch {
			case fence != "":
				if strings.HasPrefix(bare, fence) && strings.Trim(bare, fence[:1]) == "" {
					fence = ""
				}
			case strings.HasPrefix(bare, "~~~"), strings.HasPrefix(bare, "```") && !strings.Contains(strings.TrimLeft(bare, "`"), "`"):
				fence = bare[:len(bare)-len(strings.TrimLeft(bare, bare[:1]))]
			case !yield(number, bare):
				return
			}
		}
	}
}

// Labelled finds the first line that gives one of the keys a value, such as "Mode: shared", "- **Mode**: shared"
// or a table's row. Its number is 0 if there is none.
func Labelled(text string, keys ...string) (value string, number int) {
	for number, line := range Prose(text) {
		line = strings.TrimPrefix(line, "|")
		at := strings.IndexAny(line, ":|")
		if at < 0 || at > 40 {
			continue
		}
		for _, key := range keys {
			if value = strings.Trim(line[at+1:], " \t*_`|\"'"); Key(line[:at]) == key && value != "" {
				return value, number
			}
		}
	}
	return "", 0
}
