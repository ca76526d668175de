package main

import (
	"errors"
	"fmt"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// spot is where a benchmark keeps one line of its own: right after the first occurrence of anchor.
type spot struct{ file, anchor, line string }

// put replaces the line by one with a number that no cache has seen.
func (s *spot) put(format string) error {
	content, err := os.ReadFile(s.file)
	before := s.anchor + s.line
	if err == nil && !strings.Contains(string(content), before) {
		err = fmt.Errorf("%s has lost %q", s.file, before)
	}
	s.line = fmt.Sprintf(format, time.Now().UnixMicro()) + "\n"
	return errors.Join(err, os.WriteFile(s.file, []byte(strings.Replace(string(content), before, s.anchor+s.line, 1)), 0o644))
}

// spots are in a package's longest function, after it, and in the struct that is pointed to most.
type spots struct {
	repo                string
	body, after, fields spot
	lines, fileLines    int
}

func (r *rig) findSpots(s subject) (found spots, err error) {
	if found.repo, err = r.checkOut(s.source); err != nil {
		return found, err
	}
	pkg, err := build.ImportDir(filepath.Join(found.repo, s.dir), 0)
	if err != nil {
		return found, err
	}
	var all strings.Builder
	longest, structs := token.NoPos, map[string]spot{}
	for i, name := range slices.Concat(pkg.GoFiles, pkg.TestGoFiles, pkg.XTestGoFiles) {
		path := filepath.Join(pkg.Dir, name)
		content, err := os.ReadFile(path)
		file, parseErr := parser.ParseFile(token.NewFileSet(), path, content, parser.ParseComments)
		if err = errors.Join(err, parseErr); err != nil {
			return found, err
		}
		if all.Write(content); i >= len(pkg.GoFiles) || ast.IsGenerated(file) {
			continue
		}
		// An anchor runs on to the end of the line of its last character.
		anchored := func(from, last token.Pos) spot {
			rest, _, _ := strings.Cut(string(content[last-file.FileStart:]), "\n")
			return spot{file: path, anchor: string(content[from-file.FileStart:last-file.FileStart]) + rest + "\n"}
		}
		ast.Inspect(file, func(node ast.Node) bool {
			function, isFunction := node.(*ast.FuncDecl)
			if isFunction && function.Body != nil && function.End()-function.Pos() > longest {
				longest, found.fileLines = function.End()-function.Pos(), strings.Count(string(content), "\n")
				found.body, found.after = anchored(function.Pos(), function.Body.Lbrace), anchored(function.Body.List[0].Pos(), function.Body.Rbrace)
			}
			if spec, ok := node.(*ast.TypeSpec); ok {
				if structure, ok := spec.Type.(*ast.StructType); ok && len(structure.Fields.List) > 1 {
					structs[spec.Name.Name] = anchored(spec.Pos(), structure.Fields.Opening)
				}
			}
			return !isFunction
		})
	}
	most := -1
	for name, at := range structs {
		if uses := strings.Count(all.String(), "*"+name); uses > most {
			most, found.fields = uses, at
		}
	}
	found.lines = strings.Count(all.String(), "\n")
	return found, nil
}
