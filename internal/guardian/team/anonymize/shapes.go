package anonymize

import (
	"net/netip"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"guardrails/internal/argv"
	"guardrails/internal/guardian/team/api"

	"golang.org/x/net/publicsuffix"
)

// shape is something that is known by its form. The expression's group is what goes, if is agrees.
type shape struct {
	kind Kind
	expr *regexp.Regexp
	is   func(k *Known, found, after string) bool
}

const (
	word    = `\p{L}\p{N}_`
	segment = `[` + word + `.@+~$%{}*-]+`
	// apart keeps a match from starting inside a word or a path.
	apart = `(?:^|[^` + word + `./\\-])`
	value = `["'*` + "`" + `]*([^\s"'*` + "`" + `]{6,})`
	label = `[\p{L}\p{N}](?:[` + word + `-]*[\p{L}\p{N}])?`
)

func shaped(kind Kind, expr string, is func(k *Known, found, after string) bool) shape {
	return shape{kind, regexp.MustCompile(expr), is}
}

// places go whole, with any credential in them.
var places = sync.OnceValue(func() []shape {
	return []shape{
		shaped(URL, `\b([a-zA-Z][a-zA-Z0-9+.-]*://(?:\[[0-9a-fA-F:.]+\]|[^\s<>"'()\[\]`+"`"+`]|\([^\s()]*\))+)`, nil),
		shaped(URL, `([`+word+`.-]+@[`+word+`.-]+:[`+word+`./~-]+)`, nil),
		shaped(URL, `\b(arn:aws[\w:/.@+=*-]+)`, nil),
	}
})

var shapes = sync.OnceValue(func() []shape {
	return []shape{
		shaped(Secret, `\b(eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)`, nil),
		shaped(Secret, `\b(gdn_[a-z]+_[A-Z2-7]{26})`, nil),
		shaped(Secret, `(?i)\b(?:password|passphrase|senha)(?: (?:is|was|é|era))?:? +`+value, isNoWord),
		shaped(Secret, `(?i)\b(?:(?:api|access|secret) key|token|secret) (?:is|was) +`+value, isNoWord),
		shaped(Secret, `(?im)^[ *-]*senha[*:= ]*[:=][* ]*(\S+) *$`, nil),
		shaped(Secret, `(?i)\b(?:account|conta)(?: id)?[:= ]+`+"`?"+`(\d{12})\b`, nil),
		shaped(Phone, apart+`(\+\d{1,3}[ .-]?\(?\d{1,4}\)?(?:[ .-]?\d){7,10}|\(\d{2,3}\) ?\d{3,5}-\d{4})\b`, nil),
		shaped(IP, `(?i)\b((?:[0-9a-f]{2}:){5}[0-9a-f]{2})(?:$|[^\w:])`, nil), // of a network card
		shaped(Email, `([`+word+`][`+word+`%+'.-]*@`+label+`(?:\.`+label+`)*)`, isMailbox),
		shaped(IP, `(?:^|[^`+word+`:.])([0-9a-fA-F]*:[0-9a-fA-F]*:[0-9a-fA-F:.]*[0-9a-fA-F:])`, isAddress),
		shaped(IP, `(?:^|[^\d.])(\d{1,3}(?:\.\d{1,3}){3})`, isAddress),
		shaped(Path, "[\"`']((?:[A-Za-z]:\\\\|~?/[\\w.-]+/)[^\"`'\n]*)[\"`']", nil), // in quotes, it can have spaces
		shaped(Path, apart+`((?:[A-Za-z]:[\\/]|\\\\|%\w+%\\)(?:[^\s\\/"'<>|]+(?: [^\s\\/"'<>|]+)?[\\/]+)*[^\s"'<>|()`+"`"+`]*)`, nil),
		shaped(Path, `\]\(<?([^\s#)>][^\s)>]*)`, nil), // a link's target
		shaped(Path, `(?:^|[^`+word+`./\\<-])(/*`+segment+`(?:[/\\]+`+segment+`)*/?)`, (*Known).isPath),
		shaped(Host, `(`+label+`(?:\.`+label+`)+)`, isDomain),
		shaped(Host, apart+`([A-Za-z][\w-]*):\d{4,5}\b`, isOtherMachine),
		shaped(Host, `(?i)\b\w*host(?:name)?["']? *[=:] *["']?([a-z][\w-]*[\d-][\w-]*)`, nil),
		shaped(Host, `(?i)\b(?:ssh|ping|host|hostname|server|servidor) +`+"`?"+`([a-z][a-z-]*\d[\w-]*)`, nil),
		shaped(Host, `\b(?:psql|pg_\w+|mysql\w*|redis-cli)(?: .*?)? (?:-h|--host)[ =]([A-Za-z][\w-]*)`, isOtherMachine),
		shaped(Host, `(?i)\b(ip(?:-\d{1,3}){4}|(?:[a-z0-9]+-)*(?:prod|prd|stg|staging)-(?:[a-z0-9]+-)*[a-z]*\d+)\b`, nil),
		shaped(Person, apart+`(@[A-Za-z][\w.-]*)`, isHandle),
		shaped(Secret, `([A-Za-z0-9+/_=-]{20,})`, isRandom),
	}
})

