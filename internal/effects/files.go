package effects

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// file is a path as the command has left it so far.
type file struct {
	content   stream
	link      string
	dir, gone bool
	write     int // index in Effects.Writes, plus one
}

// ReadText returns the content of a regular file of moderate size. Devices and pipes are never opened.
func ReadText(path string) (string, bool) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxText {
		return "", false
	}
	data, err := os.ReadFile(path)
	return string(data), err == nil
}

func (s *shell) stat(name string) (exists, isDir bool) {
	path, ok := s.locate(name, true)
	if !ok {
		return false, false
	}
	if made, ok := s.files[path]; ok {
		return !made.gone, made.dir
	}
	info, err := os.Stat(path)
	return err == nil, err == nil && info.IsDir()
}

func (s *shell) exists(name string) bool {
	exists, _ := s.stat(name)
	return exists
}

func (s *shell) isDir(name string) bool {
	_, isDir := s.stat(name)
	return isDir
}

// open returns a file's content at this point of the command.
func (s *shell) open(name string) stream {
	path, ok := s.locate(name, true)
	if !ok {
		if name == "" {
			return stream{}
		}
		// The name alone can tell that the file is secret.
		return stream{origins: []origin{{path: s.spell(s.join(name)), remote: s.remoteName()}}}
	}
	if path == "/dev/null" {
		return literal("")
	}
	if made, ok := s.files[path]; ok {
		return made.content
	}
	origins := []origin{{path: path}}
	if named, _ := s.locate(name, false); named != path {
		origins = append(origins, origin{path: named})
	}
	return stream{origins: origins, text: sync.OnceValues(func() (string, bool) { return ReadText(path) })}
}

// openTree returns the content of a file, or of all the files below a folder.
func (s *shell) openTree(name string, scan *Scan) stream {
	path, ok := s.locate(name, true)
	if !ok || !s.isDir(name) {
		return s.open(name)
	}
	if scan == nil {
		scan = &Scan{Visits: func(string) (bool, bool) { return true, false }}
	}
	return stream{origins: []origin{{path: path, scan: scan}}}
}

// write gives a file new content, through any symlink. It returns the record, or nil if there is none.
func (s *shell) write(name string, content stream, by string) *Write {
	path, ok := s.locate(name, true)
	switch {
	case !ok:
		s.changes = true
		return nil
	case isTerminal(path):
		s.deliver(content, Shown, "")
	case strings.HasPrefix(path, "/dev/tcp/") || strings.HasPrefix(path, "/dev/udp/"):
		s.deliver(content, Sent, path)
	case !isSink(path):
		return s.store(path, content, by)
	}
	return nil
}

func (s *shell) store(path string, content stream, by string) *Write {
	s.changes = true
	s.deliver(content, Copied, path)
	made := file{content: content, write: s.files[path].write}
	if made.write == 0 {
		s.out.Writes = append(s.out.Writes, Write{})
		made.write = len(s.out.Writes)
	}
	s.files[path] = made
	write := &s.out.Writes[made.write-1]
	*write = Write{Path: path, By: by, Added: s.spell(content.hint), Replaces: !content.comesFrom(path), Generated: content.generated}
	if content.text != nil {
		write.Content = func() ([]byte, bool) {
			text, known := content.read()
			if !known || by != "" && !isKnown(text) {
				return nil, false
			}
			return []byte(text), true
		}
	}
	return write
}

func (s *shell) appendTo(name string, content stream, by string) {
	before := s.open(name)
	if !s.exists(name) {
		before.text = literal("").text
	}
	s.write(name, concat(before, content), by)
}

// rewrite changes a file, or files below a folder, in a way that we do not predict.
func (s *shell) rewrite(name, by string, generated bool) {
	isDir := s.isDir(name)
	before := s.open(name)
	if write := s.write(name, stream{origins: before.origins, hint: before.hint}, by); write != nil {
		write.Tree, write.Replaces = isDir, false
		write.Generated = generated && before.hint == ""
		s.files[write.Path] = file{content: s.files[write.Path].content, write: s.files[write.Path].write, dir: isDir}
	}
}

func (s *shell) makeDir(name string) {
	s.changes = true
	if path, ok := s.locate(name, true); ok && !s.exists(name) {
		s.files[path] = file{dir: true, write: s.files[path].write}
	}
}

// remove deletes a file or, with tree, a folder. It returns the record, or nil if there is none.
func (s *shell) remove(name string, tree bool, by string) *Delete {
	s.changes = true
	path, ok := s.locate(name, false)
	if !ok {
		s.removeUnresolved(name, tree, by)
		return nil
	}
	made, touched := s.files[path]
	info, err := os.Lstat(path)
	if !tree && err == nil && info.IsDir() {
		return nil
	}
	s.files[path] = file{gone: true, write: made.write}
	if err != nil && (touched || tree) {
		s.loseMoved(path)
	}
	if made.gone || touched && err != nil {
		return nil // the command made it, or has deleted it already
	}
	s.out.Deletes = append(s.out.Deletes, Delete{Path: path, Tree: tree && (err != nil || info.IsDir()), By: by, Swept: cmp.Or(s.swept, s.listed[path])})
	return &s.out.Deletes[len(s.out.Deletes)-1]
}

// loseMoved turns earlier moves into a deleted path into the deletions that they amount to.
func (w *walker) loseMoved(path string) {
	for _, i := range w.moves {
		if Within(w.out.Deletes[i].MovedTo, path) {
			w.out.Deletes[i].MovedTo = ""
		}
	}
}

func (s *shell) removeUnresolved(name string, tree bool, by string) {
	if name == "" || s.remote != nil && s.remote.throwaway || s.out.Refused != "" {
		return
	}
	unresolved := Unresolved{By: by, Target: s.spell(name), Tree: tree, Remote: s.remoteName()}
	if path := s.join(name); s.remote != nil {
		unresolved.Target = s.spell(filepath.ToSlash(filepath.Clean(path)))
	} else if at := strings.IndexFunc(path, isUnknownRune); at > 0 {
		parent, base := filepath.Split(path[:at])
		if dir, ok := s.locate(parent, true); ok {
			unresolved.Glob = filepath.Join(dir, base+strings.Map(starUnknown, path[at:]))
		}
	}
	s.out.Unresolved = append(s.out.Unresolved, unresolved)
}

func starUnknown(r rune) rune {
	if isUnknownRune(r) {
		return '*'
	}
	return r
}

// finish drops what the command undid itself: a write to a file that it then deleted, and the reverse.
func (w *walker) finish() Effects {
	w.out.Writes = slices.DeleteFunc(w.out.Writes, func(write Write) bool { return w.files[write.Path].gone })
	w.out.Deletes = slices.DeleteFunc(w.out.Deletes, func(del Delete) bool {
		now := w.files[del.Path]
		return !del.Tree && !now.gone && now.write > 0
	})
	w.out.ReadOnly = !w.changes && !w.opaque && w.out.Refused == ""
	return w.out
}
