package goanalysis

import (
	"bytes"
	"fmt"
	"go/token"
	"go/types"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/gcexportdata"
)

// analysed is what one run of the analysers gives.
type analysed struct {
	issues  map[string][]issue // by file
	facts   facts
	summary summary
}

// analyse runs the analysers on a target. known has the facts of the skipped functions, which come without bodies.
func (l *loader) analyse(t target, imports map[string]*summary, known facts, skipped map[string]bool) (*analysed, error) {
	c, err := l.typeCheck(t, imports)
	if err != nil {
		return nil, err
	}
	r := &run{checked: c, table: newFactTable(factFinders()), results: map[*analysis.Analyzer]func() (any, error){}, issues: map[string][]issue{}}
	r.module = &analysis.Module{GoVersion: t.goVersion}
	if err := r.table.add(c.pkg, known, skipped); err != nil {
		return nil, err
	}
	for pkg := range c.packagesUsed() {
		used, err := l.summaryFor(pkg.Path())
		if err == nil {
			err = r.table.add(pkg, used.Facts, nil)
		}
		if err != nil {
			return nil, err
		}
	}
	linters := map[*analysis.Analyzer]string{}
	if t.lint {
		linters = lintersFor(l.Settings, t.goVersion)
		r.results[staticcheckConfig] = func() (any, error) { return staticcheckSettings(l.Settings), nil }
	}
	if err := r.all(linters); err != nil {
		return nil, err
	}
	all, err := r.table.of(c.pkg)
	if err != nil {
		return nil, err
	}
	// Without positions, the export data stays the same when lines move.
	var export bytes.Buffer
	err = gcexportdata.Write(&export, nil, c.pkg)
	return &analysed{r.issues, all, summary{Name: c.pkg.Name(), Export: export.Bytes(), Facts: all.exported()}}, err
}

// packagesUsed has the imports, and the packages whose fields and methods are reached through them.
func (c *checked) packagesUsed() map[*types.Package]bool {
	used := map[*types.Package]bool{}
	for _, pkg := range c.pkg.Imports() {
		used[pkg] = true
	}
	for _, object := range c.info.Uses {
		if pkg := object.Pkg(); pkg != nil && pkg != c.pkg {
			used[pkg] = true
		}
	}
	return used
}

// run drives the analysers over one package.
type run struct {
	*checked
	module  *analysis.Module
	table   *factTable
	results map[*analysis.Analyzer]func() (any, error)

	mu     sync.Mutex
	issues map[string][]issue
}

// all runs the analysers that find facts, and those that linters names the linter of.
func (r *run) all(linters map[*analysis.Analyzer]string) error {
	var order []*analysis.Analyzer
	var prepare func(*analysis.Analyzer)
	prepare = func(analyzer *analysis.Analyzer) {
		if r.results[analyzer] == nil {
			r.results[analyzer] = sync.OnceValues(func() (any, error) { return r.one(analyzer, linters[analyzer]) })
			for _, required := range analyzer.Requires {
				prepare(required)
			}
			order = append(order, analyzer)
		}
	}
	for _, analyzer := range factFinders() {
		prepare(analyzer)
	}
	finders := len(order)
	for analyzer := range linters {
		prepare(analyzer)
	}
	// The fact finders mostly wait for each other, and the rest keep the other cores busy meanwhile.
	var first, rest errgroup.Group
	for _, analyzer := range order[:finders] {
		first.Go(func() error { return r.failure(analyzer) })
	}
	rest.SetLimit(2 * runtime.GOMAXPROCS(0))
	for _, analyzer := range order[finders:] {
		rest.Go(func() error { return r.failure(analyzer) })
	}
	rest.Go(first.Wait)
	return rest.Wait()
}

func (r *run) failure(analyzer *analysis.Analyzer) error {
	_, err := r.results[analyzer]()
	return err
}

func (r *run) one(analyzer *analysis.Analyzer, linter string) (result any, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the analyser %s crashed on %s: %v", analyzer.Name, r.pkg.Path(), cause)
		}
	}()
	pass := &analysis.Pass{
		Analyzer: analyzer, Fset: r.positions, Files: r.syntax, Pkg: r.pkg, TypesInfo: r.info, TypesSizes: r.sizes, Module: r.module,
		ResultOf: map[*analysis.Analyzer]any{}, ReadFile: os.ReadFile,
		Report: func(diagnostic analysis.Diagnostic) { r.report(analyzer, linter, diagnostic) },
	}
	for _, required := range analyzer.Requires {
		if pass.ResultOf[required], err = r.results[required](); err != nil {
			return nil, err
		}
	}
	r.table.connect(pass)
	return analyzer.Run(pass)
}

func (r *run) report(analyzer *analysis.Analyzer, linter string, diagnostic analysis.Diagnostic) {
	at := r.positions.PositionFor(diagnostic.Pos, false)
	// After a //line comment, golangci-lint gives an issue to the file that the code was made from.
	if linter == "" || at != r.positions.Position(diagnostic.Pos) || r.followsFromUnused(analyzer, diagnostic) {
		return
	}
	text := diagnostic.Message
	if analyzer.Name != linter {
		text = analyzer.Name + ": " + text
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.issues[at.Filename] = append(r.issues[at.Filename], issue{at.Offset, linter, text})
}

// followsFromUnused reports whether a diagnostic only says, in other words, that a variable has no use yet.
func (r *run) followsFromUnused(analyzer *analysis.Analyzer, diagnostic analysis.Diagnostic) bool {
	if !slices.Contains([]string{"ineffassign", "lostcancel", "SA4006", "SA4010", "SA4017"}, analyzer.Name) {
		return false
	}
	return slices.ContainsFunc(r.unused, func(declared token.Pos) bool {
		scope := r.pkg.Scope().Innermost(declared)
		if scope == nil || !scope.Contains(diagnostic.Pos) {
			return false
		}
		return r.positions.Position(declared).Line == r.positions.Position(diagnostic.Pos).Line ||
			slices.ContainsFunc(strings.Fields(diagnostic.Message), func(word string) bool {
				variable := scope.Lookup(word)
				return variable != nil && variable.Pos() == declared
			})
	})
}
