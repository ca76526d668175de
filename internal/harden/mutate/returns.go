package mutate

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

const missingError = "a case that fails here, and a check that the error comes back"

func (p place) returnChanges(statement *ast.ReturnStmt) (changes []change) {
	var declared []ast.Expr // the type of each result
	if results := p.function().Results; results != nil {
		for _, field := range results.List {
			declared = append(declared, slices.Repeat([]ast.Expr{field.Type}, max(len(field.Names), 1))...)
		}
	}
	switch values := statement.Results; {
	case len(declared) == 0:
		return p.removed("a case where going on from here would give another result")
	case len(values) == 0:
		return nil
	case len(values) < len(declared):
		return p.passedOnChanges(statement, declared)
	}
	for i, value := range statement.Results {
		if isError(p.info.TypeOf(declared[i])) {
			changes = append(changes, p.swallowed(value)...)
		} else if other := p.otherValue(value, declared[i]); other != "" && !p.isFiller(statement, i, declared) {
			shown := p.replaced(statement, value, other)
			changes = append(changes, change{result, value.Pos(), p.disabled() + "; " + shown, shown, "a check of the value returned here"})
		}
	}
	return changes
}

// passedOnChanges swallows the error of "return f()", where f has several results.
func (p place) passedOnChanges(statement *ast.ReturnStmt, declared []ast.Expr) []change {
	last := len(declared) - 1
	if !isError(p.info.TypeOf(declared[last])) {
		return nil
	}
	var kept strings.Builder
	for i := range last {
		fmt.Fprintf(&kept, "v%d, ", i+1)
	}
	shown := fmt.Sprintf("%s_ := %s; return %[1]snil", &kept, p.text(statement.Results[0]))
	return []change{{swallowing, statement.Pos(), "{ " + shown + " }", shown, missingError}}
}

// swallowed still evaluates the value, which may be the call that does the function's work.
func (p place) swallowed(value ast.Expr) []change {
	if _, made := value.(*ast.CompositeLit); !made && p.isZero(value) {
		return nil
	}
	text := p.replaced(p.node, value, "func(error) error { return nil }("+p.text(value)+")")
	shown := p.replaced(p.node, value, "nil")
	if call, ok := value.(*ast.CallExpr); ok && !p.makesError(call) {
		shown = "_ = " + p.text(value) + "; " + shown
	}
	return []change{{swallowing, value.Pos(), text, shown, missingError}}
}

func (p place) isZero(value ast.Expr) bool {
	known := p.info.Types[value]
	if literal, ok := value.(*ast.CompositeLit); ok {
		return len(literal.Elts) == 0
	}
	return known.IsNil() || p.isNeverSet(value) || known.Value != nil && slices.Contains([]string{"0", `""`, "false"}, known.Value.ExactString())
}

// otherValue is a wrong value for a result, or nothing if there is none worth trying.
func (p place) otherValue(value, declared ast.Expr) string {
	t, zero := p.info.TypeOf(declared), p.isZero(value)
	either := func(ifZero, otherwise string) string {
		if zero {
			return ifZero
		}
		return otherwise
	}
	switch {
	case t == nil || t == types.Typ[types.Invalid]:
		return ""
	case is(t, types.IsBoolean):
		return p.otherTruth(value)
	case is(t, types.IsNumeric):
		return either("1", "0")
	case is(t, types.IsString):
		return either(`"mutant"`, `""`)
	case types.AssignableTo(types.Typ[types.UntypedNil], t):
		return either("", "nil")
	}
	if _, generic := t.(*types.TypeParam); generic {
		return either("", "*new("+p.text(declared)+")")
	}
	return either("", p.text(declared)+"{}")
}

// otherTruth leaves alone what the operator for conditions negates already.
func (p place) otherTruth(value ast.Expr) string {
	if known := p.info.Types[value].Value; known != nil {
		return fmt.Sprint(!constant.BoolVal(known))
	}
	switch expr := ast.Unparen(value).(type) {
	case *ast.BinaryExpr:
		return ""
	case *ast.UnaryExpr:
		if expr.Op == token.NOT {
			return ""
		}
	}
	return "!" + p.text(value)
}
