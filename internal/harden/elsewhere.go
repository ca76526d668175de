package harden

import (
	"bytes"
	"maps"
	"path"
	"slices"
	"strconv"

	"guardrails/internal/feedback"
	"guardrails/internal/harden/outline"
)

// pointElsewhere gives each mutant that was not caught the importing packages whose tests seem to reach its function.
func (t *target) pointElsewhere(mutants []Mutant) {
	type function struct{ file, name string }
	escaped := func(m Mutant) bool { return m.Status == Survived || m.Status == NotCovered }
	if !slices.ContainsFunc(mutants, escaped) {
		return
	}
	reachedFrom := map[function][]string{}
	for _, importer := range t.importers() {
		resolve := func(importPath string) *outline.Package {
			return map[string]*outline.Package{t.ImportPath(): t.outline, importer.ImportPath(): importer.outline}[importPath]
		}
		reached := importer.outline.CalledByTests(resolve).Declarations
		for _, d := range t.functions {
			if reached[d] {
				reachedFrom[function{d.File, d.Name}] = append(reachedFrom[function{d.File, d.Name}], importer.label())
			}
		}
	}
	for i, m := range mutants {
		if escaped(m) {
			mutants[i].Elsewhere = slices.Compact(reachedFrom[function{m.File, m.Function}])
		}
	}
}

// importers lists the other packages that have tests and name this one.
func (t *target) importers() (importers []*target) {
	if t.sourcesByFolder == nil {
		t.sourcesByFolder = map[string][]string{}
		for _, file := range t.files {
			if path.Ext(file) == ".go" && !t.Config.Excluded(file) {
				t.sourcesByFolder[path.Dir(file)] = append(t.sourcesByFolder[path.Dir(file)], file)
			}
		}
	}
	quoted := []byte(strconv.Quote(t.ImportPath()))
	for _, dir := range slices.Sorted(maps.Keys(t.sourcesByFolder)) {
		files := t.sourcesByFolder[dir]
		if dir != t.Dir && slices.ContainsFunc(files, isTest) && slices.ContainsFunc(files, func(file string) bool {
			content, _ := t.env.Tree.ReadFile(file)
			return bytes.Contains(content, quoted)
		}) {
			importers = append(importers, t.packageAt(dir))
		}
	}
	return importers
}

// noteIdleTests names the tests that took no part, and might have caught what is reported.
func (m *mutation) noteIdleTests() {
	if !slices.ContainsFunc(m.trials, func(t *trial) bool { return t.Status == Survived || t.Status == NotCovered }) {
		return
	}
	var unbuilt, skipped []string
	for _, file := range m.env.Tree.FilesIn(m.Dir) {
		if _, built := m.sources[file]; isTest(file) && !built && !m.Ignores(file) {
			unbuilt = append(unbuilt, file)
		}
	}
	for _, tests := range m.past.Batches {
		skipped = append(skipped, tests.Skipped...)
	}
	switch {
	case len(unbuilt) > 0:
		m.note("Not built on this platform with the config's languages.go.tags: %s.", feedback.List(unbuilt, 3))
	case !slices.ContainsFunc(m.Files(), isTest):
		m.note("%s has no tests.", m.label())
	case len(m.past.Batches) == 1 && len(m.past.Batches[0].Tests) == 0:
		m.note("%s: no test ran. Its test files have none, or TestMain ended without them.", m.label())
	}
	if skipped = slices.Compact(slices.Sorted(slices.Values(skipped))); len(skipped) > 0 {
		m.note("%s: %s skipped. Tests see only allow-listed variables.", m.label(), feedback.List(skipped, 3))
	}
}
