package effects

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"guardrails/internal/argv"
)

// fileProgram knows the programs that make, move and delete files.
func fileProgram(name string) program {
	of := func(spec argv.Spec, apply func(*command) stream) program { return program{spec: spec, apply: apply} }
	switch name {
	case "rm", "unlink", "rimraf", "del-cli":
		return of(argv.Spec{Long: "--recursive --force --dir --verbose --help --version"}, (*command).rm)
	case "shred", "srm", "wipe":
		return of(valued("-n -s --iterations --size"), (*command).shred)
	case "cp", "mv", "ln":
		return of(valued("-t -S --target-directory --suffix"), (*command).transfer)
	case "install":
		return of(valued("-t -S -m -o -g --target-directory --mode --owner --group"), (*command).transfer)
	case "trash", "trash-put", "trash-cli", "gio":
		return of(argv.Spec{}, (*command).trash)
	case "rename":
		return of(argv.Spec{}, (*command).rename)
	case "tee", "sponge":
		return of(argv.Spec{}, (*command).tee)
	case "touch":
		return of(valued("-d -r -t --date --reference"), (*command).touch)
	case "truncate":
		return of(valued("-s -r --size --reference"), (*command).truncate)
	case "mkdir":
		return of(valued("-m --mode"), (*command).mkdir)
	case "mktemp":
		return of(valued("-p --suffix"), (*command).mktemp)
	case "dd":
		return of(argv.Spec{}, (*command).dd)
	case "rmdir", "chmod", "chown", "chgrp", "mkfifo":
		return of(argv.Spec{}, (*command).change)
	case "ls":
		return of(valued("-I -w --ignore"), (*command).ls)
	case "find":
		return of(argv.Spec{}, (*command).find)
	case "fd", "fdfind":
		return of(argv.Spec{}, (*command).fd)
	case "tar", "bsdtar":
		return of(argv.Spec{}, (*command).tar)
	case "zip":
		return of(valued("-x -i -P"), (*command).zip)
	case "gzip", "bzip2", "xz", "zstd":
		return of(valued("-o -S -T"), (*command).compress)
	case "patch":
		return of(valued("-p -i -d -o -r -F --strip --input --directory --output"), (*command).patch)
	case "apply_patch", "applypatch":
		return of(argv.Spec{}, func(c *command) stream {
			c.applyPatch(cmp.Or(c.Operand(0), c.in.best()), c.name)
			return stream{}
		})
	case "ssh-keygen":
		return of(valued("-t -b -C -f -N -P -m -a -F -R -I -s -n -O -E -Y"), (*command).keygen)
	case "openssl":
		return of(argv.Spec{Valued: "-in -out -keyout", Whole: true}, (*command).openssl)
	case "ed", "ex", "vi", "vim", "nvim", "nano", "dos2unix", "unix2dos":
		return of(valued("-c -u -S --cmd"), (*command).editor)
	}
	return program{}
}

func (c *command) rm() stream {
	if c.Has("--help", "--version") {
		return stream{}
	}
	tree := c.Has("-r", "-R", "--recursive") || c.name == "rimraf" || c.name == "del-cli"
	for _, name := range c.Operands {
		names := []string{name}
		if c.name == "rimraf" || c.name == "del-cli" { // they expand globs themselves
			names = c.matches(strings.TrimSuffix(name, "/**/*"))
		}
		for _, name := range names {
			c.remove(name, tree, c.name)
		}
	}
	return literal("")
}

func (c *command) shred() stream {
	for _, name := range c.Operands {
		if strings.HasPrefix(name, "/dev/") {
			c.write(name, stream{}, c.name)
		} else {
			c.remove(name, c.Has("-r"), c.name)
		}
	}
	return literal("")
}

func (c *command) tee() stream {
	for _, name := range c.Operands {
		if c.Has("-a", "--append") {
			c.appendTo(name, c.in, c.name)
		} else {
			c.write(name, c.in, c.name)
		}
	}
	if c.name == "sponge" && len(c.Operands) > 0 {
		return literal("")
	}
	return c.in
}

func (c *command) touch() stream {
	c.changes = true
	for _, name := range c.Operands {
		if !c.exists(name) && !c.Has("-c") {
			c.write(name, literal(""), c.name)
		}
	}
	return literal("")
}

