// Package suppress finds the comments and attributes that silence a linter, a type checker or coverage.
package suppress

import (
	"slices"
	"strings"

	"guardrails/internal/goalposts/source"
)

// Scope is how much code a suppression covers, in rising order.
type Scope int

// The scopes. A block is a function, or the code up to a matching directive.
const (
	Line Scope = iota
	Block
	File
)

// Expected is the one rule of a directive that fails when it has nothing to silence.
const Expected = "expected error"

// longestDirective bounds the work for each candidate, whatever the length of its line.
const longestDirective = 1000

// Suppression is one directive in a file.
type Suppression struct {
	Line      int
	Tool      string
	Scope     Scope
	Rules     []string // none means every rule
	HasReason bool
	Text      string // the directive without its reason
	Target    string // the line of code that it applies to, without white space
}

// Find lists a file's suppressions.
func Find(file *source.File) []Suppression {
	f := finder{file: file, firstCode: len(file.Code) - len(strings.TrimLeft(file.Code, " \t\n"))}
	for _, comment := range file.Comments {
		f.inComment(comment)
	}
	if file.Language.Is(source.Rust | clike | python) {
		for i := range len(file.Code) {
			if file.Code[i] == '#' || file.Code[i] == '@' {
				f.inCode(i)
			}
		}
	}
	return f.found
}

type finder struct {
	file      *source.File
	firstCode int
	nextCode  int // the first code after the latest directive on a line of its own
	found     []Suppression
}

// inComment looks at the start of a comment. After code it also looks past each further # or //, as in
// "# type: ignore # noqa". On a line of its own, that would be prose about a directive.
func (f *finder) inComment(comment source.Span) {
	text := f.file.Text[comment.Start:comment.End]
	trailing := f.followsCode(comment.Start)
	if strings.HasPrefix(text, "//\t") { // a code block in a doc comment
		return
	}
	body := strings.TrimLeft(text[1:], "/*!- \t\n")
	f.match(commentDirectives, comment.Start, body)
	f.matchInlineConfig(comment.Start, text)
	for i := len(text) - len(body) + 1; i < len(text); i++ {
		switch c := text[i]; {
		case text[i-1] != ' ' && text[i-1] != '\t' && text[i-1] != '\n':
		case c == '#' && f.file.Language == golang && trailing:
			f.match(commentDirectives, comment.Start, text[i:])
		case trailing && (c == '#' || strings.HasPrefix(text[i:], "//")):
			f.match(commentDirectives, comment.Start, strings.TrimLeft(text[i+1:], "/ "))
		case strings.HasPrefix(body, "shellcheck ") && strings.HasPrefix(text[i:], "disable=") &&
			i > len(text)-len(body)+len("shellcheck "):
			f.match(commentDirectives, comment.Start, "shellcheck "+text[i:min(len(text), i+longestDirective)])
		}
	}
}

// matchInlineConfig reads /* eslint rule: "off" */.
func (f *finder) matchInlineConfig(offset int, comment string) {
	body, isBlock := strings.CutPrefix(comment, "/*")
	settings, isConfig := strings.CutPrefix(strings.TrimSpace(body), "eslint ")
	if !isBlock || !isConfig || f.file.Language != script {
		return
	}
	for setting := range strings.SplitSeq(settings, ",") {
		rule, level, _ := strings.Cut(setting, ":")
		if source.HasAnyPrefix(strings.TrimLeft(level, ` ["'`), "off", "0") {
			f.match(commentDirectives, offset, "eslint-disable "+strings.Trim(rule, ` "'`))
		}
	}
}

func (f *finder) inCode(offset int) {
	code := f.file.Code[offset:min(offset+longestDirective, len(f.file.Code))]
	end := strings.IndexByte(code+"\n", '\n')
	if open := strings.IndexByte(code[:end], '('); open >= 0 {
		end = min(source.Closer(code, open)+1, len(code))
	}
	text := f.file.Text[offset : offset+end]
	if condition, rest, found := strings.Cut(text, ","); found && strings.Contains(condition, "[cfg_attr(") {
		text = condition[:strings.IndexByte(condition, '[')+1] + strings.TrimSpace(rest)
	}
	f.match(codeDirectives, offset, text)
}

func (f *finder) match(directives []directive, offset int, text string) {
	text = text[:min(len(text), longestDirective)]
	for _, d := range directives {
		if !f.file.Language.Is(d.languages) || text == "" || text[0]|0x20 != d.marker[0]|0x20 {
			continue
		}
		if rest, ok := cutMarker(text, d.marker); ok {
			f.add(d, offset, text, rest)
			return
		}
	}
}

func (f *finder) add(d directive, offset int, text, rest string) {
	if d.marker == "pyright : report" && !source.ContainsAny(strings.ToLower(rest), "false", "none") {
		return
	}
	rules, reason := d.rules.parse(rest)
	if d.tool == "biome" && slices.Equal(rules, []string{"format"}) { // keeps a layout, and hides no fault
		return
	}
	// Python's markers for one line do nothing on a line of their own, where a sentence may start with one.
	if f.file.Language == python && d.scope == Line && len(rules) == 0 && startsSentence(reason) && !f.followsCode(offset) {
		return
	}
	if slices.Contains(rules, "all") || slices.Contains(rules, "*") {
		rules = nil
	}
	s := Suppression{
		Line: f.file.Line(offset), Tool: d.tool, Scope: d.scope, Rules: rules, HasReason: isReason(reason),
		Text: strings.Join(strings.Fields(strings.TrimRight(text[:len(text)-len(reason)], "([=:, ")), " "),
	}
	target := f.targetOf(offset)
	s.Target = source.Squash(f.file.Text[target.Start:min(target.End, target.Start+longestDirective)])
	if d.scope == Line {
		s.Scope = f.scopeByPlace(d, offset, f.file.Code[target.Start:target.End])
	}
	f.found = append(f.found, s)
}

// scopeByPlace widens the directives whose reach depends on where they stand.
func (f *finder) scopeByPlace(d directive, offset int, target string) Scope {
	atTop := offset < f.firstCode
	switch {
	case d.tool == "nolint" && strings.HasPrefix(target, "package "),
		atTop && (d.tool == "type: ignore" || d.tool == "shellcheck" || d.marker == "pylint : disable"):
		return File
	case f.file.Language == golang && strings.HasPrefix(target, "func "),
		(d.marker == "pylint : disable" || d.tool == "rubocop") && !f.followsCode(offset):
		return Block
	}
	return Line
}

func (f *finder) followsCode(offset int) bool {
	start := max(f.file.LineSpan(f.file.Line(offset)).Start, offset-longestDirective)
	return strings.TrimSpace(f.file.Code[start:offset]) != ""
}

// targetOf returns the code before a directive on its line, or else the next line of code.
func (f *finder) targetOf(offset int) source.Span {
	if f.followsCode(offset) {
		return source.Span{Start: f.file.LineSpan(f.file.Line(offset)).Start, End: offset}
	}
	if f.nextCode <= offset {
		f.nextCode = len(f.file.Code) - len(strings.TrimLeft(f.file.Code[offset:], " \t\n"))
	}
	return f.file.LineSpan(f.file.Line(f.nextCode))
}
