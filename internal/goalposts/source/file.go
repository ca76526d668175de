// Package source tells code from comments and literals. It accepts half-finished files and fragments,
// which a parser would refuse, and takes time linear in their size.
package source

import (
	"slices"
	"strings"
)

// File is scanned text. An offset means the same place in Text and in Code.
type File struct {
	Language Language
	Text     string // without a BOM or carriage returns
	// Code is Text with comments as spaces and each literal, its line breaks too, as a run of double quotes.
	Code     string
	Comments []Span

	lineStarts []int
}

// Span is a range of offsets.
type Span struct{ Start, End int }

// Clean returns content without a BOM or the carriage returns of CRLF.
func Clean(content []byte) string {
	return strings.ReplaceAll(strings.TrimPrefix(string(content), "\ufeff"), "\r\n", "\n")
}

// Scan splits a file. In an unknown language everything is code.
func Scan(path string, content []byte) *File {
	text := Clean(content)
	s := scanner{language: LanguageOf(path, text), text: text, code: []byte(text)}
	if s.language != 0 {
		s.run()
	}
	file := &File{Language: s.language, Text: text, Code: string(s.code), Comments: s.comments, lineStarts: []int{0}}
	for i := range len(text) {
		if text[i] == '\n' {
			file.lineStarts = append(file.lineStarts, i+1)
		}
	}
	return file
}

// Uncommented returns Text with its comments as spaces.
func (f *File) Uncommented() []byte {
	text := []byte(f.Text)
	for _, comment := range f.Comments {
		copy(text[comment.Start:], f.Code[comment.Start:comment.End])
	}
	return text
}

// Line returns the number of the line that holds an offset, from 1.
func (f *File) Line(offset int) int {
	line, _ := slices.BinarySearch(f.lineStarts, offset+1)
	return line
}

// LineSpan returns a line without its line break. It is empty for a line that the file does not have.
func (f *File) LineSpan(line int) Span {
	switch {
	case line < 1 || line > len(f.lineStarts):
		return Span{}
	case line == len(f.lineStarts):
		return Span{f.lineStarts[line-1], len(f.Text)}
	}
	return Span{f.lineStarts[line-1], f.lineStarts[line] - 1}
}

// Closer returns the offset of the bracket that closes the one at open, or the length of the code.
func Closer(code string, open int) int {
	depth := 0
	for i := open; i < len(code); i++ {
		if depth += Nesting(code[i]); depth <= 0 {
			return i
		}
	}
	return len(code)
}

// Nesting is 1 for an opening bracket, -1 for a closing one and otherwise 0.
func Nesting(c byte) int {
	switch c {
	case '(', '[', '{':
		return 1
	case ')', ']', '}':
		return -1
	}
	return 0
}

// IsWordByte reports whether a byte can be part of an identifier or a number.
func IsWordByte(c byte) bool {
	return c == '_' || c >= 0x80 || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}

// WordEnd returns the offset after the identifier or number that starts at i.
func WordEnd(text string, i int) int {
	for i < len(text) && IsWordByte(text[i]) {
		i++
	}
	return i
}

// Words lists the identifiers and numbers of a text.
func Words(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r < 0x80 && r >= 0 && !IsWordByte(byte(r)) })
}

// Squash removes all white space, so that text compares equal however it is laid out.
func Squash(text string) string {
	return strings.Join(strings.Fields(text), "")
}

// HasAnyPrefix reports whether text starts with one of the prefixes.
func HasAnyPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

// ContainsAny reports whether text holds one of the parts.
func ContainsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}
