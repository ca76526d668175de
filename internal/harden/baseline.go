package harden

import (
	"cmp"
	"context"
	"go/token"
	"slices"
	"strings"
	"time"

	"guardrails/internal/feedback"
)

// baseline is what the tests do with no mutant active.
type baseline struct {
	*binary
	prints *fingerprints
	// known are the batches that have been measured, in this run or an earlier one.
	known   []*batch
	startUp time.Duration
	whole   *batch
	covered map[int]bool
	// covering lists, for each site, the batches that run it when they run alone.
	covering map[int][]*batch
	// ordered is set if the tests cannot be run one by one, so that only the whole suite can clear a mutant.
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
	// slowSuite is where the suite is no longer run as a whole once its tests have passed one by one.
	slowSuite = 2 * time.Second
	// startUpAllowance is spent on starting the binary once for each test. Past it, tests share a process.
	startUpAllowance = 5 * time.Second
	// leastPatience is how long a test may sit idle on its own before it is suspected of waiting for another.
	leastPatience = 5 * time.Second
)

// newBaseline starts from the measurements whose code is unchanged.
func newBaseline(b *binary, prints *fingerprints, earlier []*batch) *baseline {
	base := &baseline{binary: b, prints: prints, whole: &batch{Whole: true, RestsOn: prints.ofPackage()}, covered: map[int]bool{}, covering: map[int][]*batch{}}
	for _, tests := range earlier {
		switch {
		case tests.Whole && tests.RestsOn == base.whole.RestsOn && tests.Wall >= slowSuite:
			base.whole, base.known = tests, append(base.known, tests)
		case !tests.Whole && tests.RestsOn == prints.of(tests.Tests):
			base.known = append(base.known, tests)
		}
	}
	return base
}

// measure runs each test alone, which shows whether it passes, which sites it runs and what it takes.
func (b *baseline) measure(ctx context.Context, workers crew) error {
	listing, err := b.run(ctx, workers[0], attempt{args: []string{"-test.list=^(Test|Fuzz|Example)"}})
	if err != nil {
		return err
	}
	b.startUp, b.whole.Tests = listing.Wall, nil
	for line := range strings.Lines(string(listing.output)) {
		if name := strings.TrimSpace(line); token.IsIdentifier(name) && len(b.outline.Named(name)) > 0 {
			b.whole.Tests = append(b.whole.Tests, name)
		}
	}
	if b.ordered = b.flags.choosesTests || len(b.whole.Tests) < 2; !b.ordered {
		if err := b.measureAlone(ctx, workers); err != nil {
			return err
		}
	}
	b.ordered = b.ordered || slices.ContainsFunc(b.known, func(tests *batch) bool { return tests.Dependent })
	if b.whole.Wall == 0 {
		b.whole.usage = b.sum(b.known).usage
	}
	if b.ordered || b.whole.Wall < slowSuite {
		if err := b.measureWhole(ctx, workers[0]); err != nil {
			return err
		}
	}
	for _, tests := range b.known {
		for _, site := range tests.Sites {
			if b.covered[site] = true; !tests.Whole {
				b.covering[site] = append(b.covering[site], tests)
			}
		}
	}
	return nil
}

// unmeasured lists the tests of which nothing is known.
func (b *baseline) unmeasured() []string {
	measured := map[string]bool{}
	for _, tests := range b.known {
		for _, name := range tests.Tests {
			measured[name] = measured[name] || !tests.Whole
		}
	}
	return slices.DeleteFunc(slices.Clone(b.whole.Tests), func(name string) bool { return measured[name] })
}

