package effects

import (
	"path"
	"slices"
	"strings"

	"guardrails/internal/argv"
)

// program is what we know of one: its options, and what it does with them.
type program struct {
	spec  argv.Spec
	apply func(*command) stream
	// silent keeps a shell builtin or a wrapper out of Effects.Runs.
	silent bool
}

// command is one call of a program, with its arguments expanded.
type command struct {
	*shell
	argv.Args
	name string
	args []string
	in   stream
}

func valued(options string) argv.Spec { return argv.Spec{Valued: options} }

func inOrder(options string) argv.Spec { return argv.Spec{Valued: options, InOrder: true} }

// programName strips the folder, and what only tells a platform's or a release's build from another.
func programName(word string) string {
	name := strings.ToLower(path.Base(strings.ReplaceAll(word, `\`, "/")))
	name = strings.TrimSuffix(strings.TrimSuffix(name, ".exe"), ".cmd")
	if argv.Listed("gsed grm gfind gcp gmv gawk ggrep gxargs gtimeout gtar", name) {
		return name[1:]
	}
	return name
}

func lookUpProgram(name string) program {
	for _, table := range []func(string) program{builtin, textProgram, fileProgram, wrapper, networkProgram, interpreter} {
		if known := table(name); known.apply != nil {
			return known
		}
	}
	return developerTool(name)
}

// isProjectScript tells ./install or bin/test from the programs of those names.
func isProjectScript(word string) bool {
	dir := path.Dir(word)
	installed := (path.IsAbs(dir) || !isKnown(dir)) && strings.HasSuffix(dir, "bin") || strings.HasSuffix(dir, ".bin") || strings.HasSuffix(dir, "env/bin")
	return strings.Contains(word, "/") && !installed
}

// run starts a program or a builtin, and returns its output.
func (s *shell) run(args []string, in stream) stream {
	defer s.leave()
	if !s.enter() || len(args) == 0 {
		return stream{}
	}
	c := &command{shell: s, name: programName(args[0]), args: args[1:], in: in}
	known := lookUpProgram(c.name)
	if isProjectScript(args[0]) {
		s.opaque, known = true, program{apply: (*command).anything}
		if script, ok := s.madeScript(args[0]); ok {
			return c.shellScript(script, args)
		}
	}
	c.Args = argv.Parse(c.args, known.spec)
	if known.silent {
		return known.apply(c)
	}
	s.out.Runs = append(s.out.Runs, c.record())
	self := origin{run: len(s.out.Runs)}
	out := known.apply(c)
	out.origins = append(slices.Clip(out.origins), self)
	s.spend(8 * len(out.origins)) // each stage of a pipeline copies them
	s.status = either
	return out
}

func (c *command) record() Run {
	run := Run{Program: c.spell(c.name), Dir: c.dir, Remote: c.remoteName()}
	dir := c.dir
	if c.name == "git" {
		dir = c.gitShell().dir
	}
	if located, ok := c.locate(dir+"/", true); ok {
		dir = located
	}
	for i, arg := range append([]string{dir}, c.args...) {
		if i == 0 {
			run.Dir = c.spell(arg)
		} else {
			run.Args = append(run.Args, c.spell(arg))
		}
		for _, entry := range c.unknownsIn(arg) {
			if len(run.unresolved) < 64 {
				run.unresolved = append(run.unresolved, entry.source)
			}
		}
	}
	for _, name := range c.exported {
		if run.Env == nil {
			run.Env = map[string]string{}
		}
		run.Env[name] = c.spell(c.variable(name).Str)
	}
	run.Stdin = func() string { return c.spell(c.in.best()) }
	return run
}

// anything is a program that we do not know.
func (c *command) anything() stream {
	c.opaque = c.opaque || len(c.args) != 1 || !argv.Listed("--version --help", c.args[0])
	return stream{generated: true}
}

// observe is a program that changes nothing and prints no file.
func (c *command) observe() stream { return stream{} }

// change is a program that changes no file's content, but is not read-only.
func (c *command) change() stream {
	c.changes = true
	return stream{}
}

// input is the content of the named files, where "-" or no name at all means standard input.
func (c *command) input(names []string) stream {
	if len(names) == 0 {
		return c.in
	}
	parts := make([]stream, len(names))
	for i, name := range names {
		if parts[i] = c.in; name != "-" && name != "/dev/stdin" {
			parts[i] = c.open(name)
		}
	}
	return concat(parts...)
}

// within returns a child process that works in another folder, or in the same one for "".
func (s *shell) within(dir string) *shell {
	child := s.subshell()
	if dir != "" {
		child.dir = path.Clean(s.join(dir))
	}
	return child
}
