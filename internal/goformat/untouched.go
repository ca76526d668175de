package goformat

import (
	"bytes"
	"go/ast"
	"go/format"
	"go/token"
)

// sparingUntouched undoes the formatting of the declarations that the edit left alone, in a file that did not obey
// gofmt. They would fill the diff with changes that nobody asked for.
func sparingUntouched(before, edited, formatted []byte) []byte {
	plain := formatter(format.Source)
	if bytes.Equal(edited, formatted) || plain.wasObeyed(before) {
		return formatted
	}
	untouched := map[string]bool{}
	for _, part := range parts(before) {
		untouched[string(part)] = true
	}
	written, result := parts(edited), parts(formatted)
	if len(written) != len(result) {
		return formatted
	}
	const imports = 1 // which may need an addition though the edit is elsewhere
	for i, part := range written {
		if untouched[string(part)] && i != imports {
			result[i] = part
		}
	}
	// gofmt may move a comment from one part to another.
	if spared := bytes.Join(result, nil); bytes.Equal(plain.apply(spared), formatted) {
		return spared
	}
	return formatted
}

// parts cuts a file after its package clause, its imports, and each other declaration.
func parts(source []byte) (cut [][]byte) {
	file, err := parse(source, 0)
	if err != nil {
		return nil
	}
	ends := []token.Pos{file.Name.End(), file.Name.End()}
	for _, declaration := range file.Decls {
		if general, ok := declaration.(*ast.GenDecl); ok && general.Tok == token.IMPORT {
			ends[1] = declaration.End()
		} else {
			ends = append(ends, declaration.End())
		}
	}
	start := file.FileStart
	for _, end := range append(ends, file.FileEnd) {
		cut, start = append(cut, source[start-file.FileStart:end-file.FileStart]), end
	}
	return cut
}
