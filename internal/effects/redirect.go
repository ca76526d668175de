package effects

import (
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// output is a file that a statement's redirect opens.
type output struct {
	name            string
	stdout, appends bool
}

// redirects returns a statement's input and the files that it writes.
func (s *shell) redirects(redirs []*syntax.Redirect, in stream) (stream, []output) {
	var outputs []output
	for _, redir := range redirs {
		stdout := redir.N == nil || redir.N.Value == "1"
		switch redir.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			in = s.emit(s.heredoc(redir))
		case syntax.WordHdoc:
			in = s.emit(s.word(redir.Word) + "\n")
		case syntax.RdrIn, syntax.RdrInOut:
			in = s.open(s.target(redir.Word))
			s.changes = s.changes || redir.Op == syntax.RdrInOut
		case syntax.DplIn:
		case syntax.DplOut:
			name := s.target(redir.Word)
			if strings.Trim(name, "0123456789-") != "" {
				outputs = append(outputs, output{name: name, stdout: true})
			} else if name == "2" && stdout {
				outputs = append(outputs, output{name: "/dev/stderr", stdout: true})
			}
		default:
			file := output{s.target(redir.Word), stdout, strings.Contains(redir.Op.String(), ">>")}
			if outputs = append(outputs, file); !file.appends {
				s.write(file.name, literal(""), ">") // before the program can read it
			}
		}
	}
	return in, outputs
}

// target is absolute, since the statement may change folder before its output is stored.
func (s *shell) target(word *syntax.Word) string {
	fields := s.fields([]*syntax.Word{word})
	if len(fields) == 0 || fields[0] == "" {
		return ""
	}
	if strings.Trim(fields[0], "0123456789-") == "" {
		return fields[0]
	}
	return s.join(fields[0])
}

func (s *shell) heredoc(redir *syntax.Redirect) string {
	if redir.Hdoc == nil {
		return ""
	}
	text := redir.Hdoc.Lit()
	if delimiter := redir.Word.Lit(); delimiter != "" && !strings.Contains(delimiter, `\`) {
		text = s.expandWith(expand.Document, redir.Hdoc)
	}
	if redir.Op == syntax.DashHdoc {
		all := strings.Split(text, "\n")
		for i, line := range all {
			all[i] = strings.TrimLeft(line, "\t")
		}
		text = strings.Join(all, "\n")
	}
	return text
}

// route stores a statement's output, and returns what is left for the pipe or the terminal.
func (s *shell) route(out stream, outputs []output) stream {
	last := -1
	for i, file := range outputs {
		if file.stdout {
			last = i
		}
	}
	for i, file := range outputs {
		var content stream
		if i == last {
			content, out = out, literal("")
		}
		if file.appends {
			s.appendTo(file.name, content, ">")
			continue
		}
		s.write(file.name, content, ">")
	}
	return out
}
