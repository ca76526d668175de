// Package testcode finds the tests in a file, whether they check anything, and what keeps them from running.
package testcode

import (
	"path"
	"slices"
	"strings"

	"guardrails/internal/goalposts/source"
)

// Suite is the tests of one file.
type Suite struct {
	Tests []Test
	Marks []Mark // that apply to all of them, or to other files' tests
}

// Test is one test function. Its checks, calls and marks include those of the file's helpers that it uses.
type Test struct {
	Name, Group string
	Line        int
	Body        string
	Checks      bool     // whether it asserts anything
	Calls       []string // sorted names of what it calls, apart from the test framework
	Marks       []Mark
}

// Mark keeps a test from running or from failing.
type Mark struct {
	What        string
	Line        int
	Conditional bool
}

// function is a test or a helper, as one language's reader finds it.
type function struct {
	name, group string
	start       int
	body        source.Span
	isTest      bool
	marks       []Mark // from outside the body, such as decorators
}

// IsTestCode reports whether a path holds tests or their support.
func IsTestCode(file string) bool {
	return isCollected(file) || path.Base(file) == "conftest.py" || inTestFolder(file)
}

// MayHoldTests reports whether Read could find tests in a file of this path.
func MayHoldTests(file string) bool {
	return isCollected(file) || source.LanguageOf(file, "").Is(source.Rust|source.Java)
}

func inTestFolder(file string) bool {
	return slices.ContainsFunc(strings.Split(path.Dir(file), "/"), func(folder string) bool {
		return slices.Contains([]string{"test", "tests", "__tests__", "spec", "e2e", "test-d"}, folder)
	})
}

// isCollected reports whether a test runner picks the file up by its name.
func isCollected(file string) bool {
	name := path.Base(file)
	stem := strings.TrimSuffix(name, path.Ext(name))
	language := source.LanguageOf(file, "")
	if language != source.Go && source.HasAnyPrefix(file, "build/", "dist/") {
		return false
	}
	switch language {
	case source.Go:
		return strings.HasSuffix(stem, "_test") && !source.HasAnyPrefix(name, "_", ".") && !strings.Contains("/"+file, "/_")
	case source.Python:
		return strings.HasPrefix(stem, "test") || strings.HasSuffix(stem, "_test") || strings.HasSuffix(stem, "_tests")
	case source.JavaScript:
		kind := stem[strings.LastIndexAny(stem, "._-")+1:]
		return kind == "test" || kind == "spec" || kind == "cy" || inTestFolder(file)
	case source.Ruby:
		return strings.HasSuffix(stem, "_spec") || strings.HasSuffix(stem, "_test") || strings.HasPrefix(stem, "test_")
	case source.Shell:
		return path.Ext(name) == ".bats"
	default:
		return false
	}
}

// Read finds the tests that a runner would collect from a file.
func Read(name string, file *source.File) Suite {
	r := reader{File: file}
	switch {
	case file.Language.Is(source.Rust | source.Java):
		r.readAnnotated()
	case path.Base(name) == "conftest.py":
		r.readConftest()
	case !isCollected(name):
	case file.Language == source.Go:
		r.readGo()
	case file.Language == source.Python:
		r.readPython()
	case file.Language == source.JavaScript:
		r.readJavaScript()
	default:
		r.readBlocks()
	}
	return r.suite()
}

// InFragment finds the marks in text that goes to an unknown place in a test file.
func InFragment(name string, fragment []byte) []Mark {
	if !isCollected(name) {
		return nil
	}
	r := reader{File: source.Scan(name, fragment)}
	var marks []Mark
	if r.Language == source.Go && strings.Contains(r.Text, "//go:build ignore") {
		marks = append(marks, r.mark(0, notCompiled, false))
	}
	for _, l := range r.allLines() {
		what := r.skipIn(l, "t")
		if r.Language == source.JavaScript && source.ContainsAny(l.code, "it.skip", "test.skip", "describe.skip", ".only(") {
			what = skips
		}
		if what != "" {
			marks = append(marks, r.mark(l.Start, what, false))
		} else if r.Language == source.Python {
			marks = append(marks, r.pythonMarks(l)...)
		}
	}
	return marks
}

type reader struct {
	*source.File
	functions []function
	marks     []Mark
	closers   map[int]int
	helperEnd int // of the latest helper, so that those nested in it are not read twice
}

// closer is source.Closer for the whole file at once, so that nesting costs nothing extra.
func (r *reader) closer(open int) int {
	if r.closers == nil {
		r.closers = map[int]int{}
		var opened []int
		for i := range len(r.Code) {
			if nesting := source.Nesting(r.Code[i]); nesting > 0 {
				opened = append(opened, i)
			} else if nesting < 0 && len(opened) > 0 {
				r.closers[opened[len(opened)-1]] = i
				opened = opened[:len(opened)-1]
			}
		}
	}
	if end, ok := r.closers[open]; ok {
		return end
	}
	return len(r.Code)
}

func (r *reader) mark(offset int, what string, conditional bool) Mark {
	return Mark{What: what, Line: r.Line(offset), Conditional: conditional}
}

func (r *reader) suite() Suite {
	suite := Suite{Marks: r.marks}
	if !slices.ContainsFunc(r.functions, func(f function) bool { return f.isTest }) {
		return suite
	}
	helpers := map[string]*summary{}
	for _, f := range r.functions {
		if !f.isTest {
			helpers[f.name] = r.summarise(f)
		}
	}
	for _, f := range r.functions {
		if f.isTest {
			s := r.summarise(f)
			s.absorb(helpers)
			suite.Tests = append(suite.Tests, Test{
				Name: f.name, Group: f.group, Line: r.Line(f.start), Body: r.Text[f.body.Start:f.body.End],
				Checks: s.checks, Calls: s.calls, Marks: slices.Concat(f.marks, s.marks),
			})
		}
	}
	return suite
}

// line is a line of code that is not blank.
type line struct {
	source.Span // without the indentation
	indent      int
	code        string
}

func (r *reader) lines(span source.Span) []line {
	var lines []line
	offset := span.Start
	for text := range strings.Lines(r.Code[span.Start:span.End]) {
		if code := strings.TrimSpace(text); code != "" {
			indent := strings.Index(text, code)
			lines = append(lines, line{source.Span{Start: offset + indent, End: offset + indent + len(code)}, indent, code})
		}
		offset += len(text)
	}
	return lines
}

func (r *reader) allLines() []line {
	return r.lines(source.Span{End: len(r.Code)})
}

// leadingWord returns the identifier that a text starts with, after any white space.
func leadingWord(text string) string {
	text = strings.TrimLeft(text, " \t\n")
	return text[:source.WordEnd(text, 0)]
}
