package effects

import (
	"cmp"
	"encoding/base64"
	"path"
	"slices"
	"strconv"
	"strings"

	"guardrails/internal/argv"
)

// textProgram knows the programs that print, filter or only look.
func textProgram(name string) program {
	of := func(options string, apply func(*command) stream) program {
		return program{spec: valued(options), apply: apply}
	}
	switch name {
	case "cat":
		return of("", (*command).cat)
	case "head", "tail":
		return of("-n -c --lines --bytes", (*command).headOrTail)
	case "cut":
		return of("-d -f -c -b --delimiter --fields", (*command).cut)
	case "sort":
		return of("-k -t -o -S -T --key --output", (*command).sort)
	case "uniq":
		return of("-f -s -w", (*command).uniq)
	case "base64":
		return of("-w -i -o", (*command).base64)
	case "tr", "envsubst":
		return of("", (*command).translate)
	case "less", "more", "most", "bat", "batcat", "nl", "tac", "rev", "strings", "od", "hexdump", "hd", "xxd", "base32", "fold", "fmt", "pr",
		"paste", "join", "column", "expand", "unexpand", "comm", "zcat", "bzcat", "xzcat", "iconv", "shuf", "look", "view", "sdiff", "colordiff":
		return of("", (*command).reformat)
	case "diff":
		return of("-U -C -x -I --exclude --label", (*command).diff)
	case "grep", "egrep", "fgrep", "zgrep":
		return of(grepOptions, (*command).grep)
	case "rg", "ag", "ack":
		return of(ripgrepOptions, (*command).ripgrep)
	case "sed":
		return program{spec: argv.Spec{Valued: "-e -f -l --expression --file", Attached: "-i -I", Long: "--in-place --quiet --silent"}, apply: (*command).sed}
	case "sd":
		return of("-f -n", (*command).sd)
	case "awk", "mawk", "nawk":
		return of("-F -v -f -i", (*command).awk)
	case "jq", "yq", "gojq", "dasel":
		return of("-f -o -p -I --indent --from-file --output-format", (*command).jq)
	case "printenv":
		return of("", (*command).printenv)
	case "dirname", "basename", "realpath", "readlink":
		return of("-s", (*command).pathPart)
	case "which":
		return of("", (*command).which)
	case "yes":
		return of("", func(c *command) stream { return stream{hint: cmp.Or(c.Operand(0), "y")} })
	case "wc", "stat", "file", "du", "df", "whereis", "type", "whoami", "id", "groups", "date", "uname", "hostname", "sleep", "seq", "expr",
		"ps", "pgrep", "uptime", "free", "nproc", "arch", "tty", "tput", "clear", "locale", "getconf", "cmp", "cksum", "md5", "md5sum", "shasum",
		"sha1sum", "sha256sum", "sha512sum", "b2sum", "lsof", "lsblk", "ss", "netstat", "dig", "nslookup", "bc", "cal", "cloc", "tokei", "shellcheck":
		return of("", (*command).observe)
	case "tree":
		return of("-o -L -I -P", func(c *command) stream { return c.toOption(stream{}, "-o") })
	}
	return program{}
}

// toOption stores output in the file that an option names, if it is given.
func (c *command) toOption(out stream, names ...string) stream {
	if name := c.Value(names...); name != "" && name != "-" {
		c.write(name, out, c.name)
		return literal("")
	}
	return out
}

func (c *command) cat() stream {
	if len(c.Options) > 0 {
		return c.input(c.Operands).scrambled()
	}
	return c.input(c.Operands)
}

func (c *command) reformat() stream {
	c.opaque = c.opaque || c.Has("-o", "--output") || c.name == "xxd" && len(c.Operands) > 1
	return c.input(c.Operands).scrambled()
}

