package effects

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"guardrails/internal/argv"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

func builtin(name string) program {
	known := program{silent: true}
	switch name {
	case "cd", "pushd", "popd":
		known.apply = (*command).cd
	case "echo":
		known.apply = (*command).echo
	case "printf":
		known.spec, known.apply = inOrder("-v"), (*command).printf
	case "pwd":
		known.apply = func(c *command) stream { return literal(c.dir + "\n") }
	case "test", "[":
		known.apply = (*command).test
	case ":", "true", "false", "exit", "return", "break", "continue", "wait", "umask", "ulimit", "hash", "alias", "unalias", "jobs", "disown":
		known.apply = func(*command) stream { return literal("") }
	case "set", "shift", "shopt", "unset", "trap", "getopts":
		known.apply = (*command).configure
	case "read", "mapfile", "readarray":
		known.spec, known.apply = valued("-a -d -i -n -N -p -t -u"), (*command).readLine
		if name != "read" {
			known.spec = valued("-d -n -O -s -u")
		}
	case "eval":
		known.apply = func(c *command) stream { return c.evalWords(c.args) }
	case "source", ".":
		known.apply = (*command).source
	}
	return known
}

func (c *command) cd() stream {
	before, target := c.dir, c.Operand(0)
	switch {
	case c.name == "popd" && len(c.dirStack) > 0:
		target, c.dirStack = c.dirStack[len(c.dirStack)-1], slices.Clip(c.dirStack[:len(c.dirStack)-1])
	case c.name == "popd":
		target = "."
	case c.name == "pushd":
		c.dirStack = append(c.dirStack, before)
	case target == "-":
		target = variables{shell: c.shell}.Get("OLDPWD").Str
	case len(c.Operands) == 0:
		target = c.variable("HOME").Str
	}
	if c.dir = c.join(target); len(c.dir) > maxPath {
		c.dir = c.unknown("$PWD")
	} else if isKnown(c.dir) {
		c.dir = path.Clean(c.dir)
	}
	c.set("OLDPWD", before)
	return literal("")
}

func (c *command) echo() stream {
	args, end, escapes := c.args, "\n", false
	for len(args) > 0 && len(args[0]) > 1 && args[0][0] == '-' && strings.Trim(args[0][1:], "neE") == "" {
		if strings.Contains(args[0], "n") {
			end = ""
		}
		escapes, args = escapes || strings.Contains(args[0], "e"), args[1:]
	}
	line := strings.Join(args, " ")
	if escapes {
		line, _, _ = expand.Format(nil, "%b", []string{line})
	}
	return c.emit(line + end)
}

func (c *command) printf() stream {
	var out strings.Builder
	for args := append([]string{}, c.From(1)...); ; {
		part, used, err := expand.Format(nil, c.Operand(0), args)
		if err != nil || !c.spend(len(part)) {
			return c.emit(strings.Join(c.Operands, " ")).scrambled()
		}
		out.WriteString(part)
		if args = args[used:]; used == 0 || len(args) == 0 {
			break
		}
	}
	if c.Has("-v") {
		c.set(c.Value("-v"), out.String())
		return literal("")
	}
	return c.emit(out.String())
}

// test decides file tests only. They guard idioms such as [ -f .env ] || cp .env.example .env.
func (c *command) test() stream {
	args := c.args
	if c.name == "[" && len(args) > 0 {
		args = args[:len(args)-1]
	}
	negated := len(args) > 0 && args[0] == "!"
	if negated {
		args = args[1:]
	}
	if len(args) == 2 {
		c.status = c.fileTest(args[0], args[1], negated)
	}
	return literal("")
}

func (s *shell) testExpr(expr syntax.TestExpr) status {
	test, ok := expr.(*syntax.UnaryTest)
	negated := ok && test.Op == syntax.TsNot
	if negated {
		test, ok = test.X.(*syntax.UnaryTest)
	}
	if ok {
		if word, ok := test.X.(*syntax.Word); ok {
			return s.fileTest(test.Op.String(), s.word(word), negated)
		}
	}
	return either
}

