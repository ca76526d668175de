package mutate

import (
	"cmp"
	"go/ast"
	"go/build"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"slices"

	"guardrails/internal/harden/plan"
)

// checker type-checks one package against the export data of its dependencies.
type checker struct {
	request  plan.Request
	fset     *token.FileSet
	probe    *types.Package
	compiled types.Importer

	pkg  *types.Package
	info *types.Info
}

func newChecker(request plan.Request) *checker {
	probe, integer := types.NewPackage(request.Probe, "probe"), types.Typ[types.Int]
	one := types.NewTuple(types.NewParam(token.NoPos, probe, "", integer))
	probe.Scope().Insert(types.NewVar(token.NoPos, probe, "Active", integer))
	probe.Scope().Insert(types.NewFunc(token.NoPos, probe, "At", types.NewSignatureType(nil, nil, nil, one, one, false)))
	probe.MarkComplete()
	fset := token.NewFileSet()
	return &checker{request: request, fset: fset, probe: probe, compiled: importer.ForCompiler(fset, "gc", func(path string) (io.ReadCloser, error) {
		return os.Open(request.Exports[path])
	})}
}

// Import implements types.Importer.
func (c *checker) Import(path string) (*types.Package, error) {
	if path == c.request.Probe {
		return c.probe, nil
	}
	return c.compiled.Import(path)
}

func (c *checker) check(files []*ast.File, info *types.Info, report func(types.Error)) *types.Package {
	config := types.Config{
		Importer: c, GoVersion: c.request.GoVersion, FakeImportC: true, Sizes: types.SizesFor("gc", build.Default.GOARCH),
		Error: func(err error) {
			if problem, ok := err.(types.Error); ok { //nolint:errorlint // go/types passes it unwrapped
				report(problem)
			}
		},
	}
	pkg, _ := config.Check(c.request.ImportPath, c.fset, files, info) // each error has been reported
	return pkg
}

// learnTypes checks the source as written. What comes from C has no type here, so errors are expected with cgo.
func (c *checker) learnTypes(files []*ast.File) (first error) {
	c.info = &types.Info{Types: map[ast.Expr]types.TypeAndValue{}, Uses: map[*ast.Ident]types.Object{}, Defs: map[*ast.Ident]types.Object{}}
	c.pkg = c.check(files, c.info, func(problem types.Error) { first = cmp.Or(first, error(problem)) })
	usesC := slices.ContainsFunc(files, func(file *ast.File) bool {
		return slices.ContainsFunc(file.Imports, func(spec *ast.ImportSpec) bool { return spec.Path.Value == `"C"` })
	})
	if usesC {
		return nil
	}
	return first
}

// is reports whether every type that t can stand for is a basic one of the given kind.
func is(t types.Type, kind types.BasicInfo) bool {
	if t == nil {
		return false
	}
	switch under := t.Underlying().(type) {
	case *types.Basic:
		return under.Info()&kind != 0
	case *types.Interface: // a constraint: its elements intersect, so one is enough
		return slices.ContainsFunc(slices.Collect(under.EmbeddedTypes()), func(element types.Type) bool { return is(element, kind) })
	case *types.Union:
		return !slices.ContainsFunc(slices.Collect(under.Terms()), func(term *types.Term) bool { return !is(term.Type(), kind) })
	}
	return false
}

func isError(t types.Type) bool { return types.Identical(t, types.Universe.Lookup("error").Type()) }
