package effects

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"guardrails/internal/argv"

	"github.com/bmatcuk/doublestar/v4"
)

const (
	grepOptions    = "-e -f -m -A -B -C -d -D --regexp --file --max-count --include --exclude --exclude-dir --context --after-context --before-context"
	ripgrepOptions = "-e -f -g -t -T -m -A -B -C -r -j -M -d -E --regexp --file --glob --iglob --type --type-not --max-count --replace " +
		"--context --after-context --before-context --max-depth --max-columns --color --sort --ignore-file --pre"
)

// query is a search, whichever program runs it.
type query struct {
	// expr has Go's syntax. It is nil when the pattern is not known.
	expr                        []string
	ignoreCase, invert, only    bool
	neighbours, wholeLine, word bool
	scan                        *Scan // nil unless the search is recursive
}

func (q query) filter() filter {
	compiled := sync.OnceValues(func() (*regexp.Regexp, error) {
		expr := "(?:" + strings.Join(q.expr, ")|(?:") + ")"
		switch {
		case q.wholeLine:
			expr = "^(?:" + expr + ")$"
		case q.word && q.only:
			expr = `\b(?:` + expr + `)\b`
		case q.word:
			expr = `(?:^|\b|\W)(?:` + expr + `)(?:$|\b|\W)`
		}
		if q.ignoreCase {
			expr = "(?i)" + expr
		}
		return regexp.Compile("(?m)" + expr)
	})
	return func(text string) (string, bool) {
		re, err := compiled()
		if err != nil || q.expr == nil || !isKnown(re.String()) {
			return "", false
		}
		if q.neighbours {
			return "", !q.invert && !re.MatchString(text)
		}
		return eachLine(func(line string) (string, bool) {
			if q.only {
				found := re.FindAllString(line, -1)
				return strings.Join(found, "\n"), len(found) > 0
			}
			return line, re.MatchString(line) != q.invert
		})(text)
	}
}

func (s *shell) search(q query, names []string) stream {
	parts := make([]stream, len(names))
	for i, name := range names {
		if q.scan != nil {
			parts[i] = s.openTree(name, q.scan)
		} else {
			parts[i] = s.open(name)
		}
	}
	out := concat(parts...).through(q.filter())
	if len(names) > 1 {
		out.text = nil // each line starts with its file's name
	}
	return out
}

// query reads the options that all the search programs share, and returns the files to search.
func (c *command) query(convert func(string) string) (query, []string) {
	patterns, names := c.Values("-e", "--regexp"), c.Operands
	if len(patterns) == 0 && !c.Has("-f", "--file") {
		patterns, names = []string{c.Operand(0)}, c.From(1)
	}
	if c.Has("-F", "--fixed-strings") || c.name == "fgrep" {
		convert = regexp.QuoteMeta
	}
	q := query{
		ignoreCase: c.Has("-i", "--ignore-case", "-S", "--smart-case") || c.name == "ag",
		invert:     c.Has("-v", "--invert-match"), only: c.Has("-o", "--only-matching"),
		wholeLine: c.Has("-x", "--line-regexp"), word: c.Has("-w", "--word-regexp"),
		neighbours: c.Has("-A", "-B", "-C", "--context", "--after-context", "--before-context", "-z", "--multiline", "--passthru"),
	}
	for _, pattern := range patterns {
		for line := range strings.SplitSeq(pattern, "\n") {
			q.expr = append(q.expr, convert(line))
		}
	}
	return q, names
}

func (c *command) printsNoLines() bool {
	return c.Has("-q", "--quiet", "--silent", "-c", "--count", "--count-matches", "-l", "--files-with-matches", "--files-without-match", "--files")
}

func (c *command) grep() stream {
	convert := fromBasic
	if c.Has("-E", "-P", "--extended-regexp", "--perl-regexp") || c.name == "egrep" {
		convert = fromExtended
	}
	q, names := c.query(convert)
	if c.Has("-r", "-R", "--recursive", "--dereference-recursive") || c.Value("-d") == "recurse" {
		if q.scan = c.grepScan(); len(names) == 0 {
			names = []string{"."}
		}
	} else {
		names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return anyGlob(c.Values("--exclude"), path.Base(name)) })
	}
	switch {
	case c.Has("-l", "--files-with-matches") && len(names) > 0:
		return c.matchingFiles(q, names)
	case c.printsNoLines() || c.Has("-L"):
		return stream{}
	case len(names) == 0 || names[0] == "-":
		return c.in.through(q.filter())
	}
	return c.search(q, names)
}

func (c *command) grepScan() *Scan {
	includes, excludes, folders := c.Values("--include"), c.Values("--exclude"), c.Values("--exclude-dir")
	return &Scan{Visits: func(rel string) (bool, bool) {
		parts := strings.Split(rel, "/")
		base := parts[len(parts)-1]
		skipped := slices.ContainsFunc(parts[:len(parts)-1], func(part string) bool { return anyGlob(folders, part) })
		return !skipped && !anyGlob(excludes, base) && (len(includes) == 0 || anyGlob(includes, base)), false
	}}
}

