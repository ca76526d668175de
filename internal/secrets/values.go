package secrets

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// Credential is a real-looking secret in a text.
type Credential struct {
	Kind       string
	Start, End int
}

// format is a credential that its issuer marks. The expression's group is the random part, and it is
// compiled only for a text that holds one of the marks.
type format struct{ kind, marks, expr string }

var formats = []format{
	{"a GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_", `\bgh[pousr]_([A-Za-z0-9]{30,})`},
	{"a GitHub token", "github_pat_", `\bgithub_pat_(\w{50,})`},
	{"a GitLab token", "glpat- glrt- gldt-", `\bgl(?:pat|rt|dt)-([\w-]{20,})`},
	{"an AWS access key", "AKIA ASIA", `\bA[KS]IA([A-Z0-9]{16})\b`},
	{"a Google API key", "AIza", `\bAIza([\w-]{35})`},
	{"a Google OAuth secret", "GOCSPX- ya29.", `\b(?:GOCSPX-|ya29\.)([\w-]{28,})`},
	{"a Slack token", "xox xapp-", `\b(?:xox[abeprs]|xapp)-([A-Za-z0-9-]{20,})`},
	{"a Slack webhook", "hooks.slack.com", `hooks\.slack\.com/services/\w+/\w+/(\w{20,})`},
	{"a Stripe key", "k_live_ whsec_", `\b(?:[sr]k_live|whsec)_([A-Za-z0-9]{20,})`},
	{"a model provider's API key", "sk-", `\bsk-(?:ant-|proj-|or-)?([\w-]{32,})`},
	{"a Hugging Face token", "hf_", `\bhf_([A-Za-z0-9]{34,})`},
	{"an npm token", "npm_", `\bnpm_([A-Za-z0-9]{36})`},
	{"a PyPI token", "pypi-", `\bpypi-(AgE[\w-]{50,})`},
	{"a SendGrid key", "SG.", `\bSG\.([\w-]{22}\.[\w-]{43})`},
	{"a Docker token", "dckr_pat_", `\bdckr_pat_([\w-]{24,})`},
	{"a DigitalOcean token", "dop_v1_", `\bdop_v1_([a-f0-9]{64})`},
	{"a Shopify token", "shpat_", `\bshpat_([a-f0-9]{32})`},
	{"a Vault token", "hvs.", `\bhvs\.([\w-]{24,})`},
	{"a Guardian key", "gdn_", `\bgdn_(?:key|session|reset)_([A-Z2-7]{26})`},
	{"an age key", "AGE-SECRET-KEY-1", `AGE-SECRET-KEY-1([A-Z0-9]{58})`},
	{"a bearer token", "Bearer", `\bBearer ([A-Za-z0-9+/_=-]{32,})(?:["'\s]|$)`},
	{"an Azure storage key", "AccountKey=", `AccountKey=([A-Za-z0-9+/]{86})==`},
}

var (
	compiled   sync.Map
	privateKey = lazy(`-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----((?:[\s"'+,]|\\[nr]|(?:Proc-Type|DEK-Info|Version|Comment): [^\n]*)*([A-Za-z0-9][A-Za-z0-9+/=-]{11,})(?:[\sA-Za-z0-9+/=]|\\[nr])*)`)
	urlLogin   = lazy(`://[^\s:/@'"]*:([^\s/@'"]+)@([\w.-]*)`)
	assignment = lazy(`([A-Za-z_][\w.-]*)["']?\]?[ \t]*(?::=|=>|[:=])[ \t]*("[^"\n]*"|'[^'\n]*'|[^\s"',;&=]+=*)`)
)

// announcers come just before a password on a command line or in a header.
var announcers = []struct{ marks, expr string }{
	{"bearer authorization", `\bbearer +|authorization: *(?:basic|token) +`},
	{"--pass --token --secret --api-key", `--(?:password|passwd|token|secret|api-key) +`},
	{"curl", `\bcurl .*?(?:-u|--user) +["']?[^\s:]+:`},
	{"mysql mariadb", `\b(?:mysql\w*|mariadb)(?: .*?)? (?-i:-p)`},
	{"sshpass login", `\b(?:sshpass|login)(?: .*?)? -p +`},
	{"redis-cli", `\bredis-cli(?: .*?)? -a +`},
}

func lazy(expr string) func() *regexp.Regexp {
	return func() *regexp.Regexp { return compile(expr) }
}

func compile(expr string) *regexp.Regexp {
	cached, _ := compiled.Load(expr)
	re, ok := cached.(*regexp.Regexp)
	if !ok {
		re = regexp.MustCompile(expr)
		compiled.Store(expr, re)
	}
	return re
}

