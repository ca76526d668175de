package effects

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"guardrails/internal/argv"
)

// invoke applies a function or method, which is known by its last name in all the languages.
func (r *reader) invoke(callee value, args []value) value {
	var receiver value
	if callee.receiver != nil {
		receiver = *callee.receiver
	}
	// A method of a path or an open file is the function with that as its first argument.
	if receiver.file != "" || receiver.items != nil && callee.name == "unlink" {
		args = append([]value{receiver}, args...)
	}
	arg := func(i int) value {
		if i < len(args) {
			return args[i]
		}
		return value{}
	}
	for _, table := range []func(value, value, value, []value) (value, bool){r.pathCall, r.fileCall, r.removalCall, r.processCall} {
		if result, known := table(callee, arg(0), arg(1), args); known {
			return result
		}
	}
	switch callee.name {
	case "print", "pprint", "puts", "p", "say", "log", "error", "info", "dir", "echo", "printf":
		r.printed = append(r.printed, derived(args...))
		return value{}
	case "len", "bool", "keys", "exists", "existsSync", "isfile", "count", "includes", "startswith", "hexdigest", "digest":
		return value{}
	case "require", "__import__", "import":
		return value{name: strings.TrimPrefix(r.str(arg(0)), "node:")}
	case "replace", "replaceAll", "gsub":
		return r.replace(callee, receiver, args)
	case "strip", "rstrip", "lstrip", "trim", "splitlines":
		return value{content: stream{origins: receiver.content.origins, hint: receiver.content.hint}}
	case "split", "partition":
		if separator, known := arg(0).content.read(); known && len(separator) == 1 && separator != "\n" {
			head := receiver.content.through(firstField(separator))
			head.text = nil
			return value{content: derived(receiver), head: &head}
		}
	case "str", "String", "toString", "decode", "encode":
		return firstKnown(receiver, arg(0))
	case "post", "put", "urlopen", "fetch", "sendall":
		r.deliver(stream{origins: slices.DeleteFunc(derived(args...).origins, func(o origin) bool { return o.path == "" })}, Sent, r.by)
		return value{}
	}
	return value{content: derived(append(args, receiver)...)}
}

func firstKnown(first, second value) value {
	if first.content.text != nil || first.file != "" {
		return first
	}
	return second
}

func (r *reader) replace(callee, receiver value, args []value) value {
	if len(args) < 2 {
		return value{content: derived(receiver)}
	}
	count := -1
	if r.lang == javascript && callee.name == "replace" || len(args) > 2 && args[2].name == "1" {
		count = 1
	}
	out := receiver.content.through(func(text string) (string, bool) {
		old, oldKnown := args[0].content.read()
		updated, known := args[1].content.read()
		if !oldKnown || !known || len(args) > 3 || strings.Count(text, old)*len(updated) > maxText {
			return "", false
		}
		return strings.Replace(text, old, updated, count), true
	})
	out.hint += args[len(args)-1].content.hint + args[1].content.hint
	return value{content: out}
}

func (r *reader) pathCall(callee, first, _ value, args []value) (value, bool) {
	path := ""
	switch callee.name {
	case "Path", "PurePath", "Pathname", "join", "joinpath", "resolve", "abspath", "realpath", "absolute", "normpath":
		if callee.name == "join" && first.file == "" && !argv.Listed("path File", callee.owner) {
			return value{}, false
		}
		for _, part := range args {
			path = joinPath(path, r.str(part))
		}
		path = cmp.Or(path, ".")
	case "expanduser", "expand_path":
		if path = r.str(first); strings.HasPrefix(path, "~") {
			path = r.variable("HOME").Str + path[1:]
		}
	case "home", "homedir":
		path = r.variable("HOME").Str
	case "cwd", "getcwd":
		path = r.dir
	case "tmpdir", "gettempdir":
		path = "/tmp"
	case "mkdtemp", "mkdtempSync", "TemporaryDirectory", "mktmpdir":
		path = r.temporary("/tmp", true)
	case "NamedTemporaryFile", "mktemp":
		path, _ = r.locate(r.temporary("/tmp", false), true)
	case "getenv", "get":
		if callee.name == "get" && callee.owner != "environ" {
			return value{}, false
		}
		return value{content: r.emit(variables{shell: r.shell}.Get(r.str(first)).Str)}, true
	case "chdir":
		r.dir = r.join(r.str(first))
		return value{}, true
	case "glob", "iglob", "rglob":
		return r.glob(callee, args), true
	default:
		return value{}, false
	}
	return value{file: path, content: literal(path)}, true
}

func (r *reader) glob(callee value, args []value) value {
	pattern := ""
	for _, part := range args {
		if part.content.text != nil || part.file != "" {
			pattern = joinPath(pattern, r.str(part))
		}
	}
	root, _, _ := strings.Cut(pattern, "*")
	find := []string{filepath.Dir(root + "x"), "-name", filepath.Base(pattern)}
	if callee.name != "rglob" && !strings.Contains(pattern, "**") {
		find = append(find, "-maxdepth", "1", "-mindepth", "1")
	}
	found := value{items: []value{}}
	for _, name := range splitRecords(r.capture(r.findFiles(find), pattern)) {
		found.items = append(found.items, value{file: name})
	}
	return found
}

