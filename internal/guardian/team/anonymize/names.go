package anonymize

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"guardrails/internal/argv"
	"guardrails/internal/guardian/page"

	"golang.org/x/net/publicsuffix"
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
	// notNames stand in authors' names and addresses, and in repositories' names, without telling of anyone.
	notNames = "the and dev ops git github gitlab root admin user users test tests team info mail main master action actions build " +
		"release deploy support contact hello example localhost maintainers van von der den del dos das com org net www scm src repo repos home tmp srv " +
		"you your name unknown code agent assistant automation security engineering developer developers devops service services runner ubuntu " +
		"claude codex copilot cursor cursoragent gemini aider jenkins renovate dependabot " +
		"api app apps web website site server client backend frontend mobile core common platform infra infrastructure docs wiki cli sdk lib tools monorepo " +
		"project work workspace"
	alsoWords = "will mark bill may can pat rob sue art max ray grant chase drew frank page long young white black brown green king hall wood " +
		"field cook west north south day price rich min jun guy hope read case key lock post set luz rosa dias campos costa"
	// mailProviders tell nothing of where an author works.
	mailProviders = "gmail googlemail google outlook hotmail live msn yahoo icloud me mac aol proton protonmail pm fastmail hey gmx posteo mailbox " +
		"zoho yandex qq foxmail naver uol bol terra duck"
	maxWords = 8 // in a name
)

// New prepares the facts.
func New(f Facts) *Known {
	k := &Known{names: map[string]name{}, folders: map[string]bool{}}
	if len(f.Root) > 1 {
		k.root = f.Root
	}
	for _, person := range f.People {
		if !automaton().MatchString(person) {
			k.addPerson(person)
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

// automaton matches an author that is a program, whose name is made of ordinary words.
var automaton = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)\[bot\]|[ ._-]bot(?:$|@| <)|(?:^|<)no-?reply@`) })

func (k *Known) addPerson(person string) {
	for part := range strings.SplitSeq(strings.TrimSuffix(person, ">"), "<") {
		own, domain, _ := strings.Cut(part, "@")
		pieces := strings.FieldsFunc(own, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsMark(r) && r != '\'' })
		if slices.ContainsFunc(pieces, func(piece string) bool { return !argv.Listed(notNames, page.Key(piece)) }) {
			k.add(Person, own)
		}
		for _, piece := range pieces {
			k.add(Person, piece)
		}
		// A login is often an initial and a surname. A short one would too often spell a word, as "slow" does.
		if last := len(pieces) - 1; last > 0 && len(pieces[last]) >= 5 && !argv.Listed(notNames+" "+alsoWords, page.Key(pieces[last])) {
			k.add(Person, string([]rune(pieces[0])[:1])+pieces[last])
		}
		site, _ := publicsuffix.EffectiveTLDPlusOne(strings.ToLower(domain))
		if org, _, _ := strings.Cut(site, "."); !argv.Listed(mailProviders, org) && k.names[page.Key(org)].kind == "" {
			k.add(Org, org)
		}
	}
}

func (k *Known) add(kind Kind, text string) {
	key := page.Key(text)
	// Two ideographs are a name, and two letters are not.
	if len(key) >= 3 && !argv.Listed(notNames, key) && strings.ContainsFunc(key, unicode.IsLetter) {
		k.names[key] = name{kind, (kind == Person || kind == Org) && argv.Listed(alsoWords, key)}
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

var (
	// credits are the lines of a decision record, or the trailers, that list people. They need never have made a commit.
	credits = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?im)^[ *_>|-]*(?:auth?or(?:s|a|es)?|deciders?|decisores|decision.makers?|consulted|informed|owners?|reviewers?|approvers?|` +
			`attendees|participant(?:es|s)|respons[aá]vel|(?:signed-off|co-authored|written|proposed|decided|reviewed|approved|reported)[ -]by)[*_ ]*[:|](.*(?:\n +- .*)*)`)
	})
	capitalised = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\p{Lu}\p{Ll}[\p{L}'’-]*(?: (?:d[aeo]s? |v[ao]n )?\p{Lu}[\p{L}'’-]*)*`)
	})
)

func markCredits(m *marks) {
	for _, line := range credits().FindAllStringSubmatchIndex(m.text, -1) {
		for _, at := range capitalised().FindAllStringIndex(m.text[line[2]:line[3]], -1) {
			m.mark(Person, line[2]+at[0], line[2]+at[1])
		}
	}
}
