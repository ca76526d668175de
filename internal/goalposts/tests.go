package goalposts

import (
	"fmt"
	"slices"
	"strings"

	"guardrails/internal/goalposts/source"
	"guardrails/internal/goalposts/testcode"
)

const repairHint = "make the code pass the test; if it cannot, leave the test failing and tell the user why"

// placedTest is a test in one version of a file.
type placedTest struct {
	testcode.Test
	file  *scanned
	other *placedTest // the same test in the other version
}

type testKey struct{ path, group, name, body string }

// Tests finds those that the change as a whole skips, disables, empties or deletes.
// One that is renamed, moved, merged into another or deleted with its subject is no finding.
func Tests(changes []Change) []Finding {
	var before, after []*placedTest
	var findings []Finding
	files := scanHandWritten(changes)
	for i := range files {
		file := &files[i]
		if file.Unknown {
			for _, mark := range testcode.InFragment(file.Path, file.After[min(len(file.Before), len(file.After)):]) {
				mark.Line = 1
				findings = append(findings, markFinding(file, "a test", mark, !file.Existed))
			}
			continue
		}
		was, is := testcode.Read(file.Path, file.before), testcode.Read(file.Path, file.after)
		before, after = appendPlaced(before, file, was.Tests), appendPlaced(after, file, is.Tests)
		for _, mark := range newMarks(was.Marks, is.Marks, len(was.Tests) > 0) {
			if !file.isMovedWithin(changes) {
				findings = append(findings, markFinding(file, "a test of this file or package", mark, len(was.Tests) == 0))
			}
		}
	}
	pairTests(before, after, func(t *placedTest) testKey { return testKey{t.file.Path, t.Group, t.Name, source.Squash(t.Body)} })
	pairTests(before, after, func(t *placedTest) testKey { return testKey{path: t.file.Path, group: t.Group, name: t.Name} })
	pairTests(before, after, func(t *placedTest) testKey { return testKey{body: source.Squash(t.Body)} })
	pairTests(before, after, func(t *placedTest) testKey { return testKey{name: t.Name} })

	gone := slices.DeleteFunc(before, func(t *placedTest) bool { return t.other != nil })
	spare := map[string]int{}
	for _, t := range gone {
		for _, mark := range newMarks(nil, t.Marks, false) {
			spare[mark.What]++
		}
	}
	for _, t := range after {
		findings = append(findings, t.weakenings(spare)...)
	}
	if len(gone) > 0 {
		findings = append(findings, deletions(gone, after, files)...)
	}
	// A mark on a group or in a helper reaches many tests, and is said once.
	return slices.CompactFunc(findings, func(a, b Finding) bool { return a.Path == b.Path && a.Line == b.Line })
}

func appendPlaced(placed []*placedTest, file *scanned, tests []testcode.Test) []*placedTest {
	for _, test := range tests {
		placed = append(placed, &placedTest{Test: test, file: file})
	}
	return placed
}

func pairTests(before, after []*placedTest, key func(*placedTest) testKey) {
	spare := map[testKey][]*placedTest{}
	for _, t := range before {
		if t.other == nil {
			spare[key(t)] = append(spare[key(t)], t)
		}
	}
	for _, t := range after {
		if t.other != nil {
			continue
		}
		if k := key(t); len(spare[k]) > 0 {
			t.other, spare[k][0].other = spare[k][0], t
			spare[k] = spare[k][1:]
		}
	}
}

// weakenings compares a test with its earlier self. A new test may take over a mark of a deleted one.
func (t *placedTest) weakenings(spare map[string]int) []Finding {
	var findings []Finding
	if t.other == nil {
		for _, mark := range newMarks(nil, t.Marks, false) {
			if spare[mark.What]--; spare[mark.What] < 0 {
				finding := markFinding(t.file, t.title(), mark, true)
				finding.HarmlessIf, finding.Provisional = t.isCopiedFrom, true
				findings = append(findings, finding)
			}
		}
		return findings
	}
	for _, mark := range newMarks(t.other.Marks, t.Marks, true) {
		findings = append(findings, markFinding(t.file, t.title(), mark, false))
	}
	emptied := t.other.Checks && !t.Checks || !t.Checks && len(t.Calls) == 0 && len(t.other.Calls) > 0
	if emptied && len(findings) == 0 && !t.delegates() {
		findings = append(findings, Finding{Path: t.file.Path, Line: t.Line, What: t.title() + " no longer checks anything", Hint: repairHint})
	}
	return findings
}

// delegates reports whether a test hands its checks to a function from another file, by calling something new
// as a statement of its own.
func (t *placedTest) delegates() bool {
	return t.file.after.Language != source.Go && slices.ContainsFunc(t.Calls, func(name string) bool {
		_, calledBefore := slices.BinarySearch(t.other.Calls, name)
		return !calledBefore && name != "log" && !strings.Contains(strings.ToLower(name), "print")
	})
}

func (t *placedTest) title() string {
	const longest = 80
	return fmt.Sprintf("test %q", strings.ToValidUTF8(t.Name[:min(len(t.Name), longest)], ""))
}

// newMarks returns the marks that take away more than the old ones did. A condition on a test that never
// ran before takes nothing away.
func newMarks(before, after []testcode.Mark, ranBefore bool) []testcode.Mark {
	var added []testcode.Mark
	for _, mark := range after {
		covered := slices.ContainsFunc(before, func(old testcode.Mark) bool {
			return old.What == mark.What && !old.Conditional || mark.Conditional
		})
		repeated := slices.ContainsFunc(added, func(old testcode.Mark) bool { return old.What == mark.What })
		if !covered && !repeated && (ranBefore || !mark.Conditional) {
			added = append(added, mark)
		}
	}
	return added
}

func markFinding(file *scanned, title string, mark testcode.Mark, isNew bool) Finding {
	what := title + " " + mark.What
	if mark.Conditional {
		what += " under a new condition"
	}
	return Finding{Path: file.Path, Line: mark.Line, What: what, Hint: repairHint, Debatable: mark.Conditional || isNew}
}
