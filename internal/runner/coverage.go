package runner

import (
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"time"

	"guardrails/internal/coverage"
	"guardrails/internal/feedback"
	"guardrails/internal/modules"
	"guardrails/internal/state"
	"guardrails/internal/tree"
)

// measurement is the coverage that one check gave today.
type measurement struct {
	check   modules.Check
	profile coverage.Profile
	took    time.Duration
}

// quickDependents is the most that the ratchet adds to the wait for tests of other packages.
const quickDependents = 10 * time.Second

// judgeCoverage applies the coverage rules, unless tests fail or are missing from the count.
func (r *run) judgeCoverage(ctx context.Context) {
	if !r.Config.Coverage.Enabled || r.found(feedback.Failing) || r.undercounted || len(r.measured) == 0 {
		return
	}
	change := coverage.Change{Untested: r.untested}
	for _, m := range r.measured {
		change.Now = change.Now.With(m.profile)
	}
	maps.DeleteFunc(change.Now, func(file string, _ []coverage.Statement) bool { return r.Config.Excluded(file) })
	change.LossApproved = slices.ContainsFunc(r.change.Approved, func(file string) bool { return r.Handles(file) && change.Now[file] == nil })
	baselines, err := r.baselines()
	if err != nil {
		r.addProblem(toolProblem("coverage", err))
		return
	}
	if change.Origins = r.origins(); len(baselines) > 0 {
		change.New = newPackages(change.Now, baselines)
	}

	record := r.begin(modules.Check{Name: "coverage", Scope: slices.Sorted(maps.Keys(change.Now.Packages()))})
	judgement := coverage.Judge(r.Config.Coverage, change)
	var problems []Problem
	if judgement.MayFall() {
		if judgement, err = r.ratchet(ctx, judgement, change, baselines[0]); ctx.Err() != nil && err != nil {
			problems = append(problems, Problem{Text: "the baseline's coverage did not fit in the time budget"})
		}
	}
	r.conclude(record, judgement.Findings(), nil, problems)
	r.outcome.Coverage = change.Now.Packages()
}

// newPackages lists the folders in which no baseline has a file of the same kind.
func newPackages(now coverage.Profile, baselines []tree.Tree) (dirs []string) {
	kinds := map[string][]string{}
	for file := range now {
		kinds[path.Dir(file)] = append(kinds[path.Dir(file)], path.Ext(file))
	}
	for _, dir := range slices.Sorted(maps.Keys(kinds)) {
		if !slices.ContainsFunc(baselines, func(t tree.Tree) bool {
			return slices.ContainsFunc(t.FilesIn(dir), func(file string) bool { return slices.Contains(kinds[dir], path.Ext(file)) })
		}) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// ratchet judges the change against the baseline's coverage. One that cannot be measured sets no level.
func (r *run) ratchet(ctx context.Context, judgement *coverage.Judgement, change coverage.Change, baseline tree.Tree) (*coverage.Judgement, error) {
	checks := r.contributors(baseline)
	before, err := r.measure(ctx, checks, 0, modules.Target{Tree: baseline})
	if err != nil || !judgement.Ratchet(before) {
		return judgement, err
	}
	// Lines that tests reach only now and then must not count as lost, so both sides get a second run.
	again, err := r.measure(ctx, checks, 0, modules.Target{Tree: baseline, Again: true})
	now, errNow := r.measure(ctx, checks, today, modules.Target{Tree: r.change.Tree, Again: true})
	if err != nil || errNow != nil {
		return judgement, nil
	}
	maps.DeleteFunc(now, func(file string, _ []coverage.Statement) bool { return change.Now[file] == nil })
	change.Now = change.Now.With(now)
	judgement = coverage.Judge(r.Config.Coverage, change)
	judgement.Ratchet(before.Agreed(again))
	return judgement, nil
}

// contributors leaves out the dependents whose tests cover nothing that the touched packages' own don't,
// and the slow ones, without which the baseline's level can only be lower.
func (r *run) contributors(baseline tree.Tree) (checks []modules.Check) {
	var sum coverage.Profile
	for _, m := range r.measured {
		with := sum.With(m.profile)
		known := func() bool { _, found := r.recallCoverage(m.check, baseline); return found }
		adds := coverage.Sum(with.Packages()).Covered > coverage.Sum(sum.Packages()).Covered
		if !m.check.Dependents || adds && (m.took < quickDependents || known()) {
			checks = append(checks, m.check)
		}
		sum = with
	}
	return checks
}

// measure runs checks for their coverage alone. Today's is tomorrow's baseline, so that is mostly in the cache.
func (r *run) measure(ctx context.Context, checks []modules.Check, which int, target modules.Target) (sum coverage.Profile, err error) {
	for _, check := range checks {
		if !target.Again {
			if profile, found := r.recallCoverage(check, target.Tree); found {
				sum = sum.With(profile)
				continue
			}
		}
		result, _, err := r.execute(ctx, check, which, target)
		if err == nil && result.Incomplete != "" {
			err = errors.New(result.Incomplete)
		}
		if err != nil {
			return nil, err
		}
		sum = sum.With(result.Coverage)
	}
	return sum, nil
}

// recallCoverage trusts a key only if it tells the trees apart. If not, the change is to a file that it leaves out.
func (r *run) recallCoverage(check modules.Check, baseline tree.Tree) (profile coverage.Profile, found bool) {
	key, cacheable := r.cacheKey(check, baseline)
	if keyToday, _ := r.cacheKey(check, r.change.Tree); !cacheable || key == keyToday {
		return nil, false
	}
	result, found := state.Recall[modules.Result](r.Store, key)
	return result.Coverage, found
}
