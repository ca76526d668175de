package goanalysis

import (
	"bytes"
	"errors"
	"go/build"
	"go/parser"
	"go/token"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// source is a Go file, parsed as far as its imports.
type source struct {
	path, pkg string
	content   []byte
	imports   []importSpec
}

type importSpec struct{ name, path string }

func (s source) usesCgo() bool {
	return slices.ContainsFunc(s.imports, func(spec importSpec) bool { return spec.path == "C" })
}

func isTest(path string) bool { return strings.HasSuffix(path, "_test.go") }

// list returns the Go files in a folder, whether or not they are built.
func (l *loader) list(dir string) (paths []string, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if _, swapped := l.Overlay[path]; !swapped && !entry.IsDir() {
			paths = append(paths, path)
		}
	}
	for path, content := range l.Overlay {
		if content != nil && filepath.Dir(path) == dir {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return slices.DeleteFunc(paths, func(path string) bool {
		name := filepath.Base(path)
		return filepath.Ext(name) != ".go" || name[0] == '.' || name[0] == '_'
	}), nil
}

// coarsestClock is the longest that a file system may give two writes the same time.
const coarsestClock = 2 * time.Second

// stamp identifies files without reading them. It is not settled while one could still change unseen.
func (l *loader) stamp(paths []string) (stamp digest, settled bool) {
	settled = true
	for _, path := range paths {
		if content, swapped := l.Overlay[path]; swapped {
			stamp += keyOf(path, digestOf(content))
		} else if info, err := os.Stat(path); err == nil {
			stamp += keyOf(path, info.Size(), info.ModTime().UnixNano())
			settled = settled && time.Since(info.ModTime()).Abs() > coarsestClock
		}
	}
	return stamp, settled
}

func (l *loader) read(paths []string) ([]source, error) {
	files := make([]source, len(paths))
	for i, path := range paths {
		content, swapped := l.Overlay[path]
		if !swapped {
			var err error
			if content, err = os.ReadFile(path); err != nil {
				return nil, err
			}
		}
		// The full parse reports a syntax error.
		header, _ := parser.ParseFile(token.NewFileSet(), path, content, parser.ImportsOnly|parser.SkipObjectResolution)
		files[i] = source{path: path, pkg: header.Name.Name, content: content}
		for _, spec := range header.Imports {
			if imported, err := strconv.Unquote(spec.Path.Value); err == nil {
				name := ""
				if spec.Name != nil {
					name = spec.Name.Name
				}
				files[i].imports = append(files[i].imports, importSpec{name, imported})
			}
		}
	}
	return files, nil
}

// readBuilt reads those of the files that the platform builds.
func (l *loader) readBuilt(paths []string) ([]source, error) {
	files, err := l.read(paths)
	return slices.DeleteFunc(files, func(file source) bool {
		p := l.Platform
		context := build.Context{
			Compiler: "gc", GOOS: p.GOOS, GOARCH: p.GOARCH, CgoEnabled: p.Cgo, BuildTags: p.BuildTags, ToolTags: p.ToolTags, ReleaseTags: p.ReleaseTags,
			OpenFile: func(string) (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(file.content)), nil },
		}
		match, err := context.MatchFile("", filepath.Base(file.path))
		return !match && err == nil || file.usesCgo() && !p.Cgo
	}), err
}

func splitExternalTests(files []source) (own, external []source) {
	for _, file := range files {
		if isTest(file.path) && strings.HasSuffix(file.pkg, "_test") &&
			!slices.ContainsFunc(files, func(other source) bool { return !isTest(other.path) && other.pkg == file.pkg }) {
			external = append(external, file)
		} else {
			own = append(own, file)
		}
	}
	return own, external
}

func importPaths(files []source) (paths []string) {
	for _, file := range files {
		for _, spec := range file.imports {
			paths = append(paths, spec.path)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}
