package goformat

import (
	"bytes"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"path"
	"slices"
	"strconv"
	"strings"

	"guardrails/internal/modules/golang/protocol"

	"golang.org/x/tools/go/ast/astutil"
	"golang.org/x/tools/imports"
)

// withImports adds the imports that are missing, and groups them as goimports does if the file had them so.
func withImports(request protocol.FormatRequest, file *ast.File, source, before []byte) []byte {
	imports.LocalPrefix = strings.Join(request.LocalPrefixes, ",")
	if mayLackImports(file, before) {
		source = formatter(func(source []byte) ([]byte, error) { return addMissingImports(request, source) }).apply(source)
	}
	group := formatter(func(source []byte) ([]byte, error) {
		return imports.Process(request.Path, source, &imports.Options{Comments: true, TabIndent: true, TabWidth: 8, FormatOnly: true})
	})
	if top := upToImports(source); group.wasObeyed(upToImports(before)) && top != nil {
		return slices.Concat(group.apply(top), source[len(top):])
	}
	return source
}

// upToImports is a file to the end of the line on which its imports end, or nil if it has none.
func upToImports(source []byte) []byte {
	file, err := parse(source, parser.ImportsOnly)
	if err != nil || len(file.Decls) == 0 {
		return nil
	}
	end := int(file.Decls[len(file.Decls)-1].End() - file.FileStart)
	for line := range bytes.Lines(source[end:]) {
		return source[:end+len(line)]
	}
	return source
}

// mayLackImports spares most edits goimports, which reads the whole package. A name that the file
// did without before is declared in another of the package's files.
func mayLackImports(file *ast.File, before []byte) bool {
	unknown := unknownQualifiers(file)
	if len(unknown) == 0 {
		return false
	}
	earlier, _ := parse(before, 0)
	own := unknownQualifiers(earlier)
	lost := slices.ContainsFunc(earlier.Imports, func(spec *ast.ImportSpec) bool { return !hasImport(file, spec) })
	return lost || slices.ContainsFunc(unknown, func(name string) bool { return !slices.Contains(own, name) })
}

func hasImport(file *ast.File, spec *ast.ImportSpec) bool {
	return slices.ContainsFunc(file.Imports, func(have *ast.ImportSpec) bool { return have.Path.Value == spec.Path.Value })
}

// unknownQualifiers are the x in x.Y that neither the file nor, by the look of its path, an import declares.
func unknownQualifiers(file *ast.File) (names []string) {
	seen := map[string]bool{}
	for _, spec := range file.Imports {
		if spec.Name != nil {
			seen[spec.Name.Name] = true
		} else {
			seen[path.Base(strings.Trim(spec.Path.Value, "\"`"))] = true
		}
	}
	for node := range ast.Preorder(file) {
		if selector, ok := node.(*ast.SelectorExpr); ok && selector.Sel.IsExported() {
			if ident, ok := selector.X.(*ast.Ident); ok && ident.Obj == nil && !seen[ident.Name] {
				seen[ident.Name], names = true, append(names, ident.Name)
			}
		}
	}
	return names
}

// addMissingImports takes only the additions of goimports. It would also remove an import that has no use yet.
func addMissingImports(request protocol.FormatRequest, source []byte) ([]byte, error) {
	processed, err := imports.Process(request.Path, source, nil)
	if err != nil {
		return nil, err
	}
	positions := token.NewFileSet()
	wanted, err := parser.ParseFile(positions, request.Path, processed, parser.ImportsOnly)
	if err != nil {
		return nil, err
	}
	file, err := parser.ParseFile(positions, request.Path, source, parser.ParseComments)
	if err != nil {
		return nil, err
	}
	added := false
	for _, spec := range wanted.Imports {
		path, _ := strconv.Unquote(spec.Path.Value)
		if hasImport(file, spec) || !available(request, path) {
			continue
		}
		name := ""
		if spec.Name != nil {
			name = spec.Name.Name
		}
		added = astutil.AddNamedImport(positions, file, name, path) || added
	}
	if !added {
		return source, nil
	}
	var out bytes.Buffer
	err = format.Node(&out, positions, file)
	return out.Bytes(), err
}

// available keeps out what goimports finds in the module cache but the project does not require.
func available(request protocol.FormatRequest, path string) bool {
	first, _, _ := strings.Cut(path, "/")
	return !strings.Contains(first, ".") || slices.ContainsFunc(request.Modules, func(module string) bool {
		return path == module || strings.HasPrefix(path, module+"/")
	})
}
