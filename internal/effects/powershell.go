package effects

import (
	"cmp"
	"slices"
	"strings"

	"guardrails/internal/argv"
)

// psWord is a word of a PowerShell command, or with isOperator one of | ; > >> and =.
type psWord struct {
	text       string
	isOperator bool
}

// psScanner splits PowerShell into words. Brackets only separate statements, so whatever they hold counts as run.
type psScanner struct {
	*shell
	rest string
}

func (c *command) powerShellProgram() stream {
	at := slices.IndexFunc(c.args, func(arg string) bool { return argv.Listed("-c -com -command", strings.ToLower(arg)) })
	if at < 0 {
		return c.anything()
	}
	return c.subshell().powerShell(strings.Join(c.args[at+1:], " "))
}

func (s *shell) powerShell(text string) stream {
	defer s.leave()
	if !s.enter() || !s.spend(len(text)) {
		return stream{}
	}
	// So much of the language is left out that no command counts as read-only.
	s.opaque = true
	scanner := psScanner{s, strings.TrimPrefix(text, "\uFEFF")}
	var outs []stream
	var words []psWord
	var piped stream
	for more := true; more; {
		var word psWord
		if word, more = scanner.next(); more && (!word.isOperator || !argv.Listed("| ;", word.text)) {
			words = append(words, word)
			continue
		}
		if piped, words = s.psStatement(words, piped), nil; word.text != "|" {
			outs, piped = append(outs, piped), stream{}
		}
	}
	return concat(outs...)
}

func (p *psScanner) next() (psWord, bool) {
	for {
		p.rest = strings.TrimLeft(p.rest, " \t\r,")
		if rest, continued := strings.CutPrefix(p.rest, "`"); continued && strings.IndexAny(rest, "\r\n") == 0 {
			p.rest = strings.TrimLeft(rest, "\r\n")
		} else if strings.HasPrefix(p.rest, "#") {
			p.rest = p.rest[strings.IndexByte(p.rest+"\n", '\n'):]
		} else {
			break
		}
	}
	if p.rest == "" {
		return psWord{}, false
	}
	for _, operator := range []string{"&&", "||", "2>&1", ">>", "|", ">", ";", "\n", "{", "}", "(", ")", "& ", "= "} {
		if rest, found := strings.CutPrefix(p.rest, operator); found {
			if p.rest, operator = rest, strings.TrimSpace(operator); !argv.Listed("| > >> =", operator) {
				operator = ";"
			}
			return psWord{operator, true}, true
		}
	}
	if rest, assigns := strings.CutPrefix(p.rest, "$"); assigns {
		name := rest[:psNameEnd(rest)]
		if after := strings.TrimLeft(rest[len(name):], " "); strings.HasPrefix(after, "=") {
			p.rest = after[1:]
			return psWord{"$" + name, true}, true
		}
	}
	return psWord{text: p.word()}, true
}

func (p *psScanner) word() string {
	var word strings.Builder
	for first := true; p.rest != "" && (first || strings.IndexByte(" \t\r\n,;|>(){}", p.rest[0]) < 0); first = false {
		opener, closer := p.rest[:1], p.rest[:1]
		if strings.HasPrefix(p.rest, "@'") || strings.HasPrefix(p.rest, `@"`) {
			opener, closer = p.rest[:2], "\n"+p.rest[1:2]+"@"
		}
		var text string
		if strings.ContainsAny(opener, `'"`) {
			text, p.rest, _ = strings.Cut(p.rest[len(opener):], closer)
			if len(opener) > 1 {
				text = strings.TrimLeft(text, "\r\n")
			}
		} else {
			end := 1 + strings.IndexAny(p.rest[1:]+" ", " \t\r\n,;|>(){}'\"")
			text, p.rest = p.rest[:end], p.rest[end:]
		}
		if !strings.HasSuffix(opener, "'") {
			text = p.expand(text)
		}
		word.WriteString(text)
	}
	return word.String()
}

