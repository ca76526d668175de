package mutate

import (
	"encoding/hex"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

// host is a statement or expression that is written out once as it is, and once more for each mutant in it.
// Exactly one copy runs, so operands are evaluated once, in their order and with their own types, and
// nothing needs generics.
type host struct {
	node ast.Node
	form form
	// valueType and imports, by their names, are for the form asValue.
	valueType string
	imports   map[string]string
}

type form int

const (
	asStatement form = iota // if … { s } else { s' }
	asCondition             // … && (e) || … && (e')
	asHeader                // func() { if … { s } else { s' } }()
	asValue                 // func() T { if … { return e } else { return e' } }()
)

// longHost is where copying a statement for each of its mutants starts to cost, as with a large table.
const longHost = 600

// host picks the place's own node or one above it. A form with a closure adds a stack frame, so it comes second.
func (p place) host() (withClosure *host) {
	for at := p; ; at = at.parent() {
		_, isStatement := at.node.(ast.Stmt)
		long := at.node != p.node && at.node.End()-at.node.Pos() > longHost
		if long && withClosure != nil {
			return withClosure
		}
		switch found := at.asHost(at.node == p.node); {
		case found == nil:
		case found.form == asStatement || found.form == asCondition:
			return found
		case withClosure == nil && !at.callsRecover():
			withClosure = found
		}
		if isStatement {
			return withClosure
		}
	}
}

func (p place) asHost(isMutated bool) *host {
	switch node := p.node.(type) {
	case *ast.AssignStmt:
		if node.Tok == token.DEFINE {
			return nil
		}
		return p.asStatementHost()
	case *ast.ExprStmt, *ast.IncDecStmt, *ast.SendStmt, *ast.ReturnStmt, *ast.DeferStmt, *ast.GoStmt, *ast.BranchStmt:
		return p.asStatementHost()
	case ast.Expr:
		if !isMutated && !p.isPlainValue() || p.isOvertaken() {
			return nil
		}
		if binary, ok := node.(*ast.BinaryExpr); ok && (isLogical(binary.Op) || isComparison(binary.Op)) || p.isCondition() {
			return &host{node: node, form: asCondition}
		}
		return p.asValueHost(p.info.TypeOf(node))
	}
	return nil
}

func (p place) asStatementHost() *host {
	switch p.parent().node.(type) {
	case *ast.IfStmt, *ast.ForStmt, *ast.SwitchStmt:
		return &host{node: p.node, form: asHeader}
	}
	if !p.isInList() {
		return nil
	}
	return &host{node: p.node, form: asStatement}
}

// isPlainValue reports whether a call can stand in for an expression: it is not assigned to, addressed or deferred.
func (p place) isPlainValue() bool {
	switch parent := p.parent().node.(type) {
	case *ast.ExprStmt, *ast.DeferStmt, *ast.GoStmt:
		return false
	case *ast.UnaryExpr:
		if parent.Op == token.AND {
			return false
		}
	}
	switch node := p.node.(type) {
	case *ast.BinaryExpr, *ast.CallExpr, *ast.SliceExpr:
		return true
	case *ast.UnaryExpr:
		return node.Op != token.ARROW
	case *ast.CompositeLit:
		return node.Type != nil
	}
	return p.isCondition()
}

func (p place) asValueHost(t types.Type) *host {
	if t == nil || t == types.Typ[types.Invalid] {
		return nil
	}
	if _, generic := t.(*types.TypeParam); !generic && is(t, types.IsBoolean) {
		return &host{node: p.node, form: asCondition}
	}
	found, importable := &host{node: p.node, form: asValue, imports: map[string]string{}}, true
	found.valueType = types.TypeString(types.Default(t), func(pkg *types.Package) string {
		if pkg == p.pkg {
			return ""
		}
		// The file's own name for the package may be missing or shadowed.
		name := probeName + hex.EncodeToString([]byte(pkg.Path()))
		found.imports[name] = pkg.Path()
		importable = importable && (slices.Contains(p.pkg.Imports(), pkg) || !strings.Contains("/"+pkg.Path()+"/", "/internal/"))
		return name
	})
	if named, ok := t.(*types.Named); !importable || ok && named.Obj().Pkg() != p.pkg && !named.Obj().Exported() {
		return nil
	}
	return found
}

// isOvertaken reports whether a call further right may run before the expression reads its variables,
// as in f(n+1, next(&n)). The compiler does the calls first, and code relies on it; a host would be read in turn.
func (p place) isOvertaken() bool {
	for at := p; ; at = at.parent() {
		parent := at.parent().node
		switch parent := parent.(type) {
		case *ast.BinaryExpr:
			if isLogical(parent.Op) {
				return false
			}
		case *ast.IfStmt, *ast.ForStmt, *ast.SwitchStmt, *ast.RangeStmt, *ast.CaseClause:
			return false
		}
		if p.holds(parent, func(node ast.Node) bool { return node.Pos() >= p.node.End() && p.hasEffects(node) }) {
			return true
		}
		if _, isStatement := parent.(ast.Stmt); isStatement || p.hasEffects(parent) {
			return false
		}
	}
}

func (p place) hasEffects(node ast.Node) bool {
	switch node := node.(type) {
	case *ast.UnaryExpr:
		return node.Op == token.ARROW
	case *ast.CallExpr:
		return !p.info.Types[node.Fun].IsType() && !slices.Contains([]string{"len", "cap", "min", "max", "make", "new"}, p.callee(node))
	}
	return false
}

// callsRecover matters because recover does nothing one frame further down.
func (p place) callsRecover() bool {
	return p.holds(p.node, func(node ast.Node) bool {
		call, ok := node.(*ast.CallExpr)
		return ok && p.callee(call) == "recover"
	})
}

// holds looks through what is evaluated with root, so not into function literals.
func (p place) holds(root ast.Node, match func(ast.Node) bool) (found bool) {
	ast.Inspect(root, func(node ast.Node) bool {
		_, isFunction := node.(*ast.FuncLit)
		found = found || node != nil && match(node)
		return !found && !isFunction
	})
	return found
}