func (s *shell) fileTest(operator, name string, negated bool) status {
	located, ok := s.locate(name, true)
	if _, touched := s.files[located]; !ok || touched || !argv.Listed("-e -f -d", operator) {
		return either
	}
	exists, isDir := s.stat(name)
	if !exists && !s.surelyMissing(name) || exists && len(s.out.Deletes) > 0 {
		return either
	}
	if (exists && (operator == "-e" || isDir == (operator == "-d"))) != negated {
		return succeeds
	}
	return fails
}

func (c *command) configure() stream {
	switch c.name {
	case "set":
		if len(c.args) == 0 {
			return c.environment()
		}
		c.errexit = c.errexit || c.Has("-e") || slices.Contains(c.args, "errexit")
		c.traces = (c.traces || c.Has("-x") || slices.Contains(c.args, "xtrace")) && !slices.Contains(c.args, "+x")
		if c.Separator >= 0 {
			c.params = append([]string{c.params[0]}, c.From(c.Separator)...)
		}
	case "shift":
		if n, err := strconv.Atoi(cmp.Or(c.Operand(0), "1")); err == nil && n >= 0 && n < len(c.params) {
			c.params = c.params[n:]
		}
	case "shopt":
		on := func(option string) bool { return c.Has("-s") && slices.Contains(c.Operands, option) }
		c.globs = globOptions{c.globs.dot || on("dotglob"), c.globs.star || on("globstar"), c.globs.null || on("nullglob")}
	case "unset":
		for _, name := range c.Operands {
			c.set(name, "")
		}
	case "trap":
		if len(c.Operands) > 1 && c.Operand(0) != "-" {
			c.traps = append(c.traps, c.Operand(0))
		}
	}
	return literal("")
}

func (c *command) readLine() stream {
	input := c.capture(c.in, "$("+c.name+")")
	if c.name != "read" {
		c.setVariable(cmp.Or(c.Operand(0), "MAPFILE"), expand.Variable{Set: true, Kind: expand.Indexed, List: splitRecords(input)})
		return literal("")
	}
	line, _, _ := strings.Cut(input, "\n")
	names := c.Operands
	if len(names) == 0 {
		names = []string{cmp.Or(c.Value("-a"), "REPLY")}
	}
	fields := expand.ReadFields(&expand.Config{Env: variables{shell: c.shell}}, line, len(names), true)
	if separator := c.variable("IFS").Str; !isKnown(line) && len(names) > 1 && len(separator) == 1 {
		fields = []string{c.unknown("$"+names[0], c.emit(line).through(firstField(separator)).origins...)}
	}
	// IFS= read runs in a scope of its own, which the variables outlive.
	scope := c.shell
	if _, prefixed := scope.vars["IFS"]; prefixed && scope.parent != nil && slices.Contains(scope.exported, "IFS") {
		scope = scope.parent
	}
	for i, name := range names {
		switch {
		case i < len(fields):
			scope.set(name, fields[i])
		case isKnown(line):
			scope.set(name, "")
		default:
			scope.set(name, line)
		}
	}
	return literal("")
}

func (c *command) evalWords(words []string) stream {
	source := strings.Join(words, " ")
	c.sourced = append(c.sourced, c.emit(source).origins...)
	return c.eval(source, c.in)
}

func (c *command) source() stream {
	if script, ok := c.madeScript(c.Operand(0)); ok {
		return c.eval(script, c.in)
	}
	c.load(c.Operand(0))
	c.opaque = true
	if c.traces {
		c.deliver(c.open(c.Operand(0)), Shown, "")
	}
	return stream{}
}

// load notes that files have put their variables in the environment.
func (s *shell) load(names ...string) {
	for _, name := range names {
		if len(s.sourced) < 64 {
			s.sourced = append(s.sourced, s.open(name).origins...)
		}
	}
}

// madeScript returns a script that this same command wrote. Those already on disk are the project's own business.
func (s *shell) madeScript(name string) (string, bool) {
	located, _ := s.locate(name, true)
	if made, ok := s.files[located]; ok && !made.content.comesFrom(located) {
		script, known := made.content.read()
		first, _, _ := strings.Cut(script, "\n")
		return script, known && (!strings.HasPrefix(first, "#!") || strings.Contains(first, "sh"))
	}
	return "", false
}
