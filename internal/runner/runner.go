// Package runner runs the modules' fixes and checks, for every language alike: it caches them, keeps
// them within their time, and tells new findings from old.
package runner

import (
	"context"
	"path"
	"runtime"
	"slices"
	"sync"
	"time"

	"guardrails/internal/config"
	"guardrails/internal/coverage"
	"guardrails/internal/feedback"
	"guardrails/internal/gitrepo"
	"guardrails/internal/modules"
	"guardrails/internal/provenance"
	"guardrails/internal/state"
	"guardrails/internal/toolmgr"
	"guardrails/internal/tree"
)

// Runner checks one project.
type Runner struct {
	Root     string
	Repo     *gitrepo.Repo // nil outside a repository
	Config   config.Config
	Tools    *toolmgr.Manager
	Store    state.Store
	Modules  []modules.Module
	IsSecret func(rel string) bool
	// Progress, if set, is told of each check as it starts and as it ends.
	Progress func(CheckRun)
	// KnownFlaky, if set, recognises the tests that have failed by chance before.
	KnownFlaky func(feedback.Finding) bool
}

// Change is what is to be checked.
type Change struct {
	Tree  tree.Tree
	Files []string
	// Baselines returns the trees whose findings are old. Without it every finding is new.
	Baselines func(ctx context.Context) ([]tree.Tree, error)
	// Via gives, for a file that the agent did not name, the command during which it changed.
	Via map[string]string
	// Approved lists the files whose change the user was asked about and let through.
	Approved []string
}

// Outcome is the result of a run.
type Outcome struct {
	Findings []feedback.Finding `json:"findings"` // new ones
	Old      []feedback.Finding `json:"old"`
	Problems []Problem          `json:"problems"`
	Checks   []CheckRun         `json:"checks"`
	// Flaky holds the tests that failed, and passed when run again.
	Flaky []feedback.Finding `json:"flaky,omitempty"`
	// Notes are for the user, and no part of the verdict.
	Notes    []string                  `json:"notes,omitempty"`
	Coverage map[string]coverage.Ratio `json:"coverage,omitempty"` // by package
}

// Settled lists the files and packages that were checked, unless some check may have missed findings.
func (o Outcome) Settled() (scopes []string) {
	for _, check := range o.Checks {
		if check.partial {
			return nil
		}
		for _, scope := range check.Scope {
			scopes = append(scopes, path.Clean(scope))
		}
	}
	return scopes
}

// Problem is a reason why a change is not verified.
type Problem struct {
	Text string `json:"text"`
	// Blocks marks a tool that is missing, hung or broken, which the agent hears of once.
	Blocks bool `json:"-"`
	Hung   bool `json:"-"`
	// Key tells one such problem from another across runs.
	Key string `json:"-"`

	incomplete bool
}

// CheckRun is the record of one check.
type CheckRun struct {
	Name         string   `json:"name"`
	Scope        []string `json:"scope"`
	Dependents   bool     `json:"dependents,omitempty"`
	Status       string   `json:"status"`
	Cached       bool     `json:"cached,omitempty"`
	New          int      `json:"new"`
	Old          int      `json:"old"`
	Milliseconds int64    `json:"ms"`

	started time.Time
	partial bool // it may have missed findings
}

// Running is the status of a check that has only started. The others are verdicts.
const Running = "running"

// Verdict sums the outcome up.
func (o Outcome) Verdict() state.Verdict {
	switch {
	case len(o.Findings) > 0:
		return state.Failed
	case len(o.Problems) > 0:
		return state.NotVerified
	default:
		return state.Passed
	}
}

// Remarks are the notes and the flaky tests, in words for the user.
func (o Outcome) Remarks() []string {
	remarks := slices.Clone(o.Notes)
	for _, test := range o.Flaky {
		remarks = append(remarks, test.Subject+" at "+test.Location()+" is flaky: it failed, and passed when run again")
	}
	return remarks
}

// Enabled lists the modules that the config leaves on.
func (r *Runner) Enabled() []modules.Module {
	return slices.DeleteFunc(slices.Clone(r.Modules), func(m modules.Module) bool { return !m.Enabled(r.Config) })
}

func (r *Runner) included(files []string) []string {
	return slices.DeleteFunc(slices.Clone(files), r.Config.Excluded)
}

