// Package tree describes a worktree with some files swapped, such as the baseline, without touching the real one.
package tree

import (
	"bytes"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
)

// File is a file's content, or its absence. A symlink's data is its target.
type File struct {
	Data   []byte
	Mode   fs.FileMode
	Absent bool
}

// Tree is the folder Root with Overlay in place of what is on disk.
// Paths are slash-separated and from the root; they may climb out of it.
type Tree struct {
	Root    string
	Overlay map[string]File
}

// Abs is where a path lies on disk.
func (t Tree) Abs(rel string) string {
	return filepath.Join(t.Root, filepath.FromSlash(rel))
}

// Rel is the inverse of Abs.
func (t Tree) Rel(abs string) string {
	rel, err := filepath.Rel(t.Root, abs)
	if err != nil {
		return abs
	}
	return filepath.ToSlash(rel)
}

// With returns the tree with more files swapped.
func (t Tree) With(files map[string]File) Tree {
	overlay := make(map[string]File, len(t.Overlay)+len(files))
	maps.Copy(overlay, t.Overlay)
	maps.Copy(overlay, files)
	return Tree{t.Root, overlay}
}

// ReadFile reads a file as the tree has it.
func (t Tree) ReadFile(rel string) ([]byte, error) {
	file, swapped := t.Overlay[rel]
	switch {
	case !swapped:
		return os.ReadFile(t.Abs(rel))
	case file.Absent:
		return nil, &fs.PathError{Op: "open", Path: rel, Err: fs.ErrNotExist}
	case file.Mode&fs.ModeSymlink != 0:
		return os.ReadFile(t.Abs(path.Join(path.Dir(rel), string(file.Data))))
	default:
		return file.Data, nil
	}
}

// Has reports whether the tree has a file at rel.
func (t Tree) Has(rel string) bool {
	if file, swapped := t.Overlay[rel]; swapped {
		return !file.Absent
	}
	info, err := os.Stat(t.Abs(rel))
	return err == nil && !info.IsDir()
}

// FilesIn lists the files directly in a folder, sorted. A folder that is missing has none.
func (t Tree) FilesIn(dir string) []string {
	entries, _ := os.ReadDir(t.Abs(dir))
	var files []string
	for _, entry := range entries {
		rel := path.Join(dir, entry.Name())
		if _, swapped := t.Overlay[rel]; !swapped && !entry.IsDir() {
			files = append(files, rel)
		}
	}
	for rel, file := range t.Overlay {
		if !file.Absent && path.Dir(rel) == dir {
			files = append(files, rel)
		}
	}
	slices.Sort(files)
	return files
}

// Nearest returns the first of names found in dir or the closest folder above it, also beyond the root.
func (t Tree) Nearest(dir string, names ...string) (rel string, found bool) {
	for ; ; dir = path.Join(dir, "..") {
		for _, name := range names {
			if rel = path.Join(dir, name); t.Has(rel) {
				return rel, true
			}
		}
		if abs := t.Abs(dir); abs == filepath.Dir(abs) {
			return "", false
		}
	}
}

// Head reads the start of a regular file, which is enough for a shebang or a generator's header.
func (t Tree) Head(rel string) []byte {
	const size = 8 << 10
	if file, swapped := t.Overlay[rel]; swapped {
		return file.Data[:min(len(file.Data), size)]
	}
	if info, err := os.Lstat(t.Abs(rel)); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.Open(t.Abs(rel))
	if err != nil {
		return nil
	}
	defer func() { _ = file.Close() }()
	head := make([]byte, size)
	n, _ := file.Read(head)
	return head[:n]
}

// UsesCRLF reports whether a text's first line ends in CRLF.
func UsesCRLF(text []byte) bool {
	end := bytes.IndexByte(text, '\n')
	return end > 0 && text[end-1] == '\r'
}

// ToLF gives a text Unix line ends.
func ToLF(text []byte) []byte {
	return bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
}

// ToCRLF gives a text Windows line ends.
func ToCRLF(text []byte) []byte {
	return bytes.ReplaceAll(ToLF(text), []byte("\n"), []byte("\r\n"))
}

// FitsOnDisk reports whether the overlay holds only plain files, in folders that exist.
// That is as much as a tool's own overlay support can be given.
func (t Tree) FitsOnDisk() bool {
	for rel, file := range t.Overlay {
		if file.Absent {
			continue
		}
		if info, err := os.Stat(t.Abs(path.Dir(rel))); err != nil || !info.IsDir() || file.Mode&fs.ModeSymlink != 0 {
			return false
		}
	}
	return true
}
