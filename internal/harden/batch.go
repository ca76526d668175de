package harden

import (
	"slices"
	"strings"
	"sync/atomic"
)

// batch is some tests that run in one process, and what they do with no mutant. It is kept between runs.
type batch struct {
	Tests []string `json:"tests"`
	Whole bool     `json:"whole,omitempty"`
	usage
	Sites   []int    `json:"sites,omitempty"`
	Skipped []string `json:"skipped,omitempty"`
	// Dependent is set if they pass only after other tests.
	Dependent bool   `json:"dependent,omitempty"`
	RestsOn   string `json:"rests_on"`

	// parts are those that it was merged from.
	parts []*batch
	// timed is set if its usage is from this run, and passed once it has passed in this run.
	timed  bool
	passed atomic.Bool
}

func (b *batch) args() []string {
	if b.Whole {
		return []string{"-test.failfast"}
	}
	return []string{"-test.failfast", "-test.run=^(" + strings.Join(b.Tests, "|") + ")$"}
}

// record takes in a run that passed with no mutant.
func (b *batch) record(ran outcome) {
	b.usage, b.Sites, b.Skipped, b.timed = ran.usage, slices.Compact(slices.Sorted(slices.Values(ran.sites))), ran.skipped, true
	b.passed.Store(true)
}

// sum joins batches into one that starts the binary once.
func (b *baseline) sum(parts []*batch) *batch {
	all := &batch{Wall: b.startUp, Memory: b.whole.Memory, parts: parts, timed: true}
	for _, part := range parts {
		all.Tests = append(all.Tests, part.Tests...)
		all.Wall += max(part.Wall-b.startUp, 0)
		all.CPU += part.CPU
		all.Memory, all.timed = max(all.Memory, part.Memory), all.timed && part.timed
	}
	slices.Sort(all.Tests)
	return all
}

// longestPattern keeps -test.run within what a system lets an argument be.
const longestPattern = 30_000

// merge is the sum, or the whole suite if that costs little more.
func (b *baseline) merge(parts []*batch) *batch {
	if len(parts) == 1 {
		return parts[0]
	}
	merged := b.sum(parts)
	// Short tests show no CPU time of their own.
	merged.CPU = max(merged.CPU, min(merged.Wall, b.whole.CPU))
	if merged.Wall > b.whole.Wall*3/4 || len(strings.Join(merged.Tests, "|")) > longestPattern {
		return b.whole
	}
	return merged
}
