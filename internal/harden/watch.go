package harden

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"strings"
)

// watched returns a test file in which each test hands itself to the probe, or nil if it has none. Lines keep their numbers.
func watched(source []byte, probePath string) []byte {
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "", source, parser.SkipObjectResolution)
	if err != nil {
		return nil
	}
	var out []byte
	copied := 0
	insert := func(at token.Pos, format string, args ...any) {
		offset := fset.File(at).Offset(at)
		out, copied = fmt.Appendf(append(out, source[copied:offset]...), format, args...), offset
	}
	for _, declaration := range file.Decls {
		test, isFunction := declaration.(*ast.FuncDecl)
		if !isFunction || test.Recv != nil || test.Body == nil || !strings.HasPrefix(test.Name.Name, "Test") || test.Type.Params.NumFields() != 1 {
			continue
		}
		parameter := test.Type.Params.List[0]
		if len(parameter.Names) == 0 || parameter.Names[0].Name == "_" {
			continue
		}
		if out == nil {
			insert(file.Name.End(), "; import _guardrails %q", probePath)
		}
		insert(test.Body.Lbrace+1, " defer _guardrails.Watch(%s, %q)();", parameter.Names[0].Name, test.Name.Name)
	}
	if out == nil {
		return nil
	}
	return append(out, source[copied:]...)
}
