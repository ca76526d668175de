package harden

import (
	"maps"
	"math"

	"guardrails/internal/harden/plan"
)

// Status is what became of a mutant.
type Status string

// The statuses.
const (
	Killed     Status = "killed"
	Survived   Status = "survived"
	TimedOut   Status = "timed out"
	NotCovered Status = "not covered"
	NotRun     Status = "not run"
)

// Cause says how a mutant was caught.
type Cause string

// The causes. The probe writes the last three.
const (
	Assertion Cause = "assertion"
	Crash     Cause = "crash"
	Memory    Cause = "memory"
	Loop      Cause = "loop"
	Hang      Cause = "hang"
)

// Verdict is the answer for one mutant.
type Verdict struct {
	Status Status `json:"status"`
	Cause  Cause  `json:"cause,omitempty"`
	// Tests caught the mutant, or ran it and passed.
	Tests []string `json:"tests,omitempty"`
}

func (v Verdict) caught() bool { return v.Status == Killed || v.Status == TimedOut }

// Mutant is a fault and its verdict.
type Mutant struct {
	plan.Mutant
	Verdict
	Cached bool `json:"cached,omitempty"`
	// Elsewhere lists other packages whose tests seem to reach the function, and were not run.
	Elsewhere []string `json:"elsewhere,omitempty"`
	// unsampled keeps a verdict out of the score.
	unsampled bool
}

// Function is a place in the source.
type Function struct {
	Name string `json:"name"`
	File string `json:"file"`
	Line int    `json:"line"`
}

// Problem is why a package has no score, or a target was not fuzzed.
type Problem struct {
	Package string   `json:"package"`
	Text    string   `json:"text"`
	Detail  []string `json:"detail,omitempty"`
}

func (p *Problem) Error() string { return p.Text }

// Result is all that a run found.
type Result struct {
	Passed bool `json:"passed"`
	// Score is a percentage, and nil if no mutant has a verdict.
	Score    *float64       `json:"score"`
	MinScore float64        `json:"min_score"`
	Counts   map[Status]int `json:"counts"`
	// Unearned counts the caught mutants that the score leaves out.
	Unearned  int       `json:"unearned"`
	Functions int       `json:"functions"`
	Mutants   []Mutant  `json:"mutants"`
	Fuzz      []Fuzzing `json:"fuzz"`
	// Unfuzzed lists the parsers that no fuzz target reaches.
	Unfuzzed []Function `json:"unfuzzed"`
	Problems []Problem  `json:"problems"`
	Notes    []string   `json:"notes"`
}

func newResult(minScore float64) *Result {
	return &Result{
		MinScore: minScore, Counts: map[Status]int{Killed: 0, Survived: 0, TimedOut: 0, NotCovered: 0, NotRun: 0},
		Mutants: []Mutant{}, Fuzz: []Fuzzing{}, Unfuzzed: []Function{}, Problems: []Problem{}, Notes: []string{},
	}
}

// conclude counts, scores and decides.
func (r *Result) conclude() {
	type function struct{ file, name string }
	asserted, leaky := map[function]bool{}, map[function]bool{}
	for _, m := range r.Mutants {
		r.Counts[m.Status]++
		in := function{m.File, m.Function}
		asserted[in], leaky[in] = asserted[in] || m.Cause == Assertion, leaky[in] || m.Status == Survived
	}
	sample := maps.Clone(r.Counts)
	// Merely calling a function catches the mutants that crash or hang, and is no test of it.
	for _, m := range r.Mutants {
		if in := (function{m.File, m.Function}); m.unsampled {
			sample[m.Status]--
			sample[NotRun]++
		} else if m.caught() && leaky[in] && !asserted[in] {
			r.Unearned++
		}
	}
	r.Score = score(sample, r.Unearned)
	r.Passed = len(r.Problems) == 0 && (len(r.Mutants) == 0 || r.Score != nil && *r.Score >= r.MinScore)
	fuzzed := map[FuzzStatus]int{}
	for _, fuzzing := range r.Fuzz {
		fuzzed[fuzzing.Status]++
	}
	nothingRan := r.Score == nil && fuzzed[NotFuzzed] > 0 && fuzzed[Clean] == 0
	r.Passed = r.Passed && fuzzed[Crashed] == 0 && !nothingRan
}

// score is the share of mutants caught. Those that no test covers are all known at once, so when the
// budget cuts a run short they weigh only in proportion to the others that were tried.
func score(counts map[Status]int, unearned int) *float64 {
	caught := float64(counts[Killed] + counts[TimedOut] - unearned)
	tried, uncovered := caught+float64(counts[Survived]), float64(counts[NotCovered])
	if counts[NotRun] > 0 {
		uncovered *= tried / (tried + float64(counts[NotRun]))
	}
	if tried+uncovered == 0 {
		return nil
	}
	// Rounding down keeps 69.99 from reading as 70.
	return new(math.Floor(1000*caught/(tried+uncovered)+1e-9) / 10)
}
