package effects

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"guardrails/internal/safefile"
)

const maxPath = 4096

// place is a machine or container other than ours.
type place struct {
	name string
	// mounts maps its folders to ours.
	mounts map[string]string
	// throwaway is a container that goes away with all that is not mounted.
	throwaway bool
}

func (s *shell) remoteName() string {
	if s.remote == nil {
		return ""
	}
	return s.remote.name
}

// join makes a name absolute without cleaning it, since ".." must be applied after symlinks.
func (s *shell) join(name string) string {
	if filepath.IsAbs(name) || strings.HasPrefix(name, "/") || strings.IndexFunc(name, isUnknownRune) == 0 {
		return name
	}
	return s.dir + "/" + name
}

// locate returns the path on this machine that a name stands for. With follow, a final symlink is followed too.
func (s *shell) locate(name string, follow bool) (string, bool) {
	if len(s.out.Writes)+len(s.out.Deletes) > MaxFiles {
		s.refuse(fmt.Sprintf("the command changes more than %d files", MaxFiles))
		return "", false
	}
	path := s.join(name)
	if name == "" || !isKnown(path) || len(path) > maxPath {
		return "", false
	}
	if s.remote != nil {
		if path = s.remote.local(filepath.ToSlash(filepath.Clean(path))); path == "" {
			return "", false
		}
	}
	if clean := filepath.ToSlash(filepath.Clean(path)); strings.HasPrefix(clean, "/dev/") || strings.HasPrefix(clean, "/proc/") {
		return clean, true // their links lead to our own process, not the command's
	}
	if bare := strings.TrimRight(path, "/"); bare != path && s.files[bare].link != "" {
		path, follow = bare, true
	}
	parent, base := filepath.Split(path)
	if base == "" || base == "." || base == ".." {
		return trueCase(resolve(path)), true
	}
	path = filepath.Join(resolve(parent), base)
	for hops := 0; follow && hops < 16; hops++ {
		target := s.linkTarget(path)
		if target == "" {
			break
		}
		if !filepath.IsAbs(target) {
			target = filepath.Join(filepath.Dir(path), target)
		}
		path = filepath.Join(resolve(filepath.Dir(target)), filepath.Base(target))
	}
	return trueCase(path), true
}

// resolve follows the symlinks in a path that need not be clean.
func resolve(path string) string {
	if trimmed := strings.TrimRight(path, "/"); trimmed != "" {
		path = trimmed
	}
	return safefile.Resolve(path)
}

func (p *place) local(path string) string {
	for inside, outside := range p.mounts {
		if path == inside || strings.HasPrefix(path, inside+"/") {
			return outside + path[len(inside):]
		}
	}
	return ""
}

func (w *walker) linkTarget(path string) string {
	if made, ok := w.files[path]; ok {
		return made.link
	}
	target, _ := os.Readlink(path)
	return target
}

// trueCase spells a path as a case-insensitive file system stores it. Elsewhere it costs one failed lookup.
func trueCase(path string) string {
	parent, base := filepath.Dir(path), filepath.Base(path)
	if parent == path {
		return path
	}
	swapped := strings.Map(swapCase, path)
	if _, err := os.Lstat(swapped); err != nil {
		if _, err := os.Lstat(filepath.Dir(swapped)); err != nil || parent == filepath.Dir(parent) {
			return path
		}
	}
	entries, _ := os.ReadDir(parent)
	return filepath.Join(trueCase(parent), storedName(entries, base))
}

func storedName(entries []os.DirEntry, name string) string {
	if slices.ContainsFunc(entries, func(e os.DirEntry) bool { return e.Name() == name }) {
		return name
	}
	if i := slices.IndexFunc(entries, func(e os.DirEntry) bool { return strings.EqualFold(e.Name(), name) }); i >= 0 {
		return entries[i].Name()
	}
	return name
}

func swapCase(r rune) rune {
	if unicode.IsUpper(r) {
		return unicode.ToLower(r)
	}
	return unicode.ToUpper(r)
}

// isSink reports whether a path is a device or descriptor that stores nothing.
func isSink(path string) bool {
	switch path {
	case "/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/stdin":
		return true
	}
	return isTerminal(path) || strings.HasPrefix(path, "/dev/fd/")
}

func isTerminal(path string) bool {
	switch path {
	case "/dev/stdout", "/dev/stderr", "/dev/tty", "/dev/fd/1", "/dev/fd/2", "/proc/self/fd/1", "/proc/self/fd/2":
		return true
	}
	return false
}

// Within reports whether path is dir or lies below it. Both must be clean.
func Within(path, dir string) bool {
	rest, found := strings.CutPrefix(path, dir)
	return found && dir != "" && (rest == "" || os.IsPathSeparator(rest[0]) || os.IsPathSeparator(dir[len(dir)-1]))
}
