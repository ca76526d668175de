package tree

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"guardrails/internal/gitrepo"
	"guardrails/internal/safefile"
)

// Ignored files are inputs too (generated code, embedded assets, fixtures). They are copied, so that
// a test which writes to one cannot reach the user's, until they pass these limits; the rest is linked.
const (
	maxIgnoredFiles = 2000
	maxIgnoredBytes = 64 << 20
)

// A project may refer to its neighbours as ../x or ../../x, so those are linked around the copy.
const (
	neighbourLevels = 2
	maxNeighbours   = 500
)

// Copy writes the tree out below the empty folder parent, for tools that need real files.
// Files for which isSecret is true are linked and never copied.
func (t Tree) Copy(ctx context.Context, repo *gitrepo.Repo, parent string, isSecret func(rel string) bool) (Tree, error) {
	root, err := linkNeighbours(t.Root, parent, neighbourLevels)
	if err != nil {
		return Tree{}, err
	}
	c := copier{from: t, to: Tree{Root: root}, isSecret: isSecret}
	if repo == nil {
		return c.to, errors.Join(c.copyAll(ctx, t.FilesIn(".")), c.writeOverlay())
	}
	files, filesErr := repo.Files(ctx)
	ignored, ignoredErr := repo.IgnoredEntries(ctx)
	if err := errors.Join(filesErr, ignoredErr, repo.Mirror(ctx, root)); err != nil {
		return Tree{}, err
	}
	if err := errors.Join(c.writeOverlay(), c.copyAll(ctx, files)); err != nil {
		return Tree{}, err
	}
	return c.to, c.copyIgnored(ctx, ignored)
}

// linkNeighbours returns the place for a copy of dir below parent, among links to what surrounds dir.
func linkNeighbours(dir, parent string, levels int) (string, error) {
	above := filepath.Dir(dir)
	if levels == 0 || above == dir {
		return parent, nil
	}
	parent, err := linkNeighbours(above, parent, levels-1)
	if err != nil {
		return "", err
	}
	if neighbours, _ := os.ReadDir(above); len(neighbours) <= maxNeighbours {
		for _, neighbour := range neighbours {
			if name := neighbour.Name(); name != filepath.Base(dir) && name != ".git" {
				// Where links cannot be made, only projects that need a neighbour are affected.
				_ = os.Symlink(filepath.Join(above, name), filepath.Join(parent, name))
			}
		}
	}
	place := filepath.Join(parent, filepath.Base(dir))
	return place, os.MkdirAll(place, safefile.PrivateDir)
}

type copier struct {
	from, to Tree
	isSecret func(rel string) bool
}

// writeOverlay runs before any link exists, so that nothing is written through one.
func (c copier) writeOverlay() error {
	var links []string
	for rel, file := range c.from.Overlay {
		if file.Absent || c.isSecret(rel) {
			continue
		}
		if file.Mode&fs.ModeSymlink != 0 {
			links = append(links, rel)
		} else if err := safefile.Write(c.to.Abs(rel), file.Data, file.Mode.Perm()|0o600); err != nil {
			return err
		}
	}
	for _, rel := range links {
		if err := c.link(rel, string(c.from.Overlay[rel].Data)); err != nil {
			return err
		}
	}
	return nil
}

func (c copier) copyAll(ctx context.Context, paths []string) error {
	for _, rel := range paths {
		if err := errors.Join(context.Cause(ctx), c.copyOne(strings.TrimSuffix(rel, "/"))); err != nil {
			return err
		}
	}
	return nil
}

func (c copier) copyOne(rel string) error {
	if file, swapped := c.from.Overlay[rel]; swapped && (file.Absent || !c.isSecret(rel)) {
		return nil
	}
	source := c.from.Abs(rel)
	info, err := os.Lstat(source)
	switch {
	case err != nil || !c.vacant(rel):
		return nil
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := os.Readlink(source)
		if err != nil {
			return err
		}
		if inside := c.from.Rel(target); filepath.IsAbs(target) && filepath.IsLocal(inside) {
			target = c.to.Abs(inside)
		}
		return c.link(rel, target)
	case !info.Mode().IsRegular() || c.isSecret(rel): // a folder here is a submodule or too big to copy
		return c.link(rel, source)
	}
	return copyFile(source, c.to.Abs(rel), info.Mode().Perm())
}

// vacant reports whether the copy has nothing at rel, and no link or file above it.
func (c copier) vacant(rel string) bool {
	for path := c.to.Abs(rel); ; path = filepath.Dir(path) {
		if info, err := os.Lstat(path); err == nil {
			return info.IsDir() && path != c.to.Abs(rel) && safefile.Resolve(path) == path
		}
	}
}

func (c copier) link(rel, target string) error {
	if err := os.MkdirAll(filepath.Dir(c.to.Abs(rel)), safefile.PrivateDir); err != nil {
		return err
	}
	return os.Symlink(target, c.to.Abs(rel))
}

func copyFile(source, target string, mode fs.FileMode) error {
	in, err := os.Open(source)
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, fs.ErrNotExist) { // the tools could not read it either
		return nil
	} else if err != nil {
		return err
	}
	defer func() { _ = in.Close() }()
	if err := os.MkdirAll(filepath.Dir(target), safefile.PrivateDir); err != nil {
		return err
	}
	out, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Close())
}

func (c copier) copyIgnored(ctx context.Context, entries []string) error {
	type measured struct {
		entry string
		files []string
		size  int64
	}
	var all []measured
	for _, entry := range entries {
		files, size := c.measure(entry)
		all = append(all, measured{entry, files, size})
	}
	slices.SortFunc(all, func(a, b measured) int { return int(a.size/1024 - b.size/1024) })
	room := int64(maxIgnoredBytes)
	for _, m := range all {
		var err error
		if room -= m.size; room >= 0 {
			err = c.copyAll(ctx, m.files)
		} else if rel := strings.TrimSuffix(m.entry, "/"); filepath.Base(rel) == "node_modules" {
			err = c.linkPackages(rel)
		} else if c.vacant(rel) {
			err = c.link(rel, c.from.Abs(rel))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// measure lists the files of an ignored entry. One with too many counts as too big.
func (c copier) measure(entry string) (files []string, size int64) {
	_ = filepath.WalkDir(c.from.Abs(entry), func(path string, item fs.DirEntry, err error) error {
		if err != nil || item.IsDir() {
			return nil
		}
		if info, err := item.Info(); err == nil {
			files, size = append(files, c.from.Rel(path)), size+info.Size()
		}
		if len(files) > maxIgnoredFiles || size > maxIgnoredBytes {
			size = maxIgnoredBytes + 1
			return filepath.SkipAll
		}
		return nil
	})
	return files, size
}
