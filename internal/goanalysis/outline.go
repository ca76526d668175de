package goanalysis

import (
	"bytes"
	"go/ast"
	"go/token"
	"hash/crc32"
	"slices"
	"strings"
)

// name stands for an identifier. Two that collide only cause more to be analysed.
type name uint32

func nameOf(identifier string) name { return name(crc32.ChecksumIEEE([]byte(identifier))) }

// names is a sorted set.
type names []name

func (n names) has(wanted name) bool {
	_, found := slices.BinarySearch(n, wanted)
	return found
}

func (n names) anyIn(set map[name]bool) bool {
	return len(set) > 0 && slices.ContainsFunc(n, func(each name) bool { return set[each] })
}

func mentions(nodes ...ast.Node) (found names) {
	for _, node := range nodes {
		for each := range ast.Preorder(node) {
			if ident, ok := each.(*ast.Ident); ok {
				found = append(found, nameOf(ident.Name))
			}
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// decl outlines a top-level declaration. Its header is what other code can depend on: all of it but a function's body.
type decl struct {
	// Func is "F" or "T.M" for a function with a body, and empty for every other declaration.
	Func string
	// Start, Body and End are offsets. Start takes in the doc comment.
	Start, Body, End int
	Declares         names
	// Receiver is set for a method that can change how its type behaves without being named, through an interface.
	Receiver names
	// Known marks a method that analysers look for, such as String.
	Known                bool
	HeaderUses, BodyUses names
	// Spawns are the functions in go statements, into whose bodies analysers look.
	Spawns       names
	Header, Text digest
	// HeaderKey and Key add to those the imports that the text mentions.
	HeaderKey, Key digest
}

// knownMethods are prefixes.
const knownMethods = "String GoString Error Format Lock Unlock Marshal Unmarshal Write Len Is As Unwrap LogValue"

func outline(file *ast.File, positions *token.File, content []byte) []decl {
	// Build constraints and the mark of generated code bear on every declaration.
	prelude := keyOf(file.Name.Name, file.GoVersion, ast.IsGenerated(file))
	var decls []decl
	for _, node := range file.Decls {
		d := decl{Start: positions.Offset(node.Pos()), Body: positions.Offset(node.End()), End: positions.Offset(node.End())}
		var doc *ast.CommentGroup
		switch node := node.(type) {
		case *ast.GenDecl:
			if node.Tok == token.IMPORT {
				continue
			}
			doc, d.Declares, d.HeaderUses = node.Doc, declaredBy(node), mentions(node)
		case *ast.FuncDecl:
			doc = node.Doc
			d.addFunc(node, positions)
		}
		d.Header = prelude + digestOf(content[d.Start:d.Body])
		if doc != nil {
			if d.Start = positions.Offset(doc.Pos()); strings.Contains(doc.Text(), "Deprecated") {
				d.Header += keyOf(doc.Text())
			}
		}
		d.Text = prelude + digestOf(content[d.Start:d.End])
		decls = append(decls, d)
	}
	return decls
}

func declaredBy(node *ast.GenDecl) names {
	var idents []ast.Node
	for _, spec := range node.Specs {
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			idents = append(idents, spec.Name)
		case *ast.ValueSpec:
			for _, ident := range spec.Names {
				if ident.Name != "_" {
					idents = append(idents, ident)
				}
			}
		}
	}
	return mentions(idents...)
}

func (d *decl) addFunc(node *ast.FuncDecl, positions *token.File) {
	id, header := node.Name.Name, []ast.Node{node.Name, node.Type}
	if receiver := receiverType(node); receiver != nil {
		id, header = receiver.Name+"."+id, append(header, node.Recv)
		if node.Name.IsExported() {
			d.Receiver = mentions(receiver)
			d.Known = slices.ContainsFunc(strings.Fields(knownMethods), func(prefix string) bool { return strings.HasPrefix(node.Name.Name, prefix) })
		}
	} else if subject, isExample := strings.CutPrefix(id, "Example"); isExample {
		for part := range strings.SplitSeq(subject, "_") { // vet checks that these exist
			header = append(header, ast.NewIdent(part))
		}
	}
	d.Declares, d.HeaderUses = mentions(node.Name), mentions(header...)
	if node.Body == nil {
		return
	}
	d.Func, d.Body, d.BodyUses = id, positions.Offset(node.Body.Pos()), mentions(node.Body)
	var spawned []ast.Node
	for each := range ast.Preorder(node.Body) {
		if statement, ok := each.(*ast.GoStmt); ok {
			if _, literal := statement.Call.Fun.(*ast.FuncLit); !literal {
				spawned = append(spawned, statement.Call.Fun)
			}
		}
	}
	d.Spawns = mentions(spawned...)
}

// receiverType is the T of *T[K], or nil for a plain function.
func receiverType(node *ast.FuncDecl) *ast.Ident {
	if node.Recv != nil && len(node.Recv.List) > 0 {
		for each := range ast.Preorder(node.Recv.List[0].Type) {
			if ident, ok := each.(*ast.Ident); ok {
				return ident
			}
		}
	}
	return nil
}

// blank removes the function's body from content, leaving every offset and line as it is. One that never
// returns gets an endless loop, since the control-flow analyser takes no fact for an answer within a package.
func (d *decl) blank(content []byte, returns bool) {
	body := content[d.Body:d.End]
	for i, char := range body {
		if char != '\n' {
			body[i] = ' '
		}
	}
	if !returns {
		body[0], body[len(body)-1] = '{', '}'
		copy(body, bytes.Replace(body, []byte("     "), []byte("for{}"), 1))
	}
}
