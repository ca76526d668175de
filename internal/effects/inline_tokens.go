package effects

import (
	"strings"
)

// language is a scripting language whose one-liners we read.
type language int

const (
	python language = iota
	javascript
	ruby
	perl
)

type tokenKind int

const (
	endOfCode tokenKind = iota
	identifier
	quoted
	template // a string with expressions in it
	backquoted
	symbol
)

type token struct {
	kind tokenKind
	text string
}

func isNameByte(b byte) bool {
	return b == '_' || b == '$' || b >= '0' && b <= '9' || b >= 'a' && b <= 'z' || b >= 'A' && b <= 'Z' || b >= 0x80
}

// tokenize drops comments and turns each line end into a semicolon.
func tokenize(code string, lang language) []token {
	var tokens []token
	for code != "" {
		var next token
		size := 1
		switch char := code[0]; {
		case char == '#' && lang != javascript || strings.HasPrefix(code, "//") && lang == javascript:
			if size = strings.IndexByte(code, '\n'); size < 0 {
				size = len(code)
			}
		case char == '\n':
			next = token{symbol, ";"}
		case char == ' ' || char == '\t' || char == '\r':
		case char == '"' || char == '\'' || char == '`':
			prefix := ""
			if last := len(tokens) - 1; lang == python && last >= 0 && tokens[last].kind == identifier &&
				len(tokens[last].text) <= 2 && strings.Trim(tokens[last].text, "rbfu") == "" {
				prefix, tokens = tokens[last].text, tokens[:last]
			}
			next, size = scanString(code, prefix, lang)
		case isNameByte(char):
			for size < len(code) && isNameByte(code[size]) {
				size++
			}
			next = token{identifier, code[:size]}
		case strings.HasPrefix(code, "==") || strings.HasPrefix(code, "=>") || strings.HasPrefix(code, "+=") || strings.HasPrefix(code, "::"):
			size = 2
			next = token{symbol, strings.Replace(code[:2], "::", ".", 1)}
		default:
			next = token{symbol, code[:1]}
		}
		if code = code[size:]; next.kind != endOfCode {
			tokens = append(tokens, next)
		}
	}
	return tokens
}

func scanString(code, prefix string, lang language) (token, int) {
	quote := code[:1]
	if triple := strings.Repeat(quote, 3); lang == python && strings.HasPrefix(code, triple) {
		quote = triple
	}
	kind := quoted
	switch {
	case quote == "`" && lang != javascript:
		kind = backquoted
	case quote == "`" || strings.Contains(prefix, "f") || quote == `"` && lang >= ruby:
		kind = template
	}
	raw := strings.Contains(prefix, "r") || quote == "'" && lang >= ruby
	var text strings.Builder
	for i := len(quote); i < len(code); i++ {
		if strings.HasPrefix(code[i:], quote) {
			return token{kind, text.String()}, i + len(quote)
		}
		char := code[i]
		if char == '\\' && i+1 < len(code) {
			i++
			if at := strings.IndexByte("ntr\\'\"`", code[i]); at >= 0 && !raw {
				char = "\n\t\r\\'\"`"[at]
			} else {
				text.WriteByte('\\')
				char = code[i]
			}
		}
		text.WriteByte(char)
	}
	return token{kind, text.String()}, len(code)
}
