package effects

import (
	"cmp"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"guardrails/internal/argv"

	"mvdan.cc/sh/v3/pattern"
)

const maxFound = 10_000

// visit is one file as find sees it.
type visit struct {
	name, path string // as printed, and on disk
	entry      fs.DirEntry
	pruned     bool
}

// predicate answers either when it does not know, and such a file counts as found.
type predicate func(*visit) status

// action is -print, -delete or -exec, with the files that reached it.
type action struct {
	words []string
	found []string
}

// finder is a parsed find expression.
type finder struct {
	*shell
	rest               []string
	actions            []*action
	minDepth, maxDepth int
	names              []string // the patterns of -name
	tests, count       int
}

func statusOf(ok bool) status {
	if ok {
		return succeeds
	}
	return fails
}

func (c *command) find() stream { return c.findFiles(c.args) }

func (s *shell) findFiles(args []string) stream {
	for len(args) > 0 && argv.Listed("-H -L -P -E -x -s", args[0]) {
		args = args[1:]
	}
	start := slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "-") || arg == "(" || arg == "!" })
	if start < 0 {
		start = len(args)
	}
	roots := args[:start]
	if len(roots) == 0 {
		roots = []string{"."}
	}
	f := &finder{shell: s.subshell(), rest: args[start:], maxDepth: maxPath}
	f.swept, _ = s.locate(roots[0], true)
	matches := f.or()
	if len(f.actions) == 0 {
		matches = both(matches, f.collect([]string{"-print"}))
	}
	walk := sync.OnceFunc(func() {
		for _, root := range roots {
			f.walkRoot(root, matches)
		}
	})
	var outs []stream
	for _, act := range f.actions {
		if act.words[0] == "-print" {
			// Most searches are only shown, and those cost no walk.
			outs = append(outs, stream{swept: f.swept, text: func() (string, bool) {
				walk()
				return lines(act.found).read()
			}})
			continue
		}
		walk()
		outs = append(outs, f.perform(act))
	}
	return concat(outs...)
}

func (f *finder) perform(act *action) stream {
	words := act.words[1:]
	switch {
	case act.words[0] == "-delete":
		f.changes = true
		for _, name := range act.found {
			f.remove(name, f.tests == 0, "find")
		}
		return literal("")
	case len(words) == 0:
		return stream{}
	case len(act.found) == 0:
		// Nothing matches now, but the program still tells whether the call only reads.
		return f.run(slices.DeleteFunc(slices.Clone(words[:len(words)-1]), func(word string) bool { return word == "{}" }), literal(""))
	case words[len(words)-1] == "+" && len(words) > 2:
		return f.run(slices.Concat(words[:len(words)-2], act.found), stream{})
	}
	return f.runEach(words[:len(words)-1], "{}", act.found)
}

func (f *finder) walkRoot(root string, matches predicate) {
	located, ok := f.locate(root, strings.HasSuffix(root, "/"))
	info, err := os.Lstat(located)
	if ok && err == nil && f.walk(&visit{name: root, path: located, entry: fs.FileInfoToDirEntry(info)}, 0, matches) {
		return
	}
	// What we cannot list, or not all of, is stood in for.
	standIn := root
	if f.tests > 0 {
		standIn += "/" + f.unknown("…")
		if len(f.names) == 1 {
			standIn += "/" + f.names[0]
		}
	}
	for _, act := range f.actions {
		act.found = append(act.found, standIn)
	}
}

func (f *finder) walk(v *visit, depth int, matches predicate) (complete bool) {
	if depth >= f.minDepth {
		matches(v)
	}
	if v.pruned || !v.entry.IsDir() || depth >= f.maxDepth {
		return f.count < maxFound
	}
	entries, _ := f.readDir(v.path)
	for _, entry := range entries {
		child := &visit{name: strings.TrimSuffix(v.name, "/") + "/" + entry.Name(), path: v.path + "/" + entry.Name(), entry: entry}
		if !f.walk(child, depth+1, matches) {
			return false
		}
	}
	return f.entries <= maxEntries
}

func (f *finder) peek() string { return argv.Args{Operands: f.rest}.Operand(0) }

func (f *finder) next() string {
	word := f.peek()
	f.rest = f.rest[min(1, len(f.rest)):]
	return word
}

func (f *finder) or() predicate {
	left := f.and()
	for argv.Listed("-o -or ,", f.peek()) {
		f.next()
		left = negate(both(negate(left), negate(f.and())))
	}
	return left
}

func (f *finder) and() predicate {
	left := predicate(func(*visit) status { return succeeds })
	for len(f.rest) > 0 && !argv.Listed("-o -or , )", f.peek()) {
		left = both(left, f.term())
	}
	return left
}

func both(left, right predicate) predicate {
	return func(v *visit) status {
		first := left(v)
		if first == fails {
			return fails
		}
		if second := right(v); second != succeeds {
			return second
		}
		return first
	}
}

func negate(p predicate) predicate {
	return func(v *visit) status { return [...]status{either, fails, succeeds}[p(v)] }
}

func (f *finder) collect(words []string) predicate {
	act := &action{words: words}
	f.actions = append(f.actions, act)
	return func(v *visit) status {
		act.found = append(act.found, v.name)
		f.count++
		return either
	}
}

