package mutate

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// This file knows the mutants that no test should be asked to kill, as no caller could tell them from the code.

// isFiller reports whether a result only goes with an error or a false, so that callers don't read it.
func (p place) isFiller(statement *ast.ReturnStmt, i int, declared []ast.Expr) bool {
	last := len(declared) - 1
	if i == last {
		return false
	}
	value, status := statement.Results[i], statement.Results[last]
	if statusType := p.info.TypeOf(declared[last]); !isError(statusType) {
		return is(statusType, types.IsBoolean) && p.isZero(status) && p.isZero(value)
	}
	if p.isFailure(status) { // a count still means something then, as that of a Write
		return p.isZero(value) || !is(p.info.TypeOf(declared[i]), types.IsInteger)
	}
	return p.isZero(value) && !p.isZero(status)
}

// isFailure reports whether an error is made on the spot, or has just been found not to be nil.
func (p place) isFailure(err ast.Expr) bool {
	switch err := ast.Unparen(err).(type) {
	case *ast.CompositeLit:
		return true
	case *ast.UnaryExpr:
		return err.Op == token.AND
	case *ast.CallExpr:
		return p.makesError(err)
	}
	branch, ok := p.parent().parent().node.(*ast.IfStmt)
	return ok && branch.Body == p.parent().node && oneLine(p.text(branch.Cond)) == p.text(err)+" != nil"
}

func (p place) makesError(call *ast.CallExpr) bool {
	return slices.Contains([]string{"errors.New", "fmt.Errorf"}, p.callee(call))
}

// isNeverSet reports whether a name is that of a "var zero T" or a named result, which its function only returns.
func (p place) isNeverSet(value ast.Expr) bool {
	name, _ := value.(*ast.Ident)
	variable, declared, used := p.info.Uses[name], false, false
	if variable == nil {
		return false
	}
	ast.PreorderStack(p.above[0], nil, func(node ast.Node, above []ast.Node) bool {
		if other, ok := node.(*ast.Ident); ok && p.info.ObjectOf(other) == variable {
			switch parent := above[len(above)-1].(type) {
			case *ast.ReturnStmt:
			case *ast.Field:
				signature, ok := above[len(above)-3].(*ast.FuncType)
				declared = ok && signature.Results == above[len(above)-2]
			case *ast.ValueSpec:
				declared, used = len(parent.Values) == 0, used || len(parent.Values) > 0
			default:
				used = true
			}
		}
		return true
	})
	return declared && !used && variable.Parent() != p.pkg.Scope()
}

// isClamp reports whether a comparison is that of "if a < b { a = b }", which does the same either way when they are equal.
// Floats are left out for the sake of their two zeros.
func (p place) isClamp(comparison *ast.BinaryExpr) bool {
	branch, ok := p.parent().node.(*ast.IfStmt)
	if !ok || branch.Else != nil || len(branch.Body.List) != 1 ||
		!is(p.info.TypeOf(comparison.X), types.IsInteger|types.IsString) || p.holds(comparison, p.hasEffects) {
		return false
	}
	x, y := p.text(comparison.X), p.text(comparison.Y)
	return slices.Contains([]string{x + " = " + y, y + " = " + x}, p.text(branch.Body.List[0]))
}
