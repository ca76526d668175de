package manager

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"guardrails/internal/coverage"
	"guardrails/internal/project"
	"guardrails/internal/state"
)

var (
	stopsPage = page{
		Name: "stops", Title: "Guard stops", Group: "Checks", Lead: "The calls that a guard denied, asked about or warned of, in any worktree of this repository.",
		needs: needsRepository, load: loadStops,
	}
	gatePage = page{
		Name: "gate", Title: "Gate", Group: "Checks", Lead: "How the agents' turns have ended, and how much of the code the tests reach.",
		needs: needsRepository, load: loadGate,
	}
)

const (
	maxStops = 100
	maxRuns  = 20
)

// runs are the log's lines from the repository's worktrees, by kind and with the latest first.
func (v *visit) runs() map[string][]state.Run {
	worktrees, runs := v.Repo.Worktrees(), map[string][]state.Run{}
	for _, run := range slices.Backward(v.m.Host.Store.Runs()) {
		if slices.ContainsFunc(worktrees, run.Within) {
			runs[run.Kind] = append(runs[run.Kind], run)
		}
	}
	return runs
}

func first[T any](items []T, most int) []T { return items[:min(len(items), most)] }

type stopsView struct {
	Stops []state.Run
	All   int
}

func loadStops(v *visit) (any, error) {
	stops := v.runs()[state.GuardStop]
	return stopsView{first(stops, maxStops), len(stops)}, nil
}

type gateView struct {
	project.History
	Last     state.Gate
	Runs     []state.Run
	Chart    *chart
	Packages []measured // the least covered first
}

type measured struct {
	Dir string
	coverage.Ratio
}

func loadGate(v *visit) (any, error) {
	runs := v.runs()[state.GateRun]
	view := gateView{
		History: v.project().History(time.Now()), Last: v.project().LastVerdict(),
		Runs: first(runs, maxRuns), Chart: chartOf(runs, v.Repo.Root),
	}
	for _, dir := range slices.Sorted(maps.Keys(view.Coverage)) {
		view.Packages = append(view.Packages, measured{dir, view.Coverage[dir]})
	}
	slices.SortStableFunc(view.Packages, func(a, b measured) int { return cmp.Compare(percent(a.Ratio), percent(b.Ratio)) })
	return view, nil
}
