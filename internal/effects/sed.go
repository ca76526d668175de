package effects

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

func (c *command) sed() stream {
	scripts, files := c.Values("-e", "--expression"), c.Operands
	inPlace := c.Has("-i", "-I", "--in-place")
	// BSD sed takes the backup suffix as an argument of its own.
	if inPlace && len(files) > 1 && (files[0] == "" || files[0] == ".bak" && !c.exists(files[0])) {
		files = files[1:]
	}
	if len(scripts) == 0 && !c.Has("-f", "--file") && len(files) > 0 {
		scripts, files = files[:1], files[1:]
	}
	convert := fromBasic
	if c.Has("-E", "-r", "--regexp-extended") {
		convert = fromExtended
	}
	script := parseSed(strings.Join(scripts, "\n"), convert)
	script.quiet = c.Has("-n", "--quiet", "--silent")
	script.understood = script.understood && !c.Has("-f", "--file", "-z", "--null-data")
	c.opaque = c.opaque || script.escapes || c.Has("-f", "--file")
	return c.editStream(script, files, inPlace)
}

func (c *command) sd() stream {
	expr := c.Operand(0)
	if c.Has("-F", "-s", "--fixed-strings") {
		expr = regexp.QuoteMeta(expr)
	}
	script := &sedScript{understood: !c.Has("-f", "-n"), added: c.Operand(1), steps: []sedStep{{verb: 's', expr: expr, text: c.Operand(1), all: true}}}
	return c.editStream(script, c.From(2), len(c.Operands) > 2 && !c.Has("-p", "--preview"))
}

// editStream applies a script to files in place, or else returns what it prints.
func (c *command) editStream(script *sedScript, files []string, inPlace bool) stream {
	edit := func(in stream) stream {
		out := in.through(script.run)
		out.hint += script.added
		return out
	}
	if !inPlace {
		return edit(c.input(files))
	}
	c.changes = true
	for _, name := range files {
		c.write(name, edit(c.open(name)), c.name)
	}
	return literal("")
}

// sedScript is the everyday part of sed: addresses, blocks, and the commands s, d, p, a, i, c and q.
type sedScript struct {
	steps []sedStep
	added string // the text that it can put in
	// escapes means that it may write files or run commands of its own.
	quiet, understood, escapes bool
	compiled                   sync.Map
}

type sedStep struct {
	from, to    sedAddress
	negated     bool
	verb        byte
	expr, text  string
	all, prints bool
	end         int // of a block, as an index in steps
}

// sedAddress is a line number, -1 for the last line, an offset from the start of a range, or an expression.
type sedAddress struct {
	line, offset int
	expr         string
}

type sedParser struct {
	rest    string
	convert func(string) string
	script  *sedScript
}

func parseSed(source string, convert func(string) string) *sedScript {
	p := sedParser{rest: source, convert: convert, script: &sedScript{understood: isKnown(source)}}
	var open []int
	for {
		if p.rest = strings.TrimLeft(p.rest, " \t\n;"); p.rest == "" {
			p.script.understood = p.script.understood && len(open) == 0
			return p.script
		}
		step := p.step()
		switch {
		case step.verb == '{':
			open = append(open, len(p.script.steps))
		case step.verb == '}' && len(open) > 0:
			p.script.steps[open[len(open)-1]].end, open = len(p.script.steps), open[:len(open)-1]
		}
		p.script.steps = append(p.script.steps, step)
	}
}

func (p *sedParser) take(prefix string) bool {
	rest, found := strings.CutPrefix(strings.TrimLeft(p.rest, " "), prefix)
	if found {
		p.rest = rest
	}
	return found
}

func (p *sedParser) span(chars string) string {
	rest := strings.TrimLeft(p.rest, chars)
	taken := p.rest[:len(p.rest)-len(rest)]
	p.rest = rest
	return taken
}

// until returns the text before a delimiter, in which an escaped delimiter stands for itself.
func (p *sedParser) until(delimiter byte) string {
	var text strings.Builder
	for i := 0; i < len(p.rest); i++ {
		if p.rest[i] == delimiter {
			p.rest = p.rest[i+1:]
			return text.String()
		}
		if p.rest[i] == '\\' && i+1 < len(p.rest) {
			if i++; p.rest[i] != delimiter {
				text.WriteByte('\\')
			}
		}
		text.WriteByte(p.rest[i])
	}
	p.rest = ""
	return text.String()
}

func (p *sedParser) address() (address sedAddress) {
	switch {
	case p.take("$"):
		address.line = -1
	case p.take("/"):
		if address.expr = p.convert(p.until('/')); p.take("I") {
			address.expr = "(?i)" + address.expr
		}
	case p.take("+"):
		address.offset, _ = strconv.Atoi(p.span("0123456789"))
	default:
		digits := p.span("0123456789")
		address.line, _ = strconv.Atoi(digits)
		if digits != "" && address.line == 0 {
			address.line = 1
		}
	}
	return address
}

