package harden

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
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
	reused := Mutant{Verdict: Verdict{Status: Killed, Cause: Assertion}, Cached: true}
	r.Mutants = []Mutant{reused, {Verdict: Verdict{Status: Survived}}, {Verdict: Verdict{Status: NotRun}}, reused, reused}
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
