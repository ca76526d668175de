package harden

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"guardrails/internal/harden/outline"
	"guardrails/internal/state"
)

// verdictRules goes up when the same code and tests could get another verdict.
const verdictRules = 3

// memory is a package's verdicts from earlier runs, each with a fingerprint of what it rests on.
type memory struct {
	// Passing is the fingerprint of all the tests when they last passed.
	Passing  string                `json:"passing"`
	Verdicts map[string]remembered `json:"verdicts"`
	// Batches is what the tests did with no mutant. Their sites are numbered as in the plan with the digest Plan.
	Batches []*batch `json:"batches"`
	Plan    string   `json:"plan"`
	// Read has a stamp for each file and folder that the tests have read.
	Read map[string]string `json:"read"`
}

func newMemory() memory { return memory{Verdicts: map[string]remembered{}, Read: map[string]string{}} }

type remembered struct {
	Verdict
	RestsOn string   `json:"rests_on"`
	Cleared []string `json:"cleared,omitempty"`
	Stalled bool     `json:"stalled,omitempty"`
}

// fingerprints tell whether a test would do today what it did before.
type fingerprints struct {
	target   *target
	packages listing
	setting  string
	ofTest   map[string]string
	ofImport map[string]string
}

func (t *target) fingerprints(packages listing) *fingerprints {
	return &fingerprints{t, packages, t.setting() + packages.identify("testing"), map[string]string{}, map[string]string{}}
}

// of covers the code that the tests can reach, and the builds of the packages that this imports.
func (f *fingerprints) of(tests []string) string {
	var all strings.Builder
	all.WriteString(f.setting)
	for _, test := range slices.Sorted(slices.Values(append([]string{""}, tests...))) {
		if f.ofTest[test] == "" {
			f.ofTest[test] = state.Digest([]byte(f.target.outline.Inputs(f.resolve, test).Fingerprint(f.identify)))
		}
		all.WriteString(f.ofTest[test])
	}
	return state.Digest([]byte(all.String()))
}

func (f *fingerprints) resolve(importPath string) *outline.Package {
	if importPath == f.target.ImportPath() {
		return f.target.outline
	}
	return nil
}

func (f *fingerprints) identify(importPath string) string {
	if f.ofImport[importPath] == "" {
		f.ofImport[importPath] = f.packages.identify(importPath)
	}
	return f.ofImport[importPath]
}

// ofPackage covers every declaration, reached or not.
func (f *fingerprints) ofPackage() string {
	reach := outline.Reach{Declarations: map[*outline.Declaration]bool{}, Imports: f.target.outline.Imports}
	for _, d := range f.target.outline.Declarations {
		reach.Declarations[d] = true
	}
	return state.Digest([]byte(f.setting + reach.Fingerprint(f.identify)))
}

// setting covers what all of a package's tests depend on besides Go code: flags, variables, the
// module's files, and the data in its folder and below.
func (t *target) setting() string {
	var all strings.Builder
	variables := slices.DeleteFunc(slices.Sorted(slices.Values(t.Tools.Env)), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains([]string{"PATH", "TERM", "TMPDIR", "SHELL"}, name) // these differ between an agent's shell and the user's
	})
	fmt.Fprintln(&all, verdictRules, t.flags(), t.Config.Languages["go"].Tags, variables)
	module, _ := t.ModuleDir()
	manifest, _ := t.env.Tree.ReadFile(path.Join(module, "go.mod"))
	for line := range strings.Lines(string(manifest)) {
		if strings.HasPrefix(line, "go") { // go and godebug; what it requires shows in the imports
			all.WriteString(line)
		}
	}
	for _, file := range t.dataFiles() {
		fmt.Fprintln(&all, file, t.stampOf(file))
	}
	return state.Digest([]byte(all.String()))
}

// dataFiles lists the files that are no Go source and have this package as the nearest one above them.
func (t *target) dataFiles() []string {
	isSource := func(file string) bool { return path.Ext(file) == ".go" && !strings.Contains("/"+file, "/testdata/") }
	isPackage := map[string]bool{}
	for _, file := range t.files {
		if isSource(file) {
			isPackage[path.Dir(file)] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(t.files), func(file string) bool {
		dir := path.Dir(file)
		for !isPackage[dir] && dir != "." {
			dir = path.Dir(dir)
		}
		return dir != t.Dir || isSource(file) || slices.Contains([]string{"go.mod", "go.sum"}, path.Base(file))
	})
}

func (t *target) cacheKey(what string) string {
	return "harden-" + state.Digest([]byte(t.env.Tree.Abs(t.Dir)+"\x00"+what))
}

func (t *target) recall() memory {
	past, found := state.Recall[memory](t.Store, t.cacheKey(""))
	if !found || t.Fresh || past.Verdicts == nil || past.Read == nil {
		return newMemory()
	}
	return t.forgetIfReadsChanged(past)
}

// remember keeps the verdicts on functions that are still as they were, in this run or not.
func (t *target) remember(m memory) {
	current := map[string]bool{}
	for _, d := range t.outline.Declarations {
		current[d.Hash] = true
	}
	for key := range m.Verdicts {
		if function, _, _ := strings.Cut(key, " "); !current[function] {
			delete(m.Verdicts, key)
		}
	}
	state.Remember(t.Store, t.cacheKey(""), m)
}
