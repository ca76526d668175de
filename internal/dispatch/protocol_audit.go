package dispatch

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"guardrails/internal/changes"
	"guardrails/internal/feedback"
	"guardrails/internal/guardian/layout"
	"guardrails/internal/runner"
	"guardrails/internal/toolmgr"
	"guardrails/internal/tree"
)

// audit adds to a review the audit errors that its work has introduced.
func (r *review) audit(ctx context.Context) {
	// Any file can be the target of a link, but only its going can break one.
	if !r.project.Tree().Has(layout.FileName) || !slices.ContainsFunc(r.work.Changes, func(file changes.Change) bool {
		return file.Deleted || isAudited(file.Path)
	}) {
		return
	}
	findings, err := r.introducedErrors(ctx)
	if err != nil {
		text := "the protocol's pages were not audited: " + oneLine(err)
		r.outcome.Problems = append(r.outcome.Problems, runner.Problem{Text: text, Key: text, Blocks: true})
	}
	for _, finding := range findings {
		r.outcome.Findings = append(r.outcome.Findings, finding.Masked())
	}
}

func isAudited(rel string) bool { return layout.IsMarkdown(rel) || rel == layout.FileName }

func (r *review) introducedErrors(ctx context.Context) (findings []feedback.Finding, err error) {
	tools := r.project.Tools()
	program, err := tools.Find(toolmgr.Auditor)
	if err != nil {
		return nil, err
	}
	baselines, err := r.work.Baselines(ctx)
	if err != nil {
		return nil, err
	}
	for _, baseline := range baselines {
		for rel, file := range baseline.Overlay {
			if !isAudited(rel) {
				baseline.Overlay[rel] = tree.File{Absent: file.Absent}
			}
		}
	}
	input, _ := json.Marshal(baselines) // paths and bytes always encode
	ctx, cancel := context.WithTimeout(ctx, quickDeadline)
	defer cancel()
	out, err := tools.Run(ctx, toolmgr.Command{Path: program, Dir: r.project.Root, Stdin: input})
	if err == nil && out.ExitCode != 0 {
		err = out.Failure()
	}
	if err == nil {
		err = json.Unmarshal(out.Stdout, &findings)
	}
	if err != nil {
		return nil, fmt.Errorf("%s %w", toolmgr.Auditor.Name, err)
	}
	return findings, nil
}
