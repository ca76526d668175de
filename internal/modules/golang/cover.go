package golang

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"path"
	"slices"
	"strings"

	"guardrails/internal/coverage"
	"guardrails/internal/modules"
	"guardrails/internal/tree"
)

// position is a line and a column, in an order that compares.
type position uint64

func positionOf(line, column int) position { return position(line)<<32 | position(column) }

// coveredRanges reads a cover profile: for each file, by import path, the blocks that ran.
func coveredRanges(profile []byte) map[string][][2]position {
	ranges := map[string][][2]position{}
	for line := range bytes.Lines(profile) {
		colon := bytes.LastIndexByte(line, ':')
		if colon < 0 || bytes.HasSuffix(line, []byte(" 0\n")) {
			continue
		}
		var fromLine, fromColumn, toLine, toColumn int
		if _, err := fmt.Sscanf(string(line[colon+1:]), "%d.%d,%d.%d", &fromLine, &fromColumn, &toLine, &toColumn); err == nil {
			ranges[string(line[:colon])] = append(ranges[string(line[:colon])], [2]position{positionOf(fromLine, fromColumn), positionOf(toLine, toColumn)})
		}
	}
	return ranges
}

// readCoverage lists the statements of the packages in dirs. A profile has whole blocks, of which a
// change may touch one line, and lacks the packages that no test imports.
func readCoverage(env modules.Env, t tree.Tree, built variant, dirs []string, profile []byte) coverage.Profile {
	ranges, files := coveredRanges(profile), coverage.Profile{}
	for _, dir := range dirs {
		importPath := moduleOf(env, t, dir).importPath(t, dir)
		for _, file := range t.FilesIn(dir) {
			if isTest(file) || strings.ContainsAny(path.Base(file)[:1], "._") || !built.includes(env, t, file) {
				continue
			}
			content, _ := t.ReadFile(file)
			if statements := statementsOf(content, ranges[path.Join(importPath, path.Base(file))]); len(statements) > 0 {
				files[file] = statements
			}
		}
	}
	return files
}

// statementsOf finds the statements that the cover tool counts. A generated file has none.
func statementsOf(content []byte, covered [][2]position) (statements []coverage.Statement) {
	positions := token.NewFileSet()
	file, err := parser.ParseFile(positions, "", content, parser.ParseComments|parser.SkipObjectResolution)
	if err != nil || ast.IsGenerated(file) {
		return nil
	}
	slices.SortFunc(covered, func(a, b [2]position) int { return int(a[0]) - int(b[0]) })
	for _, declaration := range file.Decls {
		function := functionName(declaration)
		if function == "_" { // it cannot be called
			continue
		}
		ast.Inspect(declaration, func(node ast.Node) bool {
			for _, statement := range statementsIn(node) {
				start := positions.PositionFor(statement.Pos(), false)
				at := positionOf(start.Line, start.Column)
				next, _ := slices.BinarySearchFunc(covered, at+1, func(block [2]position, at position) int { return int(block[0]) - int(at) })
				statements = append(statements, coverage.Statement{
					Line: start.Line, Column: start.Column, End: positions.PositionFor(headerEnd(statement), false).Line,
					Func: function, Covered: next > 0 && at <= covered[next-1][1],
				})
			}
			return true
		})
	}
	return statements
}

func statementsIn(node ast.Node) []ast.Stmt {
	var list []ast.Stmt
	switch node := node.(type) {
	case *ast.BlockStmt:
		list = node.List
	case *ast.CaseClause:
		list = node.Body
	case *ast.CommClause:
		list = node.Body
	case *ast.IfStmt:
		list = []ast.Stmt{node.Else}
	}
	return slices.DeleteFunc(slices.Clone(list), func(statement ast.Stmt) bool {
		switch statement.(type) {
		case nil, *ast.BlockStmt, *ast.CaseClause, *ast.CommClause, *ast.EmptyStmt:
			return true
		}
		return false
	})
}

// headerEnd is where a statement ends, or its first block starts.
func headerEnd(statement ast.Stmt) token.Pos {
	end := statement.End()
	ast.Inspect(statement, func(node ast.Node) bool {
		block, isBlock := node.(*ast.BlockStmt)
		if isBlock {
			end = min(end, block.Lbrace)
		}
		return !isBlock
	})
	return end
}

func functionName(declaration ast.Decl) string {
	function, isFunction := declaration.(*ast.FuncDecl)
	if !isFunction {
		return ""
	}
	if function.Recv.NumFields() > 0 {
		for node := range ast.Preorder(function.Recv.List[0].Type) {
			if receiver, isName := node.(*ast.Ident); isName {
				return receiver.Name + "." + function.Name.Name
			}
		}
	}
	return function.Name.Name
}
