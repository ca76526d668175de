package harden

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"guardrails/internal/harden/plan"
)

func TestScore(t *testing.T) {
	assert.Equal(t, 50.0, *score(map[Status]int{Killed: 1, TimedOut: 1, Survived: 1, NotCovered: 1}, 0))
	assert.Equal(t, 66.6, *score(map[Status]int{Killed: 2, Survived: 1, NotRun: 50}, 0))
	assert.Equal(t, 90.0, *score(map[Status]int{Killed: 9, NotRun: 81, NotCovered: 10}, 0), "a short run is a sample")
	assert.Equal(t, 0.0, *score(map[Status]int{Killed: 2, Survived: 1}, 2))
	assert.Nil(t, score(map[Status]int{NotRun: 5, NotCovered: 1}, 0))
}

func TestKillsThatAreReusedDoNotStandInForSurvivorsThatAreNotRun(t *testing.T) {
	r := newResult(70)
	reused := Mutant{Status: Killed, Cause: Assertion, Cached: true}
	r.Mutants = []Mutant{reused, {Status: Survived}, {Status: NotRun}, reused, reused}
	var trials []*trial
	for i := range r.Mutants {
		trials = append(trials, &trial{Mutant: &r.Mutants[i]})
	}
	keepSampleFair(trials)
	r.conclude()
	assert.Equal(t, 50.0, *r.Score)
	assert.Equal(t, 3, r.Counts[Killed])
}

func TestFlagsGoToTheBuildOrTheBinary(t *testing.T) {
	got := sortFlags("-mod=mod -short", strings.Fields("-race --tags a,b -timeout 1s -v -count 2 -test.run=X -args -golden dir"))
	assert.Equal(t, testFlags{
		build: []string{"-race", "-tags=a,b"}, run: []string{"-test.short", "-test.count=2", "-test.run=X", "-golden", "dir"}, choosesTests: true,
	}, got)
}

func TestALongChangeShowsWhereItDiffers(t *testing.T) {
	start := "return " + strings.Repeat("é, ", 40)
	assert.Regexp(t, "^`….*, err` → `….*, nil`$", describeChange(start+"err", start+"nil"))
	assert.Equal(t, "removing `n++`", describeChange("n++", ""))
}

func TestARunThatFuzzedNothingInTimeIsNoPass(t *testing.T) {
	passes := func(statuses ...FuzzStatus) bool {
		r := newResult(70)
		for _, status := range statuses {
			r.Fuzz = append(r.Fuzz, Fuzzing{Status: status})
		}
		r.conclude()
		return r.Passed
	}
	assert.False(t, passes(NotFuzzed))
	assert.False(t, passes(Clean, Crashed))
	assert.True(t, passes(Clean, NotFuzzed))
}

func TestATestThatUsesUpTheBudgetIsNamed(t *testing.T) {
	s := &session{Budget: time.Minute, result: newResult(70)}
	b := &baseline{binary: &binary{target: &target{session: s, Dir: "."}}}
	b.noteIfStuck(&batch{Tests: []string{"TestLate"}}, outcome{Wall: time.Second})
	b.noteIfStuck(&batch{Tests: []string{"TestStuck"}}, outcome{Wall: 15 * time.Second})
	require.Len(t, s.result.Notes, 1)
	assert.Contains(t, s.result.Notes[0], "./: TestStuck had not ended after 15s")
}

func TestMutantsThatHeldUpARunGoLastInTheNext(t *testing.T) {
	m := &mutation{target: &target{}, past: newMemory()}
	m.plan.Mutants = make([]plan.Planned, 4)
	m.prepare()
	first := slices.Clone(m.trials)
	m.trials, m.past.Verdicts[first[0].key] = nil, remembered{Stalled: true}
	m.prepare()
	var numbers []int
	for _, next := range stalledLast(m.trials) {
		numbers = append(numbers, next.number)
	}
	assert.Equal(t, []int{first[1].number, first[2].number, first[3].number, first[0].number}, numbers)
}
