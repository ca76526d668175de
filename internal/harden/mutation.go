package harden

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"guardrails/internal/feedback"
	"guardrails/internal/harden/plan"
	"guardrails/internal/secrets"
	"guardrails/internal/state"
	"guardrails/internal/tree"
)

// mutation is the mutation testing of one package.
type mutation struct {
	*target
	plan   plan.Plan
	trials []*trial
	past   memory
	prints *fingerprints
	// excused is set once tests have been left out, which the next run has to find out again.
	excused bool
}

// mutate returns the package's mutants. If the budget runs out they come with the error, some not run.
func (t *target) mutate(ctx context.Context) ([]Mutant, error) {
	t.say("%s: finding mutants", t.label())
	packages, err := t.list(ctx)
	if err != nil {
		return nil, err
	}
	t.noteUnbuilt(packages)
	m := &mutation{target: t, past: t.recall(), prints: t.fingerprints(packages)}
	if m.plan, err = t.plan(ctx, packages); err != nil || len(m.plan.Mutants) == 0 {
		return nil, err
	}
	mutants := m.prepare()
	defer m.noteIdleTests()
	if !slices.ContainsFunc(t.Files(), isTest) {
		for i := range mutants {
			mutants[i].Status = NotCovered
		}
		return mutants, nil
	}
	if m.past.Passing == m.prints.ofPackage() && m.reuseAll() {
		return mutants, nil
	}
	if err = m.test(ctx); err != nil && !isLate(err) {
		return nil, err
	}
	return mutants, err
}

func (m *mutation) prepare() []Mutant {
	type place struct {
		file   string
		offset int
	}
	hashes, counts := map[place]string{}, map[place]int{}
	for _, function := range m.functions {
		hashes[place{function.File, function.Offset}] = function.Hash
	}
	mutants := make([]Mutant, len(m.plan.Mutants))
	var numbering []byte
	for i, planned := range m.plan.Mutants {
		in := place{planned.File, planned.Declaration}
		counts[in]++
		for _, text := range []*string{&planned.Original, &planned.Mutated, &planned.Missing, &planned.Edit.Text} {
			*text = secrets.Mask(*text)
		}
		mutants[i] = Mutant{Mutant: planned.Mutant, Status: NotRun}
		t := &trial{Mutant: &mutants[i], number: i + 1, site: planned.Site, key: fmt.Sprint(hashes[in], " ", planned.File, " ", counts[in], " ", planned.Operator)}
		earlier := m.past.Verdicts[t.key]
		if t.cleared, t.stalled = earlier.Cleared, earlier.Stalled; earlier.caught() {
			t.formerKiller = earlier.Tests
		}
		m.trials, numbering = append(m.trials, t), fmt.Appendln(numbering, t.key, t.site)
	}
	if digest := state.Digest(numbering); digest != m.past.Plan {
		m.past.Plan, m.past.Batches = digest, nil
	}
	// In this order, the mutants that fit in the budget are a fair sample.
	slices.SortFunc(m.trials, func(a, b *trial) int { return cmp.Compare(state.Digest([]byte(a.key)), state.Digest([]byte(b.key))) })
	return mutants
}

// reuseAll answers from memory alone, for a package in which nothing has changed.
func (m *mutation) reuseAll() bool {
	if slices.ContainsFunc(m.trials, func(t *trial) bool {
		earlier := m.past.Verdicts[t.key]
		return earlier.RestsOn != m.restsOn(earlier.Verdict)
	}) {
		return false
	}
	for _, t := range m.trials {
		t.Verdict, t.Cached = m.past.Verdicts[t.key].Verdict, true
	}
	return true
}

func (m *mutation) restsOn(v Verdict) string {
	if v.Status == NotCovered || len(v.Tests) == 0 {
		return m.prints.ofPackage()
	}
	return m.prints.of(v.Tests)
}

// test compiles all mutants into one binary and tries them, one at a time if tests disturb each other.
func (m *mutation) test(ctx context.Context) error {
	m.say("%s: compiling %s", m.label(), feedback.Count(len(m.trials), "mutant"))
	overlay := probeFiles(m.Dir, len(m.trials), m.groupsDir())
	for file, content := range m.plan.Files {
		overlay[file] = tree.File{Data: content}
	}
	for file, source := range m.sources {
		if !isTest(file) {
			continue
		}
		if content := watched(source, m.probePath()); content != nil {
			overlay[file] = tree.File{Data: content}
		}
	}
	b, err := m.compile(ctx, "mutants", overlay)
	if err != nil {
		return err
	}
	workers := m.crew[:min(len(m.crew), len(m.trials))]
	err = m.tryAll(ctx, b, workers, nil)
	if failed, ok := errors.AsType[*failing](err); ok && m.excuse(ctx, b, failed) {
		err = m.tryAll(ctx, b, workers, nil)
	}
	if suspect, ok := errors.AsType[*unsteady](err); ok && len(workers) > 1 && suspect.amongOthers {
		if err = m.tryAll(ctx, b, workers[:1], suspect.batch); err == nil {
			m.note("%s: %s failed beside other runs of the tests, so the mutants ran one at a time.", m.label(), suspect.failure())
		}
	}
	if flaky, ok := errors.AsType[*unsteady](err); ok {
		return &Problem{Text: "the baseline is flaky: with no mutant, " + flaky.failure() + " passed in one run and failed in another", Detail: m.excerpt(flaky.outcome)}
	}
	if failed, ok := errors.AsType[*failing](err); ok {
		return &Problem{Text: "the baseline fails: with no mutant, " + failed.failure() + " failed", Detail: m.excerpt(failed.outcome)}
	}
	return err
}