func (b *baseline) measureAlone(ctx context.Context, workers crew) error {
	var batches []*batch
	size := 1 + int(time.Duration(len(b.whole.Tests))*b.startUp/startUpAllowance)
	for tests := range slices.Chunk(b.unmeasured(), size) {
		batches = append(batches, &batch{Tests: tests, RestsOn: b.prints.of(tests)})
	}
	deadline, _ := ctx.Deadline()
	patience := usage{Wall: max(leastPatience, time.Until(deadline)/4)}
	outcomes := make([]outcome, len(batches))
	err := workers.each(ctx, len(batches), func(ctx context.Context, w *workspace, i int) (err error) {
		b.say("%s: running %s with no mutant", b.label(), batches[i].Tests[0])
		if outcomes[i], err = b.run(ctx, w, attempt{args: batches[i].args(), limits: patience}); outcomes[i].passed {
			batches[i].record(outcomes[i])
		}
		return err
	})
	for _, tests := range batches {
		if tests.timed {
			b.known = append(b.known, tests)
		}
	}
	for i := 0; i < len(batches) && err == nil; i++ {
		if !batches[i].timed {
			err = b.explain(ctx, workers[0], batches[i], outcomes[i])
		}
	}
	for i, tests := range batches {
		if isLate(err) && !tests.timed {
			b.noteIfStuck(tests, outcomes[i])
		}
	}
	return err
}

// noteIfStuck names tests that took much of the budget and did not end, since another run would only do the same.
func (b *baseline) noteIfStuck(tests *batch, ran outcome) {
	if ran.Wall > b.longWait() {
		b.note("%s: %s had not ended after %s with no mutant. If that is a hang, mend it; if not, raise --budget.",
			b.label(), cmp.Or(feedback.List(tests.Tests, 3), "the tests"), ran.Wall.Round(100*time.Millisecond))
	}
}

// explain finds why tests did not pass alone: they fail at times or always, need others first, or are just slow.
func (b *baseline) explain(ctx context.Context, w *workspace, tests *batch, first outcome) error {
	if first.limit == "" {
		if again, err := b.run(ctx, w, attempt{args: tests.args(), limits: usage{Wall: first.limits().Wall}}); err != nil {
			return err
		} else if again.passed {
			return &unsteady{tests, first, true}
		}
	}
	if !slices.Contains(b.known, b.whole) {
		b.say("%s: running the tests with no mutant", b.label())
		switch together, err := b.run(ctx, w, attempt{}); {
		case err != nil && first.limit != "":
			return err
		case err != nil:
			return &failing{first}
		case !together.passed:
			return &failing{together}
		default:
			if err := b.accept(ctx, w, together); err != nil {
				return err
			}
		}
	}
	if first.limit != "" {
		if again, err := b.run(ctx, w, attempt{args: tests.args(), limits: usage{Wall: b.whole.limits().Wall}}); err != nil {
			return err
		} else if again.passed {
			tests.record(again)
		}
	}
	tests.Dependent, b.known = !tests.timed, append(b.known, tests)
	return nil
}

// measureWhole runs the suite in one process, unless it is known to pass.
func (b *baseline) measureWhole(ctx context.Context, w *workspace) error {
	if slices.Contains(b.known, b.whole) {
		return nil
	}
	b.say("%s: running the tests with no mutant", b.label())
	first, err := b.run(ctx, w, attempt{})
	if isLate(err) {
		b.noteIfStuck(b.whole, first)
	}
	if err != nil {
		return err
	}
	if !first.passed {
		if second, err := b.run(ctx, w, attempt{args: b.whole.args()}); err != nil || !second.passed {
			return &failing{first}
		}
		return &unsteady{batch: b.whole, outcome: first}
	}
	return b.accept(ctx, w, first)
}

// accept takes in a pass of the whole suite, and repeats it while that is cheap.
func (b *baseline) accept(ctx context.Context, w *workspace, ran outcome) error {
	b.whole.record(ran)
	b.known = append(b.known, b.whole)
	times := min(int(quick/ran.Wall), 3)
	if len(b.known) == 1 && ran.Wall < slowSuite {
		times++ // no test has run on its own
	}
	return b.repeat(ctx, w, b.whole, times)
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

// testsOf lists the tests that run a site.
func (b *baseline) testsOf(site int) (tests []string) {
	if len(b.covering[site]) == 0 {
		return b.whole.Tests
	}
	for _, covering := range b.covering[site] {
		tests = append(tests, covering.Tests...)
	}
	return slices.Sorted(slices.Values(tests))
}
