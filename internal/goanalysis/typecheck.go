package goanalysis

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"go/types"
	"maps"
	"runtime"
	"slices"
	"strings"

	"guardrails/internal/modules/golang/protocol"

	"golang.org/x/sync/errgroup"
	"golang.org/x/tools/go/gcexportdata"
)

// checked is a package with its types.
type checked struct {
	positions *token.FileSet
	syntax    []*ast.File
	pkg       *types.Package
	info      *types.Info
	sizes     types.Sizes
	// unused is where variables are declared that have no use yet.
	unused []token.Pos
}

// parse reports only the first error in a file. The rest mostly follow from it.
func parse(positions *token.FileSet, files []source) ([]*ast.File, error) {
	syntax, failures := make([]*ast.File, len(files)), make([]error, len(files))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, file := range files {
		group.Go(func() error {
			// ineffassign depends on the parser's own resolution of names.
			syntax[i], failures[i] = parser.ParseFile(positions, file.path, file.content, parser.ParseComments)
			return nil
		})
	}
	_ = group.Wait()
	var broken compileErrors
	for _, failure := range failures {
		if list, ok := errors.AsType[scanner.ErrorList](failure); ok {
			broken = append(broken, protocol.Issue{File: list[0].Pos.Filename, Line: list[0].Pos.Line, Text: "syntax error: " + list[0].Msg})
		}
	}
	if len(broken) > 0 {
		return nil, broken
	}
	return syntax, nil
}

type importer map[string]*types.Package

func (i importer) Import(path string) (*types.Package, error) { return i[path], nil }

func (l *loader) importAll(positions *token.FileSet, t target, imports map[string]*summary) (importer, error) {
	byPath, byWritten := map[string]*types.Package{}, importer{"unsafe": types.Unsafe}
	paths := slices.Sorted(maps.Keys(imports))
	if l.tested != "" && t.lint { // it goes first, as others may describe its types without what its tests add
		paths, imports = slices.Insert(paths, 0, l.tested), maps.Clone(imports)
		imports[l.tested] = l.summaries[l.tested]
	}
	for _, written := range paths {
		if byWritten[written] == nil {
			pkg, err := gcexportdata.Read(bytes.NewReader(imports[written].Export), positions, byPath, cmp.Or(t.importMap[written], written))
			if byWritten[written] = pkg; err != nil {
				return nil, err
			}
		}
	}
	if byPath[t.path] != nil {
		return nil, fmt.Errorf("%s imports itself", t.path)
	}
	return byWritten, nil
}

func (l *loader) typeCheck(t target, imports map[string]*summary) (*checked, error) {
	c := &checked{positions: token.NewFileSet(), sizes: types.SizesFor("gc", l.Platform.GOARCH), info: &types.Info{
		Types: map[ast.Expr]types.TypeAndValue{}, Instances: map[*ast.Ident]types.Instance{},
		Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{}, Implicits: map[ast.Node]types.Object{},
		Selections: map[*ast.SelectorExpr]*types.Selection{}, Scopes: map[ast.Node]*types.Scope{}, FileVersions: map[*ast.File]string{},
	}}
	var imported importer
	var group errgroup.Group
	group.Go(func() (err error) {
		imported, err = l.importAll(c.positions, t, imports)
		return err
	})
	var err error
	c.syntax, err = parse(c.positions, t.files)
	if err = cmp.Or(err, group.Wait()); err != nil {
		return nil, err
	}
	var broken compileErrors
	continues := false
	config := types.Config{GoVersion: t.goVersion, Importer: imported, Sizes: c.sizes, Error: func(err error) {
		failure, _ := errors.AsType[types.Error](err)
		at := c.positions.Position(failure.Pos)
		switch {
		case strings.HasPrefix(failure.Msg, "\t"):
			if continues {
				broken[len(broken)-1].Text += "\n" + failure.Msg
			}
		case failure.Soft && isUnfinished(failure.Msg):
			continues, c.unused = false, append(c.unused, failure.Pos)
		default:
			continues, broken = true, append(broken, protocol.Issue{File: at.Filename, Line: at.Line, Text: failure.Msg})
		}
	}}
	if c.pkg, _ = config.Check(t.path, c.positions, c.syntax, c.info); len(broken) > 0 {
		return nil, broken
	}
	return c, nil
}

// isUnfinished takes in the errors that leaving bodies out causes.
func isUnfinished(message string) bool {
	return slices.ContainsFunc([]string{" and not used", "missing function body", "must have a body"}, func(text string) bool {
		return strings.Contains(message, text)
	})
}
