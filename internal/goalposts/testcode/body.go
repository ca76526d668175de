package testcode

import (
	"slices"
	"strings"

	"guardrails/internal/goalposts/source"
)

// mostHelpers bounds how many helpers are followed from one test.
const mostHelpers = 32

// summary is what a function's body does.
type summary struct {
	checks bool
	calls  []string
	marks  []Mark
}

// absorb adds what the helpers that it calls do.
func (s *summary) absorb(helpers map[string]*summary) {
	var followed []string
	for i := 0; i < len(s.calls) && len(followed) < mostHelpers; i++ {
		if helper := helpers[s.calls[i]]; helper != nil && !slices.Contains(followed, s.calls[i]) {
			followed = append(followed, s.calls[i])
			s.checks = s.checks || helper.checks
			s.calls = append(s.calls, helper.calls...)
			for _, mark := range helper.marks {
				if mark.What == skips {
					// The call itself may be under a condition.
					s.marks = append(s.marks, Mark{What: skips, Line: mark.Line, Conditional: true})
				}
			}
		}
	}
	s.calls = slices.DeleteFunc(s.calls, func(name string) bool { return slices.Contains(followed, name) })
	slices.Sort(s.calls)
	s.calls = slices.Compact(s.calls)
}

// What a Mark does, worded to follow a test's name.
const (
	skips       = "is skipped"
	mayFail     = "is allowed to fail"
	focused     = "is focused, which skips the other tests"
	returns     = "returns before its checks"
	deadCheck   = "has a check that can never fail"
	swallows    = "swallows its failures"
	shadowed    = "is replaced by a later test of the same name"
	notCompiled = "is left out of the build"
)

// block is a line that indented lines hang from, with what it inherits from those around it.
type block struct {
	indent      int
	conditional bool // under a condition that may not hold
	dead        bool // under a condition that never holds
	nested      bool // where a return is ordinary control flow
}

func (r *reader) summarise(f function) *summary {
	s := &summary{}
	handle := r.goHandle(f)
	lines := r.lines(f.body)
	stack := []block{{indent: -1}}
	for i, l := range lines {
		opened := i > 0 && strings.HasSuffix(lines[i-1].code, "{") && l.code[0] != '}'
		continues := l.code[0] == ')' || strings.HasPrefix(l.code, "})") && strings.HasSuffix(l.code, "{")
		for top := stack[len(stack)-1]; !opened && (top.indent > l.indent || top.indent == l.indent && !continues); {
			stack = stack[:len(stack)-1]
			top = stack[len(stack)-1]
		}
		here := stack[len(stack)-1].enter(l)
		code := source.Squash(l.code)
		switch kind := r.skipIn(l, handle); {
		case kind != "":
			s.marks = append(s.marks, r.mark(l.Start, kind, here.conditional || skipHasCondition(l.code)))
		case isBareReturn(l.code) && !here.nested && slices.ContainsFunc(lines[i+1:], isStatement):
			s.marks = append(s.marks, r.mark(l.Start, returns, here.conditional))
		case source.HasAnyPrefix(code, "exceptAssertionError", "except(AssertionError") && endsQuietly(lines[i:]),
			source.HasAnyPrefix(code, "except:", "exceptException") && s.checks && endsQuietly(lines[i:]),
			strings.Contains(code, "suppress(AssertionError"):
			s.marks = append(s.marks, r.mark(l.Start, swallows, false))
		case !r.isCheck(l.code, handle):
		case here.dead || r.Language == source.Python && strings.Contains(l.code, " or True"):
			s.marks = append(s.marks, r.mark(l.Start, deadCheck, false))
		case !isTautology(source.Squash(r.Text[l.Start:l.End])):
			s.checks = true
		}
		s.calls = appendCalls(s.calls, l.code, handle)
		if here.indent = l.indent; i == 0 && f.body.Start > 0 && r.Code[f.body.Start-1] != '\n' && l.Start-l.indent == f.body.Start {
			here = block{indent: 0} // the rest of the line that opens the body
		}
		stack = append(stack, here)
	}
	return s
}

