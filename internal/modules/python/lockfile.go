package python

import (
	"context"
	"path"
	"slices"
	"strings"

	"guardrails/internal/feedback"
	"guardrails/internal/modules"
	"guardrails/internal/toolmgr"
)

// locker is a package manager, how it checks its lockfile without writing, and what it says of a stale one.
type locker struct {
	tool         toolmgr.Tool
	check, stale []string
}

func lockers() []locker {
	const hint = "the project's lockfile needs it"
	return []locker{
		// A lockfile that is in step needs no network, so a failure to resolve without one means that it is not.
		{toolmgr.Uv, []string{"lock", "--locked", "--offline", "--no-python-downloads"}, []string{"needs to be updated", "No solution found"}},
		{toolmgr.Tool{Name: "poetry", Hint: hint}, []string{"check", "--lock"}, []string{"changed significantly", "not consistent"}},
		{toolmgr.Tool{Name: "pdm", Hint: hint}, []string{"lock", "--check"}, []string{"out of date", "doesn't satisfy"}},
	}
}

// lockChecks plans a check of each lockfile that has changed, or that governs a changed pyproject.toml.
func lockChecks(env modules.Env, changed []string) (checks []modules.Check) {
	for _, l := range lockers() {
		lockName := l.tool.Name + ".lock"
		files := modules.Keep(changed, func(file string) bool {
			return (path.Base(file) == "pyproject.toml" || path.Base(file) == lockName) && modules.HasExtension(file, ".toml", ".lock")
		})
		for _, group := range modules.GroupBy(files, func(dir string) string { return modules.NearestDir(env.Tree, dir, lockName) }) {
			if lock := path.Join(group.Dir, lockName); env.Tree.Has(lock) {
				checks = append(checks, l.plan(project{group, env, environmentOf(env, group.Dir)}, lock))
			}
		}
	}
	return checks
}

func (l locker) plan(p project, lock string) modules.Check {
	return modules.Check{
		Name: "lockfile", Scope: []string{lock}, Stage: modules.Analyse, OnDisk: true,
		Run: func(ctx context.Context, target modules.Target) (result modules.Result, err error) {
			call := modules.Call{Env: p.env, Tree: target.Tree, Dir: p.Dir, Vars: []string{"PDM_CHECK_UPDATE=false", "POETRY_VIRTUALENVS_CREATE=false"}}
			if call.Program, err = p.env.Tools.Resolve(ctx, p.own(l.tool)); err != nil {
				return result, err
			}
			out, err := call.Run(ctx, l.check...)
			if err != nil || out.ExitCode == 0 {
				return result, err
			}
			said := strings.Join(strings.Fields(string(out.Stdout)+" "+string(out.Stderr)), " ")
			if !slices.ContainsFunc(l.stale, func(words string) bool { return strings.Contains(said, words) }) {
				return result, out.Failure()
			}
			return modules.Result{Findings: []feedback.Finding{{
				Check: "lockfile", Severity: feedback.Unclean, Path: lock, Line: 1, Subject: lock,
				Message: "it does not match pyproject.toml", Hint: "run: " + l.tool.Name + " lock",
			}}}, nil
		},
	}
}
