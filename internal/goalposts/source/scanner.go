package source

import "strings"

const (
	slashComments = Go | JavaScript | Terraform | Rust | Java | C
	hashComments  = Python | Shell | YAML | Terraform | Dockerfile | Ruby | TOML
)

type scanner struct {
	language Language
	text     string
	code     []byte
	comments []Span

	lastCode  int      // one past the last byte of code that is not white space
	lineStart int      // of the line being scanned
	heredocs  []string // terminators of the documents that start on the next line
	// unclosed holds, for a quote, the end of a line on which it has no partner, so that no line is searched twice.
	unclosed [128]int
}

func (s *scanner) run() {
	for i := 0; i < len(s.text); {
		if end := s.commentEnd(i); end > i {
			s.comments = append(s.comments, Span{i, end})
			for ; i < end; i++ {
				if s.code[i] != '\n' {
					s.code[i] = ' '
				}
			}
		} else if end := s.literalEnd(i); end > i {
			for ; i < end; i++ {
				s.code[i] = '"'
			}
			s.lastCode = end
		} else {
			i = s.step(i)
		}
	}
}

// step passes over plain code.
func (s *scanner) step(i int) int {
	switch c := s.text[i]; {
	case c == '\n':
		s.lineStart = i + 1
		return i + 1
	case c == ' ' || c == '\t':
		return i + 1
	case c == '\\' && s.language == Shell:
		i++
	case strings.HasPrefix(s.text[i:], "<<") && s.language.Is(Shell|Ruby|Terraform|Dockerfile):
		i = s.noteHeredoc(i+2) - 1
	}
	s.lastCode = min(i+1, len(s.text))
	return s.lastCode
}

func (s *scanner) commentEnd(i int) int {
	rest := s.text[i:]
	switch {
	case rest[0] == '#' && s.language.Is(hashComments) && s.hashStartsComment(i),
		strings.HasPrefix(rest, "//") && s.language.Is(slashComments):
		return s.lineEnd(i)
	case strings.HasPrefix(rest, "/*") && s.language.Is(slashComments):
		return s.after(i+2, "*/")
	case strings.HasPrefix(rest, "<!--") && s.language == JavaScript:
		return s.after(i+4, "-->")
	case strings.HasPrefix(rest, "=begin") && s.language == Ruby && i == s.lineStart:
		return s.after(i, "\n=end")
	}
	return i
}

func (s *scanner) hashStartsComment(i int) bool {
	switch s.language {
	case Dockerfile:
		return s.lastCode <= s.lineStart
	case Shell, YAML:
		return i == 0 || strings.IndexByte(" \t\n;", s.text[i-1]) >= 0
	default:
		return true
	}
}

func (s *scanner) lineEnd(i int) int {
	if n := strings.IndexByte(s.text[i:], '\n'); n >= 0 {
		return i + n
	}
	return len(s.text)
}

// after returns the offset past the next closer, or the end of the text.
func (s *scanner) after(i int, closer string) int {
	if n := strings.Index(s.text[i:], closer); n >= 0 {
		return i + n + len(closer)
	}
	return len(s.text)
}

// noteHeredoc reads the terminator that follows "<<" and returns where plain code goes on.
func (s *scanner) noteHeredoc(i int) int {
	skip := func(from int, set string) int { return len(s.text) - len(strings.TrimLeft(s.text[from:], set)) }
	start := skip(i, "-~")
	if s.language == Shell {
		start = skip(start, " ")
	}
	name := skip(start, `'"\`)
	end := WordEnd(s.text, name)
	word := s.text[name:end]
	// A lower-case word with no quotes is more likely the operand of a shift, and "<<<" is a here-string.
	if word == "" || word[0] <= '9' || name == start && word != strings.ToUpper(word) || i > 2 && s.text[i-3] == '<' {
		return skip(i, "<")
	}
	s.heredocs = append(s.heredocs, word)
	if name > start && end < len(s.text) && s.text[end] == s.text[start] {
		end++
	}
	return end
}

// heredocEnd returns the end of the documents that follow the line break at i.
func (s *scanner) heredocEnd(i int) int {
	for len(s.heredocs) > 0 && i < len(s.text) {
		end := s.lineEnd(i + 1)
		if strings.TrimSpace(s.text[i:end]) == s.heredocs[0] {
			s.heredocs = s.heredocs[1:]
		}
		i = end
	}
	return i
}

// blockScalarEnd returns the end of the YAML block scalar, if any, that follows the line break at i.
// A workflow's run: block stays code, since the shell linter reads its comments.
func (s *scanner) blockScalarEnd(i int) int {
	line := string(s.code[s.lineStart:i])
	entry := strings.TrimLeft(line, " -")
	header := strings.TrimRight(entry, " +-123456789")
	if header != "|" && header != ">" && !strings.HasSuffix(header, " |") && !strings.HasSuffix(header, " >") ||
		strings.HasPrefix(entry, "run:") {
		return i
	}
	indent := len(line) - len(entry)
	if len(header) == 1 {
		indent = len(line) - len(strings.TrimLeft(line, " "))
	}
	for i < len(s.text) {
		end := s.lineEnd(i + 1)
		next := s.text[i+1 : end]
		if body := strings.TrimLeft(next, " "); body != "" && len(next)-len(body) <= indent {
			break
		}
		i = end
	}
	return i
}
