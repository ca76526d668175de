package coverage

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"guardrails/internal/feedback"
)

func finding(subject, message string) feedback.Finding {
	return feedback.Finding{
		Check: "coverage", Severity: feedback.Uncovered, Subject: subject, Message: message,
		Hint: "add tests that run these lines and assert on the result, or delete code that nothing needs",
	}
}

// Findings gives each broken rule, then each function with the lines that would mend it.
func (j *Judgement) Findings() []feedback.Finding {
	findings := slices.Clone(j.broken)
	var order [][2]string
	functions := map[[2]string][]*judged{}
	for _, s := range j.statements {
		if key := [2]string{s.path, cmp.Or(s.Func, "the top level")}; s.named {
			if functions[key] == nil {
				order = append(order, key)
			}
			functions[key] = append(functions[key], s)
		}
	}
	for _, key := range order {
		statements := functions[key]
		slices.SortStableFunc(statements, func(a, b *judged) int { return a.Line - b.Line })
		uncovered := finding(key[0]+" "+key[1], fmt.Sprintf("%s: no test runs %s", key[1], lineRanges(statements)))
		uncovered.Path, uncovered.Line = key[0], statements[0].Line
		findings = append(findings, uncovered)
	}
	return findings
}

// lineRanges is "line 3" or "lines 3-7, 12".
func lineRanges(statements []*judged) string {
	var ranges []string
	for i := 0; i < len(statements); {
		first, last := statements[i].Line, statements[i].Line
		for ; i < len(statements) && statements[i].Line <= last+1; i++ {
			last = max(last, statements[i].Line, statements[i].End)
		}
		if first == last && i == len(statements) && ranges == nil {
			return "line " + strconv.Itoa(first)
		}
		if ranges = append(ranges, strconv.Itoa(first)); last > first {
			ranges[len(ranges)-1] += "-" + strconv.Itoa(last)
		}
	}
	return "lines " + feedback.List(ranges, 12)
}
