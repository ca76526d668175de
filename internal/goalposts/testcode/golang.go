package testcode

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"guardrails/internal/goalposts/source"
)

func (r *reader) readGo() {
	end := 0
	for _, l := range r.allLines() {
		if l.Start >= end && leadingWord(l.code) == "func" {
			if f, ok := r.goFunction(l.Start); ok {
				r.functions = append(r.functions, f)
				end = f.body.End
			}
		}
	}
	for _, f := range r.functions {
		if f.name == "TestMain" {
			r.readTestMain(f)
		}
	}
	r.readBuildConstraints()
}

func (r *reader) goFunction(start int) (f function, ok bool) {
	f.start = start
	for i := start + len("func"); i < len(r.Code) && r.Code[i] != '\n'; i++ {
		switch c := r.Code[i]; {
		case c == '{' && !source.IsWordByte(r.Code[i-1]):
			f.body = source.Span{Start: i + 1, End: r.closer(i)}
			f.isTest = isGoTestName(f.name) && (f.group != "" || strings.Contains(r.Code[start:i], "testing."))
			return f, f.name != ""
		case source.Nesting(c) > 0:
			end := r.closer(i)
			if f.name == "" {
				receiver := r.Code[i:min(end, r.LineSpan(r.Line(i)).End)]
				f.group = leadingWord(receiver[strings.LastIndexAny(receiver, "(* ")+1:])
			}
			i = end
		case f.name == "" && source.IsWordByte(c):
			f.name = leadingWord(r.Code[i:])
			i += len(f.name) - 1
		}
	}
	return f, false
}

func isGoTestName(name string) bool {
	if !source.HasAnyPrefix(name, "Test", "Fuzz") || name == "TestMain" {
		return false
	}
	next, _ := utf8.DecodeRuneInString(name[len("Test"):])
	return !unicode.IsLower(next)
}

// goHandle returns the name by which a Go function reaches the framework: its *testing.T, or a suite's receiver.
func (r *reader) goHandle(f function) string {
	if r.Language != source.Go {
		return ""
	}
	header := r.Code[f.start:f.body.Start]
	before, _, found := strings.Cut(header, "testing.")
	if words := source.Words(before); found {
		return words[len(words)-1]
	} else if f.group != "" && len(words) > 1 {
		return words[1]
	}
	return "t"
}

// readTestMain marks a TestMain that runs no tests or drops their result.
func (r *reader) readTestMain(f function) {
	body, handle := source.Squash(r.Code[f.body.Start:f.body.End]), r.goHandle(f)
	runs := strings.Index(body, handle+".Run(")
	switch {
	case runs < 0 && !source.ContainsAny(body, "("+handle+")", "("+handle+",", ","+handle+")", ","+handle+",", handle+".Run", "{"+handle+"}", ":"+handle):
		r.marks = append(r.marks, r.mark(f.start, "is never run by TestMain", false))
	case runs >= 0 && strings.HasSuffix(body, "os.Exit(0)") && !strings.Contains(body[runs:], "os.Exit(1)") && strings.Count(body, "os.Exit(") == 1:
		r.marks = append(r.marks, r.mark(f.start, "has its result dropped by TestMain", false))
	}
}

func (r *reader) readBuildConstraints() {
	clause := strings.Index(r.Code, "package ")
	if !slices.ContainsFunc(r.functions, func(f function) bool { return f.isTest }) {
		return
	}
	for _, comment := range r.Comments {
		text := r.Text[comment.Start:comment.End]
		if comment.Start > clause && clause >= 0 || !source.HasAnyPrefix(text, "//go:build ", "// +build ") {
			continue
		}
		never := slices.ContainsFunc(strings.Fields(text), func(tag string) bool {
			return slices.Contains([]string{"ignore", "ignored", "never", "false", "skip", "disabled", "exclude", "broken", "none"}, tag)
		})
		r.marks = append(r.marks, r.mark(comment.Start, notCompiled, !never))
		return
	}
}
