// Package mutate finds a package's mutants and builds them all into its source, to be chosen at run time.
// It needs go/types, so only guardrails-go links it.
package mutate

import (
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"slices"
	"strings"

	"guardrails/internal/harden/plan"
)

// Serve answers one request.
func Serve(in io.Reader, out io.Writer) error {
	var request plan.Request
	if err := json.NewDecoder(in).Decode(&request); err != nil {
		return fmt.Errorf("reading the request: %w", err)
	}
	answer, err := Plan(request)
	if err != nil {
		return err
	}
	return json.NewEncoder(out).Encode(answer)
}

// file is one source file and the mutants found in it.
type file struct {
	*checker
	path    string
	source  string
	syntax  *ast.File
	mutants []*mutant
}

type mutant struct {
	plan.Planned
	host   *host
	number int
	// broken is set once the type checker has refused the mutant, as for a division by a constant zero.
	broken bool
}

// Plan finds the mutants of the requested functions.
func Plan(request plan.Request) (plan.Plan, error) {
	c := newChecker(request)
	var files []*file
	var trees []*ast.File
	for _, source := range request.Files {
		syntax, err := parser.ParseFile(c.fset, source.Path, source.Content, parser.ParseComments|parser.SkipObjectResolution)
		if err != nil {
			return plan.Plan{}, err
		}
		files, trees = append(files, &file{checker: c, path: source.Path, source: string(source.Content), syntax: syntax}), append(trees, syntax)
	}
	if err := c.learnTypes(trees); err != nil {
		return plan.Plan{}, err
	}
	for i, f := range files {
		f.findMutants(request.Files[i].Functions)
	}
	for {
		answer, rendered := assemble(files)
		if dropped, err := dropBroken(c, files, rendered); err != nil || !dropped {
			return answer, err
		}
	}
}

func (f *file) findMutants(functions map[int]string) {
	hosts := map[ast.Node]*host{}
	for _, declaration := range f.syntax.Decls {
		start := f.offset(declaration.Pos())
		name, wanted := functions[start]
		if !wanted || mustNotGrow(declaration) {
			continue
		}
		ast.PreorderStack(declaration, nil, func(node ast.Node, above []ast.Node) bool {
			if f.isOffLimits(node, above) {
				return false
			}
			at := place{f, node, above}
			if at.function() == nil {
				return true
			}
			for _, change := range at.changes() {
				host := at.host()
				if host == nil {
					break
				}
				if hosts[host.node] == nil {
					hosts[host.node] = host
				}
				position := f.fset.PositionFor(change.at, false)
				f.mutants = append(f.mutants, &mutant{
					host: hosts[host.node], Declaration: start,
					File: f.path, Line: position.Line, Column: position.Column, Function: name, Operator: change.operator,
					Original: oneLine(f.text(node)), Mutated: oneLine(change.shown), Missing: change.missing,
					Edit: plan.Edit{Start: f.offset(node.Pos()), End: f.offset(node.End()), Text: change.text},
				})
			}
			return true
		})
	}
}

// mustNotGrow reports whether the linker limits a function's stack.
func mustNotGrow(declaration ast.Decl) bool {
	function, ok := declaration.(*ast.FuncDecl)
	return ok && function.Doc != nil && slices.ContainsFunc(function.Doc.List, func(c *ast.Comment) bool { return c.Text == "//go:nosplit" })
}

// assemble numbers the mutants and their sites, and renders the files that have any.
func assemble(files []*file) (plan.Plan, map[*file]*rendering) {
	answer, rendered := plan.Plan{Files: map[string][]byte{}}, map[*file]*rendering{}
	sites := map[*host]int{}
	for _, f := range files {
		f.mutants = slices.DeleteFunc(f.mutants, func(m *mutant) bool { return m.broken })
		for _, m := range f.mutants {
			if sites[m.host] == 0 {
				sites[m.host] = len(sites) + 1
			}
			m.Site, m.number = sites[m.host], len(answer.Mutants)+1
			answer.Mutants = append(answer.Mutants, m.Planned)
		}
		if len(f.mutants) > 0 {
			rendered[f] = f.render()
			answer.Files[f.path] = rendered[f].Bytes()
		}
	}
	return answer, rendered
}

// dropBroken type-checks the rendered package, and marks the mutants in which it finds an error.
func dropBroken(c *checker, files []*file, rendered map[*file]*rendering) (dropped bool, err error) {
	var trees []*ast.File
	owners := map[*token.File]*rendering{}
	for _, f := range files {
		syntax := f.syntax
		if r := rendered[f]; r != nil {
			if syntax, err = parser.ParseFile(c.fset, f.path, r.Bytes(), parser.SkipObjectResolution); err != nil {
				return false, fmt.Errorf("building the mutants in: %w", err)
			}
			owners[c.fset.File(syntax.Pos())] = r
		}
		trees = append(trees, syntax)
	}
	c.check(trees, nil, func(problem types.Error) {
		if in := c.fset.File(problem.Pos); owners[in] != nil {
			for _, m := range owners[in].mutantsAt(in.Offset(problem.Pos)) {
				m.broken, dropped = true, true
			}
		}
	})
	return dropped, nil
}

func (f *file) offset(pos token.Pos) int { return int(pos - f.syntax.FileStart) }

func (f *file) between(from, to token.Pos) string { return f.source[f.offset(from):f.offset(to)] }

func (f *file) text(node ast.Node) string { return f.between(node.Pos(), node.End()) }

// replaced is the text of outer with other text in place of a node inside it.
func (f *file) replaced(outer, inner ast.Node, text string) string {
	return f.between(outer.Pos(), inner.Pos()) + text + f.between(inner.End(), outer.End())
}

// quoted is a node as a message shows it.
func (f *file) quoted(node ast.Node) string {
	const longest = 40
	text := []rune(oneLine(f.text(node)))
	if len(text) > longest {
		text = append(text[:longest-1], '…')
	}
	return "`" + string(text) + "`"
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
