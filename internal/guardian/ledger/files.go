package ledger

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"guardrails/internal/guardian/layout"
	"guardrails/internal/guardian/page"
	"guardrails/internal/guardian/scope"
	"guardrails/internal/safefile"
	"guardrails/internal/tree"
)

const (
	fileVersion = 1
	maxFileSize = 2 << 20
)

// Fault is a claim or handoff file that cannot be read.
type Fault struct {
	File    string `json:"file"`
	Line    int    `json:"line"`
	Problem string `json:"problem"`
}

// FaultHint is the mend for any Fault.
const FaultHint = "correct the file, keeping one side of any merge conflict, or delete it if it is not needed"

func (f Fault) String() string { return fmt.Sprintf("%s:%d: %s", f.File, f.Line, f.Problem) }

// folder is what was last imported from one worktree.
type folder struct {
	Prints []byte  `json:"prints"` // of each file's name, size and time
	Faults []Fault `json:"faults,omitempty"`
}

// Source is the copy of a file that the ledger last took in.
type Source struct {
	Tree     string `json:"tree,omitempty"`
	Modified int64  `json:"modified,omitempty"`
	Digest   string `json:"digest,omitempty"`
}

func (s Source) newerThan(known Source) bool {
	return s.Digest != known.Digest && s.Modified >= known.Modified
}

// File is a claim or handoff file.
type File struct {
	Source
	Path string
	Data []byte
}

// IsRecord reports whether a path is that of a claim or handoff in the given folder.
func IsRecord(rel, dir string) bool {
	return path.Dir(rel) == dir && layout.IsMarkdown(rel) && !layout.IsAbout(rel)
}

// IDOf is the id of the claim or handoff in a file.
func IDOf(rel string) string { return strings.TrimSuffix(path.Base(rel), path.Ext(rel)) }

// newID is random, so that the files of two branches never collide.
func newID(kind string, now time.Time) string {
	return kind + "-" + now.Format("20060102") + "-" + strings.ToLower(rand.Text()[:7])
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:8])
}

// scan hands over the files that have changed.
func (l *Ledger) scan(folders *map[string]*folder, everywhere bool, dirOf func(layout.Layout) string, take func(File) *Fault) (changed bool) {
	if *folders == nil {
		*folders, everywhere = map[string]*folder{}, true
	}
	dirs := map[string]string{l.Repo.Root: dirOf(l.Layout)}
	if everywhere {
		for _, root := range l.Repo.Worktrees()[1:] {
			if other, err := layout.Load(tree.Tree{Root: root}); err == nil {
				dirs[root] = dirOf(other)
			}
		}
		maps.DeleteFunc(*folders, func(root string, _ *folder) bool { return dirs[root] == "" })
	}
	for _, root := range slices.Sorted(maps.Keys(dirs)) {
		known := cmp.Or((*folders)[root], &folder{})
		now := known.catchUp(root, dirs[root], take)
		(*folders)[root], changed = now, changed || now != known
	}
	return changed
}

// catchUp takes the files that are new or have changed. If there are none, it returns the folder as it was.
func (f *folder) catchUp(root, dir string, take func(File) *Fault) *folder {
	infos, err := list(root, dir)
	prints := make([]byte, 0, printSize*len(infos))
	for _, info := range infos {
		prints = appendPrint(prints, dir, info)
	}
	if bytes.Equal(prints, f.Prints) && err == nil && !slices.ContainsFunc(f.Faults, func(fault Fault) bool { return fault.File == dir }) {
		return f
	}
	taken := map[string]bool{}
	for mark := range slices.Chunk(f.Prints, printSize) {
		taken[string(mark)] = len(f.Faults) == 0
	}
	infos = slices.DeleteFunc(infos, func(info fs.FileInfo) bool { return taken[string(appendPrint(nil, dir, info))] })
	return &folder{prints, readAll(root, dir, infos, err, take)}
}

const printSize = 8

func appendPrint(prints []byte, dir string, info fs.FileInfo) []byte {
	summary := append(append(make([]byte, 0, 128), dir...), info.Name()...)
	for _, number := range [...]int64{info.Size(), info.ModTime().UnixNano(), int64(info.Mode())} {
		summary = binary.AppendVarint(summary, number)
	}
	sum := sha256.Sum256(summary)
	return append(prints, sum[:printSize]...)
}

// list returns a folder's records, by name.
func list(root, dir string) ([]fs.FileInfo, error) {
	opened, err := os.Open(filepath.Join(root, dir))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer func() { _ = opened.Close() }()
	infos, err := opened.Readdir(0)
	infos = slices.DeleteFunc(infos, func(info fs.FileInfo) bool {
		return info.IsDir() || !layout.IsMarkdown(info.Name()) || layout.IsAbout(info.Name())
	})
	slices.SortFunc(infos, func(a, b fs.FileInfo) int { return strings.Compare(a.Name(), b.Name()) })
	return infos, err
}

