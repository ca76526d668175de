package effects

import (
	"slices"
	"strings"

	"guardrails/internal/argv"
)

func interpreter(name string) program {
	of := func(lang language, spec argv.Spec) program {
		return program{spec: spec, apply: func(c *command) stream { return c.interpret(lang) }}
	}
	switch strings.TrimRight(name, "0123456789.") {
	case "python", "pypy", "py":
		return of(python, inOrder("-c -m -W -X"))
	case "node", "nodejs", "tsx", "ts-node", "deno":
		return of(javascript, inOrder("-e -p -r --eval --print --require --input-type --env-file"))
	case "ruby":
		return of(ruby, argv.Spec{Valued: "-e -r -I", Attached: "-i -F", InOrder: true})
	case "perl":
		return of(perl, argv.Spec{Valued: "-e -E -I", Attached: "-i -M -m -F", InOrder: true})
	case "php":
		return of(perl, inOrder("-r -d"))
	case "cmd":
		return program{apply: func(c *command) stream { return c.subshell().powerShell(fromCmd(c.args)) }}
	case "pwsh", "powershell":
		return program{apply: (*command).powerShellProgram}
	}
	return program{}
}

func (c *command) interpret(lang language) stream {
	if lang == python && c.Has("-m") {
		module := c.Value("-m")
		if module == "json.tool" {
			return c.input(c.Operands).scrambled()
		}
		return c.runPackage(c.args[max(slices.Index(c.args, module), 0):])
	}
	c.anything()
	codeOptions := [...][]string{python: {"-c"}, javascript: {"-e", "-p", "--eval", "--print"}, ruby: {"-e"}, perl: {"-e", "-E", "-r"}}[lang]
	code, operands := strings.Join(c.Values(codeOptions...), "\n"), c.Operands
	switch {
	case lang >= ruby && c.Has("-p", "-n", "-i"):
		return c.lineEditor(code)
	case code != "":
	case c.name == "deno" && c.Operand(0) == "eval":
		code = c.Operand(len(operands) - 1)
	case len(operands) == 0 || operands[0] == "-":
		code, operands = c.in.best(), c.From(1)
	default:
		located, _ := c.locate(operands[0], true)
		if code, operands = c.files[located].content.best(), c.From(1); c.files[located].content.comesFrom(located) || code == "" {
			return c.anything()
		}
	}
	if !c.spend(len(code)) {
		return stream{}
	}
	r := &reader{shell: c.subshell(), lang: lang, by: c.name, in: c.in, operands: operands, names: map[string]value{}, tokens: tokenize(code, lang)}
	r.load(c.Values("--env-file")...)
	if last := r.statements(); lang == javascript && c.Has("-p", "--print") {
		r.printed = append(r.printed, last.content)
	}
	return concat(append(r.printed, stream{})...)
}

