package harden

import (
	"slices"
	"sync"
)

// odds learns which tests catch the mutants of which code.
type odds struct {
	mu      sync.Mutex
	tallies map[matchUp]tally
}

// matchUp is a test and a file, a function in it, or a site in that.
type matchUp struct {
	test, file, function string
	site                 int
}

type tally struct{ caught, met float64 }

// matchUps gives the nearer code the greater weight.
func matchUps(t *trial, test string) map[matchUp]float64 {
	return map[matchUp]float64{{test, t.File, t.Function, t.site}: 4, {test, t.File, t.Function, 0}: 1, {test, t.File, "", 0}: 0.25}
}

func (o *odds) learn(t *trial, tests []string, caught bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, test := range tests {
		for key, weight := range matchUps(t, test) {
			sum := o.tallies[key]
			if sum.met += weight; caught {
				sum.caught += weight
			}
			o.tallies[key] = sum
		}
	}
}

// of estimates the chance that one of the tests catches the mutant. A test that did before a change is far ahead.
func (o *odds) of(t *trial, tests []string) (best float64) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, test := range tests {
		if slices.Contains(t.formerKiller, test) {
			return 1000
		}
		sum := tally{caught: 0.25, met: 1}
		for key := range matchUps(t, test) {
			sum.caught, sum.met = sum.caught+o.tallies[key].caught, sum.met+o.tallies[key].met
		}
		best = max(best, sum.caught/sum.met)
	}
	return best
}
