package goanalysis

import (
	"bytes"
	"cmp"
	"iter"
	"maps"
	"slices"
	"strings"
)

// plan decides which bodies need not be analysed again. It goes by names alone: a body can
// mean something else only if its text changed, or it mentions a name whose declaration did, or a name
// whose declaration mentions such a name, and so on. What a body does reaches others through facts only.
type plan struct {
	before, now *memo
	changed     map[name]bool
	// skipped has the issues that each skipped declaration had, at their offsets of today.
	skipped map[*decl][]issue
}

func (m *memo) decls() iter.Seq2[*memoFile, *decl] {
	return func(yield func(*memoFile, *decl) bool) {
		for i := range m.Files {
			for j := range m.Files[i].Decls {
				if !yield(&m.Files[i], &m.Files[i].Decls[j]) {
					return
				}
			}
		}
	}
}

func newPlan(before, now *memo) *plan {
	p := &plan{before: before, now: now, changed: changedNames(before, now), skipped: map[*decl][]issue{}}
	earlier := map[digest][]issue{}
	for file, d := range before.decls() {
		from, _ := slices.BinarySearchFunc(file.Issues, d.Start, atOffset)
		to, _ := slices.BinarySearchFunc(file.Issues, d.End, atOffset)
		if issues := file.Issues[from:to]; !slices.ContainsFunc(issues, quotesALine) {
			earlier[d.Key] = shifted(issues, -d.Start)
		}
	}
	for _, d := range now.decls() {
		if issues, same := earlier[d.Key]; same && len(d.Bodies) > 0 && !d.HeaderUses.anyIn(p.changed) && !d.BodyUses.anyIn(p.changed) {
			p.skipped[d] = shifted(issues, d.Start)
		}
	}
	p.followSpawns()
	return p
}

// quotesALine marks a message that goes out of date when code moves.
func quotesALine(each issue) bool {
	return strings.Contains(each.Text, " line ") || strings.Contains(each.Text, ".go:")
}

func atOffset(each issue, offset int) int { return cmp.Compare(each.Offset, offset) }

func shifted(issues []issue, by int) []issue {
	issues = slices.Clone(issues)
	for i := range issues {
		issues[i].Offset += by
	}
	return issues
}

func changedNames(before, now *memo) map[name]bool {
	surplus, users := map[digest]int{}, map[name][]*decl{}
	for _, d := range before.decls() {
		surplus[d.HeaderKey]--
	}
	for _, d := range now.decls() {
		surplus[d.HeaderKey]++
	}
	var queue names
	for _, d := range before.decls() {
		if surplus[d.HeaderKey] < 0 {
			queue = append(append(queue, d.Declares...), d.Receiver...)
		}
	}
	for _, d := range now.decls() {
		if surplus[d.HeaderKey] > 0 {
			// One more method breaks nothing that used the type.
			if queue = append(queue, d.Declares...); d.Known {
				queue = append(queue, d.Receiver...)
			}
		}
	}
	changed := map[name]bool{}
	if len(queue) == 0 {
		return changed
	}
	for _, d := range now.decls() {
		for _, used := range d.HeaderUses {
			// A method is not changed by another of the same name.
			if d.Func == "" || !d.Declares.has(used) || d.Receiver.has(used) {
				users[used] = append(users[used], d)
			}
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		if !changed[queue[0]] {
			changed[queue[0]] = true
			for _, d := range users[queue[0]] {
				queue = append(append(queue, d.Declares...), d.Receiver...)
			}
		}
	}
	return changed
}

// followSpawns keeps a go statement and the function that it starts together.
func (p *plan) followSpawns() {
	for count := -1; count != len(p.skipped); {
		count = len(p.skipped)
		kept, spawned := map[name]bool{}, map[name]bool{}
		for _, d := range p.now.decls() {
			if _, skip := p.skipped[d]; !skip && len(d.Bodies) > 0 {
				for _, declared := range d.Declares {
					kept[declared] = true
				}
				for _, callee := range d.Spawns {
					spawned[callee] = true
				}
			}
		}
		maps.DeleteFunc(p.skipped, func(d *decl, _ []issue) bool { return d.Spawns.anyIn(kept) || d.Declares.anyIn(spawned) })
	}
}

// size is how many bytes are left to analyse.
func (p *plan) size() (size int) {
	for _, d := range p.now.decls() {
		if _, skip := p.skipped[d]; !skip {
			size += d.End - d.Start
		}
	}
	return size
}

// trim returns the files without the skipped bodies.
func (p *plan) trim(files []source) []source {
	files = slices.Clone(files)
	for i := range files {
		files[i].content = bytes.Clone(files[i].content)
		for j := range p.now.Files[i].Decls {
			d := &p.now.Files[i].Decls[j]
			if _, skip := p.skipped[d]; skip {
				d.blank(files[i].content, d.Func == "" || p.before.Facts.returns(d.Func))
			}
		}
	}
	return files
}

func (p *plan) skippedFuncs() map[string]bool {
	skipped := map[string]bool{}
	for d := range p.skipped {
		skipped[d.Func] = d.Func != ""
	}
	return skipped
}

// knownFacts are those that the skipped bodies gave: about their own functions, and about variables that they set.
func (p *plan) knownFacts() facts {
	if len(p.skipped) == 0 {
		return nil
	}
	skippedFuncs, keptFuncs, redone := p.skippedFuncs(), map[string]bool{"": true}, maps.Clone(p.changed)
	for _, d := range p.now.decls() {
		if _, skip := p.skipped[d]; skip || len(d.Bodies) == 0 {
			continue
		}
		if keptFuncs[d.Func] = true; d.Func == "" {
			for _, variable := range d.Declares {
				redone[variable] = true
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(p.before.Facts), func(f fact) bool {
		return keptFuncs[f.owner()] || !skippedFuncs[f.owner()] &&
			slices.ContainsFunc(strings.Split(f.owner(), "."), func(part string) bool { return redone[nameOf(part)] })
	})
}

// followFacts takes in the bodies that mention something whose facts have changed, and reports whether there were any.
func (p *plan) followFacts(now facts) bool {
	seen, differing := map[fact]int{}, map[name]bool{}
	for _, f := range slices.Concat(p.before.Facts, now) {
		seen[f]++
	}
	for f, count := range seen {
		if count == 1 {
			differing[nameOf(f.member())] = true
		}
	}
	count := len(p.skipped)
	maps.DeleteFunc(p.skipped, func(d *decl, _ []issue) bool {
		return d.BodyUses.anyIn(differing) || d.Func == "" && d.HeaderUses.anyIn(differing)
	})
	p.followSpawns()
	return len(p.skipped) < count
}

// mergeIssues gives each file what was just found in it, and for the skipped functions what was found before.
func (p *plan) mergeIssues(found map[string][]issue) {
	for i := range p.now.Files {
		file := &p.now.Files[i]
		for _, each := range found[file.Path] {
			at, _ := slices.BinarySearchFunc(file.Decls, each.Offset+1, func(d decl, offset int) int { return cmp.Compare(d.End, offset) })
			if at < len(file.Decls) && file.Decls[at].Start <= each.Offset {
				if _, skip := p.skipped[&file.Decls[at]]; skip {
					continue
				}
			}
			file.Issues = append(file.Issues, each)
		}
		for j := range file.Decls {
			file.Issues = append(file.Issues, p.skipped[&file.Decls[j]]...)
		}
		slices.SortFunc(file.Issues, func(a, b issue) int { return cmp.Or(cmp.Compare(a.Offset, b.Offset), cmp.Compare(a.Text, b.Text)) })
		file.Issues = slices.Compact(file.Issues)
	}
}
