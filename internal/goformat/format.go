// Package goformat formats Go source in the style that a file already obeys, and adds its missing imports.
package goformat

import (
	"bytes"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"slices"
	"strconv"
	"strings"

	"guardrails/internal/modules/golang/protocol"
	"guardrails/internal/tree"

	"golang.org/x/tools/go/ast/astutil"
	"golang.org/x/tools/imports"
	gofumpt "mvdan.cc/gofumpt/format"
)

const bom = "\ufeff"

// Format returns the fixed content, with the file's own line ends and byte order mark.
// A file that is generated or does not parse comes back as it is.
func Format(request protocol.FormatRequest) []byte {
	source := normalised(request.Content)
	file, err := parser.ParseFile(token.NewFileSet(), request.Path, source, parser.ParseComments)
	if err != nil || ast.IsGenerated(file) {
		return request.Content
	}
	imports.LocalPrefix = strings.Join(request.LocalPrefixes, ",")
	for _, formatter := range formatters(request, len(file.Unresolved) > 0) {
		if formatted, err := formatter(source); err == nil {
			source = formatted
		}
	}
	if tree.UsesCRLF(request.Content) {
		source = tree.ToCRLF(source)
	}
	if bytes.HasPrefix(request.Content, []byte(bom)) {
		source = append([]byte(bom), source...)
	}
	return source
}

func normalised(source []byte) []byte {
	return tree.ToLF(bytes.TrimPrefix(source, []byte(bom)))
}

type formatter func(source []byte) ([]byte, error)

// formatters always includes gofmt, and a stricter one only for a file that obeyed it or is new.
func formatters(request protocol.FormatRequest, mayLackImports bool) []formatter {
	groupImports := func(source []byte) ([]byte, error) {
		return imports.Process(request.Path, source, &imports.Options{Comments: true, TabIndent: true, TabWidth: 8, FormatOnly: true})
	}
	strict := func(source []byte) ([]byte, error) {
		return gofumpt.Source(source, gofumpt.Options{LangVersion: request.GoVersion, ModulePath: request.ModulePath})
	}
	obeyed := func(style formatter) bool {
		before := normalised(request.Before)
		formatted, err := style(before)
		return len(bytes.TrimSpace(before)) == 0 || err == nil && bytes.Equal(formatted, before)
	}

	chain := []formatter{format.Source}
	if mayLackImports {
		chain = append(chain, func(source []byte) ([]byte, error) { return addMissingImports(request, source) })
	}
	if obeyed(groupImports) {
		chain = append(chain, groupImports)
	}
	if !request.GofmtOnly && obeyed(strict) {
		chain = append(chain, strict, strict) // one pass can uncover work for another
	}
	return chain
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
		present := slices.ContainsFunc(file.Imports, func(have *ast.ImportSpec) bool { return have.Path.Value == spec.Path.Value })
		if present || !available(request, path) {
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
