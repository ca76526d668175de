package goanalysis

import (
	"bytes"
	"cmp"
	"go/token"
	"slices"

	"guardrails/internal/modules/golang/protocol"
)

// memo is the last analysis of a target that compiled.
type memo struct {
	Files     []memoFile
	ImportsID digest
	// Facts has those of unexported objects too.
	Facts   facts
	Summary summary
}

type memoFile struct {
	Path    string
	Content digest
	Decls   []decl
	Issues  []issue
}

type issue struct {
	Offset       int
	Linter, Text string
}

func (m *memo) issues(files []source) (issues []protocol.Issue) {
	for i, file := range m.Files {
		line, counted := 1, 0
		for _, each := range file.Issues { // in order
			line, counted = line+bytes.Count(files[i].content[counted:each.Offset], []byte("\n")), each.Offset
			issues = append(issues, protocol.Issue{File: file.Path, Line: line, Linter: each.Linter, Text: each.Text})
		}
	}
	return issues
}

// update brings a target's memo up to date.
func (l *loader) update(t target) (*memo, error) {
	imports, err := l.importsOf(t, importPaths(t.files))
	if err != nil {
		return nil, err
	}
	now := &memo{ImportsID: idOf(imports)}
	for _, file := range t.files {
		now.Files = append(now.Files, memoFile{Path: file.path, Content: digestOf(file.content)})
	}
	var before *memo
	slots := l.slots("memo", t)
	for _, slot := range slots {
		if stored := new(memo); l.store.load(slot, stored) {
			if stored.ImportsID == now.ImportsID && slices.EqualFunc(stored.Files, now.Files, sameFile) {
				return stored, nil
			}
			before = cmp.Or(before, stored)
		}
	}
	before = cmp.Or(before, &memo{})
	if err := now.outline(t.files, before, imports); err != nil {
		return nil, err
	}
	if err := l.reanalyse(t, imports, before, now); err != nil {
		return nil, err
	}
	now.Summary.ID = now.ImportsID + digestOf(now.Summary.Export) + now.Summary.Facts.id()
	return now, l.store.save(slots[0], now)
}

func sameFile(a, b memoFile) bool { return a.Path == b.Path && a.Content == b.Content }

// outline parses the files that have changed, and keys every declaration.
func (m *memo) outline(files []source, before *memo, imports map[string]*summary) error {
	known := map[digest][]decl{}
	for _, file := range before.Files {
		known[file.Content] = file.Decls
	}
	changed := make([]source, 0, len(files))
	for i, file := range files {
		if _, found := known[m.Files[i].Content]; !found {
			changed = append(changed, file)
		}
	}
	positions := token.NewFileSet()
	syntax, err := parse(positions, changed)
	if err != nil {
		return err
	}
	for i, file := range changed {
		known[digestOf(file.content)] = outline(syntax[i], positions.File(syntax[i].FileStart), file.content)
	}
	for i, file := range files {
		m.Files[i].Decls = slices.Clone(known[m.Files[i].Content])
		setKeys(m.Files[i].Decls, file, imports)
	}
	return nil
}

func setKeys(decls []decl, file source, imports map[string]*summary) {
	path := keyOf(file.path)
	for i := range decls {
		decls[i].HeaderKey, decls[i].Key = decls[i].Header, decls[i].Text+path
	}
	for _, spec := range file.imports {
		if spec.name == "" {
			spec.name = imports[spec.path].Name
		}
		called, id := nameOf(spec.name), keyOf(spec, imports[spec.path].ID)
		for i := range decls {
			d := &decls[i]
			if spec.name == "." || spec.name != "_" && d.HeaderUses.has(called) {
				d.HeaderKey, d.Key = d.HeaderKey+id, d.Key+id
			} else if spec.name != "_" && d.BodyUses.has(called) {
				d.Key += id
			}
		}
	}
}

// maxRounds is how often a changed fact is followed to its callers before the whole package is cheaper.
const maxRounds = 2

// reanalyse fills in a memo's issues, facts and summary.
func (l *loader) reanalyse(t target, imports map[string]*summary, before, now *memo) error {
	p := newPlan(before, now)
	for round := 0; ; round++ {
		if round == maxRounds {
			clear(p.skipped)
		}
		if !t.lint {
			if err := l.spend(p.size()); err != nil {
				return err
			}
		}
		trimmed := t
		trimmed.files = p.trim(t.files)
		result, err := l.analyse(trimmed, imports, p.knownFacts(), p.skippedFuncs())
		if err != nil {
			return err
		}
		if !p.followFacts(result.facts) {
			now.Facts, now.Summary = result.facts, result.summary
			p.mergeIssues(result.issues)
			return nil
		}
	}
}
