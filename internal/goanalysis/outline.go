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

func mentions(nodes ...ast.Node) names { return mentionsOutside(nil, nodes...) }

func mentionsOutside(left []ast.Node, nodes ...ast.Node) (found names) {
	isLeft := map[ast.Node]bool{}
	for _, node := range left {
		isLeft[node] = true
	}
	for _, node := range nodes {
		ast.Inspect(node, func(each ast.Node) bool {
			if ident, ok := each.(*ast.Ident); ok && !isLeft[each] {
				found = append(found, nameOf(ident.Name))
			}
			return len(left) == 0 || !isLeft[each]
		})
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// decl outlines a top-level declaration. Its header is what other code can depend on: all of it but its bodies.
type decl struct {
	// Func is "F" or "T.M" for a function, and empty for every other declaration.
	Func string
	// Start and End are offsets. Start takes in the doc comment.
	Start, End int
	Bodies     []body
	Declares   names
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

// body is what lies between the braces of a function, or of a literal in a variable's value, such as a table of tests.
type body struct {
	From, To int
	// Literal marks the body of a function literal, which cannot be left empty.
	Literal bool
}

// knownMethods are prefixes.
const knownMethods = "String GoString Error Format Lock Unlock Marshal Unmarshal Write Len Is As Unwrap LogValue"

func outline(file *ast.File, positions *token.File, content []byte) []decl {
	// Build constraints and the mark of generated code bear on every declaration.
	prelude := keyOf(file.Name.Name, file.GoVersion, ast.IsGenerated(file))
	var decls []decl
	for _, node := range file.Decls {
		d := decl{Start: positions.Offset(node.Pos()), End: positions.Offset(node.End())}
		var doc *ast.CommentGroup
		var inside []ast.Node
		add := func(open, closing token.Pos, literal bool, nodes ...ast.Node) {
			d.Bodies, inside = append(d.Bodies, body{positions.Offset(open) + 1, positions.Offset(closing), literal}), append(inside, nodes...)
		}
		switch node := node.(type) {
		case *ast.GenDecl:
			if node.Tok == token.IMPORT {
				continue
			} else if node.Tok == token.VAR {
				findLiterals(node, add)
			}
			doc, d.Declares, d.HeaderUses = node.Doc, declaredBy(node), mentionsOutside(inside, node)
		case *ast.FuncDecl:
			if doc = node.Doc; node.Body != nil {
				add(node.Body.Lbrace, node.Body.Rbrace, false, node.Body)
			}
			d.addFunc(node)
		}
		d.BodyUses, d.Spawns, d.Header = mentions(inside...), spawnedIn(inside), prelude+d.headerDigest(content)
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

func (d *decl) headerDigest(content []byte) digest {
	var header []byte
	from := d.Start
	for _, b := range d.Bodies {
		header, from = append(header, content[from:b.From]...), b.To
	}
	return digestOf(append(header, content[from:d.End]...))
}

// findLiterals finds the outermost literals whose type does not depend on what is in them.
func findLiterals(node ast.Node, add func(open, closing token.Pos, literal bool, inside ...ast.Node)) {
	ast.Inspect(node, func(each ast.Node) bool {
		switch each := each.(type) {
		case *ast.FuncLit:
			add(each.Body.Lbrace, each.Body.Rbrace, true, each.Body)
			return false
		case *ast.CompositeLit:
			if array, ok := each.Type.(*ast.ArrayType); ok {
				if _, counted := array.Len.(*ast.Ellipsis); counted {
					return true
				}
			}
			elements := make([]ast.Node, len(each.Elts))
			for i, element := range each.Elts {
				elements[i] = element
			}
			add(each.Lbrace, each.Rbrace, false, elements...)
			return false
		}
		return true
	})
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

func (d *decl) addFunc(node *ast.FuncDecl) {
	id, header := node.Name.Name, []ast.Node{node.Name, node.Type}
	if receiver := receiverType(node); receiver != nil {
		id, header = receiver.Name+"."+id, append(header, node.Recv)
		if node.Name.IsExported() {
			d.Receiver = mentions(receiver)
			d.Known = hasAnyPrefix(node.Name.Name, knownMethods)
		}
	} else if subject, isExample := strings.CutPrefix(id, "Example"); isExample {
		for part := range strings.SplitSeq(subject, "_") { // vet checks that these exist
			header = append(header, ast.NewIdent(part))
		}
	}
	d.Func, d.Declares, d.HeaderUses = id, mentions(node.Name), mentions(header...)
}

func spawnedIn(nodes []ast.Node) names {
	var spawned []ast.Node
	for _, node := range nodes {
		for each := range ast.Preorder(node) {
			if statement, ok := each.(*ast.GoStmt); ok {
				if _, literal := statement.Call.Fun.(*ast.FuncLit); !literal {
					spawned = append(spawned, statement.Call.Fun)
				}
			}
		}
	}
	return mentions(spawned...)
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

// blank removes the bodies from content, leaving every offset and line as it is. A function that never
// returns gets an endless loop, since the control-flow analyser takes no fact for an answer within a package.
func (d *decl) blank(content []byte, returns bool) {
	const loop, room = "for{}", "     "
	for _, b := range d.Bodies {
		if d.Func != "" && returns {
			b.From, b.To = b.From-1, b.To+1 // as if it were written in assembly
		}
		blanked := bytes.Repeat([]byte(" "), b.To-b.From)
		for i, char := range content[b.From:b.To] {
			if char == '\n' {
				blanked[i] = char
			}
		}
		if b.Literal || !returns {
			at := bytes.Index(blanked, []byte(room))
			if at < 0 {
				continue // so small a body may as well stay
			}
			copy(blanked[at:], loop)
		}
		copy(content[b.From:], blanked)
	}
}
