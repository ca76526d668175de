package setup

import (
	"context"
	"slices"

	"guardrails/internal/guardian/audit"
	"guardrails/internal/guardian/instructions"
	"guardrails/internal/guardian/ledger"
	"guardrails/internal/guardian/precommit"
)

// Diagnosis is the audit, and the state of this clone.
type Diagnosis struct {
	audit.Report
	Hook bool `json:"hook_installed"`
	// Advice is about the set-up of this clone, which CI need not have.
	Advice []string `json:"advice"`
}

// Diagnose checks the set-up and runs the audit.
func Diagnose(ctx context.Context, l *ledger.Ledger) (d Diagnosis, err error) {
	d.Report, d.Advice = audit.Run(ctx, l), []string{}
	if d.Hook, err = precommit.Installed(ctx, l.Repo); err != nil {
		d.Advice = append(d.Advice, err.Error())
	} else if !d.Hook {
		d.Advice = append(d.Advice, "commits are not checked: run guardian hook install")
	}
	ignored, err := l.Repo.Ignored(ctx, []string{l.Layout.Claims + "/any.md", l.Layout.Handoffs + "/any.md"})
	if err != nil {
		return d, err
	}
	if len(ignored) > 0 {
		d.Advice = append(d.Advice, "git ignores the claims or the handoffs, so other clones will not see them")
	}
	folders, err := instructions.Survey(ctx, l.Repo, nil)
	if slices.ContainsFunc(folders, func(folder instructions.Folder) bool {
		return slices.ContainsFunc(folder.Files, func(file *instructions.File) bool { return file.Exists && len(file.Misses) > 0 })
	}) {
		d.Advice = append(d.Advice, "some tools do not see the others' instructions: run guardian instrucoes sync")
	}
	return d, err
}
