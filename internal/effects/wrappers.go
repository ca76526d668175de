package effects

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"guardrails/internal/argv"
)

// wrapper knows the programs whose job is to run another.
func wrapper(name string) program {
	skipping := func(operands int, options string) program {
		return program{inOrder(options), func(c *command) stream { return c.run(c.From(operands), c.in) }, true}
	}
	switch name {
	case "nohup", "setsid", "builtin", "busybox", "unbuffer", "chronic", "noglob", "nocorrect", "fakeroot", "winpty", "shx":
		return skipping(0, "")
	case "pkexec", "run0", "systemd-run", "wsl":
		return skipping(0, "-u -d -p --unit --distribution --property")
	case "screen":
		return skipping(0, "-S -t -c")
	case "exec":
		return skipping(0, "-a")
	case "nice", "ionice", "stdbuf", "caffeinate", "strace", "ltrace", "xvfb-run":
		return skipping(0, "-n -c -i -o -e -p -s -t -w --adjustment")
	case "time":
		return skipping(0, "-f -o --format --output")
	case "timeout":
		return skipping(1, "-s -k --signal --kill-after")
	case "taskset", "chrt", "gosu", "su-exec":
		return skipping(1, "")
	case "command":
		return program{inOrder(""), (*command).command, true}
	case "sudo", "doas", "env", "cross-env":
		options := "-u -g -h -p -C -D -R -T -U -r -t --user --group --host --prompt --chdir"
		if name == "env" {
			options = "-u -C -S --unset --chdir --split-string"
		}
		return program{inOrder(options), (*command).withVariables, true}
	case "sh", "bash", "zsh", "dash", "ksh", "ash", "mksh", "fish":
		return program{inOrder("-o -O --rcfile --init-file"), (*command).shellProgram, true}
	case "su", "runuser", "script", "flock", "nix-shell":
		return program{valued("-c -s -u -g -w -E --command --run"), (*command).commandOption, true}
	case "watch":
		return program{inOrder("-n --interval"), func(c *command) stream { return c.subshell().script(strings.Join(c.Operands, " "), c.in) }, true}
	case "xargs":
		return program{argv.Spec{
			Valued:   "-a -d -E -I -J -L -n -P -s --arg-file --delimiter --max-args --max-procs --max-lines",
			Attached: "-i -l -e", InOrder: true,
		}, (*command).xargs, true}
	case "parallel":
		return program{inOrder("-j -n -N -I --jobs"), (*command).parallel, true}
	case "npx", "bunx", "pnpx", "uvx", "dotenv", "dotenvx":
		return program{inOrder("-p -c -e -f -w --package --call --from --with --python --workspace"), (*command).packageRunner, true}
	case "ssh":
		return program{spec: inOrder(sshOptions), apply: (*command).ssh}
	case "concurrently":
		return program{valued("-n -c -p -m --names --prefix --prefix-colors"), (*command).concurrently, true}
	case "sshpass":
		return skipping(0, "-p -f -d -P")
	case "docker", "podman", "nerdctl", "docker-compose", "podman-compose":
		return program{spec: inOrder(DockerOptions), apply: (*command).docker}
	case "kubectl", "oc":
		return program{spec: valued(KubectlOptions), apply: (*command).kubectl}
	}
	return program{}
}

func (c *command) command() stream {
	if c.Has("-v", "-V") {
		return c.which()
	}
	return c.run(c.Operands, c.in)
}

func (c *command) withVariables() stream {
	child := c.within(c.Value("--chdir", map[bool]string{true: "-C", false: "-D"}[c.name == "env"]))
	args := c.Operands
	if c.name == "env" {
		args = append(strings.Fields(c.Value("-S", "--split-string")), args...)
	}
	for len(args) > 0 {
		name, value, assigns := strings.Cut(args[0], "=")
		if assigns {
			child.set(name, value)
			child.export(name)
		} else if loaded := c.emit(args[0]).origins; len(args) > 1 && slices.ContainsFunc(loaded, func(o origin) bool { return o.path != "" }) {
			child.sourced = append(child.sourced, loaded...) // env $(cat .env) program
		} else if args[0] != "-" {
			break
		}
		args = args[1:]
	}
	switch {
	case len(args) > 0:
		return child.run(args, c.in)
	case c.name == "env":
		return child.environment()
	}
	return child.shellInput(c.in)
}

