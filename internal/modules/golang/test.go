package golang

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"guardrails/internal/feedback"
	"guardrails/internal/modules"
	"guardrails/internal/toolmgr"
	"guardrails/internal/tree"
)

// maxCrashes is how many crashing tests of one package are stepped over to reach the rest.
const maxCrashes = 5

// defaultTimeout is go test's own, which would fail a slow suite that the budget has room for.
const defaultTimeout = 10 * time.Minute

func (s suite) run(ctx context.Context, target modules.Target) (modules.Result, error) {
	if s.unit = s.suspected(target).in(target.Tree); !target.Again {
		return s.test(ctx, target.Tree)
	}
	s.flags = append(slices.Clip(s.flags), "-count=1")
	var names []string
	for _, suspect := range target.Suspects {
		top, _, _ := strings.Cut(suspect.Subject, "/")
		names = append(names, top)
	}
	if len(names) > 0 {
		// Tests that fail alone too spare the whole run. One that passes alone may fail only after another.
		alone := s
		alone.flags = append(slices.Clip(s.flags), "-run=^("+strings.Join(names, "|")+")$")
		result, err := alone.test(ctx, target.Tree)
		if passed, _ := feedback.Split(target.Suspects, result.Findings); err != nil || len(passed) == 0 {
			return result, err
		}
	}
	return s.test(ctx, target.Tree)
}

// suspected narrows a run to the packages that fail today, and those that a failing test may have moved from.
// It runs them whole, since a test can fail only after another.
func (u unit) suspected(target modules.Target) unit {
	if target.Suspects == nil {
		return u
	}
	return u.with(slices.DeleteFunc(slices.Clone(u.dirs), func(dir string) bool {
		declared := declarationsIn(target.Tree, dir)
		return !slices.ContainsFunc(target.Suspects, func(f feedback.Finding) bool {
			top, _, _ := strings.Cut(f.Subject, "/")
			return declared[top].Path != "" || f.Path == dir || path.Dir(f.Path) == dir || f.Severity == feedback.Broken ||
				f.Subject == u.module.importPath(target.Tree, dir)
		})
	}))
}

// test runs the tests without vet, whose old findings would keep them from running.
func (s suite) test(ctx context.Context, t tree.Tree) (modules.Result, error) {
	var result modules.Result
	if len(s.dirs) == 0 {
		return result, nil
	}
	if t.Root != s.env.Tree.Root && s.importsFromWorktree(t) {
		return result, errors.New("an absolute path in go.mod or go.work leads out of the temporary tree")
	}
	runs, err := s.testOnce(ctx, t, &result)
	// A crash ends its package's run, so an old one would hide every test after it.
	for _, run := range runs {
		ownSkip := slices.ContainsFunc(s.flags, func(flag string) bool { return strings.Contains(flag, "-skip") })
		var done []string
		for crashes := 1; err == nil && run.crashed(); crashes++ {
			finished := run.finished()
			if done = append(done, finished...); crashes > maxCrashes || ownSkip || len(finished) == 0 {
				result.Incomplete = "the tests of " + pattern(run.dir) + " crash before all have run"
				break
			}
			var rest []*packageRun
			others := s
			others.unit, others.flags = s.with([]string{run.dir}), append([]string{"-skip=^(" + strings.Join(done, "|") + ")$"}, s.flags...)
			if rest, err = others.testOnce(ctx, t, &result); len(rest) == 0 {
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
func (s suite) testOnce(ctx context.Context, t tree.Tree, result *modules.Result) ([]*packageRun, error) {
	scratch, err := os.MkdirTemp("", "guardrails-cover-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	flags, profile := append(s.buildFlags(t), "-json", "-vet=off"), filepath.Join(scratch, "profile")
	if budget := s.env.Config.Gate.Budget; budget > defaultTimeout {
		flags = append(flags, "-timeout="+budget.String())
	}
	if len(s.covers) > 0 {
		flags = append(flags, "-coverprofile="+profile)
	}
	// The config's flags come last, where go test also accepts those that the test binary defines.
	out, err := s.goRun(ctx, t, "test", slices.Concat(flags, s.patterns(t), s.flags)...)
	if counts, missing := os.ReadFile(profile); missing == nil {
		built := variant{}
		if s.race {
			built.tags = "race"
		}
		result.Coverage = result.Coverage.With(readCoverage(s.env, t, built, s.covers, counts))
	}
	runs, buildOutput := readTestEvents(out.Stdout)
	broken := out.buildErrors(buildOutput, s.dirs[0])
	found := s.buildResult(broken)
	var stuck []string
	for _, run := range runs {
		if run.dir = s.dirs[0]; !s.module.loose {
			run.dir, _ = s.module.folderOf(run.importPath)
		}
		if errors.Is(err, toolmgr.ErrTimeout) {
			run.hungBefore = time.Now().Add(-s.env.Config.Gate.Budget / 3)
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
