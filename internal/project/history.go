package project

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"guardrails/internal/coverage"
	"guardrails/internal/state"
)

// How far back a History looks, and how many kinds of finding it lists.
const (
	historyWeeks = 4
	topFindings  = 5
)

// History is what the gates of a worktree have found lately.
type History struct {
	// Coverage has each package as it was last measured.
	Coverage map[string]coverage.Ratio `json:"coverage"`
	Flaky    []state.FlakyTest         `json:"flaky"`
	Weeks    []Week                    `json:"weeks"` // oldest first
	Frequent []Frequency               `json:"frequent_findings"`
}

// Week sums up the gate runs of seven days.
type Week struct {
	Until    time.Time `json:"until"`
	Runs     int       `json:"runs"`
	Passed   int       `json:"passed"`
	MedianMs int64     `json:"median_ms"`
	// Coverage is that of all packages measured by the week's end.
	Coverage coverage.Ratio `json:"coverage"`
}

// Frequency counts the gate runs that had a kind of finding.
type Frequency struct {
	Finding string `json:"finding"`
	Runs    int    `json:"runs"`
}

// History reads the worktree's record, and finds its gates among the log's runs.
func (p *Project) History(runs []state.Run, now time.Time) History {
	history := History{Coverage: map[string]coverage.Ratio{}, Flaky: []state.FlakyTest{}, Weeks: []Week{}, Frequent: []Frequency{}}
	if record, err := p.Store.OfRepo(p.Root).Repo(p.Root); err == nil {
		history.Coverage, history.Flaky = StillThere(p.Root, record.Coverage), append(history.Flaky, record.Flaky...)
	}
	counts := map[string]int{}
	for ago := historyWeeks - 1; ago >= 0; ago-- {
		week := Week{Until: now.AddDate(0, 0, -7*ago)}
		since := week.Until.AddDate(0, 0, -7)
		var times []int64
		for _, run := range runs {
			if run.Kind != state.GateRun || run.Root != p.Root || run.Agent != "" || !run.Time.After(since) || run.Time.After(week.Until) {
				continue
			}
			if times, week.Coverage = append(times, run.Milliseconds), cmp.Or(run.Coverage, week.Coverage); run.Verdict == state.Passed {
				week.Passed++
			}
			for finding := range run.Findings {
				counts[finding]++
			}
		}
		if week.Runs = len(times); week.Runs > 0 {
			week.MedianMs = slices.Sorted(slices.Values(times))[len(times)/2]
			history.Weeks = append(history.Weeks, week)
		}
	}
	for _, finding := range slices.Sorted(maps.Keys(counts)) {
		history.Frequent = append(history.Frequent, Frequency{finding, counts[finding]})
	}
	slices.SortStableFunc(history.Frequent, func(a, b Frequency) int { return b.Runs - a.Runs })
	history.Frequent = history.Frequent[:min(len(history.Frequent), topFindings)]
	return history
}

// StillThere leaves out the packages that have been deleted.
func StillThere(root string, packages map[string]coverage.Ratio) map[string]coverage.Ratio {
	kept := map[string]coverage.Ratio{}
	for dir, ratio := range packages {
		if _, err := os.Stat(filepath.Join(root, dir)); err == nil {
			kept[dir] = ratio
		}
	}
	return kept
}
