// Package goformat formats Go source in the style that a file already obeys, and adds its missing imports.
package goformat

import (
	"bytes"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"

	"guardrails/internal/modules/golang/protocol"
	"guardrails/internal/tree"

	gofumpt "mvdan.cc/gofumpt/format"
)

const bom = "\ufeff"

// Format returns the fixed content, with the file's own line ends and byte order mark.
// A file that is generated or does not parse comes back as it is.
func Format(request protocol.FormatRequest) []byte {
	source := normalised(request.Content)
	file, err := parse(source, parser.ParseComments)
	if err != nil || ast.IsGenerated(file) {
		return request.Content
	}
	before := normalised(request.Before)
	source = sparingUntouched(before, source, laidOut(request, withImports(request, file, source, before), before))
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

func parse(source []byte, mode parser.Mode) (*ast.File, error) {
	return parser.ParseFile(token.NewFileSet(), "", source, mode)
}

type formatter func(source []byte) ([]byte, error)

// apply returns what it cannot format as it is.
func (f formatter) apply(source []byte) []byte {
	if formatted, err := f(source); err == nil {
		return formatted
	}
	return source
}

// wasObeyed is true of a new file too.
func (f formatter) wasObeyed(before []byte) bool {
	formatted, err := f(before)
	return len(bytes.TrimSpace(before)) == 0 || err == nil && bytes.Equal(formatted, before)
}

// laidOut applies gofumpt to a file that obeyed it, and gofmt to any other.
func laidOut(request protocol.FormatRequest, source, before []byte) []byte {
	plain := formatter(format.Source)
	if request.GofmtOnly {
		return plain.apply(source)
	}
	strict := formatter(func(source []byte) ([]byte, error) {
		return gofumpt.Source(source, gofumpt.Options{LangVersion: request.GoVersion, ModulePath: request.ModulePath})
	})
	// The passes run side by side, and only those that turn out to matter are waited for.
	obeyed, plainly := make(chan bool, 1), make(chan []byte, 1)
	go func() { plainly <- plain.apply(source) }()
	go func() { obeyed <- strict.wasObeyed(before) }()
	formatted := strict.apply(source)
	switch {
	case bytes.Equal(formatted, source):
		return source
	case <-obeyed:
		return strict.apply(formatted) // one pass can uncover work for another
	default:
		return <-plainly
	}
}