func psNameEnd(text string) int {
	end := 0
	for end < len(text) && (isNameByte(text[end]) && text[end] != '$' || text[end] == ':' && strings.EqualFold(text[:end], "env")) {
		end++
	}
	return end
}

func (p *psScanner) expand(text string) string {
	parts := strings.Split(strings.NewReplacer("`n", "\n", "`t", "\t", "`r", "\r").Replace(text), "$")
	for i, part := range parts[1:] {
		end := psNameEnd(part)
		name := strings.TrimPrefix(strings.ToUpper(part[:end]), "ENV:")
		name = cmp.Or(map[string]string{"USERPROFILE": "HOME", "TEMP": "TMPDIR", "TMP": "TMPDIR"}[name], name)
		value := map[string]string{"": "$", "NULL": "/dev/null", "TRUE": "true", "FALSE": "false"}[name]
		if value == "" {
			value = variables{shell: p.shell}.Get(name).Str
		}
		if parts[i+1] = value + part[end:]; !p.spend(len(value)) {
			return ""
		}
	}
	return strings.Join(parts, "")
}

func (s *shell) psStatement(words []psWord, in stream) stream {
	var args []string
	var outputs []output
	assigned := ""
	for i := 0; i < len(words); i++ {
		switch word := words[i]; {
		case !word.isOperator:
			args = append(args, word.text)
		case word.text[0] == '$':
			assigned = strings.TrimPrefix(strings.ToUpper(word.text[1:]), "ENV:")
		case word.text[0] == '>' && i+1 < len(words):
			i++
			outputs = append(outputs, output{s.psPath(words[i].text), true, word.text == ">>"})
		}
	}
	switch {
	case len(args) == 0:
		return stream{}
	case assigned != "" && len(args) == 1:
		s.set(assigned, args[0])
		s.export(assigned)
		return stream{}
	}
	out := s.route(s.cmdlet(args, in), outputs)
	if assigned != "" {
		s.set(assigned, strings.TrimSpace(s.capture(out, "$"+assigned)))
		return stream{}
	}
	return out
}

