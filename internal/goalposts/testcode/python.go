package testcode

import (
	"slices"
	"strings"

	"guardrails/internal/goalposts/source"
)

// statements joins the lines that brackets hold together.
func (r *reader) statements() []line {
	var joined []line
	depth := 0
	for _, l := range r.allLines() {
		if last := len(joined) - 1; depth > 0 && !source.HasAnyPrefix(l.code, "def ", "class ") {
			joined[last].End = l.End
			joined[last].code = r.Code[joined[last].Start:l.End]
		} else {
			joined, depth = append(joined, l), 0
		}
		for i := range len(l.code) {
			depth += source.Nesting(l.code[i])
		}
	}
	return joined
}

// blockEnd returns the index of the first line after i that is indented no further than it.
func blockEnd(lines []line, i int) int {
	end := i + 1
	for end < len(lines) && lines[end].indent > lines[i].indent {
		end++
	}
	return end
}

// pythonClass is where methods are looked for. The module is one too.
type pythonClass struct {
	name      string
	indent    int
	collected bool
	marks     []Mark
}

func (r *reader) readPython() {
	lines := r.statements()
	classes := []pythonClass{{indent: -1, collected: true}}
	var decorators []Mark
	fixture := false
	for i := 0; i < len(lines); i++ {
		l := lines[i]
		for classes[len(classes)-1].indent >= l.indent {
			classes = classes[:len(classes)-1]
		}
		class := &classes[len(classes)-1]
		keyword, rest, _ := strings.Cut(strings.TrimPrefix(l.code, "async "), " ")
		name := leadingWord(rest)
		switch {
		case l.code[0] == '@':
			decorators = append(decorators, r.pythonMarks(l)...)
			fixture = fixture || strings.Contains(l.code, ".fixture")
			continue
		case keyword == "class":
			collected := strings.Contains(rest, "(") || source.HasAnyPrefix(name, "Test", "Base") ||
				strings.HasSuffix(name, "Tests") || strings.HasSuffix(name, "Mixin")
			classes = append(classes, pythonClass{name, l.indent, collected, capped(class.marks, decorators)})
		case keyword == "def":
			end := blockEnd(lines, i)
			r.functions = append(r.functions, function{
				name: name, group: class.name, start: l.Start, marks: capped(class.marks, decorators),
				body:   source.Span{Start: r.pythonBodyStart(l), End: lines[end-1].End},
				isTest: class.collected && !fixture && strings.HasPrefix(name, "test"),
			})
			i = end - 1
		case class.name == "":
			r.marks = append(r.marks, r.pythonSwitches(l)...)
		default:
			class.marks = capped(class.marks, r.pythonSwitches(l))
		}
		decorators, fixture = nil, false
	}
	r.markShadowed()
}

// markShadowed marks a test whose name is defined again, since Python keeps only the last definition.
func (r *reader) markShadowed() {
	earlier := map[[2]string]int{}
	for i, f := range r.functions {
		key := [2]string{f.group, f.name}
		// Indented functions outside a class are alternatives under a condition.
		if j, seen := earlier[key]; seen && (f.group != "" || f.start == r.LineSpan(r.Line(f.start)).Start) {
			r.functions[j].marks = append(r.functions[j].marks, r.mark(f.start, shadowed, false))
		}
		earlier[key] = i
	}
}

// capped joins lists of marks, keeping few enough that inheriting them stays cheap.
func capped(inherited, own []Mark) []Mark {
	const most = 16
	marks := slices.Concat(inherited, own)
	return marks[max(0, len(marks)-most):]
}

func (r *reader) pythonBodyStart(def line) int {
	parameters := r.closer(def.Start + max(0, strings.IndexByte(def.code, '(')))
	if parameters < def.End {
		return parameters + 1 + strings.IndexByte(r.Code[parameters:def.End], ':')
	}
	return def.End
}

// pythonMarks reads a decorator, or the value of pytestmark.
func (r *reader) pythonMarks(l line) []Mark {
	var marks []Mark
	// The marks of one parameter leave the rest of the test running.
	partial := strings.Contains(l.code, "param")
	eachWord(l.code, func(word string, end int) {
		before := l.code[:end-len(word)]
		if before != "@" && !strings.HasSuffix(before, "mark.") && !strings.HasSuffix(before, "unittest.") {
			return
		}
		const longest = 200
		arguments := strings.TrimPrefix(l.code[end:min(end+longest, len(l.code))], "(") + ")"
		condition := strings.TrimPrefix(source.Squash(arguments[:strings.IndexAny(arguments, ",)")]), "condition=")
		switch word {
		case "skip":
			marks = append(marks, r.mark(l.Start+end, skips, partial))
		case "skipif", "skipIf":
			marks = append(marks, r.mark(l.Start+end, skips, partial || !isTrue(condition)))
		case "skipUnless":
			marks = append(marks, r.mark(l.Start+end, skips, !isFalse(condition)))
		case "xfail", "expectedFailure":
			always := condition == "" || isTrue(condition) || source.HasAnyPrefix(condition, "reason=", "strict=", "raises=", "run=")
			marks = append(marks, r.mark(l.Start+end, mayFail, partial || !always))
		}
	})
	return marks
}

// pythonSwitches reads a statement, outside any function, that applies to a whole module or class.
func (r *reader) pythonSwitches(l line) []Mark {
	code := source.Squash(l.code)
	switch {
	case leadingWord(l.code) == "pytestmark":
		return r.pythonMarks(l)
	case strings.HasSuffix(code, "__test__=False"):
		return []Mark{r.mark(l.Start, skips, false)}
	case r.skipIn(l, "") != "":
		return []Mark{r.mark(l.Start, skips, l.indent > 0 || skipHasCondition(l.code))}
	}
	return nil
}

// readConftest marks the ways in which pytest's plugin file drops other files' tests.
func (r *reader) readConftest() {
	lines := r.statements()
	conditional := false
	for _, l := range lines {
		keyword := leadingWord(l.code)
		conditional = l.indent > 0 && conditional || keyword == "if" || keyword == "except"
		switch code := source.Squash(l.code); {
		case strings.HasPrefix(code, "collect_ignore") && strings.Contains(code, `"`),
			source.HasAnyPrefix(code, "items.clear(", "items[:]=[]", "delitems["):
			r.marks = append(r.marks, r.mark(l.Start, "is left out of the collection", conditional))
		case strings.Contains(code, "add_marker(") && source.ContainsAny(code, "skip", "xfail"):
			r.marks = append(r.marks, r.mark(l.Start, skips, conditional))
		case strings.HasSuffix(code, ".exitstatus=0"):
			r.marks = append(r.marks, r.mark(l.Start, mayFail, conditional))
		}
	}
}