func containsAny(text, words string) bool {
	for word := range strings.FieldsSeq(words) {
		if strings.Contains(text, word) {
			return true
		}
	}
	return false
}

// Find returns the real-looking credentials in a text. Placeholders, patterns and checksums are none.
func Find(text string) []Credential {
	var found []Credential
	for _, f := range formats {
		if !containsAny(text, f.marks) {
			continue
		}
		for _, m := range compile(f.expr).FindAllStringSubmatchIndex(text, -1) {
			if body := text[m[2]:m[3]]; !IsPlaceholder(body) && entropy(body) >= 3 && !readsAsWords(body) {
				found = append(found, Credential{f.kind, m[0], m[1]})
			}
		}
	}
	if strings.Contains(text, "PRIVATE KEY") {
		for _, m := range privateKey().FindAllStringSubmatchIndex(text, -1) {
			if opening := text[m[4]:m[5]]; !IsPlaceholder(opening[:min(len(opening), 24)]) && !strings.HasPrefix(text[m[5]:], "...") {
				found = append(found, Credential{"a private key", m[2], m[3]})
			}
		}
	}
	for _, m := range logins(text) {
		if password, host := text[m[2]:m[3]], text[m[4]:m[5]]; strings.Contains(host, ".") && host != "127.0.0.1" && looksRandom(password, 10) {
			found = append(found, Credential{"a password in a URL", m[2], m[3]})
		}
	}
	for _, span := range assigned(text) {
		if looksRandom(text[span.Start:span.End], 20) {
			found = append(found, span)
		}
	}
	return found
}

func logins(text string) [][]int {
	if !strings.Contains(text, "://") || !strings.Contains(text, "@") {
		return nil
	}
	return urlLogin().FindAllStringSubmatchIndex(text, -1)
}

// assigned finds the values given to secret-looking names.
func assigned(text string) []Credential {
	var spans []Credential
	offset := 0
	for line := range strings.Lines(text) {
		start := offset
		offset += len(line)
		if !containsAny(strings.ToLower(line), "secret token pass pwd key credential auth") {
			continue
		}
		for at := 0; at < len(line); {
			m := assignment().FindStringSubmatchIndex(line[at:])
			if m == nil {
				break
			}
			from, to := at+m[4], at+m[5]
			quoted := line[from] == '"' || line[from] == '\''
			if quoted {
				from, to = from+1, to-1
			}
			secret := IsSecretName(line[at+m[2] : at+m[3]])
			// In prose and code, a word follows "token:" or "token =" without being one.
			setting := quoted || line[at+m[3]:from] == "=" || looksRandom(line[from:to], 20) ||
				!strings.Contains(line[from:to], "(") && strings.IndexAny(strings.TrimLeft(line[to:], " ,\r")+"\n", "#\n") == 0
			if secret && setting && from < to {
				spans = append(spans, Credential{"a password or key", start + from, start + to})
			}
			// A quoted value can hold assignments of its own, as in a command line.
			if at = to; quoted && !secret {
				at = from
			}
		}
	}
	return spans
}

// IsSecretName reports whether a variable or key of this name holds a secret, rather than telling of one.
func IsSecretName(name string) bool {
	words := splitName(name)
	if len(words) == 0 || slices.ContainsFunc(words, func(w string) bool { return w == "public" || w == "publishable" || w == "page" }) {
		return false
	}
	last, before := words[len(words)-1], strings.Join(words[:len(words)-1], " ")
	switch last {
	case "key":
		return containsAny(before, "api secret private access signing encryption master license auth app session service deploy account")
	case "pwd", "pass", "auth", "pat":
		return before != "" && !containsAny(before, "old use no first last")
	case "base", "data", "value":
		return strings.Contains(before, "secret") || before == "client key"
	}
	return slices.ContainsFunc([]string{"secret", "token", "password", "passwd", "passphrase", "apikey", "secretkey"},
		func(ending string) bool { return strings.HasSuffix(last, ending) })
}

func splitName(name string) []string {
	var spaced strings.Builder
	previous := ' '
	for _, r := range name {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		previous = r
		if !unicode.IsLetter(r) {
			r = ' '
		}
		spaced.WriteRune(unicode.ToLower(r))
	}
	return strings.Fields(spaced.String())
}

// IsPlaceholder reports whether a value stands in for a secret.
func IsPlaceholder(value string) bool {
	return value == "" || strings.ContainsAny(value[:1], "$<{%") || containsAny(strings.ToLower(value),
		"example xxxx **** .... changeme change_me change-me your_ your- placeholder redacted dummy sample 1234567 abcdefg 000000")
}

