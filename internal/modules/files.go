package modules

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"guardrails/internal/goalposts"
	"guardrails/internal/toolmgr"
	"guardrails/internal/tree"
)

// Matching keeps the files that a module matches.
func (e Env) Matching(module Module, files []string) []string {
	return Keep(files, func(file string) bool { return module.Match(e.Tree, file) })
}

// Keep filters a list, which it leaves as it is.
func Keep(files []string, keep func(file string) bool) []string {
	return slices.DeleteFunc(slices.Clone(files), func(file string) bool { return !keep(file) })
}

// HasExtension reports whether a file ends in one of the extensions, in any case, and is the project's own.
// Vendored code is not, nor are fixtures, which may be broken on purpose, or the files of a project template.
func HasExtension(file string, extensions ...string) bool {
	return slices.Contains(extensions, strings.ToLower(path.Ext(file))) && !goalposts.IsForeign(file) && !strings.Contains(file, "{{")
}

// Interpreter is the program in a shebang, behind any env.
func Interpreter(content []byte) string {
	line, _, _ := bytes.Cut(content, []byte("\n"))
	command, found := strings.CutPrefix(string(Plain(line)), "#!")
	if !found {
		return ""
	}
	for word := range strings.FieldsSeq(command) {
		if program := path.Base(word); program != "env" && program != "busybox" && word[0] != '-' && !strings.Contains(word, "=") {
			return program
		}
	}
	return ""
}

// Within reports whether a path leads through a folder of one of these names.
func Within(file string, folders ...string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return strings.Contains("/"+file, "/"+folder+"/") })
}

// HandWritten keeps the files that the tree has and that no generator wrote.
func HandWritten(t tree.Tree, files []string) []string {
	return Keep(files, func(file string) bool { return t.Has(file) && !goalposts.IsGenerated(t.Head(file)) })
}

// Dirs lists the folders that files are in, sorted.
func Dirs(files []string) []string {
	dirs := map[string]bool{}
	for _, file := range files {
		dirs[path.Dir(file)] = true
	}
	return slices.Sorted(maps.Keys(dirs))
}

// Group is some files and the folder of their project.
type Group struct {
	Dir   string
	Files []string
}

// GroupBy sorts files by the project that projectOf finds for their folder.
func GroupBy(files []string, projectOf func(dir string) string) (groups []Group) {
	projects, members := map[string]string{}, map[string][]string{}
	for _, dir := range Dirs(files) {
		projects[dir] = projectOf(dir)
	}
	for _, file := range files {
		project := projects[path.Dir(file)]
		members[project] = append(members[project], file)
	}
	for _, dir := range slices.Sorted(maps.Keys(members)) {
		groups = append(groups, Group{dir, members[dir]})
	}
	return groups
}

// Upwards lists a folder and those above it, as far as the root.
func Upwards(dir string) []string {
	dirs := []string{dir}
	for ; dir != "." && dir != path.Dir(dir); dir = path.Dir(dir) {
		dirs = append(dirs, path.Dir(dir))
	}
	return dirs
}

// NearestDir is the closest folder, as far up as the root, that has one of the files. It is the root if none has.
func NearestDir(t tree.Tree, dir string, names ...string) string {
	if found := Above(t, []string{dir}, names...); len(found) > 0 {
		return path.Dir(found[0])
	}
	return "."
}

// Above lists the files that match one of the names, in the folders and above them, each folder's nearest first.
func Above(t tree.Tree, dirs []string, names ...string) (found []string) {
	seen := map[string]bool{}
	for _, start := range dirs {
		for _, dir := range Upwards(start) {
			if seen[dir] {
				break
			}
			seen[dir] = true
			found = append(found, In(t, dir, names...)...)
		}
	}
	return found
}

// In lists the files in a folder that match one of the names, in the names' order. A name may end in *.
func In(t tree.Tree, dir string, names ...string) (found []string) {
	var listed []string
	for _, name := range names {
		prefix, open := strings.CutSuffix(path.Join(dir, name), "*")
		if !open && t.Has(prefix) {
			found = append(found, prefix)
		} else if open {
			if listed == nil {
				listed = t.FilesIn(dir)
			}
			found = append(found, Keep(listed, func(file string) bool { return strings.HasPrefix(file, prefix) })...)
		}
	}
	return found
}

// Text is a file's plain content, and empty if it cannot be read.
func Text(t tree.Tree, file string) string {
	content, _ := t.ReadFile(file)
	return string(Plain(content))
}

// KeyFiles writes the content of files into a cache key.
func KeyFiles(t tree.Tree, key io.Writer, files ...string) {
	for _, file := range files {
		content, err := t.ReadFile(file)
		_, _ = fmt.Fprintln(key, file, len(content), err == nil)
		_, _ = key.Write(content)
	}
}

// KeyStamp writes the size and time of a file or folder on disk.
func KeyStamp(key io.Writer, abs string) {
	if info, err := os.Stat(abs); err == nil {
		_, _ = fmt.Fprintln(key, abs, info.Size(), info.ModTime().UnixNano())
	}
}

// KeyTool identifies the copy of a tool that would run, and is false if there is none.
func (e Env) KeyTool(key io.Writer, tool toolmgr.Tool) bool {
	program, err := e.Tools.Find(tool)
	KeyStamp(key, program)
	return err == nil
}

// maxKeyedEntries is where looking through a folder would cost more than the cache saves.
const maxKeyedEntries = 20_000

// KeyFolder stands for the files below a folder that have one of the extensions, ignored ones too,
// by their sizes and times. Those in keyed are in the key already, by their content.
func KeyFolder(t tree.Tree, key io.Writer, dir string, keyed []string, extensions ...string) bool {
	skip, entries := map[string]bool{}, 0
	for _, file := range keyed {
		skip[t.Abs(file)] = true
	}
	for _, file := range slices.Sorted(maps.Keys(t.Overlay)) {
		if !skip[t.Abs(file)] && slices.Contains(extensions, path.Ext(file)) {
			skip[t.Abs(file)] = true
			KeyFiles(t, key, file)
		}
	}
	top := t.Abs(dir)
	_ = filepath.WalkDir(top, func(abs string, entry fs.DirEntry, err error) error {
		switch entries++; {
		case entries > maxKeyedEntries:
			return filepath.SkipAll
		case err != nil || abs == top:
		case entry.IsDir() && (entry.Name()[0] == '.' || slices.Contains([]string{"node_modules", "site-packages", "__pycache__"}, entry.Name())):
			return filepath.SkipDir
		case !skip[abs] && slices.Contains(extensions, filepath.Ext(abs)):
			KeyStamp(key, abs)
		}
		return nil
	})
	return entries <= maxKeyedEntries
}
