package modules

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"guardrails/internal/coverage"
	"guardrails/internal/feedback"
	"guardrails/internal/toolmgr"
	"guardrails/internal/tree"
)

// TestedFiles keeps the files that no rule of the config skips or gives a command, and collects the rules' flags.
func (e Env) TestedFiles(files []string) (tested, flags []string) {
	rules := map[int]bool{}
	tested = Keep(files, func(file string) bool {
		at := e.Config.TestRuleFor(file)
		if at >= 0 && (e.Config.Tests[at].Skip || e.Config.Tests[at].Command != "") {
			return false
		}
		rules[at] = true
		return true
	})
	delete(rules, -1)
	for _, at := range slices.Sorted(maps.Keys(rules)) {
		flags = append(flags, e.Config.Tests[at].Flags...)
	}
	return tested, flags
}

// Exposed keeps the sources that may have lost coverage: those that a changed test named before it lost a line.
func (in GateInput) Exposed(t tree.Tree, tests, sources []string) []string {
	words := map[string]bool{}
	for _, test := range tests {
		before, now := string(in.Before(test)), Text(t, test)
		if slices.ContainsFunc(strings.Split(before, "\n"), func(line string) bool { return !strings.Contains(now, strings.TrimSpace(line)) }) {
			for word := range strings.FieldsFuncSeq(before, func(r rune) bool { return strings.ContainsRune(" \t\r\n./,;()'\"", r) }) {
				words[word] = true
			}
		}
	}
	return Keep(sources, func(file string) bool {
		stem, _, _ := strings.Cut(path.Base(file), ".")
		return words[stem] || (stem == "index" || stem == "__init__") && words[path.Base(path.Dir(file))]
	})
}

// Unreached lists the folders of a profile in which the tests run no statement.
func Unreached(profile coverage.Profile) []string {
	reached := map[string]bool{}
	for file, statements := range profile {
		reached[path.Dir(file)] = reached[path.Dir(file)] || slices.ContainsFunc(statements, func(s coverage.Statement) bool { return s.Covered })
	}
	return Keep(slices.Sorted(maps.Keys(reached)), func(dir string) bool { return !reached[dir] })
}

// FailedTest is the finding for a test, which is known by its name in any file.
func FailedTest(check, name, file string, line int, cause string) feedback.Finding {
	lines := Keep(strings.Split(cause, "\n"), func(line string) bool { return strings.TrimSpace(line) != "" })
	finding := feedback.Finding{
		Check: check, Severity: feedback.Failing, Subject: name, Path: file, Line: line, Message: name + " failed",
		Hint: "fix the code, or the test if the change was meant; don't skip or delete it",
	}
	if len(lines) > 0 {
		finding.Message, finding.Detail = fmt.Sprintf("%s failed: %s", name, strings.TrimSpace(lines[0])), lines[1:min(len(lines), tailLines)]
	}
	return finding
}

// Tail is the end of what a tool printed, where the cause usually is.
func Tail(out toolmgr.Output) []string {
	lines := strings.Split(strings.TrimSpace(string(out.Stdout)+"\n"+string(out.Stderr)), "\n")
	return lines[max(len(lines)-tailLines, 0):]
}
