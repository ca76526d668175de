package effects

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"guardrails/internal/argv"
	"guardrails/internal/gitrepo"
)

const listingTimeout = 2 * time.Second

func (c *command) hasOnly(options string) bool {
	return !slices.ContainsFunc(c.Options, func(option argv.Option) bool { return !argv.Listed(options, option.Name) })
}

// listsFiles reports whether a git command prints file names, and has no option that could do anything else.
func (c *command) listsFiles(sub string) bool {
	switch sub {
	case "ls-files":
		return c.hasOnly("-z -c -m -o -d --cached --modified --others --deleted --exclude-standard --full-name")
	case "diff":
		return c.Has("--name-only") && c.hasOnly("-z --name-only --cached --staged --diff-filter --relative --no-renames")
	case "grep":
		return c.Has("-l", "--files-with-matches", "--name-only") &&
			c.hasOnly("-z -l -e -i -w -E -F -P -I --null --files-with-matches --name-only --ignore-case --word-regexp --extended-regexp --fixed-strings")
	}
	return false
}

// gitListing is the output of such a command. Git is asked only if the names become another program's arguments,
// and not once the call may have changed the answer.
func (c *command) gitListing(args []string) stream {
	dir, ok := c.locate(".", true)
	if !ok || c.changes || c.opaque || slices.ContainsFunc(args, func(arg string) bool { return !isKnown(arg) }) {
		return stream{}
	}
	return stream{text: sync.OnceValues(func() (string, bool) {
		repo := gitrepo.Find(dir)
		if repo == nil {
			return "", false
		}
		ctx, cancel := context.WithTimeout(context.Background(), listingTimeout)
		defer cancel()
		text, err := repo.Listing(ctx, dir, args...)
		names := splitRecords(text)
		if err != nil || len(names) > maxCopies {
			return "", false
		}
		if c.listed == nil {
			c.listed = map[string]string{}
		}
		for _, name := range names {
			c.listed[filepath.Join(dir, name)] = dir
		}
		return text, true
	})}
}

// ripgrepListing is rg -l, which searches the files that git does not ignore.
func (c *command) ripgrepListing(q query, names []string) stream {
	if c.name != "rg" || !c.Has("-l", "--files-with-matches") || len(names) == 0 && (c.in.text != nil || len(c.in.origins) > 0) ||
		!c.hasOnly("-0 -l -e -i -w -F -g -t --null --files-with-matches --regexp --ignore-case --word-regexp --fixed-strings --glob --type --hidden") ||
		slices.ContainsFunc(c.Values("-t", "--type"), func(name string) bool { return !argv.Listed("go py", name) }) {
		return stream{}
	}
	scan := ripgrepScan(c.Values("-g", "--glob"), c.Values("-t", "--type"), c.Has("--hidden") || slices.ContainsFunc(names, isHiddenName), true)
	here, matches := c.subshell(), q.filter()
	candidates := c.gitListing(append([]string{"ls-files", "-z", "--cached", "--others", "--exclude-standard", "--"}, names...))
	return candidates.through(func(text string) (string, bool) {
		return lines(slices.DeleteFunc(splitRecords(text), func(name string) bool {
			if visits, _ := scan.Visits(name); !visits {
				return true
			}
			content, _ := here.open(name).read()
			left, known := matches(content)
			return left == "" && known
		})).read()
	})
}

// isHiddenName reports whether a path has a hidden part, which ripgrep enters when it is named.
func isHiddenName(name string) bool {
	return slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool { return strings.HasPrefix(part, ".") && part != "." })
}