func (k *Known) markPlaces(m *marks) {
	k.markAll(m, places())
	for at := 0; k.root != ""; { // it can have spaces
		found := strings.Index(m.text[at:], k.root)
		if found < 0 {
			return
		}
		start := at + found
		for at = start + len(k.root); at < len(m.text) && !strings.ContainsRune(" \t\n\"'`)>,;", rune(m.text[at])); {
			at++
		}
		m.mark(Path, start, start+len(strings.TrimRight(m.text[start:at], ".:")))
	}
}

func (k *Known) markShapes(m *marks) { k.markAll(m, shapes()) }

func (k *Known) markAll(m *marks, all []shape) {
	for _, s := range all {
		for _, at := range s.expr.FindAllStringSubmatchIndex(m.text, -1) {
			start, found := at[2], m.text[at[2]:at[3]]
			if s.kind != IP {
				found = strings.TrimRight(found, ".,;:!?*") // that of the sentence
			}
			if s.kind == Path && strings.HasPrefix(found, "**") && !strings.HasPrefix(found, "**/") { // bold
				start, found = start+2, found[2:]
			}
			if s.is == nil || s.is(k, found, m.text[start+len(found):]) {
				m.mark(s.kind, start, start+len(found))
			}
		}
	}
}

func isNoWord(_ *Known, found, _ string) bool {
	return strings.ContainsFunc(found, unicode.IsDigit) && strings.ContainsFunc(found, unicode.IsLetter)
}

const annotations = "override transactional test before after deprecated autowired inject component service entity param returns return throws type types " +
	"property staticmethod classmethod dataclass pytest media import apply ts-ignore ts-expect-error"

// isHandle tells a mention from an annotation or a decorator.
func isHandle(_ *Known, found, after string) bool {
	first, _, _ := strings.Cut(strings.ToLower(found[1:]), ".")
	return !strings.HasPrefix(after, "(") && !argv.Listed(annotations, first)
}

// isMailbox also takes user@machine, and leaves a package's version.
func isMailbox(_ *Known, found, _ string) bool {
	_, domain, _ := strings.Cut(found, "@")
	return strings.Trim(domain, "v0123456789.x") != "" && domain != "latest"
}

func isAddress(_ *Known, found, after string) bool {
	ip, err := netip.ParseAddr(found)
	if err != nil {
		ip, err = netip.ParseAddr(strings.TrimSuffix(found, ":"))
	}
	// Without a digit it is likelier a name in C++ or Rust, as is one that a letter follows.
	return err == nil && !ip.IsLoopback() && !ip.IsUnspecified() && strings.ContainsAny(found, "0123456789") &&
		(ip.Is4() || strings.IndexFunc(after, unicode.IsLetter) != 0)
}

