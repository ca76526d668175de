// Package modules defines what a language provides. A module only runs its tools and translates their
// output; scoping, caching, time limits and telling new from old are the runner's.
package modules

import (
	"context"
	"io"

	"guardrails/internal/config"
	"guardrails/internal/coverage"
	"guardrails/internal/feedback"
	"guardrails/internal/toolmgr"
	"guardrails/internal/tree"
)

// Module is one language. Paths are slash-separated and from the root.
type Module interface {
	Name() string
	Enabled(cfg config.Config) bool
	// Match reports whether a file is written in the language, or describes a project of it.
	Match(t tree.Tree, path string) bool
	// Tools lists all that the module may run, and Needs those of them that some matching files call for.
	Tools() []toolmgr.Tool
	Needs(env Env, files []string) []toolmgr.Tool
	// Standards is what the model is told at the start of a session, in a sentence or two.
	Standards(cfg config.Config) string
	// Fix returns the new content of those files that need any. It writes nothing.
	Fix(ctx context.Context, env Env, files []Source) (FixResult, error)
	// Check plans the quick checks after an edit to matching files.
	Check(ctx context.Context, env Env, files []string) []Check
	// Gate plans the full checks for a change, which may include files of any kind.
	Gate(ctx context.Context, env Env, in GateInput) (GateResult, error)
}

// Env is the project that a module works in.
type Env struct {
	Tree   tree.Tree
	Config config.Config
	Tools  *toolmgr.Manager
	// Files lists the project's files. It asks git, so it is for the gate only.
	Files func() []string
	// Memo returns what compute gave when inputs last wrote the same, or else calls it.
	Memo func(inputs func(key io.Writer), compute func() ([]byte, error)) ([]byte, error)
	// Cache is a folder in which tools may keep what speeds up their next run in this worktree.
	Cache string
}

// Source is an edited file. Before is nil for a new one.
type Source struct {
	Path    string
	Content []byte
	Before  []byte
}

// FixResult maps a path to its fixed content.
type FixResult map[string][]byte

// GateInput is a change to be gated.
type GateInput struct {
	Files []string // added, modified and deleted
	// Whole is set if there is no baseline, so that every finding counts.
	Whole bool
	// Before reads a file as the baseline has it.
	Before func(path string) []byte
}

// GateResult is the plan for a gate.
type GateResult struct {
	Checks []Check
	// Gaps says what the checks leave unverified, and how to close each gap.
	Gaps []string
	// Untested lists the covered folders that have no tests of their own.
	Untested []string
}

// Stage orders checks. If a Build check finds something new, nothing after it runs.
type Stage int

// Analyse and Test checks run side by side.
const (
	Build Stage = iota
	Analyse
	Test
)

// Check is one run of a tool, which the runner repeats on the baseline if it finds anything.
type Check struct {
	Name  string
	Scope []string // folders of packages, or files, from the root
	Stage Stage
	// Dependents marks a check of code that only uses what changed. It runs last, and need not fit in the budget.
	Dependents bool
	// OnDisk marks a tool that cannot be given an overlay, and so gets a copy of the tree.
	OnDisk bool
	// Reads, if set, makes that copy a cheap one, with links for all but these files and the swapped ones.
	Reads []string
	// Apart has the tool run in that copy even if nothing is swapped, as when it writes beside what it reads.
	Apart bool
	// Deferrable marks a check that an edit waits for only briefly, and else leaves to the gate.
	Deferrable bool
	// Covers lists the folders whose coverage a Test check measures.
	Covers []string
	// Inputs writes everything that the result depends on, and returns false if it cannot tell.
	// Without it the check is never cached. Tests can read anything, so of theirs only the coverage is, for the ratchet.
	Inputs func(t tree.Tree, key io.Writer) bool
	// Warm compiles what a Test check will run, and runs none of it.
	Warm func(ctx context.Context, t tree.Tree)
	// Run returns an error for what no change to the code would mend. Findings may come with one.
	Run func(ctx context.Context, target Target) (Result, error)
}

// Target is the tree that a check runs on.
type Target struct {
	tree.Tree
	// Suspects is set on a baseline: the findings to look for there.
	Suspects []feedback.Finding
	// Again marks a second run of tests, which no cache may answer. Any Suspects failed in the first.
	Again bool
}

// Result is what a check found.
type Result struct {
	Findings []feedback.Finding `json:"findings,omitempty"`
	// Incomplete says why some code went unexamined, such as that it does not compile.
	Incomplete string `json:"incomplete,omitempty"`
	// Draft marks a result that overlooks unfinished work, and so is not cached for the gate.
	Draft bool `json:"-"`
	// Notes are told to the user once, and leave the verdict alone.
	Notes []string `json:"notes,omitempty"`
	// Untested adds to GateResult.Untested, for languages whose tests may lie anywhere.
	Untested []string `json:"untested,omitempty"`
	// Coverage has every hand-written source file in the folders of Check.Covers, also those that no test loads.
	Coverage coverage.Profile `json:"coverage,omitempty"`
}
