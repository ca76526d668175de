package effects

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"guardrails/internal/argv"
)

const curlOptions = "-d -F -T -o -H -X -u -A -b -c -e -m -w -x -K -E -D --data --data-binary --data-raw --data-urlencode --data-ascii --json " +
	"--form --upload-file --output --header --request --user --user-agent --cookie --cookie-jar --max-time --write-out --retry --url --cacert --cert --key"

// networkProgram knows the programs that carry files to and from other machines.
func networkProgram(name string) program {
	switch name {
	case "curl":
		return program{spec: valued(curlOptions), apply: (*command).curl}
	case "wget":
		return program{spec: valued("-O -o -P --output-document --post-file --body-file --post-data --header"), apply: (*command).wget}
	case "scp":
		return program{spec: valued("-c -F -i -J -l -o -P -S"), apply: (*command).remoteCopy}
	case "rsync":
		return program{spec: valued("-e -f --rsh --exclude --include --filter --exclude-from --files-from"), apply: (*command).remoteCopy}
	case "nc", "ncat", "netcat", "socat", "telnet", "mail", "mailx", "sendmail", "mutt", "http", "https", "xh", "pbcopy", "xclip", "xsel", "wl-copy":
		return program{apply: (*command).send}
	case "aws", "gsutil", "gcloud", "rclone", "gh", "az":
		return program{spec: valued("--profile --region -d --desc -b --body -t --title --exclude --include -F --body-file --file"), apply: (*command).upload}
	}
	return program{}
}

// sendArguments records the secret files whose text is in the arguments. Variables are how programs log in.
func (c *command) sendArguments(args []string) {
	origins := slices.DeleteFunc(c.emit(strings.Join(args, " ")).origins, func(o origin) bool {
		return o.variable != "*" && (o.path == "" || o.filter != nil && len(c.sourced) > 0)
	})
	c.deliver(stream{origins: origins}, Sent, c.name)
}

func (c *command) curl() stream {
	for _, option := range c.Options {
		name := option.Value
		switch {
		case option.Name == "-T" || option.Name == "--upload-file":
		case strings.HasPrefix(option.Name, "--data") || argv.Listed("-d -F --form --json", option.Name):
			c.sendArguments([]string{name})
			at := strings.IndexAny(name, "@<")
			if at < 0 || option.Name == "--data-raw" {
				continue
			}
			name, _, _ = strings.Cut(name[at+1:], ";")
		default:
			continue
		}
		c.deliver(c.input([]string{name}), Sent, c.name)
	}
	c.sendArguments(c.Operands)
	c.changes = c.changes || c.Has("-c", "--cookie-jar", "-D", "--dump-header", "-K", "--config", "--trace", "--stderr")
	if c.Has("-O", "--remote-name") {
		c.write(path.Base(c.Operand(0)), stream{}, c.name)
	}
	if local, ok := strings.CutPrefix(c.Operand(0), "file://"); ok {
		return c.toOption(c.open(local), "-o", "--output")
	}
	return c.toOption(stream{}, "-o", "--output")
}

func (c *command) wget() stream {
	c.changes = true
	for _, name := range c.Values("--post-file", "--body-file") {
		c.deliver(c.open(name), Sent, c.name)
	}
	c.sendArguments(append(c.Values("--post-data"), c.Operands...))
	return c.toOption(stream{}, "-O", "--output-document")
}

func (c *command) send() stream {
	c.deliver(c.in, Sent, c.name)
	for _, operand := range c.Operands {
		if _, name, ok := strings.Cut(operand, "@"); ok && c.exists(name) {
			c.deliver(c.open(name), Sent, c.name)
		}
	}
	return c.anything()
}

func isRemote(name string) bool {
	host, _, found := strings.Cut(name, ":")
	return found && len(host) > 1 && !strings.Contains(host, "/")
}

func (c *command) excluding() *Scan {
	excluded := c.Values("--exclude", "-x")
	return &Scan{Visits: func(rel string) (bool, bool) {
		return !anyGlob(excluded, rel) && !slices.ContainsFunc(strings.Split(rel, "/"), func(part string) bool { return anyGlob(excluded, part) }),
			strings.Contains(strings.Join(c.args, " "), ".gitignore") || c.Has("--exclude-vcs-ignores")
	}}
}

func (c *command) upload() stream {
	if out, launched := c.launch(); launched {
		return out
	}
	var sources []string
	verb := slices.IndexFunc(c.Operands, func(word string) bool { return argv.Listed("cp copy copyto mv sync rsync create upload", word) })
	switch {
	case c.name == "az":
		sources = c.Values("--file")
	case verb < 0:
	case c.name == "gh":
		if sources = c.Values("-F", "--body-file"); argv.Listed("gist release", c.Operand(0)) {
			sources = c.From(verb + 1)
		}
		c.sendArguments(c.Values("-b", "--body"))
		if c.Operand(0) == "gist" && len(sources) == 0 {
			sources = []string{"-"}
		}
	case isRemote(c.Operand(len(c.Operands) - 1)):
		sources = c.Operands[verb+1 : max(len(c.Operands)-1, verb+1)]
	}
	for _, name := range sources {
		if name == "-" {
			c.deliver(c.in, Sent, c.name)
		} else if !isRemote(name) {
			c.deliver(c.openTree(name, c.excluding()), Sent, c.name)
		}
	}
	return c.anything()
}

