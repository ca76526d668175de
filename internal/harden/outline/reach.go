package outline

import (
	"go/token"
	"slices"
	"strings"
)

// Resolver returns the outline of an imported package, or nil if references are not to be followed into it.
type Resolver func(importPath string) *Package

// Reach is the declarations that some code can get to, and the imports at which the search stopped.
type Reach struct {
	Declarations map[*Declaration]bool
	Imports      map[string]bool
}

// Calls is what a declaration is likely to run: what it names, and so on from there.
func (d *Declaration) Calls(resolve Resolver) Reach {
	s := newSearch(resolve, false)
	s.visit(d)
	return s.finish()
}

// CalledByTests is Calls for all that the package's test files declare.
func (p *Package) CalledByTests(resolve Resolver) Reach {
	s := newSearch(resolve, false)
	for _, d := range p.Declarations {
		if isTest(d.File) {
			s.visit(d)
		}
	}
	return s.finish()
}

// Inputs is all that can affect a run of the named tests: also what runs at start-up, and every
// exported method of a type in use, which another package may call.
func (p *Package) Inputs(resolve Resolver, tests ...string) Reach {
	s := newSearch(resolve, true)
	s.enter(p)
	for _, name := range tests {
		s.visit(p.named[name]...)
	}
	return s.finish()
}

// Fingerprint changes when any of the reached code does. identify tells one version of an import from another.
func (r Reach) Fingerprint(identify func(importPath string) string) string {
	var parts []string
	for d := range r.Declarations {
		parts = append(parts, d.Hash)
	}
	for imported := range r.Imports {
		parts = append(parts, imported+"@"+identify(imported))
	}
	slices.Sort(parts)
	return strings.Join(parts, " ")
}

type search struct {
	Reach
	resolve  Resolver
	generous bool
	entered  map[*Package]bool
	selected map[string]bool
	// waiting holds the methods of reached types, until their name is selected somewhere.
	waiting []*Declaration
}

func newSearch(resolve Resolver, generous bool) *search {
	return &search{
		Reach: Reach{map[*Declaration]bool{}, map[string]bool{}}, resolve: resolve, generous: generous,
		entered: map[*Package]bool{}, selected: map[string]bool{},
	}
}

func (s *search) enter(p *Package) {
	if !s.generous || s.entered[p] {
		return
	}
	s.entered[p] = true
	s.visit(p.atStart...)
	for _, imported := range p.unnamedImports {
		if other := s.follow(imported); other != nil && other != p {
			s.visit(other.Declarations...)
		}
	}
}

func (s *search) follow(importPath string) *Package {
	p := s.resolve(importPath)
	if p == nil {
		s.Imports[importPath] = true
	} else {
		s.enter(p)
	}
	return p
}

func (s *search) visit(declarations ...*Declaration) {
	for _, d := range declarations {
		if s.Declarations[d] {
			continue
		}
		s.Declarations[d] = true
		for _, name := range d.selectors {
			s.selected[name] = true
		}
		// A type's declaration names the type too.
		for _, name := range d.names {
			s.waiting = append(s.waiting, d.pkg.methods[name]...)
			s.visit(d.pkg.named[name]...)
		}
		for _, ref := range d.foreign {
			if other := s.follow(ref.importPath); other != nil {
				s.visit(other.named[ref.name]...)
			}
		}
	}
}

func (s *search) finish() Reach {
	for before := -1; before != len(s.Declarations); {
		before = len(s.Declarations)
		waiting := s.waiting
		s.waiting = nil
		for _, d := range waiting {
			if s.selected[d.method] || s.generous && token.IsExported(d.method) || isCalledByLibraries(d.method) {
				s.visit(d)
			} else {
				s.waiting = append(s.waiting, d)
			}
		}
	}
	return s.Reach
}

func isCalledByLibraries(method string) bool {
	return strings.HasPrefix(method, "Unmarshal") || strings.HasPrefix(method, "Marshal") ||
		slices.Contains([]string{"String", "Error", "Read", "Write", "Len", "Less", "Swap", "ServeHTTP"}, method)
}
