package harden

import (
	"context"
	"errors"
	"go/token"
	"slices"
	"strings"
	"time"
)

// batch is some tests that run in one process, and what they take with no mutant.
type batch struct {
	tests []string
	usage
	whole bool
}

func (b *batch) args() []string {
	if b.whole {
		return []string{"-test.failfast"}
	}
	return []string{"-test.failfast", "-test.run=^(" + strings.Join(b.tests, "|") + ")$"}
}

// baseline is what the tests do with no mutant active.
type baseline struct {
	*binary
	startUp time.Duration
	whole   *batch
	covered map[int]bool
	// covering lists, for each site, the batches that run it when they run alone.
	covering map[int][]*batch
	// ordered is set if some test passes only after another, so that only the whole suite can clear a mutant.
	ordered bool
}

// unsteady is a failure with no mutant active, of tests that had passed.
type unsteady struct {
	batch *batch
	outcome
	// amongOthers is set if other runs were under way, which may have had its port or its files.
	amongOthers bool
}

func (u *unsteady) Error() string { return u.failure() + " failed with no mutant active" }

// failing is a suite that fails every time.
type failing struct{ outcome }

func (f *failing) Error() string { return f.failure() + " failed with no mutant active" }

const (
	// quick is a time that is not worth saving.
	quick = 250 * time.Millisecond
	// startUpAllowance is spent on starting the binary once for each test. Past it, tests share a process.
	startUpAllowance = 5 * time.Second
	// longestPattern keeps -test.run within what a system lets an argument be.
	longestPattern = 30_000
)

// measure runs the whole suite, and then each test alone to see which sites it runs.
func measure(ctx context.Context, b *binary, workers crew) (*baseline, error) {
	base := &baseline{binary: b, whole: &batch{whole: true}, covered: map[int]bool{}, covering: map[int][]*batch{}}
	first, err := b.run(ctx, workers[0], attempt{})
	if err != nil {
		return nil, err
	}
	if !first.passed {
		if second, err := b.run(ctx, workers[0], attempt{}); err != nil || !second.passed {
			return nil, &failing{first}
		}
		return nil, &unsteady{batch: base.whole, outcome: first}
	}
	base.whole.usage = first.usage
	for _, site := range first.sites {
		base.covered[site] = true
	}
	if err := base.repeat(ctx, workers[0], base.whole, min(int(quick/first.wall), 3)); err != nil {
		return nil, err
	}
	listing, err := b.run(ctx, workers[0], attempt{args: []string{"-test.list=^(Test|Fuzz|Example)"}})
	if err != nil {
		return nil, err
	}
	base.startUp = listing.wall
	for line := range strings.Lines(string(listing.output)) {
		if name := strings.TrimSpace(line); token.IsIdentifier(name) && len(b.outline.Named(name)) > 0 {
			base.whole.tests = append(base.whole.tests, name)
		}
	}
	if b.flags.choosesTests || len(base.whole.tests) < 2 || len(base.covered) == 0 {
		base.ordered = true
		return base, base.repeat(ctx, workers[0], base.whole, 1)
	}
	return base, base.measureAlone(ctx, workers)
}

// repeat runs tests that have passed before, and fails if they don't again.
func (b *baseline) repeat(ctx context.Context, w *workspace, tests *batch, times int) error {
	for range times {
		if again, err := b.run(ctx, w, attempt{args: tests.args()}); err != nil {
			return err
		} else if !again.passed {
			return &unsteady{batch: tests, outcome: again}
		}
	}
	return nil
}

func (b *baseline) measureAlone(ctx context.Context, workers crew) error {
	var batches []*batch
	size := 1 + int(time.Duration(len(b.whole.tests))*b.startUp/startUpAllowance)
	for tests := range slices.Chunk(b.whole.tests, size) {
		batches = append(batches, &batch{tests: tests})
	}
	// Tests that wait side by side take far longer one by one.
	limited, cancel := context.WithTimeout(ctx, 3*b.whole.wall+2*startUpAllowance)
	defer cancel()
	outcomes := make([]outcome, len(batches))
	err := workers.each(limited, len(batches), func(ctx context.Context, w *workspace, i int) (err error) {
		outcomes[i], err = b.run(ctx, w, attempt{args: batches[i].args(), limits: usage{wall: b.whole.limits().wall}})
		return err
	})
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		b.ordered = true
		return nil
	} else if err != nil {
		return err
	}
	for i, alone := range outcomes {
		if !alone.passed {
			if err := b.explainFailure(ctx, workers[0], batches[i], alone); err != nil {
				return err
			}
			continue
		}
		batches[i].usage = alone.usage
		for _, site := range slices.Compact(slices.Sorted(slices.Values(alone.sites))) {
			b.covering[site] = append(b.covering[site], batches[i])
		}
	}
	return nil
}

// explainFailure tells a test that needs another before it from one that fails only at times.
func (b *baseline) explainFailure(ctx context.Context, w *workspace, tests *batch, first outcome) error {
	again, err := b.run(ctx, w, attempt{args: tests.args(), limits: usage{wall: b.whole.limits().wall}})
	switch {
	case err != nil:
		return err
	case again.passed:
		return &unsteady{tests, first, true}
	case b.ordered:
		return nil
	}
	b.ordered = true
	return b.repeat(ctx, w, b.whole, 1)
}

// testsOf lists the tests that run a site.
func (b *baseline) testsOf(site int) (tests []string) {
	if len(b.covering[site]) == 0 {
		return b.whole.tests
	}
	for _, covering := range b.covering[site] {
		tests = append(tests, covering.tests...)
	}
	return tests
}

// merge joins batches into one, which is the whole suite if that costs little more.
func (b *baseline) merge(batches []*batch) *batch {
	if len(batches) == 1 {
		return batches[0]
	}
	merged := &batch{usage: usage{wall: b.startUp, memory: b.whole.memory}}
	for _, part := range batches {
		merged.tests = append(merged.tests, part.tests...)
		merged.wall += max(part.wall-b.startUp, 0)
		merged.cpu += part.cpu
	}
	// Short tests show no CPU time of their own.
	merged.cpu = max(merged.cpu, min(merged.wall, b.whole.cpu))
	slices.Sort(merged.tests)
	if merged.wall > b.whole.wall*3/4 || len(strings.Join(merged.tests, "|")) > longestPattern {
		return b.whole
	}
	return merged
}
