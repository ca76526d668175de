package testcode

import (
	"slices"
	"strings"

	"guardrails/internal/goalposts/source"
)

// jsCall is it("name", ...) or describe("name", ...), with any chain such as .skip or .each([...]) in between.
type jsCall struct {
	function
	isGroup bool
}

func (r *reader) readJavaScript() {
	groups := []function{{body: source.Span{End: len(r.Code) + 1}}}
	for i := 0; i < len(r.Code); i++ {
		end := source.WordEnd(r.Code, i)
		if end == i {
			continue
		}
		for groups[len(groups)-1].body.End < i {
			groups = groups[:len(groups)-1]
		}
		group := groups[len(groups)-1]
		if call, ok := r.jsCallAt(i, end); ok {
			call.group, call.marks = group.name, capped(group.marks, call.marks)
			if call.isGroup {
				groups = append(groups, call.function)
			} else {
				r.functions = append(r.functions, call.function)
				end = call.body.End
			}
		} else if helper, ok := r.jsHelperAt(i, end); ok {
			r.functions = append(r.functions, helper)
		}
		i = end
	}
}

func (r *reader) jsCallAt(start, i int) (call jsCall, ok bool) {
	if before := r.Code[:start]; strings.HasSuffix(before, ".") && !strings.HasSuffix(before, "Deno.") {
		return call, false
	}
	call.start = start
	switch word := r.Code[start:i]; word {
	case "xit", "xtest", "xdescribe", "xcontext":
		call.marks = []Mark{r.mark(start, skips, false)}
	case "fit", "fdescribe":
		call.marks = []Mark{r.mark(start, focused, false)}
	case "it", "test", "specify", "describe", "context", "suite":
	default:
		return call, false
	}
	call.isGroup = source.ContainsAny(r.Code[start:i], "describe", "context", "suite")
	for strings.HasPrefix(r.Code[i:], ".") {
		end := source.WordEnd(r.Code, i+1)
		modifier := r.Code[i+1 : end]
		switch modifier {
		case "skip", "todo", "fixme":
			call.marks = append(call.marks, r.mark(start, skips, false))
		case "only":
			call.marks = append(call.marks, r.mark(start, focused, false))
		case "failing", "fails":
			call.marks = append(call.marks, r.mark(start, mayFail, false))
		case "skipIf", "runIf":
			condition := leadingWord(strings.TrimPrefix(r.Code[end:], "("))
			call.marks = append(call.marks, r.mark(start, skips, !isTrue(condition) && !isFalse(condition)))
		case "describe":
			call.isGroup = true
		case "each", "for", "concurrent", "sequential", "serial", "parallel":
		default:
			return call, false
		}
		i = len(r.Code) - len(strings.TrimLeft(r.Code[end:], `"`))
		if i == end && slices.Contains([]string{"each", "for", "skipIf", "runIf"}, modifier) {
			i = min(r.closer(end+max(0, strings.IndexByte(r.Code[end:min(end+200, len(r.Code))], '(')))+1, len(r.Code))
		}
	}
	if !strings.HasPrefix(r.Code[i:], "(") {
		return call, false
	}
	return call, r.readJSArguments(&call, i)
}

// readJSArguments reads the name, the options and the body. A call without a body only plans a test.
func (r *reader) readJSArguments(call *jsCall, open int) bool {
	end := r.closer(open)
	comma := open + 1
	for ; comma < end && r.Code[comma] != ','; comma++ {
		if source.Nesting(r.Code[comma]) > 0 {
			comma = r.closer(comma)
		}
	}
	if comma >= end {
		return false
	}
	call.name = strings.Trim(r.Text[open+1:comma], " \t\n'\"`")
	call.body, call.isTest = source.Span{Start: comma + 1, End: end}, !call.isGroup
	rest := strings.TrimLeft(r.Code[comma+1:end], " \t\n")
	if strings.HasPrefix(rest, `"`) { // test.skip(condition, "why") declares nothing
		return false
	}
	if strings.HasPrefix(rest, "{") {
		options := source.Squash(rest[:strings.IndexByte(rest+"}", '}')])
		if source.ContainsAny(options, "skip:", "todo:") && !strings.Contains(options, "skip:false") {
			call.marks = append(call.marks, r.mark(call.start, skips, !source.ContainsAny(options, `skip:true`, `skip:"`, "todo:")))
		}
	}
	return true
}

// jsHelperAt reads "function name(...) {...}" or "const name = (...) => {...}".
func (r *reader) jsHelperAt(start, end int) (function, bool) {
	keyword := r.Code[start:end]
	indent := r.Code[r.LineSpan(r.Line(start)).Start:start]
	if keyword != "function" && keyword != "const" || len(indent) > len("export async ") || strings.ContainsAny(indent, "(){};,=") {
		return function{}, false
	}
	for i := end; i < len(r.Code) && r.Code[i] != '\n'; i++ {
		if r.Code[i] == '{' && (keyword == "function" || strings.HasSuffix(r.Code[:i], "=> ")) {
			body := source.Span{Start: i + 1, End: r.closer(i)}
			ok := body.Start > r.helperEnd
			r.helperEnd = max(r.helperEnd, body.End)
			return function{name: leadingWord(r.Code[end:]), start: start, body: body}, ok
		} else if source.Nesting(r.Code[i]) > 0 {
			i = r.closer(i)
		}
	}
	return function{}, false
}
