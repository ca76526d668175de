// Package config merges the defaults, the preset, the global file and the repository's file.
package config

import (
	"path"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"
)

// FileName is the repository's config file, at its root.
const FileName = ".guardrails.yaml"

// Values of Config.Mode, and of an entry in Config.Guards.
const (
	Enforce = "enforce"
	Warn    = "warn"

	Deny = "deny"
	Ask  = "ask"
	Off  = "off"
)

// Config is every setting. Its tags drive validation, the JSON schema and the reference in the docs.
// A later layer replaces a single value and adds to a list.
type Config struct {
	Version           int                 `yaml:"version" enum:"1" doc:"Format of this file."`
	Mode              string              `yaml:"mode" enum:"enforce,warn" doc:"With warn, nothing is stopped or blocked and the user is told instead."`
	Preset            string              `yaml:"preset" enum:"adopt,standard,strict" doc:"A bundle of settings that the files can override."`
	Exclude           []Pattern           `yaml:"exclude" doc:"Files that are never fixed, checked or gated."`
	Edit              Edit                `yaml:"edit" doc:"The checks after each edit."`
	Gate              Gate                `yaml:"gate" doc:"The checks at the end of a turn."`
	Coverage          Coverage            `yaml:"coverage" doc:"What tests must cover. The preset sets these."`
	Tests             []TestRule          `yaml:"tests" doc:"How to test the code at a path. The last matching rule applies."`
	Env               []string            `yaml:"env" doc:"More environment variables for tests and tools, by name. A trailing * matches any ending."`
	Languages         map[string]Language `yaml:"languages" doc:"Settings for each language."`
	Tools             Tools               `yaml:"tools" doc:"The tools that the checks run."`
	Guards            map[string]string   `yaml:"guards" enum:"deny,ask,off" doc:"Overrides a guard's own choice between deny and ask, or turns it off."`
	ProtectedPaths    []Pattern           `yaml:"protected_paths" doc:"More files that an agent changes only with approval."`
	SecretPaths       []Pattern           `yaml:"secret_paths" doc:"More files that hold secrets."`
	ProtectedBranches []Pattern           `yaml:"protected_branches" doc:"Branches that are never force-pushed or deleted, besides the remote's default branch."`
	Commands          []CommandRule       `yaml:"commands" doc:"Commands to deny or ask about, matched on the parsed program and arguments."`

	// trustedWarn is whether mode: warn comes from the user, and so reaches the damage and secret guards.
	trustedWarn bool
}

// Edit configures the per-edit loop.
type Edit struct {
	Budget time.Duration `yaml:"budget" doc:"Time for the fixes and checks after one edit. What does not fit waits for the gate."`
	Wait   time.Duration `yaml:"wait" doc:"How long an edit waits for a linter or type checker outside Go. A slower one is left to the gate."`
}

// Gate configures the end of a turn.
type Gate struct {
	Budget time.Duration `yaml:"budget" doc:"Time for the whole gate, at most 30m. Touched code goes first."`
	Yield  bool          `yaml:"yield" doc:"Whether an agent may end a red turn with guardrails yield."`
}

// Coverage is in percent of statements. A limit of 0 asks for nothing.
type Coverage struct {
	Enabled   bool `yaml:"enabled" doc:"Whether coverage is measured at all."`
	Changed   int  `yaml:"changed" max:"100" doc:"Percent of the changed statements."`
	Total     int  `yaml:"total" max:"100" doc:"Percent of all new packages together, and with gate --all of everything."`
	Floor     int  `yaml:"floor" max:"100" doc:"Percent of each new package, and with gate --all of each package."`
	Allowance int  `yaml:"allowance" max:"10000" doc:"So many uncovered changed statements, or fewer, never block."`
	Untested  bool `yaml:"untested" doc:"Whether an existing package that has no tests must have its changes covered too."`
	Ratchet   bool `yaml:"ratchet" doc:"Whether a package must keep the coverage that it had."`
}

// MaxBudget is below the timeouts in hooks.json, so that we answer before the client gives up.
const MaxBudget = 30 * time.Minute

// TestRule changes how the code at a path is tested.
type TestRule struct {
	Path    Pattern  `yaml:"path" required:"true" doc:"The code that the rule applies to."`
	Command string   `yaml:"command" doc:"A shell command, run at the repository root in place of the language's tests."`
	Flags   []string `yaml:"flags" doc:"Extra arguments for the language's test runner."`
	Skip    bool     `yaml:"skip" doc:"Runs no tests for this code."`
}

