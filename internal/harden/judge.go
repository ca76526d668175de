package harden

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"guardrails/internal/feedback"
)

// trial is a mutant on its way to a verdict.
type trial struct {
	*Mutant
	number, site int
	key          string   // the same for as long as its function is
	formerKiller []string // from before a change
	// cleared has the fingerprints of the batches that have passed with it, in this run or an earlier one.
	cleared []string
	// stalled is set if the end of a budget has found it in a long run of tests.
	stalled bool
}

// stalledLast keeps tests that are too slow for the budget from holding up every run at the same mutants.
func stalledLast(trials []*trial) (ordered []*trial) {
	for _, stalled := range []bool{false, true} {
		ordered = append(ordered, slices.DeleteFunc(slices.Clone(trials), func(t *trial) bool { return t.stalled != stalled })...)
	}
	return ordered
}

// judge runs the tests on mutants.
type judge struct {
	*baseline
	parallel bool
	odds     odds

	mu sync.Mutex
	// controls has, by the tests' names, whether they pass with no mutant, and how many mutants they have caught.
	controls map[string]*control
}

type control struct {
	catches int
	clean   func() (outcome, error)
}

// cheapSuite is where a survivor is worth the whole suite, in case the mutant spoils state for a test that never runs it.
const cheapSuite = 100 * time.Millisecond

func newJudge(base *baseline, workers crew, trials []*trial) *judge {
	j := &judge{baseline: base, parallel: len(workers) > 1, odds: odds{tallies: map[matchUp]tally{}}, controls: map[string]*control{}}
	for _, t := range trials {
		j.odds.learn(t, t.formerKiller, true)
	}
	return j
}

func (j *judge) decide(ctx context.Context, w *workspace, t *trial) (Verdict, error) {
	stages := j.stages(t)
	for i := 0; i < len(stages); i++ {
		tests := stages[i]
		ran, err := j.try(ctx, w, t, tests)
		if isLate(err) && ran.Wall > j.longWait() {
			t.stalled = true
			j.mu.Lock()
			j.note("%s: the budget ended while a mutant waited for %s. The next run takes such mutants last.", j.label(), feedback.List(tests.Tests, 3))
			j.mu.Unlock()
		}
		if err != nil {
			return Verdict{}, err
		}
		if ran.passed {
			j.clear(t, tests)
			continue
		}
		if fair, err := j.confirm(ctx, w, tests, ran); err != nil {
			return Verdict{}, err
		} else if fair {
			return j.credit(t, tests, ran), nil
		}
		stages = append(stages[:i+1], j.whole)
	}
	return Verdict{Status: Survived, Tests: j.testsOf(t.site)}, nil
}

// pending lists the batches that have yet to meet the mutant, first those likeliest to catch it for their cost.
func (j *judge) pending(t *trial) (pending []*batch) {
	cleared, cost := t.cleared, map[*batch]float64{}
	t.cleared = nil
	for _, tests := range j.covering[t.site] {
		if slices.Contains(cleared, tests.RestsOn) {
			t.cleared = append(t.cleared, tests.RestsOn)
		} else {
			pending, cost[tests] = append(pending, tests), float64(tests.Wall)/j.odds.of(t, tests.Tests)
		}
	}
	slices.SortStableFunc(pending, func(a, b *batch) int { return cmp.Compare(cost[a], cost[b]) })
	return pending
}

// stages has the likeliest killer alone, and the rest in batches that grow until starting one hardly counts.
func (j *judge) stages(t *trial) (stages []*batch) {
	pending := j.pending(t)
	if len(j.covering[t.site]) == 0 || j.whole.Wall < 3*j.startUp {
		return []*batch{j.whole}
	}
	needsWhole := j.ordered || j.whole.Wall < cheapSuite
	for room := time.Duration(0); len(pending) > 0; room = min(4*max(room, 2*j.startUp), 32*j.startUp) {
		count, spent := 1, pending[0].Wall
		for ; count < len(pending) && room > 0 && spent+pending[count].Wall-j.startUp <= room; count++ {
			spent += max(pending[count].Wall-j.startUp, 0)
		}
		next := j.merge(pending[:count])
		if next.Whole || needsWhole && j.whole.Wall < room {
			return append(stages, j.whole)
		}
		stages, pending = append(stages, next), pending[count:]
	}
	if needsWhole {
		stages = append(stages, j.whole)
	}
	return stages
}

