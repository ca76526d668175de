package source

import (
	"strings"
	"unicode/utf8"
)

// literalEnd returns the end of the literal that starts at i, or i.
func (s *scanner) literalEnd(i int) int {
	switch s.text[i] {
	case '\n':
		if s.language == YAML && s.lastCode > s.lineStart && s.code[s.lastCode-1] != '"' {
			return s.blockScalarEnd(i)
		}
		return s.heredocEnd(i)
	case '"', '\'':
		return s.quotedEnd(i)
	case '`':
		if s.language == Go {
			return s.after(i+1, "`")
		}
		if s.language == JavaScript {
			return s.interpolatedEnd(i, "${", '}')
		}
	case '/':
		if s.language.Is(JavaScript|Ruby) && s.expectsOperand() {
			return s.oneLineEnd(i)
		}
	}
	return i
}

func (s *scanner) quotedEnd(i int) int {
	quote := s.text[i : i+1]
	if triple := strings.Repeat(quote, 3); strings.HasPrefix(s.text[i:], triple) && s.language.Is(Python|Java|TOML) {
		return s.escapedEnd(i+3, triple)
	}
	switch {
	case s.language == Dockerfile, s.language == YAML && !s.expectsOperand():
		return i
	case quote == "'":
		return s.singleQuotedEnd(i)
	case s.language == Shell:
		return s.interpolatedEnd(i, "$(", ')')
	case s.language == Terraform:
		return s.interpolatedEnd(i, "${", '}')
	case s.language == Ruby:
		return s.interpolatedEnd(i, "#{", '}')
	case s.language == Rust:
		prefix := strings.TrimRight(s.text[:i], "#")
		if strings.HasSuffix(prefix, "r") {
			return s.after(i+1, quote+s.text[len(prefix):i])
		}
		return s.escapedEnd(i+1, quote)
	case s.language == C && strings.HasSuffix(s.text[:i], "R"):
		const longestTag = 16
		if tag, _, found := strings.Cut(s.text[i+1:min(i+2+longestTag, len(s.text))], "("); found {
			return s.after(i+1, ")"+tag+quote)
		}
	}
	return s.oneLineEnd(i)
}

func (s *scanner) singleQuotedEnd(i int) int {
	switch {
	case s.language == Shell && strings.HasSuffix(s.text[:i], "$"):
		return s.escapedEnd(i+1, "'")
	case s.language == Shell:
		return s.after(i+1, "'")
	case s.language.Is(Rust|C|Java) && !strings.HasPrefix(s.text[i+1:], `\`):
		// Unless one character follows, this is a lifetime or a digit separator.
		if _, size := utf8.DecodeRuneInString(s.text[i+1:]); !strings.HasPrefix(s.text[i+1+size:], "'") {
			return i
		}
	}
	return s.oneLineEnd(i)
}

// expectsOperand tells a regular expression from a division, and a quoted YAML scalar from an apostrophe.
func (s *scanner) expectsOperand() bool {
	before := s.text[:s.lastCode]
	if s.language == YAML {
		return s.lastCode <= s.lineStart || strings.IndexByte(":-[{,", before[len(before)-1]) >= 0
	}
	return before == "" || strings.IndexByte("(,=:[!&|?{;~", before[len(before)-1]) >= 0 ||
		strings.HasSuffix(before, "return") || strings.HasSuffix(before, "=>")
}

// oneLineEnd returns the end of a literal that must close on its own line, or i if it does not.
func (s *scanner) oneLineEnd(start int) int {
	quote := s.text[start]
	if start < s.unclosed[quote] {
		return start
	}
	inClass := false
	i := start + 1
	for ; i < len(s.text) && s.text[i] != '\n'; i++ {
		switch c := s.text[i]; {
		case c == '\\' && (quote != '\'' || !s.language.Is(YAML|TOML)):
			i++
		case quote == '/' && (c == '[' || c == ']'):
			inClass = c == '['
		case c == quote && !inClass:
			return i + 1
		}
	}
	s.unclosed[quote] = i
	return start
}

func (s *scanner) escapedEnd(i int, closer string) int {
	for ; i < len(s.text); i++ {
		if s.text[i] == '\\' {
			i++
		} else if strings.HasPrefix(s.text[i:], closer) {
			return i + len(closer)
		}
	}
	return len(s.text)
}

// interpolatedEnd returns the end of a literal that can hold code, which can hold literals in turn.
func (s *scanner) interpolatedEnd(start int, opener string, closer byte) int {
	quote := s.text[start]
	awaited := []byte{quote}
	for i := start + 1; i < len(s.text); i++ {
		c, top := s.text[i], awaited[len(awaited)-1]
		switch {
		case c == '\\':
			i++
		case c == top:
			if awaited = awaited[:len(awaited)-1]; len(awaited) == 0 {
				return i + 1
			}
		case top == quote:
			if strings.HasPrefix(s.text[i:], opener) {
				awaited = append(awaited, closer)
				i++
			}
		case c == quote:
			awaited = append(awaited, quote)
		case c == opener[1]:
			awaited = append(awaited, closer)
		case c == '\'' || c == '"':
			i = max(i, s.oneLineEnd(i)-1)
		}
	}
	return len(s.text)
}
