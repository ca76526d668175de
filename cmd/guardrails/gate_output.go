package main

import (
	"fmt"
	"strings"
	"time"

	"guardrails/internal/config"
	"guardrails/internal/coverage"
	"guardrails/internal/feedback"
	"guardrails/internal/runner"
	"guardrails/internal/state"
)

// gateResult is a finished run of the gate command.
type gateResult struct {
	Verdict state.Verdict `json:"verdict"`
	Files   []string      `json:"files"`
	runner.Outcome
	summary string
}

func (r gateResult) gaps() (texts []string) {
	for _, problem := range r.Problems {
		texts = append(texts, problem.Text)
	}
	return texts
}

func (r gateResult) printJSON(a *app) error {
	r.Files, r.Findings, r.Old, r.Problems, r.Checks = orEmpty(r.Files), orEmpty(r.Findings), orEmpty(r.Old), orEmpty(r.Problems), orEmpty(r.Checks)
	return a.printJSON(r)
}

func (r gateResult) printSARIF(a *app) error {
	anchor := config.FileName
	for _, finding := range r.Findings {
		if finding.Line > 0 {
			anchor = finding.Path
		}
	}
	return a.printJSON(feedback.SARIF(version, anchor, r.Findings, r.gaps()))
}

func (r gateResult) printGitHub(a *app) error {
	for _, finding := range r.Findings {
		fmt.Fprintln(a.stdout, finding.Annotation("error"))
	}
	for _, gap := range r.gaps() {
		fmt.Fprintln(a.stdout, feedback.Finding{Check: "not verified", Message: gap}.Annotation("error"))
	}
	for _, note := range r.Remarks() {
		fmt.Fprintln(a.stdout, feedback.Finding{Check: "guardrails", Message: note}.Annotation("warning"))
	}
	_, err := fmt.Fprintln(a.stdout, feedback.Finding{Check: string(r.Verdict), Message: r.summary}.Annotation("notice"))
	return err
}

func (r gateResult) printText(a *app, explain bool) error {
	if explain {
		fmt.Fprintln(a.stdout, "files:", feedback.List(r.Files, 50))
		for _, run := range r.Checks {
			fmt.Fprintln(a.stdout, describeCheck(run))
		}
		if len(r.Coverage) > 0 {
			fmt.Fprintln(a.stdout, "coverage:", coverage.Sum(r.Coverage))
		}
	}
	for _, finding := range r.Old {
		if explain || finding.Severity < feedback.Goalpost {
			fmt.Fprintln(a.stdout, "old, so not blocking:", finding)
		}
	}
	for _, note := range r.Remarks() {
		fmt.Fprintln(a.stdout, "note:", note)
	}
	if len(r.Findings) > 0 {
		fmt.Fprintf(a.stdout, "%s\n\n", feedback.Report{Findings: r.Findings}.Full())
	}
	for _, gap := range r.gaps() {
		if gap != r.summary {
			fmt.Fprintln(a.stdout, "not verified:", gap)
		}
	}
	_, err := fmt.Fprintf(a.stdout, "%s: %s\n", r.Verdict, r.summary)
	return err
}

func describeCheck(run runner.CheckRun) string {
	line := fmt.Sprintf("%-12s  %s %s", run.Status, run.Name, feedback.List(run.Scope, 4))
	if run.Status == runner.Running {
		return line
	}
	facts := []string{(time.Duration(run.Milliseconds) * time.Millisecond).String()}
	if run.Dependents {
		facts = append(facts, "dependents")
	}
	if run.Cached {
		facts = append(facts, "cached")
	}
	if run.New+run.Old > 0 {
		facts = append(facts, fmt.Sprintf("%d new, %d old", run.New, run.Old))
	}
	return line + " (" + strings.Join(facts, ", ") + ")"
}
