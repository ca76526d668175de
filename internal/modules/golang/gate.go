package golang

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"

	"guardrails/internal/modules"
	"guardrails/internal/toolmgr"
)

// Gate plans the build, lint and tests of the touched packages, the build and tests of their dependents,
// and the checks of their modules' requirements.
func (m Module) Gate(ctx context.Context, env modules.Env, in modules.GateInput) (modules.GateResult, error) {
	g, err := loadGraph(ctx, env, in.Files)
	if err != nil {
		if !slices.ContainsFunc(in.Files, func(file string) bool { return m.Match(env.Tree, file) }) { // a README needs no working Go
			err = nil
		}
		return modules.GateResult{}, err
	}
	p := plan{graph: g, in: in, needs: map[string]requirements{}}
	p.addSources()
	p.addOtherFiles()
	p.addDependents(ctx)
	p.addMentioning()
	return p.checks(ctx), nil
}

// plan sorts packages by what must be checked in them.
type plan struct {
	*graph
	in modules.GateInput

	edited     []unit // their Go files changed
	retested   []unit // another of their inputs changed
	dependents []unit
	callers    []unit   // they use an API that changed, which can give them new lint findings
	uncached   []string // folders whose tests have inputs that go test does not track
	// changed and changedAPI hold import paths.
	changed, changedAPI []string
	planned             map[string]bool         // folders that are tested
	needs               map[string]requirements // by module folder
}

func (p *plan) addSources() {
	p.edited, p.planned = unitsOf(p.env, p.in.Files), map[string]bool{}
	moduleIn := map[string]goModule{}
	for _, u := range p.edited {
		for _, dir := range u.dirs {
			if u.variant == (variant{}) {
				moduleIn[dir], p.planned[dir] = u.module, true
			}
		}
	}
	for _, file := range p.in.Files {
		dir := path.Dir(file)
		if !isSource(file) || isTest(file) {
			continue
		}
		before := p.in.Before(file)
		if module, found := moduleIn[dir]; found {
			p.changed = append(p.changed, module.importPath(p.env.Tree, dir))
			if now, _ := p.env.Tree.ReadFile(file); changesAPI(before, now) {
				p.changedAPI = append(p.changedAPI, module.importPath(p.env.Tree, dir))
			}
		} else if pkg := p.packages[dir]; pkg != nil && before != nil {
			// The file is outside the usual build now, and may not have been before.
			p.changed, p.retested = append(p.changed, pkg.ImportPath), p.include(p.retested, pkg)
		}
	}
}

// changesAPI reports whether a function's signature has changed, or something was deprecated.
func changesAPI(before, now []byte) bool {
	for line := range bytes.Lines(before) {
		if signature, _, _ := bytes.Cut(line, []byte(" {")); bytes.HasPrefix(line, []byte("func ")) && !bytes.Contains(now, append(slices.Clip(signature), " {"...)) {
			return true
		}
	}
	return bytes.Count(now, []byte("Deprecated:")) > bytes.Count(before, []byte("Deprecated:"))
}

func (p *plan) include(units []unit, pkg *node) []unit {
	if p.planned[pkg.dir] {
		return units
	}
	p.planned[pkg.dir] = true
	return addTo(units, unit{env: p.env, module: pkg.module}, pkg.dir)
}

func (p *plan) addOtherFiles() {
	for _, file := range p.in.Files {
		if isSource(file) && !modules.Within(file, "testdata") {
			continue
		}
		if pkg, compiled := p.reader(file); pkg != nil {
			if p.retested = p.include(p.retested, pkg); compiled {
				p.changed = append(p.changed, pkg.ImportPath)
			}
		}
	}
}

func (p *plan) addDependents(ctx context.Context) {
	vendorSeen := false
	var governed []*node
	for _, file := range p.in.Files {
		if vendored := modules.Within(file, "vendor"); path.Base(file) == "go.work" || vendored && !vendorSeen {
			governed, vendorSeen = append(governed, p.governed(file)...), vendorSeen || vendored
		}
	}
	for _, dir := range slices.Sorted(maps.Keys(p.modules)) {
		p.needs[dir] = requirementsOf(p.env, p.modules[dir], p.in)
		governed = append(governed, p.users(ctx, p.modules[dir], p.needs[dir])...)
	}
	for _, pkg := range append(p.graph.dependents(p.changed), governed...) {
		calls := slices.ContainsFunc(pkg.Imports, func(imported string) bool { return slices.Contains(p.changedAPI, imported) })
		if calls && !p.planned[pkg.dir] {
			p.callers = addTo(p.callers, unit{env: p.env, module: pkg.module}, pkg.dir)
		}
		p.dependents = p.include(p.dependents, pkg)
	}
}