func readAll(root, dir string, infos []fs.FileInfo, listErr error, take func(File) *Fault) (faults []Fault) {
	if _, err := layout.Confine(root, dir); err != nil || listErr != nil {
		return []Fault{{dir, 1, errors.Join(err, listErr).Error()}}
	}
	for _, info := range infos {
		file := File{Tree: root, Modified: info.ModTime().UnixNano(), Path: path.Join(dir, info.Name())}
		err := errors.New("it is not a plain file of at most 2 MiB")
		if info.Mode().IsRegular() && info.Size() <= maxFileSize {
			file.Data, err = os.ReadFile(filepath.Join(root, file.Path))
		}
		file.Digest = digest(file.Data)
		if err != nil {
			faults = append(faults, Fault{file.Path, 1, err.Error()})
		} else if fault := take(file); fault != nil {
			faults = append(faults, *fault)
		}
	}
	return faults
}

// eachFile hands over the records in a folder of a tree, with its overlay.
func eachFile(t tree.Tree, dir string, take func(File) *Fault) []Fault {
	infos, err := list(t.Root, dir)
	infos = slices.DeleteFunc(infos, func(info fs.FileInfo) bool {
		_, swapped := t.Overlay[path.Join(dir, info.Name())]
		return swapped
	})
	faults := readAll(t.Root, dir, infos, err, take)
	for rel, file := range t.Overlay {
		if !file.Absent && IsRecord(rel, dir) {
			if fault := take(File{Source{Tree: t.Root, Modified: time.Now().UnixNano()}, rel, file.Data}); fault != nil {
				faults = append(faults, *fault)
			}
		}
	}
	return faults
}

// header starts the reading of a file.
func (f File) header() *page.Header {
	h := page.ReadHeader(f.Data)
	if version := h.Number("version versao"); version > fileVersion {
		h.Fail(h.Field("version versao").Line, "it has format version %v, so update guardian", version)
	}
	return h
}

func (f File) fault(h *page.Header) *Fault {
	if err := h.Err(); err != nil {
		return &Fault{f.Path, err.Line, err.Problem}
	}
	return nil
}

// scopeOf reads a list of patterns, which may also be typed on one line.
func (f File) scopeOf(h *page.Header, field page.Field) scope.Set {
	items := field.Items
	if words := strings.Fields(strings.ReplaceAll(field.Text(), ", ", " ")); field.Plain &&
		!slices.ContainsFunc(words, func(word string) bool { return !strings.ContainsAny(word, "/*.") }) {
		if _, err := os.Lstat(filepath.Join(f.Tree, field.Text())); err != nil {
			items = words
		}
	}
	set, err := scope.Parse(f.Tree, f.Tree, items)
	if err != nil {
		problem, _, _ := strings.Cut(err.Error(), "\n")
		h.Fail(field.Line, "%s", problem)
	}
	return set
}

// write creates a record's file in this worktree.
func (l *Ledger) write(rel string, fill func(*page.Header)) (Source, error) {
	h := page.ReadHeader(nil)
	fill(h)
	return writeFile(l.Repo.Root, rel, h.Bytes())
}

// rewrite updates this worktree's copy of a record, or else the one that the ledger knows. It makes no
// further copy, which would collide with the first in a merge or a stash.
func (l *Ledger) rewrite(rel string, known Source, fill func(*page.Header)) (Source, error) {
	for _, root := range []string{l.Repo.Root, known.Tree} {
		if _, err := layout.Confine(root, rel); err != nil {
			continue
		}
		data, err := os.ReadFile(filepath.Join(root, rel))
		if err != nil {
			continue
		}
		h := page.ReadHeader(data)
		if fault := (File{Path: rel}).fault(h); fault != nil {
			return known, fmt.Errorf("%s\nhint: %s", fault, FaultHint)
		}
		fill(h)
		return writeFile(root, rel, h.Bytes())
	}
	return known, nil
}

func writeFile(root, rel string, data []byte) (Source, error) {
	abs, err := layout.Confine(root, rel)
	if err != nil {
		return Source{}, err
	}
	removeLitter(filepath.Dir(abs))
	if err := safefile.WriteInTree(abs, data); err != nil {
		return Source{}, err
	}
	info, err := os.Stat(abs)
	if err != nil {
		return Source{}, err
	}
	return Source{root, info.ModTime().UnixNano(), digest(data)}, nil
}

// removeLitter clears away what a killed command left. Only the holder of the lock writes there.
func removeLitter(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), safefile.TempPrefix) {
			_ = os.Remove(filepath.Join(dir, entry.Name())) // the next command tries again
		}
	}
}

// unlessZero leaves a field out of a file when it has no value.
func unlessZero[T comparable](value T) any {
	var zero T
	if value == zero {
		return nil
	}
	return value
}