func (s *shell) psPath(name string) string {
	if name = strings.ReplaceAll(name, `\`, "/"); name == "~" || strings.HasPrefix(name, "~/") {
		return s.variable("HOME").Str + name[1:]
	}
	return name
}

// psPaths expands wildcards, which cmdlets do themselves.
func (s *shell) psPaths(names []string) []string {
	var paths []string
	for _, name := range names {
		name = s.psPath(name)
		if at := strings.LastIndexByte(name, '/') + 1; strings.ContainsAny(name[at:], "*?") {
			listing := s.findFiles([]string{cmp.Or(name[:at], "."), "-mindepth", "1", "-maxdepth", "1", "-iname", name[at:]})
			paths = append(paths, splitRecords(s.capture(listing, name))...)
		} else {
			paths = append(paths, name)
		}
	}
	return paths
}

// psArguments parses parameters, whose names have no case and may be cut short.
func psArguments(args []string) argv.Args {
	lowered := slices.Clone(args)
	for i, arg := range args {
		if strings.HasPrefix(arg, "-") {
			name, _, _ := strings.Cut(strings.ToLower(arg), ":")
			lowered[i] = cmp.Or(map[string]string{"-rf": "-recurse", "-f": "-force"}[name], name)
		}
	}
	return argv.Parse(lowered, argv.Spec{
		Whole: true, Long: "-recurse -force -whatif -append",
		Valued: "-path -literalpath -filepath -value -destination -newname -name -encoding -itemtype -filter -include -exclude -pattern -erroraction -ea -totalcount -tail",
	})
}

// cmdlet runs the common cmdlets as their POSIX counterparts, and any other word as a program.
func (s *shell) cmdlet(words []string, in stream) stream {
	args := psArguments(words[1:])
	operands := append(args.Values("-path", "-literalpath", "-filepath"), args.Operands...)
	as := func(program ...string) stream { return s.run(append(program, s.psPaths(operands)...), in) }
	if args.Has("-whatif") {
		return stream{}
	}
	switch name := strings.ToLower(words[0]); name {
	case "remove-item", "rm", "ri", "del", "erase", "rd", "rmdir":
		if len(operands) == 0 {
			operands = splitRecords(s.capture(in, "$_"))
		}
		return as("rm", map[bool]string{true: "-r", false: "-f"}[args.Has("-recurse")], "--")
	case "get-childitem", "gci", "ls", "dir":
		return s.psList(args, operands)
	case "get-content", "gc", "cat", "type":
		return as("cat", "--")
	case "select-string", "sls":
		operands = slices.Concat(args.Values("-pattern"), args.Operands, args.Values("-path", "-literalpath"))
		if len(operands) > 0 {
			return s.run(append([]string{"grep", "-iE", "--", operands[0]}, s.psPaths(operands[1:])...), in)
		}
	case "set-location", "cd", "sl", "chdir", "push-location":
		return as("cd", "--")
	case "copy-item", "cp", "copy", "cpi", "move-item", "mv", "move", "mi", "rename-item", "ren":
		operands = append(operands, args.Values("-destination", "-newname")...)
		return as(map[bool]string{true: "cp", false: "mv"}[name[0] == 'c'], "--")
	case "set-content", "add-content", "ac", "out-file", "tee-object", "clear-content", "clc", "new-item", "ni":
		s.psWrite(name, args, operands, in)
	case "write-output", "write-host", "echo":
		return s.emit(strings.Join(args.Operands, " ") + "\n")
	case "invoke-expression", "iex":
		return s.powerShell(strings.Join(words[1:], " "))
	case "select-object", "select", "where-object", "sort-object", "out-string", "format-list", "format-table":
		return in
	default:
		if len(words) == 1 && (strings.ContainsAny(name, " \n=") || !isKnown(name)) {
			return s.emit(words[0] + "\n") // a string on its own is output
		}
		return s.run(words, in)
	}
	return stream{}
}

// fromCmd respells the arguments of cmd.exe, whose file commands are all aliases in PowerShell.
func fromCmd(args []string) string {
	words := strings.Fields(strings.Join(args, " "))
	for i, word := range words {
		if strings.EqualFold(word, "/s") {
			words[i] = "-Recurse"
		} else if len(word) == 2 && word[0] == '/' {
			words[i] = ""
		}
	}
	return strings.Join(words, " ")
}

func (s *shell) psList(args argv.Args, operands []string) stream {
	if len(operands) > 0 && strings.HasPrefix(strings.ToLower(operands[0]), "env:") {
		return s.environment()
	}
	find := []string{s.psPath(cmp.Or(argv.Args{Operands: operands}.Operand(0), ".")), "-mindepth", "1"}
	if !args.Has("-recurse") {
		find = append(find, "-maxdepth", "1")
	}
	if strings.Contains(find[0], "*") {
		return lines(s.psPaths(find[:1]))
	}
	return s.findFiles(append(find, "-iname", cmp.Or(args.Value("-filter", "-include"), "*")))
}

func (s *shell) psWrite(name string, args argv.Args, operands []string, content stream) {
	if len(operands) == 0 {
		return
	}
	path := s.psPath(operands[0])
	if values := append(args.Values("-value"), operands[1:]...); len(values) > 0 {
		content = s.emit(strings.Join(values, "\n") + "\n")
	} else if argv.Listed("clear-content clc new-item ni", name) {
		content = literal("")
	}
	switch {
	case strings.EqualFold(args.Value("-itemtype"), "directory"):
		s.makeDir(path)
	case name[0] == 'n' && !args.Has("-force") && s.exists(path):
	case name[0] == 'a' || args.Has("-append"):
		s.appendTo(path, content, name)
	default:
		s.write(path, content, name)
	}
}