func (f *finder) term() predicate {
	defer f.leave()
	word := f.next()
	always := func(*visit) status { return succeeds }
	if !f.enter() {
		f.rest = nil
		return always
	}
	switch word {
	case "!", "-not":
		return negate(f.term())
	case "(":
		defer f.next()
		return f.or()
	case "-print", "-print0", "-ls":
		return f.collect([]string{"-print"})
	case "-delete":
		return f.collect([]string{word})
	case "-exec", "-execdir", "-ok", "-okdir":
		words := []string{word}
		for len(f.rest) > 0 && words[len(words)-1] != ";" && (words[len(words)-1] != "+" || words[len(words)-2] != "{}") {
			words = append(words, f.next())
		}
		return f.collect(words)
	case "-prune":
		return func(v *visit) status {
			v.pruned = true
			return succeeds
		}
	case "-maxdepth":
		f.maxDepth, _ = strconv.Atoi(f.next())
	case "-mindepth":
		f.minDepth, _ = strconv.Atoi(f.next())
	case "-fprint", "-fprint0", "-fls", "-fprintf":
		f.write(f.next(), stream{}, "find")
	case "-printf":
		f.next()
		return f.collect([]string{"-printf"})
	case "-a", "-and", "-depth", "-xdev", "-mount", "-follow", "-true", "-daystart", "-noleaf":
	default:
		f.tests++
		return f.fileTest(word)
	}
	return always
}

func (f *finder) fileTest(word string) predicate {
	switch word {
	case "-name", "-iname", "-path", "-ipath", "-wholename", "-regex", "-iregex":
		return f.nameTest(word, f.next())
	case "-type":
		kinds := f.next()
		return func(v *visit) status {
			mode := v.entry.Type()
			return statusOf(mode.IsDir() && strings.Contains(kinds, "d") || mode.IsRegular() && strings.Contains(kinds, "f") ||
				mode&fs.ModeSymlink != 0 && strings.Contains(kinds, "l"))
		}
	case "-empty":
		return measured("0", func(v *visit, info fs.FileInfo) int64 {
			if entries, err := f.readDir(v.path); err == nil {
				return int64(len(entries))
			}
			return info.Size()
		})
	case "-mtime", "-mmin":
		unit := map[bool]time.Duration{true: time.Minute, false: 24 * time.Hour}[word == "-mmin"]
		return measured(f.next(), func(_ *visit, info fs.FileInfo) int64 { return int64(time.Since(info.ModTime()) / unit) })
	case "-size":
		size := f.next()
		amount := strings.TrimRight(size, "ckMG")
		unit := cmp.Or(map[string]int64{"c": 1, "k": 1 << 10, "M": 1 << 20, "G": 1 << 30}[size[len(amount):]], 512)
		return measured(amount, func(_ *visit, info fs.FileInfo) int64 { return (info.Size() + unit - 1) / unit })
	}
	if !argv.Listed("-readable -writable -executable -nouser -nogroup -quit -false", word) && strings.HasPrefix(word, "-") {
		f.next()
	}
	return func(*visit) status { return either }
}

// measured compares a number with n, +n or -n.
func measured(limit string, measure func(*visit, fs.FileInfo) int64) predicate {
	n, invalid := strconv.ParseInt(strings.TrimLeft(limit, "+-"), 10, 64)
	return func(v *visit) status {
		info, err := v.entry.Info()
		if invalid != nil || err != nil {
			return either
		}
		want := map[byte]int{'+': 1, '-': -1}[limit[0]]
		return statusOf(cmp.Compare(measure(v, info), n) == want)
	}
}

func (f *finder) nameTest(word, glob string) predicate {
	byBase := word == "-name" || word == "-iname"
	if glob = strings.Map(starUnknown, glob); byBase {
		f.names = append(f.names, glob)
	}
	compiled := sync.OnceValues(func() (*regexp.Regexp, error) {
		expr, err := pattern.Regexp(glob, 0)
		if strings.HasSuffix(word, "regex") {
			expr, err = strings.NewReplacer(`\(`, "(", `\)`, ")", `\|`, "|").Replace(glob), nil
		}
		if err != nil {
			return nil, err
		}
		if strings.HasPrefix(word, "-i") {
			expr = "(?i)" + expr
		}
		return regexp.Compile("^(?:" + expr + ")$")
	})
	return func(v *visit) status {
		re, err := compiled()
		if err != nil {
			return either
		}
		if byBase {
			return statusOf(re.MatchString(path.Base(v.name)))
		}
		return statusOf(re.MatchString(v.name))
	}
}

// fd is translated to find. Unlike fd, that also finds ignored files, which are the less valuable ones.
func (c *command) fd() stream {
	own, command := c.args, []string(nil)
	if at := slices.IndexFunc(own, func(arg string) bool { return argv.Listed("-x -X --exec --exec-batch", arg) }); at >= 0 {
		own, command = own[:at], own[at+1:]
	}
	args := argv.Parse(own, valued("-e -t -d -E --extension --type --max-depth --exclude"))
	find := append(slices.Clone(args.From(1)), "-mindepth", "1")
	if !args.Has("-H", "--hidden", "-u") {
		find = append(find, "-name", ".*", "-prune", "-o")
	}
	if args.Has("-g", "--glob") {
		find = append(find, "-name", args.Operand(0))
	} else {
		find = append(find, "-iregex", ".*/[^/]*(?:"+strings.TrimPrefix(args.Operand(0), "^")+")[^/]*")
	}
	if extension := args.Value("-e", "--extension"); extension != "" {
		find = append(find, "-name", "*."+extension)
	}
	if kind := args.Value("-t", "--type"); kind != "" {
		find = append(find, "-type", kind[:1])
	}
	if len(command) == 0 {
		return c.findFiles(append(find, "-print"))
	}
	if !slices.ContainsFunc(command, func(word string) bool { return strings.Contains(word, "{}") }) {
		command = append(slices.Clone(command), "{}")
	}
	return c.findFiles(slices.Concat(find, []string{"-exec"}, command, []string{";"}))
}
