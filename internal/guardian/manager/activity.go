package manager

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"time"

	"guardrails/internal/coverage"
	"guardrails/internal/guardian/ledger"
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

// runs are the log's lines of one kind from the repository's worktrees, the latest first.
func (v *visit) runs(kind string) iter.Seq[state.Run] {
	worktrees, all := v.Repo.Worktrees(), v.m.runs()
	return func(yield func(state.Run) bool) {
		for _, run := range slices.Backward(all) {
			if run.Kind == kind && slices.ContainsFunc(worktrees, run.Within) && !yield(run) {
				return
			}
		}
	}
}

// latest keeps the first of some runs, and counts them all.
func latest(runs iter.Seq[state.Run], most int) (kept []state.Run, all int) {
	for run := range runs {
		if all++; all <= most {
			kept = append(kept, run)
		}
	}
	return kept, all
}

// roster names the sessions of the run log.
type roster struct{ known *ledger.State }

func (v *visit) roster() roster {
	if v.Ledger == nil {
		return roster{&ledger.State{}}
	}
	return roster{v.Ledger.Glance(v.ctx)}
}

// Who is empty for a run that no session made.
func (r roster) Who(run state.Run) string {
	if run.Session == "" {
		return ""
	}
	name := ledger.DefaultName(run.Session)
	if session := r.known.SessionByKey(name); session != nil {
		name = session.Actor().Name
	}
	if run.Agent != "" {
		return "a subagent of " + name
	}
	return name
}

type stopsView struct {
	roster
	Stops []state.Run
	All   int
}

func loadStops(v *visit) (any, error) {
	stops, all := latest(v.runs(state.GuardStop), maxStops)
	return stopsView{v.roster(), stops, all}, nil
}

type gateView struct {
	roster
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
	runs := v.runs(state.GateRun)
	view := gateView{
		roster: v.roster(), History: v.project().History(v.m.runs(), time.Now()),
		Last: v.project().LastVerdict(), Chart: chartOf(runs, v.Repo.Root),
	}
	view.Runs, _ = latest(runs, maxRuns)
	for _, dir := range slices.Sorted(maps.Keys(view.Coverage)) {
		view.Packages = append(view.Packages, measured{dir, view.Coverage[dir]})
	}
	slices.SortStableFunc(view.Packages, func(a, b measured) int { return cmp.Compare(percent(a.Ratio), percent(b.Ratio)) })
	return view, nil
}