func (p *sedParser) step() (step sedStep) {
	if step.from = p.address(); p.take(",") {
		step.to = p.address()
	}
	step.negated = p.take("!")
	if p.span(" "); p.rest == "" {
		p.script.understood = false
		return step
	}
	step.verb, p.rest = p.rest[0], p.rest[1:]
	switch step.verb {
	case 'd', 'p', 'q', '{', '}':
	case 's':
		p.substitution(&step)
	case 'a', 'i', 'c':
		p.span(" ")
		if p.take(`\`) {
			p.span("\n")
		}
		step.text = unescapeSed(p.until('\n'), false)
		p.script.added += step.text + "\n"
	default:
		p.script.understood = false
		p.script.escapes = p.script.escapes || strings.IndexByte("wWe", step.verb) >= 0
	}
	return step
}

func (p *sedParser) substitution(step *sedStep) {
	if p.rest == "" {
		p.script.understood = false
		return
	}
	delimiter := p.rest[0]
	p.rest = p.rest[1:]
	step.expr = p.convert(p.until(delimiter))
	replacement := p.until(delimiter)
	step.text = unescapeSed(replacement, true)
	p.script.added += unescapeSed(replacement, false) + "\n"
	flags := p.span("gpiIm0123456789")
	step.all, step.prints = strings.Contains(flags, "g"), strings.Contains(flags, "p")
	if step.expr == "" || strings.ContainsAny(flags, "0123456789") {
		p.script.understood = false
	}
	if strings.ContainsAny(flags, "iI") {
		step.expr = "(?i)" + step.expr
	}
}

// unescapeSed resolves escapes. With groups, the result is a template for regexp.Expand.
func unescapeSed(text string, groups bool) string {
	var out strings.Builder
	for i := 0; i < len(text); i++ {
		char, escaped := text[i], text[i] == '\\' && i+1 < len(text)
		if escaped {
			i++
			char = text[i]
		}
		switch {
		case escaped && char == 'n':
			out.WriteByte('\n')
		case escaped && char == 't':
			out.WriteByte('\t')
		case groups && escaped && char >= '0' && char <= '9':
			out.WriteString("${" + string(char) + "}")
		case groups && !escaped && char == '&':
			out.WriteString("${0}")
		case groups && char == '$':
			out.WriteString("$$")
		default:
			out.WriteByte(char)
		}
	}
	return out.String()
}

func (s *sedScript) regexp(expr string) *regexp.Regexp {
	cached, seen := s.compiled.Load(expr)
	if !seen {
		cached, _ = regexp.Compile(expr)
		s.compiled.Store(expr, cached)
	}
	re, _ := cached.(*regexp.Regexp)
	return re
}

// sedRun is one pass of a script over a text.
type sedRun struct {
	*sedScript
	out        strings.Builder
	started    []int // for each step, the line on which its open range began
	number     int
	last, quit bool
}

func (s *sedScript) run(text string) (string, bool) {
	broken := func(step sedStep) bool {
		return s.regexp(step.expr) == nil || s.regexp(step.from.expr) == nil || s.regexp(step.to.expr) == nil
	}
	if !s.understood || len(s.steps)*len(text) > 16*maxText || slices.ContainsFunc(s.steps, broken) {
		return "", false
	}
	r := sedRun{sedScript: s, started: make([]int, len(s.steps))}
	done := 0
	for line := range strings.Lines(text) {
		done += len(line)
		r.number, r.last = r.number+1, done == len(text)
		if !r.line(strings.TrimSuffix(line, "\n")) {
			return "", false
		}
		if r.quit {
			break
		}
	}
	if !strings.HasSuffix(text, "\n") {
		return strings.TrimSuffix(r.out.String(), "\n"), true
	}
	return r.out.String(), true
}

// line reports false when the text has grown past the limit.
func (r *sedRun) line(line string) bool {
	after, deleted := "", false
	for i := 0; i < len(r.steps) && !deleted && !r.quit; i++ {
		step := r.steps[i]
		if r.selects(i, line) == step.negated {
			i = max(i, step.end)
			continue
		}
		switch step.verb {
		case 's':
			var fits bool
			if line, fits = r.substitute(step, line); !fits {
				return false
			}
		case 'p':
			r.out.WriteString(line + "\n")
		case 'a':
			after += step.text + "\n"
		case 'i', 'c':
			if step.verb == 'i' || r.started[i] == 0 {
				r.out.WriteString(step.text + "\n")
			}
		}
		deleted, r.quit = step.verb == 'd' || step.verb == 'c', step.verb == 'q'
	}
	if !deleted && !r.quiet {
		r.out.WriteString(line + "\n")
	}
	r.out.WriteString(after)
	return r.out.Len() <= maxText
}

func (r *sedRun) substitute(step sedStep, line string) (string, bool) {
	re, count := r.regexp(step.expr), 1
	if step.all {
		count = -1
	}
	var out []byte
	done := 0
	matches := re.FindAllStringSubmatchIndex(line, count)
	for _, match := range matches {
		if out = re.ExpandString(append(out, line[done:match[0]]...), step.text, line, match); len(out) > MaxCommand {
			return "", false
		}
		done = match[1]
	}
	if line = string(out) + line[done:]; step.prints && len(matches) > 0 {
		r.out.WriteString(line + "\n")
	}
	return line, true
}

func (r *sedRun) selects(i int, line string) bool {
	step := r.steps[i]
	matches := func(a sedAddress) bool {
		return a.line == r.number || a.line == -1 && r.last || a.expr != "" && r.regexp(a.expr).MatchString(line)
	}
	switch {
	case step.from == sedAddress{}:
		return true
	case r.started[i] > 0:
		if matches(step.to) || step.to.offset > 0 && r.number >= r.started[i]+step.to.offset {
			r.started[i] = 0
		}
		return true
	case !matches(step.from):
		return false
	case step.to != sedAddress{} && (step.to.line <= 0 || step.to.line > r.number):
		r.started[i] = r.number
	}
	return true
}
