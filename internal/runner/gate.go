package runner

import (
	"context"
	"path/filepath"
	"slices"
	"sync"

	"guardrails/internal/feedback"
	"guardrails/internal/modules"
	"guardrails/internal/safefile"
)

// Gate runs the full checks within the gate's budget: touched code first, then what depends on it.
// Without tests it runs only the static checks.
func (r *Runner) Gate(ctx context.Context, change Change, withTests bool) Outcome {
	run, ctx := r.start(ctx, change, r.Config.Gate.Budget)
	checks := run.plan(ctx)
	for _, dependents := range []bool{false, true} {
		stage := func(stage modules.Stage) []modules.Check {
			return slices.DeleteFunc(slices.Clone(checks), func(check modules.Check) bool {
				return check.Stage != stage || check.Dependents != dependents
			})
		}
		run.inTurn(ctx, stage(modules.Build))
		if slices.ContainsFunc(run.outcome.Findings, func(f feedback.Finding) bool { return f.Severity == feedback.Broken }) {
			break
		}
		var analysis sync.WaitGroup
		analysis.Go(func() { run.inTurn(ctx, stage(modules.Analyse)) })
		if withTests {
			run.test(ctx, stage(modules.Test))
		}
		analysis.Wait()
	}
	return run.finish()
}

func (r *run) plan(ctx context.Context) []modules.Check {
	var checks []modules.Check
	for _, path := range r.change.Files {
		if at := r.Config.TestRuleFor(path); at >= 0 && r.Config.Tests[at].Command != "" && !r.Config.Tests[at].Skip {
			checks = append(checks, modules.CommandCheck(r.env, r.Config.Tests[at], false))
		}
	}
	input := modules.GateInput{Files: r.change.Files, Before: func(path string) []byte {
		baselines, _ := r.baselines()
		if len(baselines) == 0 {
			return nil
		}
		content, _ := baselines[0].ReadFile(path)
		return content
	}}
	for _, module := range r.Enabled() {
		planned, err := module.Gate(ctx, r.env, input)
		if err != nil {
			r.addProblem(toolProblem(module.Name(), err))
		}
		for _, gap := range planned.Gaps {
			r.addProblem(Problem{Text: gap})
		}
		checks = append(checks, planned.Checks...)
	}

	// Many files and packages lead to the same test command, which runs once, at its earliest.
	var touched, dependents []modules.Check
	for _, check := range checks {
		same := func(other modules.Check) bool {
			return other.Name == check.Name && slices.Equal(other.Scope, check.Scope)
		}
		switch {
		case slices.ContainsFunc(touched, same):
		case !check.Dependents:
			touched, dependents = append(touched, check), slices.DeleteFunc(dependents, same)
		case !slices.ContainsFunc(dependents, same):
			dependents = append(dependents, check)
		}
	}
	return append(touched, dependents...)
}

// test lets one gate at a time run tests in a repository, whose worktrees would share ports and databases.
func (r *run) test(ctx context.Context, checks []modules.Check) {
	if len(checks) == 0 {
		return
	}
	unlock, err := safefile.Lock(ctx, filepath.Join(r.Repo.CommonDir, "guardrails", "tests.lock"))
	if err != nil {
		r.addProblem(Problem{Text: "the tests did not get their turn: " + err.Error()})
		return
	}
	defer unlock()
	r.inTurn(ctx, checks)
}