func looksRandom(value string, minLength int) bool {
	return len(value) >= minLength && !IsPlaceholder(value) && !strings.ContainsAny(value, " \t()[]{}\\|<>.:") &&
		strings.ContainsAny(value, "0123456789") && entropy(value) >= min(3.2, math.Log2(float64(len(value)))-0.6) &&
		!readsAsWords(value) && !containsAny(strings.ToLower(value), "fake test mock")
}

// readsAsWords tells names from random text: most of a name is runs of letters, in one case, that can be pronounced.
func readsAsWords(value string) bool {
	if !strings.ContainsAny(value, "-_") && value == strings.ToUpper(value) {
		return false // capitals alone are how some key ids look
	}
	spoken := 0
	for _, isLetter := range []func(rune) bool{unicode.IsLower, unicode.IsUpper} {
		for run := range strings.FieldsFuncSeq(value, func(r rune) bool { return !isLetter(r) }) {
			run = strings.ToLower(run)
			vowels := len(run) - len(strings.Map(dropVowel, run))
			if len(run) >= 3 && vowels*5 >= len(run) && strings.Trim(run, "abcdef") != "" {
				spoken += len(run)
			}
		}
	}
	return spoken*5 >= (len(value)-strings.Count(value, "-")-strings.Count(value, "_"))*3
}

func dropVowel(r rune) rune {
	if strings.ContainsRune("aeiou", r) {
		return -1
	}
	return r
}

// entropy is in bits a byte.
func entropy(value string) float64 {
	var counts [256]float64
	for i := range len(value) {
		counts[value[i]]++
	}
	bits := 0.0
	for _, count := range counts {
		if count > 0 {
			share := count / float64(len(value))
			bits -= share * math.Log2(share)
		}
	}
	return bits
}

// Holds reports whether the content of a Mixed file has anything secret in it, however weak.
func Holds(content string) bool {
	filled := func(value string) bool { return !IsPlaceholder(value) }
	return strings.Contains(content, "PRIVATE KEY") || len(Find(content)) > 0 ||
		slices.ContainsFunc(assigned(content), func(c Credential) bool { return filled(content[c.Start:c.End]) }) ||
		slices.ContainsFunc(logins(content), func(m []int) bool { return filled(content[m[2]:m[3]]) }) ||
		containsAny(content, `"auth":`) || slices.ContainsFunc(Values(content), func(v string) bool {
		return looksRandom(v, 20) && !strings.Contains(content, "-----BEGIN")
	})
}

// Values returns what a secret file tells: the value of each NAME=value line, and any other line whole.
func Values(content string) []string {
	var values []string
	for line := range strings.Lines(content) {
		if _, value := SplitLine(line); value != "" {
			values = append(values, value)
		}
	}
	return values
}

// SplitLine parts a line of a secret file into its name, if any, and its value. A heading has neither.
func SplitLine(line string) (name, value string) {
	line = strings.TrimSpace(line)
	at := strings.IndexAny(line, "=:")
	switch {
	case at > 0 && at < 48:
		return strings.Trim(line[:at], `"' `), strings.Trim(line[at+1:], `"', `)
	case line == "" || line[0] == '#' || line[0] == '[':
		return "", ""
	}
	return "", line
}

// Spans finds credentials, passwords in URLs and options, and the values of secret-looking names. They are in order, and can overlap.
func Spans(text string) []Credential {
	spans := slices.Concat(Find(text), assigned(text))
	matches := logins(text)
	lower := strings.ToLower(text)
	for _, announcer := range announcers {
		if containsAny(lower, announcer.marks) {
			matches = append(matches, compile(`(?i)(?:`+announcer.expr+`)["']?([^\s"'-][^\s"']{3,})`).FindAllStringSubmatchIndex(text, -1)...)
		}
	}
	for _, m := range matches {
		spans = append(spans, Credential{Start: m[2], End: m[3]})
	}
	slices.SortFunc(spans, func(a, b Credential) int { return a.Start - b.Start })
	// A reference tells the reader more than stars do.
	return slices.DeleteFunc(spans, func(span Credential) bool { return text[span.Start] == '$' })
}

// Mask hides what Spans finds.
func Mask(text string) string {
	var masked strings.Builder
	done := 0
	for _, span := range Spans(text) {
		if span.Start >= done {
			masked.WriteString(text[done:span.Start] + "***")
		}
		done = max(done, span.End)
	}
	return masked.String() + text[done:]
}
