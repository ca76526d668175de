package golang

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"guardrails/internal/feedback"
	"guardrails/internal/modules"
	"guardrails/internal/toolmgr"
	"guardrails/internal/tree"
)

// maxCrashes is how many crashing tests of one package are stepped over to reach the rest.
const maxCrashes = 5

// testChecks splits the unit by the config's rules for tests.
func (u unit) testChecks(dependents bool) []modules.Check {
	byRule := map[int][]string{}
	for _, dir := range u.dirs {
		rule := u.env.Config.TestRuleFor(dir)
		for _, file := range u.env.Tree.FilesIn(dir) {
			if isSource(file) {
				rule = max(rule, u.env.Config.TestRuleFor(file))
			}
		}
		byRule[rule] = append(byRule[rule], dir)
	}
	var checks []modules.Check
	for _, at := range slices.Sorted(maps.Keys(byRule)) {
		var flags []string
		if at >= 0 {
			rule := u.env.Config.Tests[at]
			if flags = rule.Flags; rule.Skip {
				continue
			} else if rule.Command != "" {
				checks = append(checks, modules.CommandCheck(u.env, rule, dependents))
				continue
			}
		}
		part := u.with(byRule[at])
		checks = append(checks, modules.Check{
			Name: "go test", Scope: part.scope(), Stage: modules.Test, Dependents: dependents, OnDisk: true,
			Run: func(ctx context.Context, target modules.Target) (modules.Result, error) {
				return part.suspected(target).in(target.Tree).test(ctx, target.Tree, flags)
			},
		})
	}
	return checks
}

// suspected narrows a baseline run to the packages that fail today, and those that a failing test may have moved from.
// It runs them whole, since a test can fail only after another.
func (u unit) suspected(target modules.Target) unit {
	if target.Suspects == nil {
		return u
	}
	return u.with(slices.DeleteFunc(slices.Clone(u.dirs), func(dir string) bool {
		return !slices.ContainsFunc(target.Suspects, func(f feedback.Finding) bool {
			top, _, _ := strings.Cut(f.Subject, "/")
			_, line := declarationOf(target.Tree, dir, top)
			return line > 0 || f.Path == dir || path.Dir(f.Path) == dir || f.Severity == feedback.Broken
		})
	}))
}

// test runs the tests without vet, whose old findings would keep them from running.
func (u unit) test(ctx context.Context, t tree.Tree, flags []string) (modules.Result, error) {
	var result modules.Result
	if len(u.dirs) == 0 {
		return result, nil
	}
	if t.Root != u.env.Tree.Root && u.importsFromWorktree(t) {
		return result, errors.New("an absolute path in go.mod or go.work leads out of the temporary tree")
	}
	runs, err := u.testOnce(ctx, t, flags, &result)
	// A crash ends its package's run, so an old one would hide every test after it.
	for _, run := range runs {
		ownSkip := slices.ContainsFunc(flags, func(flag string) bool { return strings.Contains(flag, "-skip") })
		var done []string
		for crashes := 1; err == nil && run.crashed(); crashes++ {
			finished := run.finished()
			if done = append(done, finished...); crashes > maxCrashes || ownSkip || len(finished) == 0 {
				result.Incomplete = "the tests of " + pattern(run.dir) + " crash before all have run"
				break
			}
			var rest []*packageRun
			skip := "-skip=^(" + strings.Join(done, "|") + ")$"
			if rest, err = u.with([]string{run.dir}).testOnce(ctx, t, append([]string{skip}, flags...), &result); len(rest) == 0 {
				break
			}
			run = rest[0]
		}
	}
	return result, err
}

func (u unit) importsFromWorktree(t tree.Tree) bool {
	return slices.ContainsFunc([]string{path.Join(u.module.dir, "go.mod"), u.module.work}, func(file string) bool {
		content, _ := t.ReadFile(file)
		return bytes.Contains(content, []byte(" "+u.env.Tree.Root)) || bytes.Contains(content, []byte("\t"+u.env.Tree.Root))
	})
}

// testOnce runs go test once and adds its failures to result.
func (u unit) testOnce(ctx context.Context, t tree.Tree, flags []string, result *modules.Result) ([]*packageRun, error) {
	// The flags come last, where go test also accepts those that the test binary defines.
	out, err := u.goRun(ctx, t, "test", slices.Concat([]string{"-json", "-vet=off"}, u.patterns(t), flags)...)
	runs, buildOutput := readTestEvents(out.Stdout)
	broken := out.buildErrors(buildOutput, u.dirs[0])
	found := u.buildResult(broken)
	var stuck []string
	for _, run := range runs {
		if run.dir = u.dirs[0]; !u.module.loose {
			run.dir, _ = u.module.folderOf(run.importPath)
		}
		found.Findings = append(found.Findings, run.findings(out)...)
		stuck = append(stuck, run.stuck()...)
	}
	result.Findings = append(result.Findings, found.Findings...)
	if found.Incomplete != "" {
		result.Incomplete = found.Incomplete
	}
	switch {
	case errors.Is(err, toolmgr.ErrTimeout) && len(stuck) > 0:
		err = fmt.Errorf("%w, while running %s", err, feedback.List(stuck, 5))
	case err == nil && out.ExitCode != 0 && len(found.Findings) == 0 && found.Incomplete == "":
		err = out.Failure()
	case err == nil && len(runs) == 0:
		err = errors.New("go test printed no results")
	}
	return runs, err
}
