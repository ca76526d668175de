package goalposts

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"guardrails/internal/goalposts/source"
	"guardrails/internal/goalposts/testcode"
)

// deletions judges the tests that have no counterpart after the change.
func deletions(gone, after []*placedTest, files []scanned) []Finding {
	heirs := legacies(after)
	removed := removedSubjects(files)
	lost := map[*scanned]map[string]int{}
	var findings []Finding
	for _, t := range gone {
		if t.isCarriedOn(heirs) || removed.cover(t) {
			continue
		}
		finding := Finding{
			Path: t.file.Path, Line: t.Line, What: t.title() + " is deleted", Debatable: true, HarmlessIf: t.isExplainedBy,
			Hint: "to move a test, add it in its new place first; to drop it with the code it tests, remove that code first",
		}
		if lost[t.file] == nil {
			lost[t.file] = t.file.lostLines()
		}
		if t.isLeftInPlace(lost[t.file]) {
			finding.What, finding.Hint, finding.Debatable = t.title()+" no longer runs", repairHint, false
		}
		findings = append(findings, finding)
	}
	return findings
}

// legacy is something that a new or grown test does: a call, or with no name, anything at all.
type legacy struct {
	call           string
	checks, always bool // whether the test is known to assert something, and to run
}

func legacies(after []*placedTest) map[legacy]bool {
	heirs := map[legacy]bool{}
	for _, t := range after {
		if t.other == nil || len(source.Squash(t.Body)) > len(source.Squash(t.other.Body)) {
			runs := len(newMarks(nil, t.Marks, false)) == 0
			for _, call := range append([]string{""}, t.Calls...) {
				for _, l := range []legacy{{call, t.Checks, runs}, {call, false, runs}, {call, t.Checks, false}, {call, false, false}} {
					heirs[l] = true
				}
			}
		}
	}
	return heirs
}

// isCarriedOn reports whether other tests now exercise what this one did: most of its calls, and all that it is named after.
func (t *placedTest) isCarriedOn(heirs map[legacy]bool) bool {
	inherited := func(call string) bool { return heirs[legacy{call, t.Checks, len(t.Marks) == 0}] }
	if len(t.Calls) == 0 {
		return inherited("")
	}
	count := 0
	for _, name := range t.Calls {
		if inherited(name) {
			count++
		} else if t.isNamedAfter(name) {
			return false
		}
	}
	return 2*count > len(t.Calls)
}

func (t *placedTest) isNamedAfter(call string) bool {
	const shortest = 3
	return len(call) >= shortest && strings.Contains(fold(t.Name+"/"+t.Group), fold(call))
}

func fold(name string) string {
	return strings.ToLower(strings.ReplaceAll(name, "_", ""))
}

// isLeftInPlace reports whether the test's text is still in the file, commented out or under a name that is not run.
func (t *placedTest) isLeftInPlace(lost map[string]int) bool {
	longest := ""
	for line := range strings.Lines(t.Body) {
		if line = bareLine(line); len(line) > len(longest) {
			longest = line
		}
	}
	count, wholeLine := lost[longest]
	return longest != "" && wholeLine && count <= 0
}

// lostLines counts how many times fewer each line occurs after the change, in a comment or not.
func (s *scanned) lostLines() map[string]int {
	lost := map[string]int{}
	for line := range strings.Lines(s.before.Text) {
		lost[bareLine(line)]++
	}
	for line := range strings.Lines(s.after.Text) {
		lost[bareLine(line)]--
	}
	return lost
}

func bareLine(line string) string {
	return strings.Trim(line, "/#* \t\n")
}

// subjects is what a change removes from the code under test.
type subjects struct {
	names map[string]bool
	files map[string]bool // deleted, by stem
}

