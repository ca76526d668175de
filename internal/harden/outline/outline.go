// Package outline reads Go packages as declarations that name each other. It works without types, and
// errs towards too many references: enough to tell what changed, and what a test or fuzz target can reach.
package outline

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"slices"
	"strconv"
	"strings"
)

// Package is the declarations of a folder, its tests included.
type Package struct {
	Declarations []*Declaration
	Imports      map[string]bool

	named   map[string][]*Declaration
	methods map[string][]*Declaration // by receiver type
	// atStart runs before any test, and so does the code of the imports that no declaration names.
	atStart        []*Declaration
	unnamedImports []string
}

// Declaration is a function, or a group of variables, constants or types.
type Declaration struct {
	Name        string // a method's is Type.Method
	File        string
	Offset      int
	Line        int
	Hash        string // of its tokens, so not of its comments or layout
	Mutable     bool   // it holds a function's body, written by hand and not for tests
	ParsesInput bool

	pkg       *Package
	method    string
	names     []string // the identifiers in it
	selectors []string // what follows a dot, unless a package precedes it
	foreign   []reference
}

type reference struct{ importPath, name string }

// New returns an empty package.
func New() *Package {
	return &Package{Imports: map[string]bool{}, named: map[string][]*Declaration{}, methods: map[string][]*Declaration{}}
}

// Add reads one file. If it has a syntax error, what could be read is kept.
func (p *Package) Add(path string, content []byte) error {
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, path, content, parser.ParseComments|parser.SkipObjectResolution)
	byHand := !ast.IsGenerated(file) && !isTest(path)
	imports, used := importNames(file), map[string]bool{}
	for _, syntax := range file.Decls {
		if group, ok := syntax.(*ast.GenDecl); ok && group.Tok == token.IMPORT {
			continue
		}
		in := fset.File(syntax.Pos())
		start, end := in.Offset(syntax.Pos()), in.Offset(syntax.End())
		d := &Declaration{pkg: p, File: path, Offset: start, Line: in.PositionFor(syntax.Pos(), false).Line}
		d.Hash = hashTokens(content[start:max(start, end)], syntax)
		hasBody, hasCall := d.readReferences(syntax, imports)
		d.Mutable = hasBody && byHand
		for _, ref := range d.foreign {
			used[ref.importPath] = true
		}
		p.declare(d, syntax, hasCall)
	}
	for _, spec := range file.Imports {
		imported, _ := strconv.Unquote(spec.Path.Value)
		if p.Imports[imported] = true; !used[imported] {
			p.unnamedImports = append(p.unnamedImports, imported)
		}
	}
	return err
}

func isTest(path string) bool { return strings.HasSuffix(path, "_test.go") }

// importNames guesses what a file calls its imports. A wrong guess only leaves an import among the unnamed.
func importNames(file *ast.File) map[string][]string {
	names := map[string][]string{}
	for _, spec := range file.Imports {
		imported, _ := strconv.Unquote(spec.Path.Value)
		parts := strings.Split(imported, "/")
		last := parts[len(parts)-1]
		if _, err := strconv.Atoi(strings.TrimPrefix(last, "v")); err == nil && len(parts) > 1 {
			last += "." + parts[len(parts)-2]
		}
		guesses := strings.FieldsFunc(last, func(r rune) bool { return r == '.' || r == '-' })
		if spec.Name != nil {
			guesses = []string{spec.Name.Name}
		}
		for _, name := range guesses {
			names[name] = append(names[name], imported)
		}
	}
	return names
}

func (d *Declaration) readReferences(syntax ast.Decl, imports map[string][]string) (hasBody, hasCall bool) {
	selected := map[*ast.Ident]bool{}
	ast.Inspect(syntax, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.BlockStmt:
			hasBody = true
		case *ast.CallExpr:
			hasCall = hasCall || !isInFunction(syntax, node)
		case *ast.BasicLit:
			// A test that starts its own binary names the test to run there in a string.
			if _, pattern, found := strings.Cut(node.Value, "test.run="); found {
				d.names = append(d.names, strings.Trim(pattern, "^$\"`"))
			}
		case *ast.FuncDecl:
			selected[node.Name] = true
		case *ast.SelectorExpr:
			selected[node.Sel] = true
			if left, ok := node.X.(*ast.Ident); ok {
				for _, imported := range imports[left.Name] {
					d.foreign = append(d.foreign, reference{imported, node.Sel.Name})
				}
			}
			d.selectors = append(d.selectors, node.Sel.Name)
		case *ast.Ident:
			if !selected[node] && node.Name != "_" {
				d.names = append(d.names, node.Name)
			}
		}
		return true
	})
	d.names = slices.Compact(slices.Sorted(slices.Values(d.names)))
	return hasBody, hasCall
}

