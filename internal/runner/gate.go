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
	r.tellWarmUp(gateRuns)
	defer r.Overtake()
	turn := testTurn{run: run}
	wait := run.stages(ctx, run.plan(ctx), func(check modules.Check) {
		if withTests && turn.take(ctx) {
			run.perform(ctx, check)
		}
	})
	run.judgeCoverage(ctx)
	turn.release()
	wait()
	return run.finish()
}

// stages builds, then hands the tests to test one by one while the analyses run. They may outlast it.
func (r *run) stages(ctx context.Context, checks []modules.Check, test func(modules.Check)) (waitForAnalyses func()) {
	var analyses sync.WaitGroup
	for _, dependents := range []bool{false, true} {
		stage := func(stage modules.Stage) []modules.Check {
			return slices.DeleteFunc(slices.Clone(checks), func(check modules.Check) bool {
				return check.Stage != stage || check.Dependents != dependents
			})
		}
		if r.together(ctx, stage(modules.Build)); r.found(feedback.Broken) {
			break
		}
		analyses.Go(func() { r.together(ctx, stage(modules.Analyse)) })
		for _, check := range stage(modules.Test) {
			test(check)
		}
	}
	return analyses.Wait
}

// found reports whether there is a new finding that is at least so severe.
func (r *run) found(severity feedback.Severity) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.ContainsFunc(r.outcome.Findings, func(f feedback.Finding) bool { return f.Severity <= severity })
}

func (r *run) plan(ctx context.Context) []modules.Check {
	var checks []modules.Check
	for _, path := range r.change.Files {
		if at := r.Config.TestRuleFor(path); at >= 0 && r.Config.Tests[at].Command != "" && !r.Config.Tests[at].Skip {
			checks = append(checks, modules.CommandCheck(r.env, r.Config.Tests[at], false))
		}
	}
	input := modules.GateInput{Files: r.change.Files, Whole: r.change.Baselines == nil, Before: func(path string) []byte {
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
		checks, r.untested = append(checks, planned.Checks...), append(r.untested, planned.Untested...)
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

// LockTests lets one process at a time run tests in a repository, whose worktrees would share ports and databases.
func (r *Runner) LockTests(ctx context.Context) (unlock func(), err error) {
	return safefile.Lock(ctx, filepath.Join(r.Repo.CommonDir, "guardrails", "tests.lock"))
}

// testTurn holds the lock on tests from a gate's first test to its last.
type testTurn struct {
	run    *run
	unlock func()
}

func (t *testTurn) take(ctx context.Context) bool {
	if t.unlock != nil {
		return true
	}
	var err error
	if t.unlock, err = t.run.LockTests(ctx); err != nil {
		t.run.addProblem(Problem{Text: "the tests did not get their turn: " + err.Error()})
		t.unlock, t.run.undercounted = nil, true
	}
	return err == nil
}

func (t *testTurn) release() {
	if t.unlock != nil {
		t.unlock()
	}
}