func (c *command) truncate() stream {
	for _, name := range c.Operands {
		switch size := c.Value("-s", "--size"); {
		case size == "0":
			c.write(name, literal(""), c.name)
		case strings.HasPrefix(size, "+"):
			c.rewrite(name, c.name, false)
		default:
			c.write(name, stream{}, c.name)
		}
	}
	return literal("")
}

func (c *command) mkdir() stream {
	for _, name := range c.Operands {
		c.makeDir(name)
	}
	return literal("")
}

// mktemp makes up a name where the real one will be.
func (c *command) mktemp() stream {
	dir := cmp.Or(c.Value("-p", "--tmpdir"), c.variable("TMPDIR").Str)
	if template := c.Operand(0); template != "" && !c.Has("-t", "-p", "--tmpdir") {
		dir = path.Dir(template)
	}
	return literal(c.temporary(dir, c.Has("-d", "--directory")) + "\n")
}

func (s *shell) temporary(dir string, isDir bool) string {
	s.changes = true
	if !isKnown(dir) {
		dir = "/tmp" // wherever it is, it is new
	}
	name := s.join(fmt.Sprintf("%s/tmp.XXXXXXXX%d", dir, len(s.files)))
	if located, ok := s.locate(name, false); ok {
		s.files[located] = file{dir: isDir, content: literal("")}
	}
	return name
}

func (c *command) dd() stream {
	settings := map[string]string{}
	for _, operand := range c.Operands {
		key, value, _ := strings.Cut(operand, "=")
		if rest, ok := strings.CutPrefix(value, "~/"); ok {
			value = c.variable("HOME").Str + "/" + rest
		}
		settings[key] = value
	}
	content := c.input([]string{cmp.Or(settings["if"], "-")})
	if settings["count"] != "" || settings["skip"] != "" || settings["conv"] != "" {
		content = content.scrambled()
	}
	switch {
	case settings["of"] == "":
		return content
	case strings.Contains(settings["oflag"], "append"):
		c.appendTo(settings["of"], content, c.name)
	default:
		c.write(settings["of"], content, c.name)
	}
	return literal("")
}

func (c *command) ls() stream {
	for _, option := range c.Options {
		if !argv.Listed("-a -A -1 -d -t -r -S", option.Name) {
			return stream{}
		}
	}
	// The listing is lazy, so it must not depend on where the shell is by then.
	here := c.subshell()
	return stream{text: func() (string, bool) {
		var names []string
		operands := c.Operands
		if len(operands) == 0 {
			operands = []string{"."}
		}
		for _, name := range operands {
			located, ok := here.locate(name, true)
			if !ok {
				return "", false
			}
			if c.Has("-d") || !here.isDir(name) {
				names = append(names, name)
				continue
			}
			entries, _ := c.readDir(located)
			for _, entry := range entries {
				if c.Has("-a", "-A") || entry.Name()[0] != '.' {
					names = append(names, entry.Name())
				}
			}
		}
		return lines(names).read()
	}}
}

func (c *command) keygen() stream {
	c.changes = true
	if name := c.Value("-f"); name != "" && !c.Has("-y", "-l", "-e", "-i", "-F", "-R", "-p", "-c", "-L", "-s", "-Y", "-B", "-H") {
		c.write(name, stream{}, c.name)
		c.write(name+".pub", stream{}, c.name)
	}
	return stream{}
}

func (c *command) openssl() stream {
	c.opaque = true
	var content stream
	if argv.Listed("rsa pkey ec pkcs8 pkcs12 base64 enc", c.Operand(0)) && !c.Has("-pubout", "-pubin", "-nokeys") && (!c.Has("-noout") || c.Has("-text")) {
		content = c.input(c.Values("-in")).scrambled()
	}
	for _, name := range c.Values("-keyout") {
		c.write(name, stream{}, c.name)
	}
	if !c.Has("-out") {
		return content
	}
	c.write(c.Value("-out"), stream{}, c.name)
	return stream{}
}

func (c *command) editor() stream {
	c.opaque = true
	for _, name := range c.Operands {
		if !strings.HasPrefix(name, "+") && name != "-" {
			edited := c.open(name).scrambled()
			edited.hint = c.in.hint + strings.Join(c.Values("-c"), "\n")
			c.write(name, edited, c.name)
		}
	}
	return stream{}
}
