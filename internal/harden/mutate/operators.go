package mutate

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"
)

// The operators.
const (
	boundary   = "boundary"
	negation   = "negated condition"
	arithmetic = "arithmetic"
	logical    = "logical operator"
	increment  = "increment"
	removal    = "removed statement"
	result     = "return value"
	swallowing = "swallowed error"
)

// change is other text for a node. shown is the same without what only keeps it compiling.
type change struct {
	operator             string
	at                   token.Pos
	text, shown, missing string
}

// place is a node and those above it, outermost first.
type place struct {
	*file
	node  ast.Node
	above []ast.Node
}

func (p place) parent() place {
	last := len(p.above) - 1
	return place{p.file, p.above[last], p.above[:last]}
}

// function is the innermost one around the place, if any.
func (p place) function() *ast.FuncType {
	for _, node := range slices.Backward(p.above) {
		switch node := node.(type) {
		case *ast.FuncDecl:
			return node.Type
		case *ast.FuncLit:
			return node.Type
		}
	}
	return nil
}

// isOffLimits is true of constants, which must stay constant, and of what no test should have to pin down.
func (f *file) isOffLimits(node ast.Node, above []ast.Node) bool {
	if declaration, ok := node.(*ast.GenDecl); ok {
		return declaration.Tok != token.VAR
	}
	expr, ok := node.(ast.Expr)
	if !ok {
		return false
	}
	if known := f.info.Types[expr]; known.Value != nil || known.IsType() {
		return true
	}
	if call, ok := expr.(*ast.CallExpr); ok && f.isLogging(call) {
		return true
	}
	// A capacity changes only speed.
	call, ok := above[len(above)-1].(*ast.CallExpr)
	return ok && len(call.Args) == 3 && call.Args[2] == expr && f.callee(call) == "make"
}

// callee names what a call calls: "make", "fmt.Errorf" or, for a method too, "sync.Lock".
func (f *file) callee(call *ast.CallExpr) string {
	switch object := typeutil.Callee(f.info, call); {
	case object == nil:
		return ""
	case object.Pkg() == nil:
		return object.Name()
	default:
		return object.Pkg().Path() + "." + object.Name()
	}
}