func (c *command) translate() stream {
	from, to := c.Operand(0), c.Operand(1)
	if c.name == "tr" && len(c.Options) == 0 && argv.Listed(`\n \0`, from) && len(to) <= 2 {
		separator := map[bool]string{true: " ", false: "\n"}[to == " "]
		return c.in.through(func(text string) (string, bool) { return strings.Join(splitRecords(text), separator), true })
	}
	return c.in.scrambled()
}

func (c *command) headOrTail() stream {
	count := cmp.Or(c.Value("-n", "--lines"), "10")
	if i := slices.IndexFunc(c.args, func(arg string) bool {
		return len(arg) > 1 && arg[0] == '-' && strings.Trim(arg[1:], "0123456789") == ""
	}); i >= 0 && !c.Has("-n") {
		count = c.args[i][1:]
	}
	n, err := strconv.Atoi(count)
	if err != nil || c.Has("-c", "--bytes") || len(c.Operands) > 1 {
		return c.input(c.Operands).scrambled()
	}
	return c.input(c.Operands).through(func(text string) (string, bool) {
		all := slices.Collect(strings.Lines(text))
		size := min(max(n, -n, 0), len(all))
		switch {
		case c.name == "head" && n < 0:
			all = all[:len(all)-size]
		case c.name == "head":
			all = all[:size]
		case count[0] == '+':
			all = all[min(max(n-1, 0), len(all)):]
		default:
			all = all[len(all)-size:]
		}
		return strings.Join(all, ""), true
	})
}

func (c *command) cut() stream {
	field, err := strconv.Atoi(c.Value("-f", "--fields"))
	if err != nil || field < 1 || c.Has("--complement") {
		return c.input(c.Operands).scrambled()
	}
	return c.input(c.Operands).through(eachLine(func(line string) (string, bool) {
		fields := strings.Split(line, cmp.Or(c.Value("-d", "--delimiter"), "\t"))
		if len(fields) == 1 {
			return line, !c.Has("-s")
		}
		return argv.Args{Operands: fields}.Operand(field - 1), true
	}))
}

// sort keeps the lines, which is all that matters to a list of files or a secret.
func (c *command) sort() stream {
	sorted := c.input(c.Operands).through(func(text string) (string, bool) {
		all := splitRecords(text)
		slices.Sort(all)
		if c.Has("-u") {
			all = slices.Compact(all)
		}
		if c.Has("-r") {
			slices.Reverse(all)
		}
		return lines(all).read()
	})
	return c.toOption(sorted, "-o", "--output")
}

func (c *command) uniq() stream {
	out := c.input(c.Operands[:min(len(c.Operands), 1)]).through(func(text string) (string, bool) {
		return strings.Join(slices.Compact(slices.Collect(strings.Lines(text))), ""), len(c.Options) == 0
	})
	if len(c.Operands) > 1 {
		c.write(c.Operand(1), out, c.name)
		return literal("")
	}
	return out
}

func (c *command) base64() stream {
	in := c.input(append(c.Values("-i"), c.Operands...))
	if !c.Has("-d", "-D", "--decode") {
		return c.toOption(in.scrambled(), "-o")
	}
	return c.toOption(in.through(func(text string) (string, bool) {
		decoded, err := base64.StdEncoding.DecodeString(strings.TrimSpace(text))
		return string(decoded), err == nil
	}), "-o")
}

func (c *command) diff() stream {
	if c.Has("-q", "--brief") {
		return stream{}
	}
	var sides []stream
	for _, name := range c.Operands {
		// A diff shows lines of its inputs, whose own filters still apply.
		side := c.input([]string{name})
		if c.isDir(name) {
			side = c.openTree(name, c.excluding())
		}
		sides = append(sides, stream{origins: side.origins})
	}
	return concat(append(sides, stream{})...)
}