// isPath tells a path from "and/or", "CI/CD" and a date.
func (k *Known) isPath(found, _ string) bool {
	found = strings.ReplaceAll(found, `\`, "/")
	parts := strings.FieldsFunc(found, func(r rune) bool { return r == '/' })
	switch {
	case !strings.Contains(found, "/") || !strings.ContainsFunc(found, unicode.IsLetter) || found == "/dev/null":
		return false
	case strings.ContainsAny(found[:1], "/~.$") || k.folders[strings.ToLower(parts[0])]:
		return true
	}
	// Plain words, none of which is a folder here, are alternatives.
	deep := len(parts) > 2 && found != strings.ToUpper(found) && slices.ContainsFunc(parts, func(part string) bool {
		return k.folders[strings.ToLower(part)] || strings.ContainsFunc(part, func(r rune) bool { return !unicode.IsLetter(r) })
	})
	return deep || strings.ContainsFunc(path.Ext(found), unicode.IsLetter) ||
		strings.HasSuffix(found, "/") || isDomain(k, parts[0], "")
}

const (
	privateSuffixes = "internal local localdomain lan corp intranet intra private home svc cluster consul test invalid example prod staging"
	// notSuffixes are public suffixes, and far more often a file's extension or a field's name.
	notSuffixes = "md py rs sh so pl pm cc mk ml tf ps am ac in is as to do id at by cs zip mov java name email data date map run save open next new " +
		"read search select show store style page post link call fail now total top property properties target build host final help info"
	// notSites come before a dot in code and in files' names, whatever follows.
	notSites = "self this user order item config settings options event job task req request res response ctx row foo env main go dockerfile asp"
)

func isDomain(_ *Known, found, after string) bool {
	labels := strings.Split(strings.ToLower(found), ".")
	last := labels[len(labels)-1]
	if len(labels) < 2 || !strings.ContainsFunc(last, unicode.IsLetter) || strings.HasPrefix(after, "(") {
		return false
	}
	if len(labels) == 2 && argv.Listed(notSites, labels[0]) && !argv.Listed("com internal svc", last) {
		return false
	}
	// In code, an exported name follows the dot. A host is written in one case, but for its first letters.
	if written := found[strings.LastIndex(found, ".")+1:]; written != last && (len(labels) == 2 && found != strings.ToUpper(found) || written != strings.ToUpper(written)) {
		return false
	}
	if argv.Listed(privateSuffixes, last) {
		return true
	}
	suffix, public := publicsuffix.PublicSuffix(strings.Join(labels, "."))
	if public || strings.Contains(suffix, ".") {
		return !argv.Listed(notSuffixes, suffix) || len(labels) > 2 && !argv.Listed("md py rs sh so pl cc tf zip java properties", suffix)
	}
	// With a port, or as in db-1.eu.acme, it is a host under any suffix.
	port := strings.TrimPrefix(after, ":")
	hasPort := port != after && len(port)-len(strings.TrimLeft(port, "0123456789")) >= 4
	numbered := strings.ContainsAny(labels[0], "0123456789") && unicode.IsLetter(rune(labels[0][0])) && len(last) > 3 && !strings.ContainsAny(last, "0123456789")
	return hasPort || len(labels) > 2 && numbered
}

func isOtherMachine(_ *Known, found, _ string) bool {
	return !api.IsLoopback(found) && !argv.Listed("port ports porta timeout limit size max min rfc iso", strings.ToLower(found))
}

// isRandom takes what no format announces: keys, and the hashes and ids that could be looked up.
func isRandom(_ *Known, found, _ string) bool {
	changes, digit := 0, false
	for _, r := range found {
		if unicode.IsDigit(r) != digit {
			changes, digit = changes+1, !digit
		}
	}
	return changes >= 6 && strings.ContainsFunc(found, unicode.IsLetter) && strings.Count(found, "-")+strings.Count(found, "_") <= len(found)/8
}
