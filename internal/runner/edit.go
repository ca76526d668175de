package runner

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"
	"time"

	"guardrails/internal/modules"
	"guardrails/internal/state"
	"guardrails/internal/toolmgr"
	"guardrails/internal/tree"
)

// Handles reports whether any module checks a file after an edit.
func (r *Runner) Handles(path string) bool {
	return !r.Config.Excluded(path) && slices.ContainsFunc(r.Enabled(), func(m modules.Module) bool {
		return m.Match(tree.Tree{Root: r.Root}, path)
	})
}

// Edit fixes sources, hands what changed to save, and runs the quick checks. The error is the fixes'.
func (r Runner) Edit(ctx context.Context, change Change, sources []modules.Source, save func(modules.FixResult) error) (Outcome, error) {
	tools := *r.Tools
	tools.Impatient, r.Tools = true, &tools
	env := r.envFor(ctx, change.Tree, change.Files)

	// Most edits need no fix, so the linters start beside the formatters, and again if that was in vain.
	deferrable, others := r.planEdit(ctx, env, change.Files)
	early, abandon := context.WithCancel(ctx)
	defer abandon()
	await := r.checkEdit(early, change, deferrable, r.Config.Edit.Wait)
	fixed, err := r.fix(ctx, env, sources)
	if len(fixed) > 0 {
		abandon()
		await()
		err = errors.Join(err, save(fixed))
		deferrable, others = r.planEdit(ctx, env, change.Files)
		await = r.checkEdit(ctx, change, deferrable, r.Config.Edit.Wait)
	}
	rest, outcome := r.checkEdit(ctx, change, others, r.Config.Edit.Budget)(), await()
	outcome.Findings = distinct(append(outcome.Findings, rest.Findings...))
	outcome.Problems, outcome.Checks = append(outcome.Problems, rest.Problems...), append(outcome.Checks, rest.Checks...)
	return outcome, err
}

func (r *Runner) fix(ctx context.Context, env modules.Env, files []modules.Source) (modules.FixResult, error) {
	ctx, cancel := context.WithTimeout(ctx, r.Config.Edit.Budget)
	defer cancel()
	fixed := modules.FixResult{}
	var failures []error
	for _, module := range r.Enabled() {
		own := slices.DeleteFunc(slices.Clone(files), func(file modules.Source) bool {
			return !module.Match(env.Tree, file.Path) || r.Config.Excluded(file.Path)
		})
		if len(own) > 0 && r.Config.Languages[module.Name()].Format {
			result, err := module.Fix(ctx, env, own)
			maps.Copy(fixed, result)
			if !toolmgr.Excusable(err) {
				failures = append(failures, err)
			}
		}
	}
	return fixed, errors.Join(failures...)
}

func (r *Runner) planEdit(ctx context.Context, env modules.Env, files []string) (deferrable, others []modules.Check) {
	for _, module := range r.Enabled() {
		own := env.Matching(module, r.included(files))
		if len(own) == 0 {
			continue
		}
		for _, check := range module.Check(ctx, env, own) {
			if check.Deferrable {
				deferrable = append(deferrable, r.deferring(check))
			} else {
				others = append(others, check)
			}
		}
	}
	return deferrable, others
}

func (r *Runner) checkEdit(ctx context.Context, change Change, checks []modules.Check, budget time.Duration) (await func() Outcome) {
	if baselines := change.Baselines; baselines != nil { // cut short with the checks, it would excuse nothing
		change.Baselines = func(context.Context) ([]tree.Tree, error) { return baselines(ctx) }
	}
	var outcome Outcome
	var running sync.WaitGroup
	running.Go(func() {
		run, ctx := r.start(ctx, change, min(budget, r.Config.Edit.Budget))
		run.editing = true
		run.together(ctx, checks)
		outcome = run.finish()
	})
	return func() Outcome {
		running.Wait()
		return outcome
	}
}

// A check that is too slow twice in a row rests for a while. Once may be a cold cache.
const (
	maxMisses = 2
	restFor   = 15 * time.Minute
)

// misses counts the edits in a row that a check did not keep up with.
type misses struct {
	Count int       `json:"count"`
	Last  time.Time `json:"last"`
}

// deferring makes a check leave to the gate what it cannot do in time.
func (r *Runner) deferring(check modules.Check) modules.Check {
	run, deferred := check.Run, modules.Result{Incomplete: "it is too slow for an edit, and runs at the gate"}
	key := digest(func(key io.Writer) { _, _ = fmt.Fprintln(key, "misses", r.Root, check.Name, r.Config.Edit.Wait) })
	check.Run = func(ctx context.Context, target modules.Target) (modules.Result, error) {
		missed, _ := state.Recall[misses](r.Store, key)
		if missed.Count >= maxMisses && time.Since(missed.Last).Abs() < restFor {
			return deferred, nil
		}
		result, err := run(ctx, target)
		late := errors.Is(err, toolmgr.ErrTimeout)
		switch {
		case target.Suspects != nil: // the baseline gets only the time that is left
		case late:
			state.Remember(r.Store, key, misses{missed.Count + 1, time.Now()})
		case err == nil && missed.Count > 0:
			state.Remember(r.Store, key, misses{})
		}
		if late {
			return deferred, nil
		}
		return result, err
	}
	return check
}

func (r *Runner) memo(inputs func(key io.Writer), compute func() ([]byte, error)) ([]byte, error) {
	key := digest(inputs)
	if known, found := state.Recall[[]byte](r.Store, key); found {
		return known, nil
	}
	computed, err := compute()
	if err == nil {
		state.Remember(r.Store, key, computed)
	}
	return computed, err
}

func digest(inputs func(key io.Writer)) string {
	hash := sha256.New()
	inputs(hash)
	return hex.EncodeToString(hash.Sum(nil))
}