// lineEditor is perl -pe and its like, whose substitutions read as sed's do.
func (c *command) lineEditor(code string) stream {
	converted := code
	for _, digit := range "123456789" {
		converted = strings.NewReplacer("${"+string(digit)+"}", `\`+string(digit), "$"+string(digit), `\`+string(digit)).Replace(converted)
	}
	if !strings.Contains(converted, "$&") {
		converted = strings.ReplaceAll(converted, "&", `\&`)
	}
	script := parseSed(strings.ReplaceAll(converted, "$&", "&"), fromExtended)
	plain := !slices.ContainsFunc(script.steps, func(step sedStep) bool { return step.verb != 's' || strings.Contains(step.expr, `\n`) })
	if !plain {
		script.added = unescapeSed(code, false)
	}
	script.understood = script.understood && plain && c.Has("-p") && !c.Has("-0")
	return c.editStream(script, c.Operands, c.Has("-i"))
}

// value is what an expression is known to be.
type value struct {
	content stream
	// name is the last name in the expression, such as rmtree in shutil.rmtree, and owner the one before.
	name, owner string
	// file is set for a path object or an open file.
	file     string
	items    []value
	imported bool    // under another name, with as
	receiver *value  // of a method that is about to be called
	head     *stream // the first of the parts that split made
}

// reader follows the plain file operations in a script, and skips what it does not understand.
type reader struct {
	*shell
	lang     language
	by       string
	in       stream
	operands []string
	tokens   []token
	names    map[string]value
	printed  []stream
}

func (r *reader) peek(n int) token {
	if n < len(r.tokens) {
		return r.tokens[n]
	}
	return token{}
}

func (r *reader) next() token {
	first := r.peek(0)
	r.tokens = r.tokens[min(1, len(r.tokens)):]
	return first
}

func (r *reader) take(kind tokenKind, text string) bool {
	found := r.peek(0) == token{kind, text}
	if found {
		r.next()
	}
	return found
}

func (r *reader) statements() (last value) {
	for len(r.tokens) > 0 {
		if !r.take(symbol, ";") {
			last = r.expression()
		}
	}
	return last
}

// str is a value as text: a path, or a stand-in if it is not known.
func (r *reader) str(v value) string {
	if v.file != "" {
		return v.file
	}
	if text, known := v.content.read(); known {
		return text
	}
	return r.unknown("<"+strings.TrimPrefix(v.name+">", ">"), v.content.origins...)
}

func (r *reader) expression() value {
	defer r.leave()
	if !r.enter() {
		r.tokens = nil
		return value{}
	}
	if name := r.peek(0); name.kind == identifier {
		if operator := r.peek(1); operator == (token{symbol, "="}) || operator == (token{symbol, "+="}) {
			r.tokens = r.tokens[2:]
			assigned := r.expression()
			if operator.text == "+=" {
				assigned = value{content: concat(r.names[name.text].content, assigned.content)}
			}
			r.names[name.text] = assigned
			return assigned
		}
		if name.text == "for" && r.loop() {
			return value{}
		}
	}
	left := r.postfix(r.primary())
	for {
		switch {
		case r.take(symbol, "+") || r.lang == perl && r.take(symbol, "."):
			left = value{content: concat(left.content, r.postfix(r.primary()).content)}
		case left.file != "" && r.take(symbol, "/"):
			left = value{file: joinPath(left.file, r.str(r.postfix(r.primary())))}
		case r.take(identifier, "as"):
			left.imported = left.name != ""
			r.names[r.next().text] = left
		default:
			return left
		}
	}
}

// loop binds the variable of "for x in items" to all the items at once.
func (r *reader) loop() bool {
	for i := 2; i <= 4; i++ {
		if r.peek(i) == (token{identifier, "in"}) || r.peek(i) == (token{identifier, "of"}) {
			name := r.peek(i - 1).text
			r.tokens = r.tokens[i+1:]
			all := r.expression()
			r.names[name] = value{content: stream{origins: all.content.origins}, items: all.items, name: name}
			return true
		}
	}
	return false
}

// bindComprehension looks ahead in [f(x) for x in items], which names its variable last.
func (r *reader) bindComprehension() {
	all, open := r.tokens, 0
	for i, ahead := range all[:min(len(all), 40)] {
		switch {
		case ahead.kind == symbol && strings.ContainsAny(ahead.text, "([{"):
			open++
		case ahead.kind == symbol && strings.ContainsAny(ahead.text, ")]}"):
			if open--; open < 0 {
				return
			}
		case open == 0 && i > 0 && r.lang == python && ahead == token{identifier, "for"}:
			r.tokens = all[i:]
			r.loop()
			r.tokens = all
			return
		}
	}
}

func joinPath(dir, name string) string {
	if strings.HasPrefix(name, "/") || dir == "" {
		return name
	}
	return dir + "/" + name
}

func (r *reader) primary() value {
	switch first := r.next(); first.kind {
	case quoted:
		return value{content: r.emit(first.text)}
	case template:
		return r.interpolate(first.text)
	case backquoted:
		return value{content: r.subshell().script(first.text, stream{})}
	case identifier:
		if known, ok := r.names[first.text]; ok && (known.file != "" || known.items != nil || known.content.text != nil || known.content.origins != nil) {
			return known
		}
		if imported := r.names[first.text]; imported.imported {
			return imported
		}
		return r.named(value{name: first.text})
	default:
		if closer, ok := map[string]string{"(": ")", "[": "]", "{": "}"}[first.text]; ok {
			items := r.list(closer)
			if closer == ")" && len(items) == 1 {
				return items[0]
			}
			return value{items: items, content: derived(items...)}
		}
	}
	return value{}
}

// interpolate fills in the expressions of an f-string or a template.
func (r *reader) interpolate(text string) value {
	opener := [...]string{python: "{", javascript: "${", ruby: "#{", perl: "${"}[r.lang]
	if r.lang == perl {
		text = strings.ReplaceAll(text, "$ENV{HOME}", r.env.Home)
	}
	var parts []stream
	for {
		before, rest, found := strings.Cut(text, opener)
		code, after, closed := strings.Cut(rest, "}")
		if !found || !closed {
			return value{content: concat(append(parts, r.emit(text))...)}
		}
		outer := r.tokens
		r.tokens = tokenize(code, r.lang)
		inner := r.statements()
		if inner.file != "" && inner.content.origins == nil {
			inner.content = literal(inner.file)
		}
		r.tokens, text, parts = outer, after, append(parts, r.emit(before), inner.content)
	}
}

// list reads expressions up to a closing bracket. A keyword argument or a key keeps its name.
func (r *reader) list(closer string) []value {
	items := []value{}
	r.bindComprehension()
	for len(r.tokens) > 0 && !r.take(symbol, closer) {
		if r.take(symbol, ",") || r.take(symbol, ";") {
			continue
		}
		items = append(items, r.expression())
	}
	return items
}

func (r *reader) postfix(v value) value {
	for {
		switch {
		case r.peek(0) == token{symbol, "."} && r.peek(1).kind == identifier && (r.lang != perl || v.name != "" && v.content.text == nil):
			receiver := v
			r.next()
			v = r.named(value{name: r.next().text, owner: v.name, receiver: &receiver, content: derived(v)})
		case r.take(symbol, "("):
			v = r.invoke(v, r.list(")"))
		case r.take(symbol, "["):
			v = r.index(v, r.list("]"))
		default:
			return v
		}
	}
}

// named gives meaning to a name that is not followed by parentheses.
func (r *reader) named(v value) value {
	switch next := r.peek(0); {
	case v.owner == "env" && next.text != "(":
		return value{content: r.emit(variables{shell: r.shell}.Get(v.name).Str)}
	case v.name == "environ" || v.name == "env" && v.owner == "process" || v.name == "ENV":
		v.content = r.environment()
	case v.name == "stdin":
		v.content = r.in
	case v.name == "name" && v.receiver != nil && v.receiver.file != "" && r.files[v.receiver.file].content.text != nil:
		return *v.receiver // a temp file's name is its path
	case v.name == "parent" && v.receiver != nil && v.receiver.file != "":
		return value{file: v.receiver.file + "/.."}
	case r.lang >= ruby && (next.kind > endOfCode && next.kind < symbol || next.text == "<") && !argv.Listed("my if do or and unless", v.name):
		var args []value // a call without parentheses
		for len(args) == 0 || r.take(symbol, ",") {
			r.take(symbol, "<")
			args = append(args, r.expression())
		}
		return r.invoke(v, args)
	}
	return v
}

func (r *reader) index(v value, keys []value) value {
	switch {
	case len(keys) != 1:
	case v.head != nil && keys[0].name == "0":
		return value{content: *v.head}
	case v.name == "environ" || v.name == "env" || v.name == "ENV":
		return value{content: r.emit(variables{shell: r.shell}.Get(r.str(keys[0])).Str)}
	case v.name == "argv" && len(keys[0].name) == 1 && int(keys[0].name[0]-'1') < len(r.operands):
		return value{content: r.emit(r.operands[keys[0].name[0]-'1'])}
	}
	return value{content: derived(v)}
}

// derived is text that was computed, in a way that we do not follow, from some values.
func derived(values ...value) stream {
	parts := make([]stream, len(values))
	for i, v := range values {
		parts[i] = v.content
	}
	return concat(parts...).scrambled()
}
