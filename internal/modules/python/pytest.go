package python

import (
	"context"
	_ "embed" // for the driver
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"guardrails/internal/feedback"
	"guardrails/internal/modules"
	"guardrails/internal/safefile"
	"guardrails/internal/toolmgr"
	"guardrails/internal/tree"
)

//go:embed driver.py
var driver string

const pytestName = "pytest"

func isTest(file string) bool {
	return isSource(file) && (strings.HasPrefix(path.Base(file), "test_") || strings.HasSuffix(file, "_test.py"))
}

func inTests(file string) bool {
	return isTest(file) || slices.Contains([]string{"conftest.py", "tests.py"}, path.Base(file)) || modules.Within(file, "tests", "test")
}

// isMeasured leaves out tests, and the scripts that only other tools run.
func isMeasured(file string) bool {
	return path.Ext(file) == ".py" && !inTests(file) && !modules.Within(file, "docs", "examples", "scripts", "benchmarks", "migrations", "alembic") &&
		!slices.Contains([]string{"setup.py", "noxfile.py", "manage.py"}, path.Base(file))
}

func (p project) hasTestPackages() bool {
	site := sitePackages(p.venv)
	_, noPytest := os.Stat(filepath.Join(site, "pytest"))
	_, noCoverage := os.Stat(filepath.Join(site, "coverage"))
	return site != "" && noPytest == nil && (noCoverage == nil || !p.env.Config.Coverage.Enabled)
}

// suite is a run of a project's tests.
type suite struct {
	project
	flags, related, covers []string
}

// testChecks plans the project's whole suite, since Python's imports do not tell which tests a change reaches.
func (p project) testChecks(changed, importers, measured []string) []modules.Check {
	changed, flags := p.env.TestedFiles(changed)
	rules := p.env.Config.Coverage
	discover, hasTests := p.discovery()
	if len(changed) == 0 || !hasTests && (!rules.Enabled || !rules.Untested) {
		return nil
	}
	flags = append(discover, flags...)
	s := suite{project: p, flags: flags, related: modules.Keep(slices.Concat(changed, importers), isTest)}
	if measured, _ = p.env.TestedFiles(measured); rules.Enabled {
		s.covers = modules.Dirs(modules.Keep(measured, isMeasured))
	}
	return []modules.Check{{
		Name: pytestName, Scope: []string{p.Dir}, Stage: modules.Test, OnDisk: true, Covers: s.covers, Run: s.run,
		Inputs: func(t tree.Tree, key io.Writer) bool {
			_, _ = fmt.Fprintln(key, t.Root, flags)
			modules.KeyStamp(key, sitePackages(p.venv))
			modules.KeyFiles(t, key, modules.Keep(slices.Compact(slices.Sorted(slices.Values(slices.Concat(p.Files, changed)))), t.Has)...)
			return true
		},
	}}
}

// job is what the driver is told. Its paths are absolute.
type job struct {
	Root     string   `json:"root"`
	Worktree string   `json:"worktree"`
	Events   string   `json:"events"`
	Fallback string   `json:"fallback"` // our pytest and coverage.py
	StopAt   float64  `json:"stopAt"`
	Args     []string `json:"args"`
	First    []string `json:"first"`
	Measure  []string `json:"measure"`
}

func (s suite) job(ctx context.Context, target modules.Target) (j job, runnable bool) {
	absolute := func(files []string) []string {
		paths := []string{}
		for _, file := range files {
			paths = append(paths, target.Abs(file))
		}
		return paths
	}
	j = job{Root: target.Root, Worktree: s.env.Tree.Root, StopAt: math.MaxUint32, Args: append([]string{}, s.flags...), First: absolute(s.related)}
	if deadline, limited := ctx.Deadline(); limited { // what is left over is for the report
		j.StopAt = float64(time.Now().Add(time.Until(deadline) * 4 / 5).Unix())
	}
	if target.Suspects == nil || target.Again {
		for _, dir := range s.covers {
			j.Measure = append(j.Measure, absolute(modules.HandWritten(target.Tree, modules.Keep(target.FilesIn(dir), isMeasured)))...)
		}
	}
	// Suspects run with their whole files, and on a baseline with the changed ones, from which they may have moved.
	var files []string
	for _, suspect := range target.Suspects {
		if !isTest(suspect.Path) {
			return j, true
		}
		files = append(files, suspect.Path)
	}
	if files != nil && !target.Again {
		files = append(files, s.related...)
	}
	files = modules.Keep(slices.Compact(slices.Sorted(slices.Values(files))), target.Has)
	j.Args = append(j.Args, absolute(files)...)
	return j, target.Suspects == nil || len(files) > 0
}

func (s suite) run(ctx context.Context, target modules.Target) (modules.Result, error) {
	if s.needsDjangoRunner() {
		return modules.Result{Incomplete: "the tests were not run, as pytest is not set up for Django; give their command under tests in .guardrails.yaml"}, nil
	}
	// A project's environment is never installed into. What it lacks is lent from ours.
	var lent error
	if !s.hasTestPackages() {
		_, lent = s.env.Tools.Resolve(ctx, toolmgr.Pytest)
	}
	j, runnable := s.job(ctx, target)
	if !runnable {
		return modules.Result{}, nil
	}
	call := modules.Call{Env: s.env, Tree: target.Tree, Dir: s.Dir, Vars: []string{"PYTHONDONTWRITEBYTECODE=1"}}
	var err error
	if call.Program, err = s.env.Tools.Find(s.own(toolmgr.Python)); err != nil {
		return modules.Result{}, err
	}
	if s.venv != "" {
		call.Vars = append(call.Vars, "VIRTUAL_ENV="+s.venv, "PATH="+filepath.Join(s.venv, "bin")+string(filepath.ListSeparator)+s.env.Tools.Getenv("PATH"))
	}
	scratch, err := os.MkdirTemp("", "guardrails-pytest-")
	if err != nil {
		return modules.Result{}, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	if j.Events = filepath.Join(scratch, "events"); lent == nil {
		j.Fallback = sitePackages(s.env.Tools.Files(toolmgr.Pytest))
	}
	text, err := json.Marshal(j)
	if err = errors.Join(err, os.WriteFile(filepath.Join(scratch, "job"), text, safefile.PrivateFile)); err != nil {
		return modules.Result{}, err
	}

	started := time.Now()
	out, err := call.Run(ctx, "-c", driver, filepath.Join(scratch, "job"))
	events, _ := os.ReadFile(j.Events)
	log := readEvents(call, events)
	switch {
	case len(log.missing) > 0 && lent != nil:
		return log.Result, lent
	case len(log.missing) > 0:
		return log.Result, fmt.Errorf("%s cannot be imported; add it to the project's environment", feedback.List(log.missing, 2))
	case errors.Is(err, toolmgr.ErrTimeout) && log.running != nil:
		return log.timedOut(time.Since(started))
	case err != nil && (ctx.Err() != nil || log.running == nil):
		return log.Result, err
	}
	result, err := log.ended(out)
	return s.withoutUninstalled(result), err
}