// enter returns the state for a line and for the lines below it.
func (b block) enter(l line) block {
	code := strings.TrimLeft(l.code, "} ")
	switch keyword := leadingWord(code); keyword {
	case "if", "elif", "unless":
		condition := code[len(keyword):]
		condition = strings.Trim(condition[strings.LastIndex(strings.TrimSuffix(condition, ";"), ";")+1:], " ")
		end := strings.IndexAny(condition+"{", "{:")
		switch condition = strings.Trim(source.Squash(condition[:end]), "()"); {
		case isTrue(condition):
		case isFalse(condition):
			b.dead, b.conditional, b.nested = true, true, true
		default:
			b.conditional = true
			b.nested = b.nested || !source.ContainsAny(condition, "Getenv", "getenv", "environ", "process.env", "testing.Short", "GOOS", ".platform")
		}
	case "else", "case", "default", "switch", "except", "catch", "match", "when", "rescue":
		b.conditional, b.nested = true, true
	default:
		b.nested = b.nested || !isBareReturn(code)
	}
	return b
}

func isTrue(condition string) bool {
	return slices.Contains([]string{"true", "True", "1", "1==1", "!false", "notFalse"}, condition) ||
		strings.HasPrefix(condition, "true||") || strings.HasSuffix(condition, "||true") || strings.HasSuffix(condition, "orTrue")
}

func isFalse(condition string) bool {
	left, right, differs := strings.Cut(condition, "!=")
	return slices.Contains([]string{"false", "False", "0"}, condition) || differs && left == right && left == leadingWord(left) ||
		strings.HasPrefix(condition, "false&&") || strings.HasSuffix(condition, "&&false")
}

func isBareReturn(code string) bool {
	code = strings.TrimRight(strings.TrimSuffix(code, "None"), " ;}")
	return code == "return" || leadingWord(code) == "if" && strings.HasSuffix(code, " return")
}

func isStatement(l line) bool {
	return strings.Trim(l.code, "}); ") != ""
}

// endsQuietly reports whether the handler that the lines start with does nothing.
func endsQuietly(lines []line) bool {
	return strings.HasSuffix(lines[0].code, "pass") || len(lines) > 1 && (lines[1].code == "pass" || lines[1].code == "...")
}

// skipIn returns what a call on the line does to the test, if anything.
func (r *reader) skipIn(l line, handle string) string {
	code := " " + l.code
	calls := func(names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool {
			i := strings.Index(code, name)
			return i > 0 && !source.IsWordByte(code[i-1])
		})
	}
	var found bool
	switch r.Language {
	case source.Go:
		found = calls(handle+".Skip(", handle+".Skipf(", handle+".SkipNow(", "T().Skip", "t.Skip(", "t.Skipf(", "t.SkipNow(")
	case source.Python:
		if calls("pytest.xfail(") {
			return mayFail
		}
		found = calls("pytest.skip(", "pytest.importorskip(", "self.skipTest(", "SkipTest") || strings.HasPrefix(l.code, "skip(")
	case source.JavaScript:
		found = calls("this.skip(", "t.skip(", "ctx.skip(", "context.skip(", "test.skip(", "test.fixme(", "t.todo(") ||
			source.HasAnyPrefix(l.code, "pending(", "skip()")
	case source.Java:
		found = calls("assumeTrue(", "assumeFalse(")
	default:
		found = leadingWord(l.code) == "skip" || leadingWord(l.code) == "pending"
		found = found && r.Language != source.Rust && !strings.Contains(l.code, " = ")
	}
	if found {
		return skips
	}
	return ""
}

// skipHasCondition reports whether a skip carries its own condition.
func skipHasCondition(code string) bool {
	if source.ContainsAny(code, " if ", " unless ", "importorskip(", "&&", "||") {
		return leadingWord(code) != "if"
	}
	_, arguments, _ := strings.Cut(code, "(")
	first := leadingWord(strings.TrimPrefix(arguments, "!"))
	return source.HasAnyPrefix(code, "test.", "assume", "Assum") && first != "" && !isTrue(first) && !isFalse(first)
}

