package testcode

import (
	"strings"

	"guardrails/internal/goalposts/source"
)

// readAnnotated reads Rust and the Java family, where an attribute makes a function a test.
func (r *reader) readAnnotated() {
	var next function
	end := 0
	for _, l := range r.allLines() {
		if l.Start < end {
			continue
		}
		attribute, declaration := splitAttributes(l.code)
		for _, word := range source.Words(attribute) {
			switch {
			case word == "test" && !strings.Contains(attribute, "cfg"), word == "rstest", word == "Fact", word == "Theory",
				word == "Test", word == "ParameterizedTest", word == "TestMethod":
				next.isTest = true
			case word == "ignore" || word == "Ignore" || word == "Disabled" || word == "Skip":
				next.marks = capped(next.marks, []Mark{r.mark(l.Start, skips, strings.Contains(attribute, "cfg_attr"))})
			case source.HasAnyPrefix(word, "DisabledOn", "DisabledIf", "EnabledOn", "EnabledIf"):
				next.marks = capped(next.marks, []Mark{r.mark(l.Start, skips, true)})
			}
		}
		head, _, isFunction := strings.Cut(declaration, "(")
		words := source.Words(head)
		switch {
		case strings.Contains(" "+declaration, " class "):
			r.marks = append(r.marks, next.marks...)
		case !isFunction || len(words) < 2:
			continue
		case next.isTest:
			open := strings.IndexByte(r.Code[l.End-len(declaration):], '{')
			if open < 0 {
				return
			}
			open += l.End - len(declaration)
			next.name, next.start, next.body = words[len(words)-1], l.Start, source.Span{Start: open + 1, End: r.closer(open)}
			r.functions, end = append(r.functions, next), next.body.End
		}
		next = function{}
	}
}

// splitAttributes parts "@Test void f() {" after its attributes.
func splitAttributes(code string) (attributes, rest string) {
	rest = code
	for source.HasAnyPrefix(rest, "@", "#[", "[") {
		end := source.WordEnd(rest, 1)
		if rest[0] == '[' {
			end = 0
		}
		if end < len(rest) && source.Nesting(rest[end]) > 0 {
			end = min(source.Closer(rest, end)+1, len(rest))
		}
		rest = strings.TrimLeft(rest[end:], " ")
	}
	return code[:len(code)-len(rest)], rest
}

// readBlocks reads RSpec, Minitest and Bats, going by indentation.
func (r *reader) readBlocks() {
	lines := r.allLines()
	for i := 0; i < len(lines); i++ {
		l := lines[i]
		keyword, rest, _ := strings.Cut(r.Text[l.Start:l.End], " ")
		f := function{name: strings.Trim(strings.TrimSuffix(rest, " do"), ` {"'`), start: l.Start, isTest: true}
		switch keyword {
		case "xdescribe", "xcontext":
			r.marks = append(r.marks, r.mark(l.Start, skips, false))
			continue
		case "xit", "xspecify":
			f.marks = []Mark{r.mark(l.Start, skips, false)}
		case "fit":
			f.marks = []Mark{r.mark(l.Start, focused, false)}
		case "def":
			f.name = leadingWord(rest)
			f.isTest = strings.HasPrefix(f.name, "test_")
		case "it", "specify", "test", "@test":
		default:
			continue
		}
		if end := blockEnd(lines, i); end < len(lines) {
			f.body = source.Span{Start: l.End, End: lines[end-1].End}
			r.functions, i = append(r.functions, f), end-1
		} else {
			return
		}
	}
}
