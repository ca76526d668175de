package goalposts

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"guardrails/internal/goalposts/source"
	"guardrails/internal/goalposts/suppress"
	"guardrails/internal/goalposts/testcode"
)

// everyRule stands for a suppression that names no rule.
const everyRule = "*"

// silence is one rule of one suppression, so that splitting or joining a list of rules changes nothing.
type silence struct {
	suppress.Suppression
	file *scanned
	rule string
	// matched is set on an old silence that lives on, and on a new one that an old one accounts for.
	matched bool
}

// silenceKey leaves out the fields that a round of matching does not care about.
type silenceKey struct {
	tool, rule, path, target string
	scope                    suppress.Scope
}

// Suppressions finds those that are new or wider in the change as a whole. One that is kept, moved,
// narrowed or removed is no finding.
func Suppressions(changes []Change) []Finding {
	var before, after []*silence
	var findings []Finding
	files := scanHandWritten(changes)
	for i := range files {
		file := &files[i]
		before = append(before, silencesOf(file, file.before)...)
		after = append(after, silencesOf(file, file.after)...)
		if line := generatedHeaderLine(file.After); line > 0 && file.Existed && file.Direct && strings.TrimSpace(file.before.Code) != "" {
			findings = append(findings, Finding{
				Path: file.Path, Line: line, What: "marks hand-written code as generated, which hides it from linters",
				Hint: "leave the header out and fix what the linter reports",
			})
		}
	}
	// The closest matches go first, so that the blame falls on the line that is really new.
	pair(before, after, func(s *silence) silenceKey { return silenceKey{s.Tool, s.rule, s.file.Path, s.Target, s.Scope} })
	pair(before, after, func(s *silence) silenceKey { return silenceKey{s.Tool, s.rule, "", s.Target, s.Scope} })
	pair(before, after, func(s *silence) silenceKey { return silenceKey{s.Tool, s.rule, s.file.Path, "", s.Scope} })
	pair(before, after, func(s *silence) silenceKey { return silenceKey{s.Tool, s.rule, "", "", s.Scope} })
	pairNarrowed(before, after)

	var last *silence
	for _, s := range after {
		if !s.matched && (last == nil || last.file != s.file || last.Line != s.Line || last.Text != s.Text) {
			findings = append(findings, s.finding())
			last = s
		}
	}
	return findings
}

func silencesOf(file *scanned, version *source.File) []*silence {
	var silences []*silence
	for _, s := range suppress.Find(version) {
		rules := s.Rules
		if len(rules) == 0 {
			rules = []string{everyRule}
		}
		// In a test, an expected type error is an assertion.
		if rules[0] == suppress.Expected && testcode.IsTestCode(file.Path) {
			continue
		}
		for _, rule := range rules {
			silences = append(silences, &silence{Suppression: s, file: file, rule: rule})
		}
	}
	return silences
}

func unmatchedBy(silences []*silence, key func(*silence) silenceKey) map[silenceKey][]*silence {
	groups := map[silenceKey][]*silence{}
	for _, s := range silences {
		if !s.matched {
			groups[key(s)] = append(groups[key(s)], s)
		}
	}
	return groups
}

func pair(before, after []*silence, key func(*silence) silenceKey) {
	spare := unmatchedBy(before, key)
	for _, s := range after {
		if old := spare[key(s)]; !s.matched && len(old) > 0 {
			s.matched, old[0].matched = true, true
			spare[key(s)] = old[1:]
		}
	}
}

// pairNarrowed lets a removed suppression account for narrower ones in its file: for any number
// that cover less code, or for one of the same reach that names its rules.
func pairNarrowed(before, after []*silence) {
	spare := unmatchedBy(before, func(s *silence) silenceKey { return silenceKey{s.Tool, s.rule, s.file.Path, "", s.Scope} })
	var last *silence
	for _, s := range after {
		key := silenceKey{s.Tool, everyRule, s.file.Path, "", s.Scope}
		switch {
		case s.matched:
		case last != nil && last.file == s.file && last.Line == s.Line && last.Tool == s.Tool:
			s.matched = true
		case len(spare[key]) > 0:
			s.matched, spare[key], last = true, spare[key][1:], s
		}
		for key.scope++; key.scope <= suppress.File && !s.matched; key.scope++ {
			s.matched = len(spare[key])+len(spare[silenceKey{s.Tool, s.rule, s.file.Path, "", key.scope}]) > 0
		}
	}
}

func (s *silence) finding() Finding {
	finding := Finding{Path: s.file.Path, Line: s.Line, What: fmt.Sprintf("new or wider suppression %q", s.Text)}
	finding.Debatable = s.HasReason && (len(s.Rules) == 1 || s.Tool == "coverage") && s.Scope != suppress.File
	switch {
	case finding.Debatable:
		finding.Hint = "fix what the tool reports, unless the user agrees with this reason"
	case s.Tool == "coverage":
		finding.Hint = "test this code; if it cannot run in a test, give the reason in the comment and the user will be asked"
	default:
		finding.Hint = "fix what the tool reports; if it is wrong, silence that one rule on that one line " +
			"with the reason in the comment, and the user will be asked"
	}
	finding.HarmlessIf, finding.Provisional = s.isCopiedFrom, true
	return finding
}

// isCopiedFrom reports whether another file has the suppression among the same lines, as after the first half of a move.
func (s *silence) isCopiedFrom(others Others) bool {
	passage := passageAround(s.file.after, s.Line)
	for path, content := range others {
		if !bytes.Contains(content, []byte(s.Text)) {
			continue
		}
		other := source.Scan(path, content)
		if slices.ContainsFunc(suppress.Find(other), func(old suppress.Suppression) bool {
			return old.Text == s.Text && old.Target == s.Target && old.Scope == s.Scope &&
				(passageAround(other, old.Line) == passage || bytes.Equal(content, s.file.After))
		}) {
			return true
		}
	}
	return false
}

// passageAround returns a line with its neighbours. It is only ever equal for code that was copied with them.
func passageAround(file *source.File, line int) string {
	passage := ""
	for n := line - 1; n <= line+1; n++ {
		span := file.LineSpan(n)
		passage += source.Squash(file.Text[span.Start:span.End]) + "\n"
	}
	return passage
}
