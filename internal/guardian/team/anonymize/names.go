package anonymize

import (
	"path"
	"strings"
	"unicode"
	"unicode/utf8"

	"guardrails/internal/argv"
	"guardrails/internal/guardian/page"
)

// Facts are what a repository knows of itself.
type Facts struct {
	People     []string // names, addresses, or both as "NAME <ADDRESS>"
	Remotes    []string
	Repos      []string
	Files      []string // from the root
	Host, Root string   // of this machine
}

// Known is Facts, ready to look up.
type Known struct {
	// names has each by its page.Key, so that acme-billing also finds "Acme Billing" and AcmeBillingClient.
	names   map[string]name
	folders map[string]bool
	root    string
}

type name struct {
	kind Kind
	// alsoWord is found only with a capital, as "Will" is and "will" is not.
	alsoWord bool
}

const (
	// notNames stand in authors' names and addresses, and in remotes, without telling of anyone.
	notNames = "the and bot dev ops git github gitlab noreply root admin user users test tests team info mail main master action actions build " +
		"release deploy support contact hello example localhost maintainers van von der den del dos das com org net www scm src repo repos home tmp srv"
	alsoWords = "will mark bill may can pat rob sue art max ray grant chase drew frank page long young white black brown green king hall wood " +
		"field cook west north south day price rich min jun guy hope read case key lock post set luz rosa dias campos costa"
	maxWords = 8 // in a name
)

// New prepares the facts.
func New(f Facts) *Known {
	k := &Known{names: map[string]name{}, folders: map[string]bool{}}
	if len(f.Root) > 1 {
		k.root = f.Root
	}
	for _, person := range f.People {
		for part := range strings.SplitSeq(strings.TrimSuffix(person, ">"), "<") {
			own, _, _ := strings.Cut(part, "@")
			k.add(Person, own)
			for piece := range strings.FieldsFuncSeq(own, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsMark(r) && r != '\'' }) {
				k.add(Person, piece)
			}
		}
	}
	machine, _, _ := strings.Cut(f.Host, ".")
	k.add(Host, machine)
	for _, remote := range f.Remotes {
		// These are the repository and its owner or, with no owner, its host.
		parts := strings.FieldsFunc(strings.TrimSuffix(strings.TrimRight(remote, "/"), ".git"), func(r rune) bool { return strings.ContainsRune(`/\:@`, r) })
		for _, part := range parts[max(0, len(parts)-2):] {
			k.add(Repo, part)
		}
	}
	for _, repo := range f.Repos {
		k.add(Repo, repo)
	}
	for _, file := range f.Files {
		for folder := range strings.SplitSeq(strings.ToLower(path.Dir(file)), "/") {
			k.folders[folder] = true
		}
	}
	return k
}

func (k *Known) add(kind Kind, text string) {
	key := page.Key(text)
	// Two ideographs are a name, and two letters are not.
	if len(key) >= 3 && !argv.Listed(notNames, key) && strings.ContainsFunc(key, unicode.IsLetter) {
		k.names[key] = name{kind, kind == Person && argv.Listed(alsoWords, key)}
	}
}

type token struct {
	start, end int
	key        string
}

// tokens are runs of letters or of digits, cut also where the case changes. A script without spaces has one for each character.
func tokens(text string) (all []token) {
	previous := ' '
	for at, r := range text {
		end := at + utf8.RuneLen(r)
		next, _ := utf8.DecodeRuneInString(text[min(end, len(text)):])
		goesOn := unicode.IsDigit(r) && unicode.IsDigit(previous) || unicode.IsMark(r) && len(all) > 0 && all[len(all)-1].end == at ||
			unicode.IsLetter(r) && (unicode.IsLetter(previous) || unicode.IsMark(previous) && len(all) > 0) && !unspaced(r) && !unspaced(previous) &&
				(!unicode.IsUpper(r) || unicode.IsUpper(previous) && !unicode.IsLower(next))
		if previous = r; goesOn {
			all[len(all)-1].end = end
		} else if unicode.IsLetter(r) || unicode.IsDigit(r) {
			all = append(all, token{start: at, end: end})
		}
	}
	for i, t := range all {
		all[i].key = page.Key(text[t.start:t.end])
	}
	return all
}

func unspaced(r rune) bool {
	return unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai)
}

// markNames takes the longest run of neighbouring tokens that spells a name.
func (k *Known) markNames(m *marks) {
	all := tokens(m.text)
	for i := 0; i < len(all); i++ {
		first, _ := utf8.DecodeRuneInString(m.text[all[i].start:])
		var kind Kind
		key, last := "", i
		for j := i; j < min(i+maxWords, len(all)); j++ {
			if j > i && !joins(m.text[all[j-1].end:all[j].start]) {
				break
			}
			key += all[j].key
			if found, known := k.names[key]; known && (!found.alsoWord || unicode.IsUpper(first)) {
				kind, last = found.kind, j
			}
		}
		if kind != "" {
			m.mark(kind, all[i].start, all[last].end)
			i = last
		}
	}
}

func joins(gap string) bool { return len(gap) <= 3 && strings.Trim(gap, " \n-_.'’") == "" }