// matchingFiles is grep -l, which is searched only if its output becomes another program's arguments.
func (c *command) matchingFiles(q query, names []string) stream {
	here, matches := c.subshell(), q.filter()
	root, _ := c.locate(names[0], true)
	if !c.isDir(names[0]) {
		root = ""
	}
	return stream{swept: root, text: sync.OnceValues(func() (string, bool) {
		var found []string
		for _, name := range names {
			candidates := []string{name}
			if dir, ok := here.locate(name, true); ok && q.scan != nil && here.isDir(name) {
				below, complete := c.filesBelow(dir)
				if !complete {
					return "", false
				}
				candidates = nil
				for _, rel := range below {
					if visits, _ := q.scan.Visits(rel); visits {
						candidates = append(candidates, name+"/"+rel)
					}
				}
			}
			for _, candidate := range candidates {
				text, _ := here.open(candidate).read()
				if left, known := matches(text); left != "" || !known {
					found = append(found, candidate)
				}
			}
		}
		return lines(found).read()
	})}
}

func (c *command) ripgrep() stream {
	c.opaque = c.opaque || c.Has("--pre")
	q, names := c.query(fromExtended)
	if c.printsNoLines() {
		return c.ripgrepListing(q, names)
	}
	if len(names) == 0 && (c.in.text != nil || len(c.in.origins) > 0) {
		return c.in.through(q.filter())
	}
	unrestricted := len(c.Values("-u", "--unrestricted"))
	hidden := c.Has("--hidden", "-.") || unrestricted > 1 || c.name == "ack" || c.name == "ag" && unrestricted > 0
	ignores := unrestricted == 0 && !c.Has("--no-ignore", "--no-ignore-vcs") && c.name != "ack"
	if q.scan = ripgrepScan(c.Values("-g", "--glob", "--iglob"), c.Values("-t", "--type"), hidden, ignores); len(names) == 0 {
		names = []string{"."}
	}
	return c.search(q, names)
}

// toolQuery is the client's own search, which is ripgrep with --hidden.
func toolQuery(search Search) query {
	var globs []string
	for glob := range strings.FieldsSeq(search.Glob) {
		if strings.Contains(glob, "{") {
			globs = append(globs, glob)
		} else {
			globs = append(globs, strings.Split(glob, ",")...)
		}
	}
	return query{
		expr: []string{search.Pattern}, ignoreCase: search.IgnoreCase, neighbours: search.Multiline,
		scan: ripgrepScan(globs, strings.Fields(search.Type), true, true),
	}
}

// ripgrepScan follows ripgrep: the last glob that matches decides, and overrides every ignore rule.
func ripgrepScan(globs, types []string, hidden, ignores bool) *Scan {
	selects := slices.ContainsFunc(globs, func(glob string) bool { return !strings.HasPrefix(glob, "!") })
	return &Scan{Visits: func(rel string) (bool, bool) {
		for _, glob := range slices.Backward(globs) {
			glob, negated := strings.CutPrefix(glob, "!")
			if glob = strings.TrimSuffix(glob, "/"); !strings.Contains(glob, "/") {
				glob = "**/" + glob
			}
			if anyGlob([]string{glob}, rel) || negated && anyGlob([]string{glob + "/**"}, rel) {
				return !negated, false
			}
		}
		typed := slices.ContainsFunc(types, func(name string) bool {
			return path.Ext(rel) == "."+name || name == "yaml" && path.Ext(rel) == ".yml" || name == "sh" && path.Base(rel) == ".env"
		})
		isHidden := strings.HasPrefix(rel, ".") || strings.Contains(rel, "/.")
		return !selects && (typed || len(types) == 0 && (hidden || !isHidden)), ignores
	}}
}

func anyGlob(globs []string, name string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		matched, _ := doublestar.Match(strings.TrimSuffix(strings.TrimPrefix(glob, "./"), "/"), name)
		return matched
	})
}

// fromBasic converts a POSIX basic expression, in which the operators are the escaped characters.
func fromBasic(expr string) string {
	var out strings.Builder
	for i := 0; i < len(expr); i++ {
		switch char := expr[i : i+1]; {
		case char == "[":
			end := bracketEnd(expr, i)
			out.WriteString(strings.ReplaceAll(strings.ReplaceAll(expr[i:end], `\`, `\\`), `\\t`, `\t`))
			i = end - 1
		case char == `\` && i+1 < len(expr):
			if i++; !strings.ContainsAny(expr[i:i+1], "(){}|+?") {
				out.WriteByte('\\')
			}
			out.WriteByte(expr[i])
		case strings.ContainsAny(char, "(){}|+?") || char == "*" && i == 0 ||
			char == "$" && i+1 < len(expr) && expr[i+1] != '\\' || char == "^" && i > 0 && !argv.Listed("( |", expr[i-1:i]):
			out.WriteString(`\` + char)
		default:
			out.WriteString(char)
		}
	}
	return fromExtended(out.String())
}

func fromExtended(expr string) string {
	return strings.ReplaceAll(strings.ReplaceAll(expr, `\<`, `\b`), `\>`, `\b`)
}

// bracketEnd returns the index after the bracket expression that starts at an index.
func bracketEnd(expr string, start int) int {
	i := start + 1
	if strings.HasPrefix(expr[i:], "^") {
		i++
	}
	for first := i; i < len(expr); i++ {
		if strings.HasPrefix(expr[i:], "[:") {
			if end := strings.Index(expr[i:min(i+12, len(expr))], ":]"); end > 0 {
				i += end + 1
			}
		} else if expr[i] == ']' && i > first {
			return i + 1
		}
	}
	return len(expr)
}
