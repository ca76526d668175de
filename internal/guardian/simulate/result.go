package simulate

import (
	"context"
	"fmt"
	"math"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"guardrails/internal/console"
	"guardrails/internal/guardian/layout"
	"guardrails/internal/safefile"
)

// File holds a worktree's latest result.
const File = ".guardian/quality-result.json"

const formatVersion = 1

// Result has figures and fixed words only, so it can be published as it is.
type Result struct {
	safefile.Versioned
	Program   string    `json:"guardian_version"`
	Date      time.Time `json:"date"`
	Platform  string    `json:"platform"`
	Samples   int       `json:"samples"` // of each scenario
	Passed    int       `json:"passed"`
	Failed    int       `json:"failed"`
	Scenarios []Tally   `json:"scenarios"`
}

// Tally sums up one scenario. Its times are those of whole samples, with the starts of their processes.
type Tally struct {
	Name    string  `json:"name"`
	Checks  string  `json:"checks"`
	Samples int     `json:"samples"`
	Passed  int     `json:"passed"`
	P50     float64 `json:"p50_ms"`
	P95     float64 `json:"p95_ms"`
}

func sum(samples []Sample) *Result {
	r := &Result{Program: console.Version, Date: time.Now().UTC().Truncate(time.Second), Platform: runtime.GOOS + "/" + runtime.GOARCH}
	for _, scenario := range scenarios() {
		tally := Tally{Name: scenario.name, Checks: scenario.checks}
		var times []time.Duration
		for _, sample := range samples {
			if sample.Scenario != scenario.name {
				continue
			}
			if times = append(times, sample.Took); sample.Failure == "" {
				tally.Passed++
			}
		}
		slices.Sort(times)
		tally.Samples, tally.P50, tally.P95 = len(times), percentile(times, 50), percentile(times, 95)
		r.Scenarios, r.Samples, r.Passed = append(r.Scenarios, tally), tally.Samples, r.Passed+tally.Passed
	}
	r.Version, r.Failed = formatVersion, len(samples)-r.Passed
	return r
}

// percentile is by nearest rank, in milliseconds.
func percentile(sorted []time.Duration, p int) float64 {
	if len(sorted) == 0 {
		return 0
	}
	return math.Round(sorted[(len(sorted)*p+99)/100-1].Seconds()*10_000) / 10
}

// Err is nil if every sample passed.
func (r *Result) Err() error {
	if r.Failed == 0 {
		return nil
	}
	return console.Refusal{
		Reason: fmt.Sprintf("%d of %d samples failed", r.Failed, r.Passed+r.Failed),
		Hint:   "they ran in the temporary folder, whose file system must have working locks; TMPDIR chooses another",
	}
}

func document(path string) safefile.Document[Result, *Result] {
	return safefile.Document[Result, *Result]{Path: path, Version: formatVersion}
}

// Save makes the result a worktree's latest.
func (r *Result) Save(ctx context.Context, root string) error {
	path, err := layout.LocalFile(root, File)
	if err != nil {
		return err
	}
	return document(path).Update(ctx, func(stored *Result, _ bool) error {
		*stored = *r
		return nil
	})
}

// Latest returns nil if no simulation has been saved.
func Latest(root string) (*Result, error) {
	r, err := document(filepath.Join(root, File)).Read()
	if err != nil {
		return nil, fmt.Errorf("%w\nhint: a new simulation replaces it", err)
	}
	if len(r.Scenarios) == 0 {
		return nil, nil
	}
	return r, nil
}