// envFor is what the modules get. Outside a repository the project has no files but the given ones.
func (r *Runner) envFor(ctx context.Context, t tree.Tree, files []string) modules.Env {
	return modules.Env{
		Tree: t, Config: r.Config, Tools: r.Tools, Memo: r.memo, Cache: r.Store.ToolCacheDir(t.Root),
		Files: sync.OnceValue(func() []string {
			if r.Repo == nil {
				return files
			}
			files, _ := r.Repo.Files(ctx)
			return r.included(files)
		}),
	}
}

// run is one use of a Runner.
type run struct {
	*Runner
	change  Change
	env     modules.Env
	editing bool
	// overtime outlasts the budget a little, so that a finding which came in late can still be excused.
	overtime  context.Context
	baselines func() ([]tree.Tree, error)
	origins   func() []provenance.Map // one for each baseline
	analysing chan struct{}           // holds a token for each running analysis

	// Tests run in turn, so these need no lock.
	measured     []measurement
	untested     []string
	undercounted bool

	mu      sync.Mutex
	outcome Outcome

	copyMu   sync.Mutex
	copies   map[int]tree.Tree
	cleanups []func()
}

// start returns a run and the context for its budget. The caller calls finish.
func (r *Runner) start(ctx context.Context, change Change, budget time.Duration) (*run, context.Context) {
	overtime, cancelOvertime := context.WithTimeout(ctx, budget+Overtime(budget))
	ctx, cancel := context.WithTimeout(overtime, budget)
	change.Files = r.included(change.Files)
	started := &run{
		Runner: r, change: change, overtime: overtime, analysing: make(chan struct{}, max(runtime.GOMAXPROCS(0), minAnalyses)),
		copies: map[int]tree.Tree{}, cleanups: []func(){cancel, cancelOvertime},
		env: r.envFor(ctx, change.Tree, change.Files),
		baselines: sync.OnceValues(func() ([]tree.Tree, error) {
			if change.Baselines == nil {
				return nil, nil
			}
			return change.Baselines(overtime)
		}),
	}
	started.origins = sync.OnceValue(func() (origins []provenance.Map) {
		baselines, _ := started.baselines()
		for _, baseline := range baselines {
			origins = append(origins, provenance.Trace(change.Tree, baseline, r.traced(change.Files, baseline)))
		}
		return origins
	})
	return started, ctx
}

// traced is the files whose lines are followed back to a baseline. An edit's checks see its folder's earlier changes too.
func (r *Runner) traced(files []string, baseline tree.Tree) []string {
	dirs := map[string]bool{}
	for _, file := range files {
		dirs[path.Dir(file)] = true
	}
	files = slices.Clone(files)
	for file := range baseline.Overlay {
		if dirs[path.Dir(file)] {
			files = append(files, file)
		}
	}
	slices.Sort(files)
	return slices.DeleteFunc(slices.Compact(files), func(file string) bool { return !r.Handles(file) })
}

// minAnalyses keeps a quick tool from waiting for slow ones on a small machine.
const minAnalyses = 4

// Overtime is how far past its budget a run may go to look at the baseline.
func Overtime(budget time.Duration) time.Duration {
	return min(budget/4, 30*time.Second)
}

func (r *run) finish() Outcome {
	for _, cleanup := range r.cleanups {
		cleanup()
	}
	r.outcome.Findings, r.outcome.Old = distinct(r.outcome.Findings), distinct(r.outcome.Old)
	r.outcome.Notes = slices.Compact(slices.Sorted(slices.Values(r.outcome.Notes)))
	return r.outcome
}

// distinct sorts findings and drops repeats, as when two checks meet the same compile error.
func distinct(findings []feedback.Finding) []feedback.Finding {
	feedback.Sort(findings)
	seen := map[string]bool{}
	return slices.DeleteFunc(findings, func(f feedback.Finding) bool {
		key := f.Location() + " " + f.Message
		repeated := seen[key]
		seen[key] = true
		return repeated
	})
}

func (r *run) addProblem(problem Problem) {
	r.mu.Lock()
	defer r.mu.Unlock()
	// Code that does not compile stops every later check too, which is not worth saying again.
	if !slices.ContainsFunc(r.outcome.Problems, func(p Problem) bool { return p.Text == problem.Text || p.incomplete && problem.incomplete }) {
		r.outcome.Problems = append(r.outcome.Problems, problem)
	}
}
