package mutate

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// probeName is what the rendered source calls the probe package.
const probeName = "_guardrails"

// rendering is a file with its mutants built in.
type rendering struct {
	bytes.Buffer
	file    *file
	pending []*host // in source order, outermost first
	mutants map[*host][]*mutant
	spans   []span // innermost first
}

// span is output that exists for the sake of some mutants.
type span struct {
	start, end int
	mutants    []*mutant
}

func (f *file) render() *rendering {
	r := &rendering{file: f, mutants: map[*host][]*mutant{}}
	imports := map[string]string{probeName: f.request.Probe}
	for _, m := range f.mutants {
		r.mutants[m.host] = append(r.mutants[m.host], m)
		maps.Copy(imports, m.host.imports)
	}
	r.pending = slices.SortedFunc(maps.Keys(r.mutants), func(a, b *host) int {
		return cmp.Or(cmp.Compare(a.node.Pos(), b.node.Pos()), cmp.Compare(b.node.End(), a.node.End()))
	})
	clauseEnd := f.offset(f.syntax.Name.End())
	r.WriteString(f.source[:clauseEnd])
	for _, name := range slices.Sorted(maps.Keys(imports)) {
		fmt.Fprintf(r, "; import %s %q", name, imports[name])
	}
	r.writeSource(clauseEnd, len(f.source))
	return r
}

// writeSource copies a range of the file, with the hosts in it expanded.
func (r *rendering) writeSource(from, to int) {
	for len(r.pending) > 0 && r.file.offset(r.pending[0].node.Pos()) < to {
		next := r.pending[0]
		r.pending = r.pending[1:]
		r.WriteString(r.file.source[from:r.file.offset(next.node.Pos())])
		r.writeHost(next)
		from = r.file.offset(next.node.End())
	}
	r.WriteString(r.file.source[from:to])
}

// template has what comes before the original, before each mutant's copy but the last, before the last, and after it.
// The last copy needs no test, and a chain that ends in "else" can end a function.
func (h *host) template() (first, next, last, end string) {
	const unchanged, active = probeName + ".At(#) == 0", probeName + ".Active == #"
	switch h.form {
	case asCondition: // comparisons are untyped, so a named bool stays what it is
		return "(" + unchanged + " && (", ") || " + active + " && (", ") || " + active + " && (", "))"
	case asValue:
		return "func() " + h.valueType + " { if " + unchanged + " { return ", " } else if " + active + " { return ", " } else { return ", " } }()"
	case asHeader:
		return "func() { if " + unchanged + " { ", " } else if " + active + " { ", " } else { ", " } }()"
	default:
		return "if " + unchanged + " { ", " } else if " + active + " { ", " } else { ", " }"
	}
}

func (r *rendering) writeHost(h *host) {
	mutants, opened := r.mutants[h], r.Len()
	start, original := r.file.offset(h.node.Pos()), r.file.text(h.node)
	first, next, last, end := h.template()
	numbered := func(text string, n int) {
		r.WriteString(strings.NewReplacer(".At(#)", fmt.Sprintf(".At(%d)", n), "== #", fmt.Sprint("== ", n)).Replace(text))
	}
	numbered(first, mutants[0].Site)
	r.writeSource(start, start+len(original))
	copies := r.Len()
	for i, m := range mutants {
		if i == len(mutants)-1 {
			next = last
		}
		numbered(next, m.number)
		// Only one mutant is ever active, so its copy needs none of the others.
		from := r.Len()
		r.WriteString(m.Edit.Apply(original, start))
		r.spans = append(r.spans, span{from, r.Len(), []*mutant{m}})
	}
	if bytes.Contains(r.Bytes()[copies:], []byte("\n")) {
		fmt.Fprintf(r, "/*line :%d:1*/", r.file.fset.Position(h.node.End()).Line)
	}
	r.WriteString(end)
	r.spans = append(r.spans, span{opened, r.Len(), mutants})
}

func (r *rendering) mutantsAt(offset int) []*mutant {
	for _, s := range r.spans {
		if s.start <= offset && offset < s.end {
			return s.mutants
		}
	}
	return nil
}