// excuse skips tests that fail only because the mutants are built in, as one that counts allocations can.
func (m *mutation) excuse(ctx context.Context, b *binary, failed *failing) bool {
	names := failed.failedTests()
	if len(names) == 0 || slices.ContainsFunc(b.flags.run, func(flag string) bool { return strings.HasPrefix(flag, "-test.skip") }) {
		return false
	}
	plain, err := m.compile(ctx, "plain", nil)
	if err != nil {
		return false
	}
	for range 5 { // so that a flaky test is not taken for one
		if ran, err := plain.run(ctx, m.crew[0], attempt{}); err != nil || !ran.passed {
			return false
		} else if ran.Wall > time.Second {
			break
		}
	}
	b.flags.run = append(b.flags.run, "-test.skip=^("+strings.Join(names, "|")+")$")
	m.excused = true
	m.note("%s: left out %s, which failed with the mutants built in and none active.", m.label(), failed.failure())
	return true
}

// tryAll gives each mutant its verdict. suspect, if set, has failed once and must first prove steady.
func (m *mutation) tryAll(ctx context.Context, b *binary, workers crew, suspect *batch) error {
	for _, t := range m.trials {
		t.Verdict, t.Cached = Verdict{Status: NotRun}, false
	}
	base := newBaseline(b, m.prints, m.past.Batches)
	err := base.measure(ctx, workers)
	if err == nil && suspect != nil && suspect.Whole {
		err = base.measureWhole(ctx, workers[0])
	}
	if err == nil && suspect != nil {
		err = base.repeat(ctx, workers[0], suspect, max(2, min(20, int(2*time.Second/max(suspect.Wall, base.startUp)))))
	}
	if err == nil {
		err = m.judgeAll(ctx, base, workers)
	} else if left := len(base.unmeasured()); isLate(err) && left > 0 && !base.ordered {
		m.note("%s: %d of %s ran with no mutant, and need not again.", m.label(), len(base.whole.Tests)-left, feedback.Count(len(base.whole.Tests), "test"))
	}
	if flaky, ok := errors.AsType[*unsteady](err); ok {
		base.known = slices.DeleteFunc(base.known, func(tests *batch) bool { return tests == flaky.batch || tests.Whole })
	} else if _, red := errors.AsType[*failing](err); red || m.excused {
		base.known = nil
	}
	m.past.Batches = base.known
	m.stampReads(&b.reads)
	m.remember(m.past)
	return err
}

// judgeAll adds the verdicts to the memory, unless the tests turn out unsteady.
func (m *mutation) judgeAll(ctx context.Context, base *baseline, workers crew) error {
	open := slices.DeleteFunc(stalledLast(m.trials), func(t *trial) bool { return m.settle(t, base) })
	j := newJudge(base, workers, m.trials)
	var done atomic.Int64
	err := workers.each(ctx, len(open), func(ctx context.Context, w *workspace, i int) error {
		verdict, err := j.decide(ctx, w, open[i])
		if err == nil {
			open[i].Verdict = verdict
			m.say("%s: %d of %s", m.label(), done.Add(1), feedback.Count(len(open), "mutant"))
		}
		return err
	})
	if flaky, ok := errors.AsType[*unsteady](err); ok {
		flaky.amongOthers = true
		return err
	}
	keepSampleFair(m.trials)
	for _, t := range m.trials {
		entry := m.past.Verdicts[t.key] // that of a mutant not run still names its former killer
		if entry.Cleared, entry.Stalled = t.cleared, t.stalled && t.Status == NotRun; t.Status != NotRun {
			entry.Verdict, entry.RestsOn = t.Verdict, m.restsOn(t.Verdict)
		} else {
			entry.RestsOn = ""
		}
		m.past.Verdicts[t.key] = entry
	}
	m.past.Passing = m.prints.ofPackage()
	return err
}

// keepSampleFair scores only the reused verdicts that come before the first mutant not run. A change to
// the tests reopens the survivors and leaves the kills, so the later ones would make the score too kind.
func keepSampleFair(trials []*trial) {
	late := false
	for _, t := range trials {
		late = late || t.Status == NotRun
		t.unsampled = late && t.Cached
	}
}

// settle gives a verdict that needs no run: no test gets to the mutant, or those that decided it are unchanged.
func (m *mutation) settle(t *trial, base *baseline) bool {
	if !base.covered[t.site] {
		t.Status = NotCovered
		return true
	}
	earlier := m.past.Verdicts[t.key]
	if earlier.Status == Survived {
		earlier.Tests = base.testsOf(t.site)
	}
	if t.Cached = earlier.Status != NotCovered && earlier.RestsOn == m.restsOn(earlier.Verdict); t.Cached {
		t.Verdict = earlier.Verdict
	}
	return t.Cached
}
