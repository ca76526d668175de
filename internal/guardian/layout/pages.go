package layout

import (
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"guardrails/internal/tree"
)

// Kind is a page's part in the protocol.
type Kind string

// The kinds of page.
const (
	RouterPage   Kind = "router"
	BoardPage    Kind = "quadro"
	WikiPage     Kind = "wiki"
	DecisionPage Kind = "decisao"
	WorkPage     Kind = "trabalho"
	ClaimPage    Kind = "claim"
	HandoffPage  Kind = "handoff"
)

// Page is one markdown file of the protocol.
type Page struct {
	Path string `json:"path"`
	Kind Kind   `json:"kind"`
}

// IsMarkdown judges by the name.
func IsMarkdown(name string) bool {
	ext := path.Ext(name)
	return strings.EqualFold(ext, ".md") || strings.EqualFold(ext, ".markdown")
}

// IsAbout reports whether a file describes its folder or is a template, and so is no claim, handoff or decision.
func IsAbout(rel string) bool {
	name := strings.ToLower(path.Base(rel))
	return name[0] == '_' || name[0] == '.' ||
		slices.Contains([]string{"readme", "leiame", "leia-me", "index", "template", "modelo"}, strings.TrimSuffix(name, path.Ext(name)))
}

// KindOf returns the kind of page at a path, or "". Where folders nest, the innermost decides.
func (l Layout) KindOf(rel string) (kind Kind) {
	switch {
	case rel == l.Router:
		return RouterPage
	case rel == l.Board:
		return BoardPage
	case !IsMarkdown(rel):
		return ""
	}
	kinds, longest := [...]Kind{WikiPage, DecisionPage, WorkPage, ClaimPage, HandoffPage}, 0
	for i, dir := range l.Folders() {
		if Below(rel, dir) && len(dir) > longest {
			kind, longest = kinds[i], len(dir)
		}
	}
	return kind
}

// Pages lists the protocol's pages by path. Hidden folders are left out, and links to folders are not followed
// below the protocol's own. strays are the symlinks that were left out: they loop, dangle or leave the repository.
func (l Layout) Pages(t tree.Tree) (pages []Page, strays []string) {
	found, _ := Walk(t, []string{l.Router, l.Board}, l.Folders())
	for rel, file := range t.Overlay {
		if delete(found, rel); !file.Absent && l.KindOf(rel) != "" {
			found[rel] = true
		}
	}
	for _, rel := range slices.Sorted(maps.Keys(found)) {
		if found[rel] {
			pages = append(pages, Page{rel, l.KindOf(rel)})
		} else {
			strays = append(strays, rel)
		}
	}
	return pages, strays
}

// Walk finds the given files, and the markdown below the folders, on disk. found is false for a stray.
// links are the other symlinks that it met.
func Walk(t tree.Tree, files, folders []string) (found map[string]bool, links []string) {
	found = map[string]bool{}
	add := func(rel string, kind fs.FileMode) {
		if kind.IsRegular() {
			found[rel] = true
		} else if kind&fs.ModeSymlink != 0 {
			_, outside := Confine(t.Root, rel)
			info, err := os.Stat(t.Abs(rel))
			found[rel] = outside == nil && err == nil && info.Mode().IsRegular()
		}
	}
	for _, rel := range files {
		if info, err := os.Lstat(t.Abs(rel)); err == nil {
			add(rel, info.Mode())
		}
	}
	var walk func(dir string)
	walk = func(dir string) {
		entries, _ := os.ReadDir(t.Abs(dir)) // the audit reports a missing folder
		for _, entry := range entries {
			switch name := entry.Name(); {
			case name[0] == '.' || name == "node_modules":
			case entry.IsDir():
				walk(path.Join(dir, name))
			case IsMarkdown(name):
				add(path.Join(dir, name), entry.Type())
			case entry.Type()&fs.ModeSymlink != 0:
				links = append(links, path.Join(dir, name))
			}
		}
	}
	for _, dir := range folders {
		if _, err := Confine(t.Root, dir); err != nil {
			found[dir] = false
		} else {
			walk(dir)
		}
	}
	return found, links
}