// remoteCopy is scp and rsync, either of whose ends may be here.
func (c *command) remoteCopy() stream {
	if len(c.Operands) < 2 || c.name == "rsync" && c.Has("-n", "--dry-run", "--list-only") {
		return stream{}
	}
	c.changes = true
	sources, target := c.Operands[:len(c.Operands)-1], c.Operand(len(c.Operands)-1)
	mirrors := slices.ContainsFunc(c.Options, func(o argv.Option) bool { return o.Name == "--del" || strings.HasPrefix(o.Name, "--delete") })
	for _, source := range sources {
		to := target
		if !strings.HasSuffix(source, "/") && (c.isDir(target) || c.isDir(source) || strings.HasSuffix(target, "/")) {
			to += "/" + path.Base(source[strings.IndexByte(source, ':')+1:])
		}
		switch {
		case isRemote(target) && isRemote(source):
		case isRemote(target):
			if host, dir, _ := strings.Cut(to, ":"); mirrors {
				c.at(&place{name: c.spell(host)}, "/~").remove(cmp.Or(dir, "."), true, c.name)
			}
			c.deliver(c.openTree(source, c.excluding()), Sent, c.name)
		case isRemote(source) && c.isDir(to):
			c.rewrite(to, c.name, false)
		case isRemote(source):
			c.write(to, stream{}, c.name)
		default:
			if len(sources) == 1 && mirrors {
				c.removeExtraneous(source, to)
			}
			if c.Has("--remove-source-files") {
				c.move(source, to, c.name)
			} else {
				c.copy(source, to, c.name, c.excluding())
			}
		}
	}
	return stream{}
}

// removeExtraneous is rsync --delete: what the source lacks goes from the target.
func (c *command) removeExtraneous(source, target string) {
	from, known := c.locate(source, true)
	to, ok := c.locate(target, true)
	if !known || !ok {
		return
	}
	child := c.subshell()
	child.swept = to
	files, complete := c.filesBelow(to)
	if !complete {
		child.remove(target, true, c.name)
		return
	}
	scan := c.excluding()
	for _, rel := range files {
		visits, _ := scan.Visits(rel)
		if _, err := os.Lstat(filepath.Join(from, rel)); err != nil && visits {
			child.remove(filepath.Join(to, rel), false, c.name)
		}
	}
}

func (c *command) tar() stream {
	args := slices.Clone(c.args)
	if len(args) > 0 && !strings.HasPrefix(args[0], "-") {
		args[0] = "-" + args[0]
	}
	c.Args = argv.Parse(args, valued("-f -C -T -X --file --directory --exclude"))
	switch {
	case c.Has("-t", "--list"):
		return stream{}
	case !c.Has("-c", "--create"):
		if c.Has("-x", "--extract") && !c.Has("-O", "--to-stdout", "-k") {
			for _, member := range c.Operands {
				c.within(c.Value("-C", "--directory")).write(member, stream{}, c.name)
			}
		}
		return c.anything()
	}
	child := c.within(c.Value("-C", "--directory"))
	packed := []stream{{}}
	for _, name := range c.Operands {
		if packed = append(packed, child.openTree(name, c.excluding())); c.Has("--remove-files") {
			child.move(name, c.join(cmp.Or(c.Value("-f", "--file"), "/dev/null")), c.name)
		}
	}
	return c.toOption(concat(packed...), "-f", "--file")
}

func (c *command) zip() stream {
	packed := []stream{c.open(c.Operand(0)).scrambled()}
	for _, name := range c.From(1) {
		if packed = append(packed, c.openTree(name, c.excluding())); c.Has("-m", "--move") {
			c.move(name, c.Operand(0), c.name)
		}
	}
	c.opaque = true
	if c.Operand(0) == "-" {
		return concat(packed...)
	}
	c.write(c.Operand(0), concat(packed...), c.name)
	return stream{}
}

func (c *command) compress() stream {
	if c.Has("-c", "--stdout") || len(c.Operands) == 0 {
		return c.input(c.Operands).scrambled()
	}
	if suffix, replaces := map[string]string{"gzip": ".gz", "bzip2": ".bz2", "xz": ".xz"}[c.name]; replaces && !c.Has("-k", "--keep", "-d", "--decompress", "-t", "-l") {
		for _, name := range c.Operands {
			c.move(name, name+suffix, c.name)
			c.rewrite(name+suffix, c.name, true)
		}
	}
	return c.anything()
}