func (c *command) shellProgram() stream {
	switch {
	case c.Has("-n", "--version"):
		return stream{}
	case c.Has("-c"):
		return c.shellScript(c.Operand(0), c.From(1))
	case len(c.Operands) == 0 || c.Has("-s") || c.Operand(0) == "-":
		child := c.subshell()
		child.params = append([]string{c.name}, c.Operands...)
		return child.shellInput(c.in)
	}
	if script, ok := c.madeScript(c.Operand(0)); ok {
		return c.shellScript(script, c.Operands)
	}
	if c.Has("-x", "-v") {
		c.deliver(c.open(c.Operand(0)), Shown, "")
	}
	c.name, c.args = programName(c.Operand(0)), c.From(1)
	return c.opaqueRun()
}

// opaqueRun records a wrapper as the program itself, when what it runs is out of sight.
func (c *command) opaqueRun() stream {
	c.out.Runs = append(c.out.Runs, c.record())
	c.opaque = true
	return stream{generated: true}
}

func (c *command) shellScript(script string, params []string) stream {
	child := c.subshell()
	if child.params, child.errexit, child.traces = params, c.Has("-e"), c.Has("-x"); len(params) == 0 {
		child.params = []string{c.name}
	}
	return child.script(script, c.in)
}

// shellInput runs the script that arrives on a shell's standard input.
func (s *shell) shellInput(in stream) stream {
	script, known := in.read()
	if !known {
		s.opaque, script = true, in.hint
	}
	return s.script(script, stream{})
}

func (c *command) commandOption() stream {
	c.changes = true
	if c.name == "flock" {
		if args := argv.Parse(c.args, inOrder("-w -E")); args.Operand(1) != "-c" {
			return c.run(args.From(1), c.in)
		}
	}
	if script := c.Value("-c", "--command", "--run"); script != "" {
		return c.shellScript(script, nil)
	}
	if c.Separator >= 0 {
		return c.run(c.From(c.Separator), c.in)
	}
	return c.opaqueRun()
}

func (c *command) xargs() stream {
	in := c.in
	if c.Has("-a", "--arg-file") {
		in = c.open(c.Value("-a", "--arg-file"))
	}
	input := c.capture(in, "$(xargs input)")
	child := c.subshell()
	child.swept = in.swept
	args := c.Operands
	if len(args) == 0 {
		args = []string{"echo"}
	}
	if c.Has("-I", "-i", "-J", "--replace") {
		return child.runEach(args, cmp.Or(c.Value("-I", "-i", "-J", "--replace"), "{}"), splitRecords(input))
	}
	items := splitRecords(input)
	if !c.Has("-0", "--null", "-d", "--delimiter") {
		items = strings.Fields(input)
	}
	if len(items) == 0 {
		return literal("")
	}
	return child.run(slices.Concat(args, items), stream{})
}

// runEach runs a command once for each item, which takes the place of a token in its arguments.
func (s *shell) runEach(template []string, token string, items []string) stream {
	var outs []stream
	for _, item := range s.capped(items) {
		args := make([]string, len(template))
		for i, arg := range template {
			if args[i] = strings.ReplaceAll(arg, token, item); !s.spend(len(args[i])) {
				return stream{}
			}
		}
		outs = append(outs, s.run(args, stream{}))
	}
	return concat(outs...)
}

func (c *command) parallel() stream {
	words := c.Operands
	var items []string
	if at := slices.Index(words, ":::"); at >= 0 {
		words, items = words[:at], words[at+1:]
	} else {
		items = splitRecords(c.capture(c.in, "$(parallel input)"))
	}
	script := strings.Join(words, " ")
	if !strings.Contains(script, "{}") {
		script += " {}"
	}
	return c.subshell().runEach([]string{"sh", "-c", script}, "{}", items)
}

func (c *command) concurrently() stream {
	return c.runEach([]string{"sh", "-c", "{}"}, "{}", c.Operands)
}

// packageRunner may install before it runs, so it is never read-only.
func (c *command) packageRunner() stream {
	c.opaque = true
	if script := c.Value("-c", "--call"); script != "" && c.name == "npx" {
		return c.shellScript(script, nil)
	}
	args := c.Operands
	if strings.HasPrefix(c.name, "dotenv") {
		c.shell = c.subshell()
		c.load(cmp.Or(c.Value("-e", "-f"), ".env"))
		switch c.Operand(0) {
		case "list", "get":
			return c.environment()
		case "run":
			args = argv.Parse(c.From(1), inOrder("-f -e")).Operands
		}
	}
	return c.runPackage(args)
}

// runPackage runs a program that is named as a package, such as @scope/prisma@5.
func (c *command) runPackage(args []string) stream {
	c.opaque = true
	if len(args) == 0 {
		return stream{}
	}
	name, _, _ := strings.Cut(path.Base(args[0]), "@")
	return c.subshell().run(append([]string{name}, args[1:]...), c.in)
}