func (c *command) awk() stream {
	script, files := c.Operand(0), c.From(1)
	if c.Has("-f") {
		script, files, c.opaque = "", c.Operands, true
	}
	if c.Value("-i") == "inplace" {
		for _, name := range files {
			edited := c.open(name).scrambled()
			edited.hint = awkStrings(script)
			c.write(name, edited, c.name)
		}
		return literal("")
	}
	if _, printed, _ := strings.Cut(script, "print"); strings.ContainsAny(printed, ">|") || strings.Contains(script, "system") || strings.Contains(script, "getline") {
		c.opaque = true
	}
	if _, rest, found := strings.Cut(script, `system("`); found {
		if command, after, _ := strings.Cut(rest, `"`); strings.HasPrefix(after, ")") {
			c.shellScript(command, nil)
		} else {
			c.shellScript(command+c.unknown("$1"), nil)
		}
	}
	compact := strings.Join(strings.Fields(script), "")
	if strings.HasPrefix(compact, "END{") && !strings.Contains(compact, "$") {
		return stream{}
	}
	// The field of every line is predicted even under a condition, which can only leave lines out.
	condition, action, _ := strings.Cut(compact, "{print$")
	field, err := strconv.Atoi(strings.TrimSuffix(action, "}"))
	separator := c.Value("-F")
	if err != nil || field < 1 || len(separator) > 1 || strings.Contains(condition, "{") {
		out := c.input(files).scrambled()
		out.hint += awkStrings(script)
		return out
	}
	out := c.input(files).through(eachLine(func(line string) (string, bool) {
		fields := strings.Fields(line)
		if separator != "" {
			fields = strings.Split(line, separator)
		}
		return argv.Args{Operands: fields}.Operand(field - 1), true
	}))
	if condition != "" {
		out.text = nil
	}
	return out
}

// awkStrings returns a script's string literals, which are what it can add to its input.
func awkStrings(script string) string {
	var all strings.Builder
	for _, word := range tokenize(script, python) {
		if word.kind == quoted {
			all.WriteString(word.text + "\n")
		}
	}
	return all.String()
}

func (c *command) jq() stream {
	var operands []string
	for i := 0; i < len(c.args); i++ {
		if argv.Listed("--arg --argjson --slurpfile --rawfile", c.args[i]) {
			i += 2
		} else if len(operands) > 0 || !argv.Listed("e eval ea eval-all", c.args[i]) {
			operands = append(operands, c.args[i])
		}
	}
	args := argv.Parse(operands, textProgram(c.name).spec)
	script, files := args.Operand(0), args.From(1)
	if len(files) == 0 && c.name == "yq" && c.exists(script) && !c.isDir(script) {
		files = args.Operands
	}
	if c.Has("-i", "--inplace", "--in-place") {
		for _, name := range files {
			edited := c.open(name).scrambled()
			edited.hint = script
			c.write(name, edited, c.name)
		}
		return literal("")
	}
	if last := strings.TrimSpace(script[strings.LastIndex(script, "|")+1:]); argv.Listed("keys keys[] length type empty", last) {
		return stream{}
	}
	out := c.input(files).scrambled()
	out.hint += script
	return out
}

func (c *command) printenv() stream {
	if len(c.Operands) == 0 {
		return c.environment()
	}
	var values []string
	for _, name := range c.Operands {
		values = append(values, variables{shell: c.shell}.Get(name).Str)
	}
	return c.emit(strings.Join(values, "\n") + "\n")
}

// which keeps the program's name, so that $(which rm) is still rm.
func (c *command) which() stream {
	return literal(c.unknown("…") + "/bin/" + c.Operand(0) + "\n")
}

func (c *command) pathPart() stream {
	name := c.Operand(0)
	switch {
	case !isKnown(name) || name == "" || name == c.params[0]:
	case c.name == "dirname":
		return literal(path.Dir(strings.TrimSuffix(name, "/")) + "\n")
	case c.name == "basename":
		return literal(strings.TrimSuffix(path.Base(name), cmp.Or(c.Value("-s"), c.Operand(1))) + "\n")
	case c.name == "realpath" && len(c.Options) == 0 || c.Has("-f", "-e", "-m"):
		if located, ok := c.locate(name, true); ok {
			return literal(located + "\n")
		}
	}
	return stream{}
}
