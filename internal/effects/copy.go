package effects

import (
	"cmp"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"guardrails/internal/argv"
)

const maxCopies = 2000 // files of a copied folder that are followed one by one

// transfer is cp, mv, ln and install, which share one way to name their targets.
func (c *command) transfer() stream {
	c.changes = true
	sources, target := c.Operands, c.Value("-t", "--target-directory")
	into := target != ""
	switch {
	case into:
	case c.name == "install" && c.Has("-d", "--directory"):
		return c.mkdir()
	case len(sources) == 1 && c.name == "ln":
		target, into = ".", true
	case len(sources) < 2:
		return stream{}
	default:
		sources, target = sources[:len(sources)-1], sources[len(sources)-1]
		into = len(sources) > 1 || !c.Has("-T", "--no-target-directory") && (c.isDir(target) || strings.HasSuffix(target, "/") && !c.isDir(sources[0]))
	}
	keeps := c.Has("-n", "--no-clobber") || c.Has("-i") && !strings.HasPrefix(c.in.hint, "y") && (c.name != "mv" || !c.Has("-f")) || c.Value("--update") == "none"
	if c.name == "ln" {
		keeps = !c.Has("-f", "--force")
		if located, _ := c.locate(target, false); c.Has("-n", "-h") && c.linkTarget(located) != "" {
			into = false
		}
	}
	for _, source := range sources {
		to := target
		if into {
			to += "/" + path.Base(source)
		}
		switch {
		case keeps && c.exists(to):
		case c.name == "mv":
			c.move(source, to, c.name)
		case c.name == "ln":
			c.link(source, to)
		default:
			c.copy(source, to, c.name, nil)
		}
	}
	return literal("")
}

func (s *shell) copy(source, to, by string, scan *Scan) {
	from, ok := s.locate(source, true)
	if !ok || !s.isDir(source) {
		s.write(to, s.open(source), by)
		return
	}
	files, complete := s.filesBelow(from)
	if !complete || !s.exists(to) {
		// Nothing is overwritten, or too much to list.
		s.makeDir(to)
		s.rewrite(to, by, false)
		if target, ok := s.locate(to, true); ok {
			s.deliver(s.openTree(source, scan), Copied, target)
		}
		return
	}
	for _, rel := range files {
		if scan != nil {
			if visits, _ := scan.Visits(rel); !visits {
				continue
			}
		}
		s.write(to+"/"+rel, s.open(filepath.Join(from, rel)), by)
	}
}

// filesBelow lists a folder's files, slash-separated, unless they are too many.
func (w *walker) filesBelow(dir string) (files []string, complete bool) {
	err := fs.WalkDir(os.DirFS(dir), ".", func(rel string, entry fs.DirEntry, err error) error {
		if w.entries++; len(files) >= maxCopies || w.entries > maxEntries {
			return errTooMany
		}
		if err == nil && !entry.IsDir() {
			files = append(files, rel)
		}
		return nil
	})
	return files, err == nil
}

func (s *shell) move(source, to, by string) {
	s.changes = true
	content, isDir := s.open(source), s.isDir(source)
	target, resolved := s.locate(to, false)
	if from, ok := s.locate(source, false); ok && from != target {
		if del := s.remove(source, true, by); del != nil && !isSink(target) {
			if del.MovedTo = cmp.Or(target, s.spell(to)); len(s.moves) < maxCopies {
				s.moves = append(s.moves, len(s.out.Deletes)-1)
			}
		}
	}
	switch {
	case !resolved || isSink(target):
	case isDir:
		s.makeDir(to)
		s.rewrite(to, by, false)
	default:
		s.store(target, content, by)
	}
}

func (c *command) link(source, to string) {
	located, ok := c.locate(to, false)
	if !ok {
		return
	}
	if c.Has("-s", "--symbolic") && !c.Has("-r") && !filepath.IsAbs(source) && isKnown(source) {
		source = filepath.Join(filepath.Dir(located), source)
	}
	target, _ := c.locate(source, true)
	wasLink := c.linkTarget(located) != ""
	write := c.store(located, stream{text: c.open(source).text}, c.name)
	write.Replaces = !wasLink
	c.files[located] = file{link: target, write: c.files[located].write}
}

// trash is a deletion that completes when someone who knows nothing of it empties the bin.
func (c *command) trash() stream {
	names := c.Operands
	if c.name == "gio" {
		if !argv.Listed("trash remove", c.Operand(0)) || c.Has("--restore", "--list") {
			return c.anything()
		}
		names = c.From(1)
	}
	for _, name := range names {
		c.remove(name, true, c.name)
	}
	return c.change()
}

// rename is either of the two programs of that name: one takes s/a/b/, the other a and b.
func (c *command) rename() stream {
	script, names := parseSed(c.Operand(0), fromExtended), c.From(1)
	change := script.run
	if !script.understood || len(script.steps) == 0 || script.steps[0].verb != 's' {
		names = c.From(2)
		change = func(name string) (string, bool) { return strings.Replace(name, c.Operand(0), c.Operand(1), 1), true }
	}
	for _, name := range names {
		if to, known := change(name); known && to != name && !c.Has("-n", "--no-act") {
			c.move(name, to, c.name)
		}
	}
	return c.change()
}