// Language configures one module.
type Language struct {
	Enabled   bool     `yaml:"enabled" doc:"Whether the language is fixed, checked and gated at all."`
	Format    bool     `yaml:"format" doc:"Whether edited files are formatted."`
	Lint      bool     `yaml:"lint" doc:"Whether the language's linters run."`
	Race      bool     `yaml:"race" doc:"For Go: whether tests run with the race detector, where cgo allows."`
	Vulncheck bool     `yaml:"vulncheck" doc:"For Go: whether the gate runs govulncheck when imports or requirements change."`
	Tags      []string `yaml:"tags" doc:"Build tags for every check."`
}

// Tools configures the tool manager.
type Tools struct {
	Install bool `yaml:"install" doc:"Whether a tool that is not on PATH is installed, at its pinned version, into Guardrails' own folder."`
	WarmUp  bool `yaml:"warm_up" doc:"Whether the caches of compilers and linters are filled in the background, at low priority."`
}

// CommandRule is a user's own guard.
type CommandRule struct {
	Program string   `yaml:"program" required:"true" doc:"The program's name, without its folder."`
	Args    []string `yaml:"args" doc:"Arguments that must all be present. Each may contain * and ?."`
	Action  string   `yaml:"action" enum:"deny,ask" doc:"What to do with a match; ask when left out."`
	Reason  string   `yaml:"reason" doc:"What the agent is told."`
}

// Catalog names the guards and languages that a file may mention.
type Catalog struct {
	Guards    map[string]GuardInfo
	Languages []string
}

// GuardInfo describes a guard to the config.
type GuardInfo struct {
	Doc        string
	NeedsTrust bool // to be loosened by a repository's file
}

// Default is the config when there is no file.
func Default(catalog Catalog) Config {
	cfg := Config{
		Version:           1,
		Mode:              Enforce,
		Preset:            "adopt",
		Edit:              Edit{Budget: 30 * time.Second, Wait: 2 * time.Second},
		Gate:              Gate{Budget: 2 * time.Minute, Yield: true},
		Coverage:          Coverage{Enabled: true, Changed: 80, Allowance: 3, Ratchet: true},
		Languages:         map[string]Language{},
		Tools:             Tools{Install: true, WarmUp: true},
		Guards:            map[string]string{},
		ProtectedBranches: []Pattern{"main", "master", "trunk", "develop", "production", "release/*"},
	}
	for _, name := range catalog.Languages {
		cfg.Languages[name] = Language{Enabled: true, Format: true, Lint: true, Race: true, Vulncheck: true}
	}
	return cfg
}

// presets are layers like any other.
var presets = map[string]string{
	"standard": "coverage: {total: 80, floor: 70, allowance: 0, untested: true}",
	"strict":   "{gate: {yield: false}, coverage: {changed: 90, total: 90, floor: 80, allowance: 0, untested: true}}",
}

// GuardsOnlyWarn reports whether mode: warn applies to a guard.
func (c Config) GuardsOnlyWarn(needsTrust bool) bool {
	if needsTrust {
		return c.Mode == Warn && c.trustedWarn
	}
	return c.Mode == Warn
}

// Excluded reports whether a path from the root is left out of all checks.
func (c Config) Excluded(rel string) bool {
	return MatchAny(c.Exclude, rel)
}

// TestRuleFor returns the index in Tests of the rule for a path from the root, or -1.
func (c Config) TestRuleFor(rel string) int {
	for i, rule := range slices.Backward(c.Tests) {
		if rule.Path.Match(rel) {
			return i
		}
	}
	return -1
}

// Pattern matches paths as a .gitignore line does: with no slash inside it matches at any depth,
// otherwise from the root, and a folder stands for all below it.
type Pattern string

// Match reports whether the pattern covers a slash-separated path from the root.
func (p Pattern) Match(rel string) bool {
	glob := strings.TrimSuffix(string(p), "/")
	if glob == "." || glob == "" {
		return true
	}
	if !strings.Contains(glob, "/") {
		glob = "**/" + glob
	}
	glob = strings.TrimPrefix(path.Clean(glob), "/")
	return doublestar.MatchUnvalidated(glob, rel) || doublestar.MatchUnvalidated(glob+"/**", rel)
}

// MatchAny reports whether any of the patterns covers the path.
func MatchAny(patterns []Pattern, rel string) bool {
	return slices.ContainsFunc(patterns, func(p Pattern) bool { return p.Match(rel) })
}