func (p *plan) checks(ctx context.Context) modules.GateResult {
	var result modules.GateResult
	add := func(checks ...modules.Check) { result.Checks = append(result.Checks, checks...) }
	lint := p.env.Config.Languages[name].Lint
	_, noLinter := p.env.Tools.Find(toolmgr.GolangciLint)
	covers, race := p.covered(), len(p.planned) > 0 && racesDetected(ctx, p.env)
	tests := func(u unit, dependents bool) {
		tracked := slices.DeleteFunc(slices.Clone(u.dirs), func(dir string) bool { return slices.Contains(p.uncached, dir) })
		others := slices.DeleteFunc(slices.Clone(u.dirs), func(dir string) bool { return slices.Contains(tracked, dir) })
		add(suite{unit: u.with(tracked), race: race, covers: covers}.checks(dependents)...)
		add(suite{unit: u.with(others), race: race, covers: covers, flags: []string{"-count=1"}}.checks(dependents)...)
	}
	result.Untested = slices.DeleteFunc(slices.Clone(covers), func(dir string) bool { return slices.ContainsFunc(p.env.Tree.FilesIn(dir), isTest) })
	for _, dir := range slices.Sorted(maps.Keys(p.modules)) {
		add(p.moduleChecks(p.modules[dir])...)
	}
	for _, file := range p.in.Files {
		if path.Base(file) == "go.mod" && !p.env.Tree.Has(file) && !modules.Within(file, "testdata") {
			add(orphanCheck(p.env, path.Dir(file)))
		}
	}
	for _, u := range p.edited {
		add(u.buildCheck(false))
		// Vet stands in for a linter that is not here yet. But a repository's own config decides which of vet's findings count, and only golangci-lint reads all of it.
		if !u.linted() || noLinter != nil && readLintConfig(p.env.Tree, u.module.dir).path == "" {
			add(u.vetCheck())
		}
		if u.linted() {
			add(u.lintCheck(false))
		}
		if u.variant == (variant{}) {
			tests(u, false)
		} else if u.variant.platform == "" && u.hasOwnTests() {
			result.Gaps = append(result.Gaps, fmt.Sprintf(
				"the tests behind the build tag %s were compiled but not run; to run them, add it to languages.go.tags", u.variant.tags))
		}
	}
	for _, u := range p.retested {
		add(u.buildCheck(false))
		tests(u, false)
	}
	for _, u := range p.dependents {
		add(u.buildCheck(true))
		tests(u, true)
	}
	for _, u := range p.callers {
		if lint {
			add(u.lintCheck(true))
		}
	}
	return result
}

// covered lists the touched packages all of whose tests go test runs.
func (p *plan) covered() (dirs []string) {
	for _, u := range slices.Concat(p.edited, p.retested) {
		if u.variant != (variant{}) || u.module.loose || !p.env.Config.Coverage.Enabled {
			continue
		}
		for _, dir := range u.dirs {
			if at := ruleFor(p.env, dir); at < 0 || runsAllTests(p.env.Config.Tests[at]) {
				dirs = append(dirs, dir)
			}
		}
	}
	slices.Sort(dirs)
	return dirs
}

// moduleChecks are those that only a change of imports or requirements can affect.
func (p *plan) moduleChecks(module goModule) (checks []modules.Check) {
	whole, needs := unit{env: p.env, module: module}, p.needs[module.dir]
	if p.manifestChanged(module) {
		checks = append(checks, whole.loadCheck())
	}
	if needs.untidy {
		checks = append(checks, whole.tidyCheck())
	}
	for _, pkg := range p.governed(module.manifest()) {
		if len(needs.modules) > 0 || needs.everything || slices.Contains(needs.importers, pkg.dir) {
			whole.dirs = append(whole.dirs, pkg.dir)
		}
	}
	if p.in.Whole { // nothing is newly required, and what is not reached is no fault
		needs.modules = nil
	}
	if len(whole.dirs) > 0 && p.env.Config.Languages[name].Vulncheck {
		checks = append(checks, whole.vulnCheck(needs.modules))
	}
	return checks
}

func (p *plan) manifestChanged(module goModule) bool {
	return slices.ContainsFunc(p.in.Files, func(file string) bool {
		return file == module.work || isManifest(file) && path.Dir(file) == module.dir
	})
}

// hasOwnTests reports whether the variant has tests that neither the usual build nor a rule in the config covers.
func (u unit) hasOwnTests() bool {
	t := u.env.Tree
	for _, dir := range u.dirs {
		for _, file := range t.FilesIn(dir) {
			if isTest(file) && u.variant.includes(u.env, t, file) && !(variant{}).includes(u.env, t, file) && u.env.Config.TestRuleFor(file) < 0 {
				return true
			}
		}
	}
	return false
}
