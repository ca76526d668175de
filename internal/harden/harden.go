// Package harden tests the tests: it checks that they notice small faults put into Go functions, and
// fuzzes those functions. All of a package's mutants are compiled once, and chosen when its tests start.
package harden

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"guardrails/internal/modules"
	"guardrails/internal/runner"
	"guardrails/internal/safefile"
	"guardrails/internal/toolmgr"
	"guardrails/internal/tree"
)

// Options says what to harden, and how hard.
type Options struct {
	// Changed lists the files that differ from Before.
	Changed []string
	Before  tree.Tree
	// Packages narrows the choice, and is taken whole if nothing in it has changed, unless OnlyChanged is set.
	Packages    []string
	WorkDir     string
	All         bool
	OnlyChanged bool

	Budget, FuzzTime time.Duration
	MinScore         float64
	Mutation, Fuzz   bool
	// Fresh ignores the verdicts of earlier runs.
	Fresh bool
	// Progress, if set, is told what is going on. It is called from several goroutines.
	Progress func(string)
}

// session is one run.
type session struct {
	*runner.Runner
	Options
	env      modules.Env
	files    []string
	packages map[string]*target
	// sourcesByFolder is filled when first needed.
	sourcesByFolder map[string][]string
	scratch         string
	crew            crew
	started         time.Time
	// unbudgeted ends only when the user interrupts.
	unbudgeted context.Context
	result     *Result
}

// copiedFiles bounds the files in all the workers' copies of a large repository.
const copiedFiles = 100_000

// Run hardens a repository. What is wrong with a package is part of the result, and no error.
func Run(ctx context.Context, r *runner.Runner, options Options) (*Result, error) {
	s := &session{
		Runner: r, Options: options, env: modules.Env{Tree: tree.Tree{Root: r.Repo.Root}, Config: r.Config, Tools: r.Tools},
		packages: map[string]*target{}, scratch: r.Store.ScratchDir(r.Repo.Root) + "-harden", unbudgeted: ctx, result: newResult(options.MinScore),
		started: time.Now(),
	}
	ctx, cancel := context.WithTimeout(ctx, options.Budget)
	defer cancel()
	files, err := r.Repo.Files(s.unbudgeted)
	if err != nil {
		return nil, err
	}
	s.files = slices.Compact(slices.Sorted(slices.Values(files)))
	targets, err := s.choose()
	if err != nil {
		return nil, err
	}
	if len(targets) == 0 && len(s.result.Notes) == 0 {
		s.note("There is no function there, other than in generated or excluded files.")
	}
	if len(targets) > 0 {
		if err := s.work(ctx, targets); err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(s.result.Mutants, func(a, b Mutant) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
	})
	s.result.conclude()
	return s.result, nil
}

func (s *session) work(ctx context.Context, targets []*target) error {
	if _, err := s.Tools.Find(toolmgr.Go); err != nil {
		return err
	}
	s.say("waiting for other tests in this repository")
	unlock, err := s.LockTests(ctx)
	if err != nil {
		return fmt.Errorf("the tests did not get their turn: %w", err)
	}
	defer unlock()
	// The lock makes the scratch folder ours, with whatever a killed run has left in it.
	removeTempFolders(s.scratch)
	if err := errors.Join(removeAll(s.scratch), os.MkdirAll(s.groupsDir(), safefile.PrivateDir)); err != nil {
		return err
	}
	defer func() { _ = removeAll(s.scratch) }()
	s.crew = newCrew(s, min(runtime.GOMAXPROCS(0), max(2, copiedFiles/len(s.files))))
	defer removeTempFolders(s.scratch)

	targets = slices.DeleteFunc(targets, func(t *target) bool {
		s.result.Functions += len(t.functions)
		problem, _ := s.report(t, t.check())
		return problem
	})
	var fuzzTargets []fuzzTarget
	if s.Fuzz {
		fuzzTargets, s.result.Unfuzzed = s.findFuzzTargets(targets)
	}
	if s.Mutation {
		open := len(slices.DeleteFunc(slices.Clone(fuzzTargets), fuzzTarget.done))
		deadline, _ := ctx.Deadline()
		// A crash's input would fail the baseline, so fuzzing comes last, and keeps up to a third of the time.
		forMutants, cancel := context.WithDeadline(ctx, deadline.Add(-min(time.Duration(open)*s.FuzzTime, time.Until(deadline)/3)))
		defer cancel()
		if err := s.mutateAll(forMutants, targets); err != nil {
			return err
		}
	}
	if len(fuzzTargets) == 0 && !s.Mutation {
		s.note("No fuzz target reaches them.")
	}
	return s.fuzzAll(ctx, fuzzTargets)
}

func (s *session) mutateAll(ctx context.Context, targets []*target) error {
	for _, t := range targets {
		mutants, err := t.mutate(ctx)
		if isLate(err) && !slices.ContainsFunc(mutants, func(m Mutant) bool { return m.Status != NotRun }) {
			err = &Problem{Text: "the budget ran out before any of its mutants was tried; run again to go on, or raise --budget"}
		}
		if _, fatal := s.report(t, err); fatal != nil {
			return fatal
		}
		t.pointElsewhere(mutants)
		s.result.Mutants = append(s.result.Mutants, mutants...)
	}
	return nil
}

func isLate(err error) bool {
	return errors.Is(err, context.DeadlineExceeded) || errors.Is(err, toolmgr.ErrTimeout)
}

// report files an error that is a package's own problem, passes over the end of the budget, and returns any other.
func (s *session) report(t *target, err error) (isProblem bool, fatal error) {
	if s.unbudgeted.Err() != nil {
		return false, context.Cause(s.unbudgeted)
	}
	problem, isProblem := errors.AsType[*Problem](err)
	if !isProblem {
		if isLate(err) {
			err = nil
		}
		return false, err
	}
	problem.Package = t.label()
	if !slices.ContainsFunc(s.result.Problems, func(p Problem) bool { return p.Package == problem.Package }) {
		s.result.Problems = append(s.result.Problems, *problem)
	}
	return true, nil
}

// longWait is the part of the budget past which one run of tests stands in the way of the rest.
func (s *session) longWait() time.Duration { return s.Budget / 5 }

// groupsDir is compiled into the probe. Its path is stable, which lets the build cache work.
func (s *session) groupsDir() string { return filepath.Join(s.scratch, "groups") }

func (s *session) say(format string, args ...any) {
	if s.Options.Progress != nil {
		s.Options.Progress(fmt.Sprintf(format, args...))
	}
}

func (s *session) note(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(s.result.Notes, text) {
		s.result.Notes = append(s.result.Notes, text)
	}
}