// isCheck reports whether a line can fail the test.
func (r *reader) isCheck(code, handle string) bool {
	found := false
	eachWord(code, func(word string, end int) {
		rest := code[end:]
		if word == handle || word == "t" && r.Language.Is(source.Go|source.JavaScript) {
			method, selects := strings.CutPrefix(rest, ".")
			found = found || selects && !isHousekeeping(leadingWord(method)) || r.Language == source.Go && source.HasAnyPrefix(rest, ",", ")")
		} else if isCheckWord(word) && !strings.HasSuffix(code[:end-len(word)], "fmt.") {
			found = found || source.HasAnyPrefix(rest, "(", ".", "!(", "<") || word == "assert" || word == "raise" ||
				r.Language == source.Ruby
		}
	})
	return found || r.Language == source.Shell && source.HasAnyPrefix(code, "[", "assert", "refute", "test ", "grep ", "diff ")
}

func isCheckWord(word string) bool {
	word = strings.ToLower(strings.TrimLeft(word, "_"))
	return source.ContainsAny(word, "assert", "snapshot") || word == "panic" || word == "unwrap" ||
		source.HasAnyPrefix(word, "require", "expect", "check", "verify", "must", "should", "fail", "fatal", "raise", "warns", "refute")
}

// isHousekeeping lists the methods of a test's handle that fail nothing.
func isHousekeeping(method string) bool {
	return slices.Contains([]string{
		"Log", "Logf", "Parallel", "Helper", "Run", "Skip", "Skipf", "SkipNow", "TempDir", "Cleanup", "Setenv",
		"Chdir", "Name", "Context", "Add", "Fuzz", "log", "pass",
	}, method)
}

// isTautology recognises an assertion, without its white space, that holds whatever the code does.
func isTautology(check string) bool {
	if claim, ok := strings.CutPrefix(check, "assert"); ok {
		claim, _, _ = strings.Cut(claim, `,"`)
		if left, right, _ := strings.Cut(claim, "=="); left == right || isTrue(strings.Trim(claim, "!();")) {
			return true
		}
	}
	return source.ContainsAny(check, "assertTrue(True)", "assertTrue(true)", "True(t,true)", "expect(true).toBe(true)",
		"expect(true).toBeTruthy()", "expect(1).toBe(1)", "assert.ok(true)")
}

// appendCalls adds the names that a line calls, apart from assertions and the like.
func appendCalls(calls []string, code, handle string) []string {
	eachWord(code, func(word string, end int) {
		if !strings.HasPrefix(code[end:], "(") {
			return
		}
		const longestOwner = 32
		owner, selected := strings.CutSuffix(code[max(0, end-len(word)-longestOwner):end-len(word)], ".")
		owner = owner[strings.LastIndexAny(owner, " (!")+1:]
		framework := selected && owner != "" && slices.Contains([]string{handle, "assert", "require", "pytest", "fmt", "reflect", "cmp"}, owner)
		isMatcher := len(word) > 2 && strings.HasPrefix(word, "to") && word[2] < 'a' || source.HasAnyPrefix(word, "assert", "expect")
		if !framework && !isMatcher && !isBuiltin(word) {
			calls = append(calls, word)
		}
	})
	return calls
}

func isBuiltin(word string) bool {
	return slices.Contains([]string{
		"func", "function", "async", "if", "len", "make", "append", "string", "str", "int", "list", "set", "dict", "range",
		"isinstance", "print", "new", "byte", "sorted", "type",
	}, word)
}

func eachWord(code string, visit func(word string, end int)) {
	for i := 0; i < len(code); i++ {
		if end := source.WordEnd(code, i); end > i {
			visit(code[i:end], end)
			i = end
		}
	}
}