func (f *file) isLogging(call *ast.CallExpr) bool {
	name := f.callee(call)
	return slices.ContainsFunc([]string{"log.Print", "log/slog.Debug", "log/slog.Info", "log/slog.Warn", "log/slog.Error", "log/slog.Log"},
		func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

func (p place) changes() []change {
	switch node := p.node.(type) {
	case *ast.BinaryExpr:
		return p.binaryChanges(node)
	case *ast.UnaryExpr:
		if node.Op == token.NOT {
			return []change{p.negated(p.text(node.X), p.text(node.X))}
		}
		if node.Op == token.SUB {
			return []change{{arithmetic, node.OpPos, "(" + p.text(node.X) + ")", p.text(node.X), "a check that depends on the sign of " + p.quoted(node)}}
		}
	case *ast.IncDecStmt:
		text := p.text(node.X) + swapped(node.Tok).String()
		return []change{{increment, node.TokPos, text, text, "a check that depends on the value of " + p.quoted(node.X) + " afterwards"}}
	case *ast.AssignStmt:
		return p.assignmentChanges(node)
	case *ast.ReturnStmt:
		return p.returnChanges(node)
	case ast.Stmt:
		return p.removed(p.whyNeeded())
	}
	if _, bracketed := p.node.(*ast.ParenExpr); !bracketed && p.isCondition() {
		return []change{p.negated("!("+p.text(p.node)+")", "!"+p.text(p.node))}
	}
	return nil
}

func (p place) negated(text, shown string) change {
	return change{negation, p.node.Pos(), text, shown, "checks that tell " + p.quoted(p.node) + " being true from being false"}
}

// isCondition reports whether the node decides a branch, alone or as an operand of && or ||.
func (p place) isCondition() bool {
	switch parent := p.parent().node.(type) {
	case *ast.ParenExpr:
		return p.parent().isCondition()
	case *ast.IfStmt:
		return parent.Cond == p.node
	case *ast.ForStmt:
		return parent.Cond == p.node
	case *ast.BinaryExpr:
		return isLogical(parent.Op)
	case *ast.CaseClause:
		owner, ok := p.parent().parent().parent().node.(*ast.SwitchStmt)
		return ok && owner.Tag == nil
	}
	return false
}

func isLogical(op token.Token) bool { return op == token.LAND || op == token.LOR }

func isComparison(op token.Token) bool { return op.Precedence() == token.EQL.Precedence() }

// swapped is an operator's opposite, or ILLEGAL.
func swapped(op token.Token) token.Token {
	for _, pair := range [][2]token.Token{
		{token.EQL, token.NEQ},
		{token.LSS, token.GEQ},
		{token.GTR, token.LEQ},
		{token.LAND, token.LOR},
		{token.INC, token.DEC},
		{token.ADD, token.SUB},
		{token.MUL, token.QUO},
		{token.AND, token.OR},
		{token.SHL, token.SHR},
		{token.REM, token.MUL},
		{token.XOR, token.AND},
		{token.AND_NOT, token.AND},
		{token.ADD_ASSIGN, token.SUB_ASSIGN},
		{token.MUL_ASSIGN, token.QUO_ASSIGN},
		{token.AND_ASSIGN, token.OR_ASSIGN},
		{token.SHL_ASSIGN, token.SHR_ASSIGN},
		{token.REM_ASSIGN, token.MUL_ASSIGN},
		{token.XOR_ASSIGN, token.AND_ASSIGN},
		{token.AND_NOT_ASSIGN, token.AND_ASSIGN},
	} {
		if at := slices.Index(pair[:], op); at >= 0 {
			return pair[1-at]
		}
	}
	return token.ILLEGAL
}

func (p place) binaryChanges(expr *ast.BinaryExpr) []change {
	with := func(operator string, op token.Token, missing string) change {
		// The new operator may bind more or less tightly than the old one.
		operand := func(side ast.Expr, weakest int) string {
			if inner, ok := side.(*ast.BinaryExpr); ok && inner.Op.Precedence() < weakest {
				return "(" + p.text(side) + ")"
			}
			return p.text(side)
		}
		shown := operand(expr.X, op.Precedence()) + " " + op.String() + " " + operand(expr.Y, op.Precedence()+1)
		return change{operator, expr.OpPos, "(" + shown + ")", shown, missing}
	}
	x, y := p.quoted(expr.X), p.quoted(expr.Y)
	switch {
	case isLogical(expr.Op):
		return []change{with(logical, swapped(expr.Op), "a case where only one of "+x+" and "+y+" holds")}
	case isComparison(expr.Op):
		changes := []change{with(negation, swapped(expr.Op), p.negated("", "").missing)}
		moved := map[token.Token]token.Token{token.LSS: token.LEQ, token.LEQ: token.LSS, token.GTR: token.GEQ, token.GEQ: token.GTR}
		if op, ordered := moved[expr.Op]; ordered && !p.isClamp(expr) {
			changes = append(changes, with(boundary, op, "a case where "+x+" equals "+y))
		}
		return changes
	case p.isNumber(expr):
		return []change{with(arithmetic, swapped(expr.Op), "a check of the exact value that "+p.quoted(expr)+" leads to")}
	}
	return nil
}

// isNumber leaves out uintptr, whose arithmetic is safe only in the form in which it was written.
func (p place) isNumber(expr ast.Expr) bool {
	t := p.info.TypeOf(expr)
	return is(t, types.IsNumeric) && t != types.Typ[types.Uintptr]
}

func (p place) assignmentChanges(assignment *ast.AssignStmt) []change {
	at := slices.IndexFunc(assignment.Lhs, func(target ast.Expr) bool { return p.text(target) != "_" })
	if assignment.Tok == token.DEFINE || at < 0 {
		return nil
	}
	target := assignment.Lhs[at]
	changes := p.removed("a check that depends on the new value of " + p.quoted(target))
	if op := swapped(assignment.Tok); op != token.ILLEGAL && p.isNumber(target) {
		text := p.text(target) + " " + op.String() + " " + p.text(assignment.Rhs[0])
		changes = append(changes, change{arithmetic, assignment.TokPos, text, text, "a check of the exact value of " + p.quoted(target) + " afterwards"})
	}
	return changes
}

// whyNeeded says what would notice a statement's removal, or nothing if it is to stay.
func (p place) whyNeeded() string {
	var call *ast.CallExpr
	switch node := p.node.(type) {
	case *ast.ExprStmt:
		call, _ = ast.Unparen(node.X).(*ast.CallExpr)
	case *ast.DeferStmt:
		call = node.Call
	case *ast.GoStmt:
		call = node.Call
	case *ast.SendStmt:
		return "a check of what arrives on " + p.quoted(node.Chan)
	case *ast.BranchStmt:
		_, endsCase := p.parent().node.(*ast.CaseClause)
		if node.Tok == token.CONTINUE || node.Tok == token.BREAK && (!endsCase || node.Label != nil) {
			return "a case where going on from here would give another result"
		}
	}
	if call == nil || p.isLogging(call) {
		return ""
	}
	// A panic may be what ends the function, and without half of a lock there is only a hang or a race to see.
	name := p.callee(call)
	if name == "panic" || strings.HasPrefix(name, "sync.") && strings.HasSuffix(strings.ToLower(name), "lock") {
		return ""
	}
	return "a check of the effect of calling " + p.quoted(call.Fun)
}

func (p place) removed(missing string) []change {
	if missing == "" || !p.isInList() {
		return nil
	}
	return []change{{removal, p.node.Pos(), p.disabled(), "", missing}}
}

// disabled is the statement never run, which still uses its variables, imports and labels.
func (p place) disabled() string { return "if false { " + p.text(p.node) + " }" }

// isInList reports whether a statement stands where any statement may, and not in the header of another.
func (p place) isInList() bool {
	switch parent := p.parent().node.(type) {
	case *ast.BlockStmt, *ast.CaseClause, *ast.LabeledStmt:
		return true
	case *ast.CommClause:
		return parent.Comm != p.node
	}
	return false
}