func removedSubjects(files []scanned) subjects {
	removed := subjects{names: map[string]bool{}, files: map[string]bool{}}
	var kept []*source.File
	for _, file := range files {
		if testcode.IsTestCode(file.Path) {
			continue
		}
		for _, name := range declaredNames(file.before) {
			removed.names[name] = true
		}
		for _, test := range testcode.Read(file.Path, file.before).Tests {
			delete(removed.names, test.Name)
		}
		if kept = append(kept, file.after); file.Existed && !file.Exists {
			removed.files[subjectStem(file.Path)] = true
		}
	}
	for _, file := range kept {
		// After a dot, the name belongs to something else, such as the library that replaced the subject.
		for i := 0; i < len(file.Code); i++ {
			if end := source.WordEnd(file.Code, i); end > i {
				if i == 0 || file.Code[i-1] != '.' {
					delete(removed.names, file.Code[i:end])
				}
				i = end
			}
		}
	}
	return removed
}

// declaredNames lists what a file declares for others to use, leaving out local variables.
func declaredNames(file *source.File) []string {
	var names []string
	for line := range strings.Lines(file.Code) {
		indented := line[0] == ' ' || line[0] == '\t'
		if method, ok := strings.CutPrefix(line, "func ("); ok {
			_, method, _ = strings.Cut(method, ")")
			line = "func " + method
		}
		if head, _, isCall := strings.Cut(line, "("); isCall && file.Language.Is(source.JavaScript|source.Java) && isMethodHead(head, line) {
			line = "function " + head[strings.LastIndexAny(head, " \t")+1:]
		}
		words := source.Words(line)
		for i, word := range words[:max(0, len(words)-1)] {
			if slices.Contains([]string{"func", "def", "class", "function", "fn", "struct", "interface", "enum"}, word) && strings.Contains(line, word+" ") ||
				!indented && slices.Contains([]string{"type", "const", "var", "let"}, word) {
				names = append(names, words[i+1])
				break
			}
		}
	}
	return names
}

// isMethodHead recognises "async name(a) {", in languages that declare a method with no keyword.
func isMethodHead(head, line string) bool {
	return head != "" && source.IsWordByte(head[len(head)-1]) && !strings.ContainsAny(head, ".=") &&
		strings.HasSuffix(strings.TrimSpace(line), "{") && !source.ContainsAny(line, "=>", "->", "function")
}

// subjectStem is the same for a source file and for the test file named after it.
func subjectStem(file string) string {
	stem, _, _ := strings.Cut(path.Base(file), ".")
	for _, suffix := range []string{"_test", "_spec", "Tests", "Test"} {
		stem = strings.TrimSuffix(stem, suffix)
	}
	return fold(strings.TrimPrefix(stem, "test_"))
}

func (s subjects) cover(t *placedTest) bool {
	isRemoved := func(name string) bool { return s.names[name] }
	return !t.file.Exists && s.files[subjectStem(t.file.Path)] ||
		slices.ContainsFunc(t.Calls, isRemoved) || slices.ContainsFunc(source.Words(t.Body), isRemoved)
}

// isExplainedBy reports whether the test lives on in another file, or what it is named after is gone from the code.
func (t *placedTest) isExplainedBy(others Others) bool {
	missing := slices.DeleteFunc(slices.Clone(t.Calls), func(name string) bool {
		return !t.isNamedAfter(name) || slices.Contains(declaredNames(t.file.after), name)
	})
	for file, content := range others {
		if !testcode.IsTestCode(file) {
			missing = slices.DeleteFunc(missing, func(name string) bool { return bytes.Contains(content, []byte(name)) })
		}
	}
	return len(missing) > 0 || t.isCopiedFrom(others)
}

// isCopiedFrom reports whether another file has the same test, which runs just as often.
func (t *placedTest) isCopiedFrom(others Others) bool {
	body := source.Squash(t.Body)
	isTwin := func(twin testcode.Test) bool {
		return source.Squash(twin.Body) == body && len(twin.Marks) == len(t.Marks)
	}
	for file, content := range others {
		if bytes.Contains(content, []byte(t.Name)) && slices.ContainsFunc(testcode.Read(file, source.Scan(file, content)).Tests, isTwin) {
			return true
		}
	}
	return false
}