func (r *reader) fileCall(callee, first, second value, args []value) (value, bool) {
	switch callee.name {
	case "open", "openSync", "createWriteStream":
		return r.openCall(callee, args), true
	case "read", "read_text", "read_bytes", "readFile", "readFileSync", "readlines", "readline", "file_get_contents":
		if len(args) == 0 && callee.receiver != nil {
			return value{content: callee.receiver.content}, true
		}
		return value{content: r.open(r.str(first))}, true
	case "dotenv_values", "load_dotenv", "config":
		if callee.name == "config" && callee.owner != "dotenv" {
			return value{}, false
		}
		name, _ := first.content.read()
		r.load(cmp.Or(name, ".env"))
		if callee.name != "load_dotenv" {
			return value{content: r.open(cmp.Or(name, ".env"))}, true
		}
	case "write", "writelines":
		switch {
		case callee.owner == "stdout" || callee.owner == "stderr":
			r.printed = append(r.printed, first.content)
		case callee.receiver != nil && callee.receiver.file != "":
			r.appendTo(first.file, second.content, r.by)
		case argv.Listed("File IO Bun", callee.owner):
			r.write(r.str(first), second.content, r.by)
		}
	case "write_text", "write_bytes", "writeFile", "writeFileSync", "file_put_contents":
		r.write(r.str(first), second.content, r.by)
	case "appendFile", "appendFileSync":
		r.appendTo(r.str(first), second.content, r.by)
	case "dump", "safe_dump":
		if second.file == "" {
			return value{}, false
		}
		r.write(second.file, derived(first), r.by)
	case "truncate", "truncateSync":
		r.write(r.str(first), literal(""), r.by)
	case "copy", "copy2", "copyfile", "copytree", "copyFile", "copyFileSync", "cp", "cpSync":
		if len(args) < 2 {
			return value{}, false
		}
		r.copy(r.str(first), r.into(r.str(first), r.str(second)), r.by, nil)
	default:
		return value{}, false
	}
	return value{}, true
}

func (r *reader) into(source, target string) string {
	if r.isDir(target) {
		return target + "/" + filepath.Base(source)
	}
	return target
}

func (r *reader) openCall(callee value, args []value) value {
	if len(args) == 0 {
		return value{}
	}
	name, mode := r.str(args[0]), ""
	if len(args) > 1 {
		mode, _ = args[1].content.read()
	}
	handle := ""
	if r.lang == perl && len(args) > 1 { // open(F, ">", "name") and open(F, ">name")
		handle, name = args[0].name, strings.TrimLeft(r.str(args[len(args)-1]), "<> ")
		mode = map[int]string{1: "w", 2: "a"}[strings.Count(mode, ">")]
	}
	opened := value{file: name, content: r.open(name)}
	if len(mode) <= 3 && strings.HasPrefix(mode, "w") || callee.name == "createWriteStream" {
		r.write(name, literal(""), r.by)
	} else if len(mode) <= 3 && strings.ContainsAny(mode, "a+") {
		r.appendTo(name, literal(""), r.by)
	}
	if handle != "" {
		r.names[handle] = opened
	}
	return opened
}

func (r *reader) removalCall(callee, first, second value, args []value) (value, bool) {
	ofFiles := argv.Listed("os shutil File FileUtils fs promises Deno", callee.owner) || callee.receiver == nil || callee.receiver.file != ""
	tree := false
	switch callee.name {
	case "rmtree", "rm_rf", "rm_r", "remove_tree", "remove_dir", "removeSync", "rimraf", "rimrafSync":
		tree = true
	case "rm", "rmSync", "rmdir", "rmdirSync":
		if tree = slices.ContainsFunc(second.items, func(v value) bool { return v.name == "recursive" }); !tree && strings.HasPrefix(callee.name, "rmdir") {
			return value{}, true
		}
	case "unlink", "unlinkSync", "rm_f":
	case "remove", "delete":
		if !ofFiles {
			return value{}, false
		}
	case "rename", "renameSync", "move", "mv", "replace":
		if !ofFiles && callee.name != "renameSync" || len(args) != 2 {
			return value{}, false
		}
		r.move(r.str(first), r.into(r.str(first), r.str(second)), r.by)
		return value{}, true
	default:
		return value{}, false
	}
	targets := first.items
	if targets == nil && len(args) > 0 {
		targets = args[:1]
	}
	for _, target := range targets {
		r.remove(r.str(target), tree, r.by)
	}
	return value{}, true
}

func (r *reader) processCall(callee, first, second value, _ []value) (value, bool) {
	if !argv.Listed("system popen execSync exec execFileSync spawn spawnSync shell_exec getoutput check_output check_call Popen", callee.name) &&
		(!argv.Listed("run call", callee.name) || callee.receiver != nil && !argv.Listed("subprocess sp", callee.owner)) {
		return value{}, false
	}
	words := first.items
	if words == nil && second.items != nil && strings.ContainsAny(callee.name, "wF") { // spawn and execFile take a list
		words = append([]value{first}, second.items...)
	}
	var out stream
	if words == nil {
		out = r.subshell().script(r.str(first), stream{})
	} else {
		args := make([]string, len(words))
		for i, word := range words {
			args[i] = r.str(word)
		}
		out = r.subshell().run(args, stream{})
	}
	if argv.Listed("system run call check_call", callee.name) {
		r.printed = append(r.printed, out)
	}
	return value{content: out}, true
}
