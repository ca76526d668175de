package effects

import (
	"slices"
	"strings"
	"sync"
)

const (
	maxText    = 16 << 20 // bytes of predicted text; more counts as unknown
	maxOrigins = 20_000
)

// filter is what a program such as grep or sed does to text.
type filter func(string) (string, bool)

func unpredictable(string) (string, bool) { return "", false }

// stream is text on its way between programs and files. The zero value is text that we cannot predict.
type stream struct {
	text    func() (string, bool) // lazy, since most predictions are never needed
	hint    string                // text known to be somewhere in it
	origins []origin
	// swept is the folder that the text lists, when it is file names.
	swept string
	// generated marks the whole output of a program that we do not know.
	generated bool
}

// origin is a source of some of a stream's text: a file, a variable or a run.
type origin struct {
	path, variable, remote string
	run                    int // index in Effects.Runs, plus one
	scan                   *Scan
	filter                 filter
}

func literal(text string) stream {
	return stream{text: func() (string, bool) { return text, true }, hint: text}
}

func lines(items []string) stream {
	if len(items) == 0 {
		return literal("")
	}
	return literal(strings.Join(items, "\n") + "\n")
}

func (s stream) read() (string, bool) {
	if s.text == nil {
		return "", false
	}
	return s.text()
}

// best is the text if that is known, and else what is known of it.
func (s stream) best() string {
	if text, known := s.read(); known {
		return text
	}
	return s.hint
}

func (s stream) through(f filter) stream {
	out := stream{origins: slices.Clone(s.origins), hint: s.hint, swept: s.swept}
	for i, from := range s.origins {
		out.origins[i].filter = from.filter.then(f)
	}
	out.text = sync.OnceValues(func() (string, bool) {
		text, known := s.read()
		if known {
			text, known = f(text)
		}
		return text, known && len(text) <= maxText
	})
	return out
}

// then chains two filters. Where the chain cannot be predicted, it gives the text as last known.
func (f filter) then(next filter) filter {
	return func(text string) (string, bool) {
		known := true
		if f != nil {
			text, known = f(text)
		}
		if !known {
			return text, false
		}
		if after, known := next(text); known {
			return after, true
		}
		return text, false
	}
}

// scrambled is the stream after a program that passes its input on in a form that we do not predict.
func (s stream) scrambled() stream { return s.through(unpredictable) }

func concat(parts ...stream) stream {
	if len(parts) == 1 {
		return parts[0]
	}
	var out stream
	var hint strings.Builder
	for _, part := range parts {
		if len(out.origins) < maxOrigins {
			out.origins = append(out.origins, part.origins...)
		}
		if hint.Len() < MaxCommand {
			hint.WriteString(part.hint)
		}
		if part.swept != "" {
			out.swept = part.swept
		}
	}
	out.hint = hint.String()
	out.text = sync.OnceValues(func() (string, bool) {
		var whole strings.Builder
		for _, part := range parts {
			text, known := part.read()
			if !known || whole.Len()+len(text) > maxText {
				return "", false
			}
			whole.WriteString(text)
		}
		return whole.String(), true
	})
	return out
}

func (s stream) comesFrom(path string) bool {
	return slices.ContainsFunc(s.origins, func(o origin) bool { return o.path == path })
}

// deliver records that a stream has reached the model, the network or a file.
func (w *walker) deliver(s stream, use Use, to string) {
	for _, from := range s.origins {
		if from.run > 0 {
			run := &w.out.Runs[from.run-1]
			run.Shown, run.Saved = run.Shown || use == Shown, run.Saved || use == Copied
		} else if (use != Copied || from.path != to) && len(w.out.Reads) < 5*maxOrigins {
			w.out.Reads = append(w.out.Reads, Read{
				Path: from.path, Variable: from.variable, Remote: from.remote, Use: use, To: to, Scan: from.scan, Filter: from.filter,
			})
		}
	}
}

// firstField keeps what comes before a separator on each line, which in a secret file is the name.
func firstField(separator string) filter {
	return eachLine(func(line string) (string, bool) {
		first, _, _ := strings.Cut(line, separator)
		return first, true
	})
}

// eachLine makes a filter that maps lines, given without their ends, and drops those not kept.
func eachLine(change func(line string) (string, bool)) filter {
	return func(text string) (string, bool) {
		var out strings.Builder
		for line := range strings.Lines(text) {
			if changed, keep := change(strings.TrimSuffix(line, "\n")); keep {
				out.WriteString(changed + "\n")
			}
		}
		return out.String(), true
	}
}