// isInFunction reports whether a call waits until some function of the declaration is called.
func isInFunction(root ast.Node, call *ast.CallExpr) (inside bool) {
	ast.Inspect(root, func(node ast.Node) bool {
		_, isBody := node.(*ast.BlockStmt)
		around := node != nil && node.Pos() <= call.Pos() && call.End() <= node.End()
		inside = inside || around && isBody
		return around && !inside
	})
	return inside
}

func (p *Package) declare(d *Declaration, syntax ast.Decl, hasCall bool) {
	var names []string
	switch syntax := syntax.(type) {
	case *ast.FuncDecl:
		d.ParsesInput = parsesInput(syntax)
		if syntax.Recv.NumFields() > 0 {
			receiver := firstName(syntax.Recv.List[0].Type)
			d.Name, d.method, p.methods[receiver] = receiver+"."+syntax.Name.Name, syntax.Name.Name, append(p.methods[receiver], d)
			break
		}
		if names = []string{syntax.Name.Name}; syntax.Name.Name == "init" || syntax.Name.Name == "TestMain" {
			p.atStart = append(p.atStart, d)
		}
	case *ast.GenDecl:
		for _, spec := range syntax.Specs {
			if values, ok := spec.(*ast.ValueSpec); ok {
				for _, name := range values.Names {
					names = append(names, name.Name)
				}
			} else {
				names = append(names, firstName(spec))
			}
		}
		if syntax.Tok == token.VAR && hasCall {
			p.atStart = append(p.atStart, d)
		}
	}
	for _, name := range slices.Backward(names) {
		d.Name, p.named[name] = name, append(p.named[name], d)
	}
	p.Declarations = append(p.Declarations, d)
}

func firstName(root ast.Node) string {
	for node := range ast.Preorder(root) {
		if name, ok := node.(*ast.Ident); ok {
			return name.Name
		}
	}
	return ""
}

// parsesInput goes by the function's name, and by its taking text, bytes or a reader. A MustParse is meant to panic.
func parsesInput(function *ast.FuncDecl) bool {
	name := strings.ToLower(function.Name.Name)
	verbs := []string{"parse", "decode", "unmarshal", "deserial", "tokeni", "lex", "unquote", "unescape"}
	if !slices.ContainsFunc(verbs, func(verb string) bool { return strings.HasPrefix(name, verb) }) {
		return false
	}
	for node := range ast.Preorder(function.Type.Params) {
		if name, ok := node.(*ast.Ident); ok && slices.Contains([]string{"string", "byte", "Reader"}, name.Name) {
			return true
		}
	}
	return false
}

// hashTokens keeps of the comments those that mean something: an example's output and the compiler's directives.
func hashTokens(source []byte, syntax ast.Decl) string {
	hash, mode := sha256.New(), scanner.Mode(0)
	if function, ok := syntax.(*ast.FuncDecl); ok && strings.HasPrefix(function.Name.Name, "Example") {
		mode = scanner.ScanComments
	}
	for node := range ast.Preorder(syntax) {
		if comment, ok := node.(*ast.Comment); ok && strings.HasPrefix(comment.Text, "//go:") {
			fmt.Fprintln(hash, comment.Text)
		}
	}
	var tokens scanner.Scanner
	tokens.Init(token.NewFileSet().AddFile("", -1, len(source)), source, nil, mode)
	separators := ""
	for _, kind, text := tokens.Scan(); kind != token.EOF; _, kind, text = tokens.Scan() {
		switch kind {
		case token.SEMICOLON, token.COMMA:
			separators += kind.String()
			continue
		case token.RPAREN, token.RBRACK, token.RBRACE: // before these, they come and go with line breaks
			separators = ""
		}
		fmt.Fprintln(hash, separators, kind, text)
		separators = ""
	}
	return hex.EncodeToString(hash.Sum(nil)[:12])
}

// Named returns the declarations of a name that is no method's.
func (p *Package) Named(name string) []*Declaration { return p.named[name] }

// IsFuzzTarget goes by the name, and by the mention of testing.F.
func (d *Declaration) IsFuzzTarget() bool {
	return isTest(d.File) && d.method == "" && strings.HasPrefix(d.Name, "Fuzz") && slices.Contains(d.foreign, reference{"testing", "F"})
}
