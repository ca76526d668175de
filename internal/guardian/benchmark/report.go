package benchmark

import (
	"fmt"
	"slices"
	"strings"

	"guardrails/internal/console"
	"guardrails/internal/guardian/page"
)

// Report is a run's results.
type Report struct {
	Version   int `json:"version"`
	Questions int `json:"questions"`
	// Derived counts the questions that stand in the router word for word.
	Derived   int      `json:"derived_from_router"`
	Hybrid    bool     `json:"hybrid"`
	Counting  string   `json:"counting"`
	MaxLines  int      `json:"max_lines"`
	MaxReads  int      `json:"max_reads"`
	Scenarios []Result `json:"scenarios"`
	Notes     []string `json:"notes"`
}

// Result is one scenario's totals.
type Result struct {
	Scenario Scenario `json:"scenario"`
	Found    int      `json:"found"`
	Cost
	Cases []Outcome `json:"cases"`
}

// Cost is in tokens: for the output that lists files, and for the files.
type Cost struct {
	Tokens  int `json:"tokens"`
	Finding int `json:"tokens_finding"`
	Reading int `json:"tokens_reading"`
}

// Outcome is one question in one scenario.
type Outcome struct {
	Question string `json:"question"`
	Found    bool   `json:"found"`
	Cost
	Read []string `json:"read"`
}

func (r *Result) add(o Outcome) {
	r.Cases, r.Tokens, r.Finding, r.Reading = append(r.Cases, o), r.Tokens+o.Tokens, r.Finding+o.Finding, r.Reading+o.Reading
	if o.Found {
		r.Found++
	}
}

func (r *Report) annotate(noGraph bool) {
	ran := func(s Scenario) bool {
		return slices.ContainsFunc(r.Scenarios, func(result Result) bool { return result.Scenario == s })
	}
	note := func(applies bool, format string, args ...any) {
		if applies {
			r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
		}
	}
	note(r.Derived > 0, "%d of the %d questions are derived from the router, so they favour it and share the pages' words. "+
		"For a fair test, write them out with --gerar-casos, reword them, and pass them with --casos.", r.Derived, r.Questions)
	note(true, "Simulated, with no model: at most %d files are opened in order, %d lines of each. Tokens are counted %s.", r.MaxReads, r.MaxLines, r.Counting)
	note(ran(Router), "The router's reader never picks a wrong row, so its figures are the best case.")
	note(ran(Index) && !r.Hybrid, "The index went by words alone; guardian index rebuild --semantic adds meaning.")
	note(noGraph, "No code graph was found, so grafo is left out.")
}

func (r *Report) rows() [][]string {
	rows := [][]string{{"scenario", "found", "tokens a question", "to find", "to read", "tokens an answer"}}
	names := map[Scenario]string{Grep: " (grep)", Graph: " (code graph)", Index: " (index)"}
	for _, s := range r.Scenarios {
		mean := func(total, count int) string {
			if count == 0 {
				return "-"
			}
			return fmt.Sprint((total + count/2) / count)
		}
		rows = append(rows, []string{
			string(s.Scenario) + names[s.Scenario], fmt.Sprintf("%d/%d", s.Found, r.Questions),
			mean(s.Tokens, r.Questions), mean(s.Finding, r.Questions), mean(s.Reading, r.Questions), mean(s.Tokens, s.Found),
		})
	}
	return rows
}

// Table is the report for a terminal.
func (r *Report) Table() string {
	var out strings.Builder
	table := console.Table(&out)
	for _, row := range r.rows() {
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	_ = table.Flush() // into memory
	return out.String() + "\n" + strings.Join(r.Notes, "\n") + "\n"
}

// Markdown adds each question's figures.
func (r *Report) Markdown() string {
	details := [][]string{{"question"}}
	escape := strings.NewReplacer(`\`, `\\`, "|", `\|`, "<", "&lt;", "[", `\[`, "`", "\\`", "*", `\*`, "_", `\_`)
	for _, o := range r.Scenarios[0].Cases {
		details = append(details, []string{escape.Replace(page.OneLine(o.Question))})
	}
	for _, s := range r.Scenarios {
		details[0] = append(details[0], string(s.Scenario))
		for i, o := range s.Cases {
			details[i+1] = append(details[i+1], fmt.Sprint(o.Tokens, map[bool]string{false: ", not found"}[o.Found]))
		}
	}
	return reportTitle + "\n" + markdownTable(r.rows()) + "\n- " + strings.Join(r.Notes, "\n- ") + "\n\n## Tokens by question\n\n" + markdownTable(details)
}

func markdownTable(rows [][]string) string {
	var out strings.Builder
	for i, row := range rows {
		if out.WriteString("| " + strings.Join(row, " | ") + " |\n"); i == 0 {
			out.WriteString(strings.Repeat("|---", len(row)) + "|\n")
		}
	}
	return out.String()
}

const reportTitle = "# Token benchmark\n"
