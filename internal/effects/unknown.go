package effects

import "strings"

// A value that only running the command would tell is one private-use rune, so that it survives quoting,
// splitting and trimming like any other text. The rune indexes walker.unknowns.
const (
	firstUnknown = 0xF0000
	lastUnknown  = 0xFFFFD
)

type unknown struct {
	source  string
	origins []origin
}

func isUnknownRune(r rune) bool { return r >= firstUnknown && r <= lastUnknown }

func isKnown(text string) bool { return !strings.ContainsFunc(text, isUnknownRune) }

// unknown returns a stand-in for the value of some source text.
func (w *walker) unknown(source string, origins ...origin) string {
	if firstUnknown+len(w.unknowns) <= lastUnknown {
		if len(source) > 200 {
			source = strings.ToValidUTF8(source[:200], "") + "…"
		}
		w.unknowns = append(w.unknowns, unknown{source, origins})
	}
	return string(rune(firstUnknown + len(w.unknowns) - 1))
}

func (w *walker) lookUp(r rune) (unknown, bool) {
	if i := int(r - firstUnknown); isUnknownRune(r) && i < len(w.unknowns) {
		return w.unknowns[i], true
	}
	return unknown{}, false
}

func (w *walker) unknownsIn(text string) []unknown {
	var found []unknown
	for _, r := range text {
		if entry, ok := w.lookUp(r); ok {
			found = append(found, entry)
		}
	}
	return found
}

// spell puts the source text back in place of each stand-in.
func (w *walker) spell(text string) string {
	if isKnown(text) {
		return text
	}
	var spelled strings.Builder
	for _, r := range text {
		if entry, ok := w.lookUp(r); ok {
			spelled.WriteString(entry.source)
		} else {
			spelled.WriteRune(r)
		}
	}
	return spelled.String()
}

// emit turns expanded text into a stream that remembers where its unknown parts came from.
func (w *walker) emit(text string) stream {
	out := literal(text)
	for _, entry := range w.unknownsIn(text) {
		if len(out.origins) < maxOrigins {
			out.origins = append(out.origins, entry.origins...)
		}
	}
	return out
}