// try gives a mutant that ran out of time another go if its tests have become slower since they were measured.
func (j *judge) try(ctx context.Context, w *workspace, t *trial, tests *batch) (outcome, error) {
	withMutant := attempt{args: tests.args(), mutant: t, limits: tests.limits(), cutShort: len(tests.Tests) == 1 && tests.Wall > cheapSuite}
	ran, err := j.run(ctx, w, withMutant)
	if doubtful := ran.limit == Hang || ran.limit == Loop && !tests.timed; err != nil || ran.passed || ran.failed || !doubtful {
		return ran, err
	}
	now, err := j.run(ctx, w, attempt{args: tests.args(), limits: usage{Wall: 4 * tests.limits().Wall}})
	if err != nil || now.Wall < 2*tests.Wall+quick && now.CPU < 2*tests.CPU+cheapSuite {
		return ran, err
	}
	withMutant.limits = now.limits()
	withMutant.limits.Memory = tests.limits().Memory
	return j.run(ctx, w, withMutant)
}

// confirm checks that a failure was the mutant's doing, by running the same tests without it: at once for
// tests that have not passed in this run, and ever more seldom for all, which exposes one that fails at random.
func (j *judge) confirm(ctx context.Context, w *workspace, tests *batch, ran outcome) (fair bool, err error) {
	if j.parallel && bytes.Contains(ran.output, []byte("address already in use")) {
		return false, &unsteady{batch: tests, outcome: ran}
	}
	key := strings.Join(tests.args(), " ")
	j.mu.Lock()
	c := j.controls[key]
	if c == nil {
		c = &control{clean: sync.OnceValues(func() (outcome, error) {
			return j.run(ctx, w, attempt{args: tests.args(), limits: usage{Wall: j.whole.limits().Wall}})
		})}
		j.controls[key] = c
	}
	c.catches++
	due := slices.Contains([]int{4, 16, 64, 256}, c.catches) || tests.Wall < cheapSuite && slices.Contains([]int{1, 2, 8, 32}, c.catches)
	j.mu.Unlock()
	if !tests.passed.Load() {
		switch clean, err := c.clean(); {
		case err != nil, !clean.passed && tests.parts != nil:
			return false, err
		case !clean.passed:
			return false, &unsteady{batch: tests, outcome: clean}
		}
	}
	if due {
		return true, j.repeat(ctx, w, tests, 1)
	}
	return true, nil
}

// clear records that tests have passed with the mutant.
func (j *judge) clear(t *trial, tests *batch) {
	tests.passed.Store(true)
	j.odds.learn(t, tests.Tests, false)
	for _, part := range append([]*batch{tests}, tests.parts...) {
		if part.RestsOn != "" && !part.Whole {
			t.cleared = append(t.cleared, part.RestsOn)
		}
	}
}

func (j *judge) credit(t *trial, tests *batch, ran outcome) Verdict {
	verdict := Verdict{Status: Killed, Cause: Assertion, Tests: ran.failedTests()}
	switch {
	case ran.failed && ran.limit != "": // the assertion came first
	case ran.limit == Memory:
		verdict.Cause = Memory
	case ran.limit != "":
		verdict.Status, verdict.Cause = TimedOut, ran.limit
	case ran.crashed():
		verdict.Cause = Crash
	}
	verdict.Tests = slices.DeleteFunc(verdict.Tests, func(name string) bool { return !slices.Contains(tests.Tests, name) })
	if j.odds.learn(t, verdict.Tests, true); len(verdict.Tests) == 0 {
		verdict.Tests = tests.Tests
	}
	t.cleared = nil
	return verdict
}
