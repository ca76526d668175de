package golang

import (
	"go/scanner"
	"go/token"
	"maps"
	"path"
	"slices"
	"strings"

	"guardrails/internal/modules"
)

// mentioning returns the packages whose tests spell out a path to one of the targets or to a folder
// above it. That is how a test reaches a shared fixture, or a program that it builds and runs.
func (g *graph) mentioning(targets []string) (found []*node) {
	if len(targets) == 0 {
		return nil
	}
	reached := map[string]bool{}
	for _, target := range targets {
		for reached[target] = true; path.Dir(target) != "."; reached[target] = true {
			target = path.Dir(target)
		}
	}
	for _, dir := range slices.Sorted(maps.Keys(g.packages)) {
		leads := func(literal string) bool {
			if strings.Trim(literal, "./") == "" { // only a program is named by dots alone
				return strings.HasPrefix(literal, "..") && slices.Contains(targets, path.Join(dir, literal))
			}
			// The path may be put together from parts, or start at the root, so any folder above can be its start.
			rest := strings.TrimLeft(path.Clean(strings.TrimSuffix(literal, "/...")), "/")
			for strings.HasPrefix(rest, "../") {
				rest = rest[len("../"):]
			}
			if before, _, isGlob := strings.Cut(rest, "/*"); isGlob {
				rest = before
			}
			for from := dir; ; from = path.Dir(from) {
				// A package's own testdata is what it means by that name.
				if to := path.Join(from, rest); reached[to] && !strings.HasPrefix(dir+"/", to+"/") && (literal != "testdata" || from == dir) {
					return true
				}
				if from == "." {
					return false
				}
			}
		}
		if slices.ContainsFunc(g.env.Tree.FilesIn(dir), func(file string) bool {
			if !isTest(file) {
				return false
			}
			content, _ := g.env.Tree.ReadFile(file)
			return hasLiteral(content, leads)
		}) {
			found = append(found, g.packages[dir])
		}
	}
	return found
}

func hasLiteral(source []byte, matches func(string) bool) bool {
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(source)), source, nil, 0)
	for {
		switch _, kind, text := s.Scan(); {
		case kind == token.EOF:
			return false
		case kind == token.STRING && !strings.ContainsAny(text, " \n") && matches(strings.Trim(text, "\"`")):
			return true
		}
	}
}

// addMentioning tests the packages that reach the change by a path and not by an import.
func (p *plan) addMentioning() {
	targets := slices.DeleteFunc(slices.Clone(p.in.Files), func(file string) bool {
		return isSource(file) && !modules.Within(file, "testdata") || isManifest(file) || modules.Within(file, "vendor")
	})
	for dir := range p.planned {
		if pkg := p.packages[dir]; pkg != nil && pkg.Name == "main" {
			targets = append(targets, dir)
		}
	}
	for _, pkg := range p.mentioning(targets) {
		p.dependents, p.uncached = p.include(p.dependents, pkg), append(p.uncached, pkg.dir)
	}
}
