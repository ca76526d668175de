package harden

import (
	"fmt"
	"slices"
	"strings"

	"guardrails/internal/feedback"
)

// Report words the result for a model.
func (r *Result) Report() feedback.Report {
	findings := slices.Concat(r.crashes(), r.problems(), r.survivors(), r.uncovered())
	return feedback.Report{Headline: r.headline(), Findings: findings, Footer: r.footer()}
}

func (r *Result) headline() string {
	var counts []string
	for _, status := range []Status{Killed, TimedOut, Survived, NotCovered, NotRun} {
		if r.Counts[status] > 0 {
			counts = append(counts, fmt.Sprint(r.Counts[status], " ", status))
		}
	}
	verdict, functions := "failed: ", feedback.Count(r.Functions, "function")
	if r.Passed {
		verdict = "passed: "
	}
	tally := fmt.Sprintf("%s in %s: %s.", feedback.Count(len(r.Mutants), "mutant"), functions, strings.Join(counts, ", "))
	switch {
	case r.Score != nil:
		return fmt.Sprintf("%sscore %g%% (minimum %g%%). %s", verdict, *r.Score, r.MinScore, tally)
	case len(r.Mutants) > 0:
		return verdict + "no score. " + tally
	case len(r.Problems) > 0:
		return verdict + "no score."
	case r.Functions == 0:
		return "nothing to harden."
	default:
		return verdict + functions + ", " + feedback.Count(len(r.Fuzz), "fuzz target") + " and no mutants."
	}
}

func (r *Result) crashes() (findings []feedback.Finding) {
	for _, f := range r.Fuzz {
		if f.Status != Crashed {
			continue
		}
		detail := []string{"replay: " + f.Replay}
		if f.Input != "" {
			detail = append(detail, "input, saved as "+f.Input+": "+f.Values)
		}
		findings = append(findings, feedback.Finding{
			Check: "fuzz crashes", Severity: feedback.Broken, Path: f.File, Line: f.Line, Message: f.Name + " failed", Detail: append(detail, f.Output...),
			Hint: "fix the code, and keep the saved input, which go test now runs as a test",
		})
	}
	return findings
}

func (r *Result) problems() (findings []feedback.Finding) {
	for _, p := range r.Problems {
		findings = append(findings, feedback.Finding{Check: "not scored", Severity: feedback.Failing, Path: p.Package, Message: p.Text, Detail: p.Detail})
	}
	return findings
}

func (r *Result) survivors() (findings []feedback.Finding) {
	for _, m := range r.Mutants {
		if m.Status != Survived {
			continue
		}
		message := describeChange(m.Original, m.Mutated) + " passes " + feedback.List(m.Tests, 1) + "; missing: " + m.Missing
		findings = append(findings, feedback.Finding{
			Check: "survived", Severity: feedback.Goalpost, Path: m.File, Line: m.Line, Message: message,
			Hint: "add what is missing to the tests, and leave the code as it is; skip a mutant that changes no behaviour",
		})
	}
	return findings
}

// describeChange shortens both sides alike, keeping the place where they start to differ.
func describeChange(original, mutated string) string {
	const longest, lead = 56, 24
	before, after := []rune(original), []rune(mutated)
	same := 0
	for same < min(len(before), len(after)) && before[same] == after[same] {
		same++
	}
	if same > lead && max(len(before), len(after)) > longest {
		original, mutated = "…"+string(before[same-lead:]), "…"+string(after[same-lead:])
	}
	if mutated == "" {
		return "removing `" + feedback.Clip(original, longest) + "`"
	}
	return "`" + feedback.Clip(original, longest) + "` → `" + feedback.Clip(mutated, longest) + "`"
}

// uncovered has one finding for each function.
func (r *Result) uncovered() (findings []feedback.Finding) {
	mutants := slices.DeleteFunc(slices.Clone(r.Mutants), func(m Mutant) bool { return m.Status != NotCovered })
	for len(mutants) > 0 {
		first := mutants[0]
		var lines []string
		for ; len(mutants) > 0 && mutants[0].File == first.File && mutants[0].Function == first.Function; mutants = mutants[1:] {
			lines = append(lines, fmt.Sprint(mutants[0].Line))
		}
		where := "this line"
		if lines = slices.Compact(lines); len(lines) > 1 {
			where = "lines " + feedback.List(lines, 8)
		}
		message := "no test in its package runs " + where + " of " + first.Function
		if len(first.Elsewhere) > 0 {
			message += "; those of " + feedback.List(first.Elsewhere, 2) + " may"
		}
		findings = append(findings, feedback.Finding{
			Check: "not covered", Severity: feedback.Unclean, Path: first.File, Line: first.Line, Message: message,
			Hint: "test these in their own package; other packages' tests are not run",
		})
	}
	return findings
}

func (r *Result) footer() string {
	var lines, parsers []string
	byStatus := map[FuzzStatus][]string{}
	for _, f := range r.Fuzz {
		byStatus[f.Status] = append(byStatus[f.Status], f.Name)
	}
	for _, parser := range r.Unfuzzed {
		parsers = append(parsers, fmt.Sprintf("%s:%d %s", parser.File, parser.Line, parser.Name))
	}
	var others []string
	cached, reached := 0, 0
	for _, m := range r.Mutants {
		if m.Cached {
			cached++
		}
		if len(m.Elsewhere) > 0 {
			reached, others = reached+1, append(others, m.Elsewhere...)
		}
	}
	add := func(when int, format string, args ...any) {
		if when > 0 {
			lines = append(lines, fmt.Sprintf(format, args...))
		}
	}
	add(r.Unearned, "The score leaves out %s that crashed or hung in functions where no assertion caught any.", feedback.Count(r.Unearned, "mutant"))
	add(reached, "The score is for each package's own tests. Those of %s were not run, and may catch %d of the mutants above.",
		feedback.List(slices.Compact(slices.Sorted(slices.Values(others))), 3), reached)
	add(r.Counts[NotRun], "The budget ran out before %s, which the score leaves out. Run again to go on.", feedback.Count(r.Counts[NotRun], "mutant"))
	add(cached, "%s reused, since the code and tests behind them are unchanged.", feedback.Count(cached, "verdict"))
	add(len(byStatus[Clean]), "Fuzzed with no crash: %s.", feedback.List(byStatus[Clean], 5))
	add(len(byStatus[NotFuzzed]), "The budget ran out before fuzzing %s.", feedback.List(byStatus[NotFuzzed], 5))
	add(len(parsers), "Parsers with no fuzz target: %s. Add a FuzzXxx test for each.", feedback.List(parsers, 5))
	const mostNotes = 4
	for _, note := range r.Notes[:min(len(r.Notes), mostNotes)] {
		lines = append(lines, feedback.Clip(note, 300))
	}
	add(len(r.Notes)-mostNotes, "--json has %s.", feedback.Count(len(r.Notes)-mostNotes, "more note"))
	return strings.Join(lines, "\n")
}
