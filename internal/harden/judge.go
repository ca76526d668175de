package harden

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"time"
)

// trial is a mutant on its way to a verdict.
type trial struct {
	*Mutant
	number, site int
	key          string   // the same for as long as its function is
	formerKiller []string // from before a change
}

// judge runs the tests on mutants.
type judge struct {
	*baseline
	parallel bool

	mu sync.Mutex
	// kills counts them by site or function, and test.
	kills map[killer]int
	// controls has, by the tests' names, whether they pass together, and how many mutants they have caught.
	controls map[string]*control
}

type killer struct {
	site           int
	function, test string
}

type control struct {
	catches  int
	together func() (outcome, error)
}

// cheapSuite is where a survivor is worth the whole suite, in case the mutant spoils state for a test that never runs it.
const cheapSuite = 100 * time.Millisecond

func newJudge(base *baseline, workers crew) *judge {
	return &judge{baseline: base, parallel: len(workers) > 1, kills: map[killer]int{}, controls: map[string]*control{}}
}

func (j *judge) decide(ctx context.Context, w *workspace, t *trial) (Verdict, error) {
	stages := j.stages(t)
	for i := 0; i < len(stages); i++ {
		tests := stages[i]
		ran, err := j.try(ctx, w, t, tests)
		if err != nil {
			return Verdict{}, err
		}
		if ran.passed {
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

// stages puts first the test that is likeliest to catch the mutant for its cost, and the rest in ever larger batches.
func (j *judge) stages(t *trial) (stages []*batch) {
	pending := slices.Clone(j.covering[t.site])
	cost := map[*batch]float64{}
	j.mu.Lock()
	for _, b := range pending {
		odds := 1
		for _, test := range b.tests {
			if odds += 16*j.kills[killer{site: t.site, test: test}] + 2*j.kills[killer{function: t.Function, test: test}]; slices.Contains(t.formerKiller, test) {
				odds += 1000
			}
		}
		cost[b] = float64(b.wall) / float64(odds)
	}
	j.mu.Unlock()
	slices.SortStableFunc(pending, func(a, b *batch) int { return cmp.Compare(cost[a], cost[b]) })

	needsWhole := j.ordered || len(pending) == 0 || j.whole.wall < cheapSuite
	if j.whole.wall < 3*j.startUp {
		pending = nil
	}
	for room := time.Duration(0); len(pending) > 0; room = 4 * max(room, 2*j.startUp, stages[0].wall) {
		count, spent := 1, pending[0].wall
		for ; count < len(pending) && room > 0 && spent+pending[count].wall-j.startUp <= room; count++ {
			spent += max(pending[count].wall-j.startUp, 0)
		}
		next := j.merge(pending[:count])
		if next.whole || needsWhole && len(stages) > 0 && j.whole.wall < room {
			return append(stages, j.whole)
		}
		stages, pending = append(stages, next), pending[count:]
	}
	if needsWhole {
		stages = append(stages, j.whole)
	}
	return stages
}

// try gives a mutant that ran out of time another go if the machine has become slower since the baseline.
func (j *judge) try(ctx context.Context, w *workspace, t *trial, tests *batch) (outcome, error) {
	ran, err := j.run(ctx, w, attempt{args: tests.args(), mutant: t, limits: tests.limits()})
	if err != nil || ran.passed || ran.limit != Hang {
		return ran, err
	}
	now, err := j.run(ctx, w, attempt{args: tests.args(), limits: usage{wall: 4 * tests.limits().wall}})
	if err != nil || now.wall < 2*tests.wall+quick {
		return ran, err
	}
	return j.run(ctx, w, attempt{args: tests.args(), mutant: t, limits: now.limits()})
}

// confirm checks that a failure was the mutant's doing, by running the same tests without it: at once for
// tests that have not run together before, and ever more seldom for all, which exposes one that fails at random.
func (j *judge) confirm(ctx context.Context, w *workspace, tests *batch, ran outcome) (fair bool, err error) {
	if j.parallel && bytes.Contains(ran.output, []byte("address already in use")) {
		return false, &unsteady{batch: tests, outcome: ran}
	}
	key := strings.Join(tests.args(), " ")
	j.mu.Lock()
	c := j.controls[key]
	if c == nil {
		c = &control{together: sync.OnceValues(func() (outcome, error) {
			return j.run(ctx, w, attempt{args: tests.args(), limits: j.whole.limits()})
		})}
		j.controls[key] = c
	}
	c.catches++
	due := slices.Contains([]int{4, 16, 64, 256}, c.catches) || tests.wall < cheapSuite && slices.Contains([]int{1, 2, 8, 32}, c.catches)
	j.mu.Unlock()
	if len(tests.tests) > 1 && !tests.whole {
		if clean, err := c.together(); err != nil || !clean.passed {
			return false, err
		}
	}
	if due {
		return true, j.repeat(ctx, w, tests, 1)
	}
	return true, nil
}

func (j *judge) credit(t *trial, tests *batch, ran outcome) Verdict {
	verdict := Verdict{Status: Killed, Cause: Assertion, Tests: ran.failedTests()}
	switch {
	case ran.limit == Memory:
		verdict.Cause = Memory
	case ran.limit != "":
		verdict.Status, verdict.Cause = TimedOut, ran.limit
	case ran.crashed():
		verdict.Cause = Crash
	}
	verdict.Tests = slices.DeleteFunc(verdict.Tests, func(name string) bool { return !slices.Contains(tests.tests, name) })
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, test := range verdict.Tests {
		j.kills[killer{site: t.site, test: test}]++
		j.kills[killer{function: t.Function, test: test}]++
	}
	if len(verdict.Tests) == 0 {
		verdict.Tests = tests.tests
	}
	return verdict
}
