package tree

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"guardrails/internal/safefile"
)

// Shadow is a Copy whose cost does not grow with the repository. Only the swapped files and those
// in plain are written; all that lies beside them, or beside a folder above them, is a link.
func (t Tree) Shadow(parent string, plain []string, isSecret func(rel string) bool) (Tree, error) {
	levels := 0
	for _, rel := range plain {
		levels = max(levels, strings.Count(rel, "../"))
	}
	root, err := linkNeighbours(t.Root, parent, levels)
	if err != nil {
		return Tree{}, err
	}
	c := copier{from: t, to: Tree{Root: root}, isSecret: isSecret}
	if err := c.writeOverlay(); err != nil {
		return Tree{}, err
	}
	dirs := map[string]bool{".": true}
	open := func(rel string) {
		for dir := path.Dir(rel); !dirs[dir]; dir = path.Dir(dir) {
			dirs[dir] = true
		}
	}
	for rel := range t.Overlay {
		open(rel)
	}
	for _, rel := range plain {
		if _, swapped := t.Overlay[rel]; swapped || !filepath.IsLocal(rel) {
			continue
		}
		if open(rel); !isSecret(rel) && c.vacant(rel) {
			err = errors.Join(err, copyFile(t.Abs(rel), c.to.Abs(rel), safefile.PrivateFile))
		}
	}
	for dir := range dirs {
		err = errors.Join(err, c.linkEntries(dir, dirs))
	}
	return c.to, err
}

// linkEntries links what a folder holds, apart from swapped files and the folders that are opened too.
func (c copier) linkEntries(dir string, opened map[string]bool) error {
	entries, _ := os.ReadDir(c.from.Abs(dir)) // the overlay may be all that it has
	for _, entry := range entries {
		rel := path.Join(dir, entry.Name())
		if file := c.from.Overlay[rel]; file.Absent || opened[rel] || !c.vacant(rel) {
			continue
		}
		if err := c.link(rel, c.from.Abs(rel)); err != nil {
			return err
		}
	}
	return nil
}

// linkPackages links a node_modules folder entry by entry. Its own links, which are the workspace's
// packages, then lead into the copy, so that a baseline does not import today's code.
func (c copier) linkPackages(dir string) error {
	entries, err := os.ReadDir(c.from.Abs(dir))
	for _, entry := range entries {
		switch rel := path.Join(dir, entry.Name()); {
		case !c.vacant(rel) || entry.Name() == ".cache" || strings.HasPrefix(entry.Name(), ".vite"):
		case entry.Type()&fs.ModeSymlink != 0:
			err = errors.Join(err, c.copyOne(rel))
		case entry.IsDir() && strings.HasPrefix(entry.Name(), "@"):
			err = errors.Join(err, c.linkPackages(rel))
		default:
			err = errors.Join(err, c.link(rel, c.from.Abs(rel)))
		}
	}
	return err
}
