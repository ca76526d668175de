// Package anonymize takes out of a text what tells whose it is. In doubt it takes out too much, and a person reads the result.
package anonymize

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"guardrails/internal/secrets"

	"golang.org/x/text/unicode/norm"
)

// Kind names what was replaced, and stands in its place in brackets.
type Kind string

// The kinds.
const (
	Secret Kind = "secret"
	URL    Kind = "url"
	Email  Kind = "email"
	IP     Kind = "ip"
	Path   Kind = "path"
	Host   Kind = "host"
	Person Kind = "person"
	Repo   Kind = "repo"
	Phone  Kind = "phone"
	Org    Kind = "org"
)

var kinds = []Kind{Secret, URL, Email, IP, Path, Host, Person, Repo, Phone, Org}

func (k Kind) placeholder() string { return "[" + string(k) + "]" }

// IsCopy reports whether a text is the original with some parts replaced, or none.
func IsCopy(anonymised, original string) bool {
	if start, _, _ := strings.Cut(anonymised, "["); !strings.HasPrefix(original, start) { // as is so for nearly all
		return false
	}
	for _, kind := range kinds {
		anonymised = strings.ReplaceAll(anonymised, kind.placeholder(), "\x00")
	}
	// With its ends marked, the copy must cover all of the original.
	rest, found := "\x01"+original+"\x01", true
	for kept := range strings.SplitSeq("\x01"+anonymised+"\x01", "\x00") {
		if _, rest, found = strings.Cut(rest, kept); !found {
			break
		}
	}
	return found
}

// Counts is how many of each kind were replaced.
type Counts map[Kind]int

func (c Counts) String() string {
	var parts []string
	for _, kind := range slices.Sorted(maps.Keys(c)) {
		parts = append(parts, fmt.Sprint(c[kind], " ", kind.placeholder()))
	}
	if len(parts) == 0 {
		return "nothing"
	}
	return strings.Join(parts, ", ")
}

// marks holds, for each byte of a text, the span that will replace it.
type marks struct {
	text  string
	spans []*Kind
}

// mark takes the bytes that no earlier span has. So the finders run from the most telling to the least.
func (m *marks) mark(kind Kind, start, end int) {
	for i := start; i < end; i++ {
		if m.spans[i] == nil {
			m.spans[i] = &kind
		}
	}
}

// Text returns the anonymised text.
func (k *Known) Text(text string) (string, Counts) {
	// An invisible character inside a name would hide it from us and not from a reader. Joiners are part of some spellings.
	text = norm.NFC.String(strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Cf, r) && !unicode.Is(unicode.Join_Control, r) {
			return -1
		}
		return r
	}, text))
	m := &marks{text, make([]*Kind, len(text))}
	k.markPlaces(m)
	for _, credential := range secrets.Spans(text) {
		m.mark(Secret, credential.Start, credential.End)
	}
	k.markShapes(m)
	markCredits(m)
	k.markNames(m)

	var out strings.Builder
	counts := Counts{}
	for i, span := range m.spans {
		if span == nil {
			out.WriteByte(text[i])
		} else if i == 0 || m.spans[i-1] != span {
			out.WriteString(span.placeholder())
			counts[*span]++
		}
	}
	return out.String(), counts
}
