package passage

import (
	"regexp"
	"strings"
	"sync"
	"unicode"

	"guardrails/internal/guardian/page"
)

// line is a line of a page, or a part of a long one.
type line struct {
	number      int
	text, prose string
	level       int  // of a heading
	underline   bool // of the heading before it
	continued   bool // the next part has the same number
	tags, links []string
}

var patterns = sync.OnceValue(func() (p struct{ wikiLink, tag, markup *regexp.Regexp }) {
	p.wikiLink = regexp.MustCompile(`!?\[\[([^\s\[\]|][^\[\]|]*)(?:\|([^\[\]]*))?\]\]`)
	p.tag = regexp.MustCompile(`(?:^|\s)#([\pN_/-]*\pL[\pL\pN\pM_/-]*)`)
	p.markup = regexp.MustCompile(`^\[[^\]]+\]: +\S+.*|\]\([^)]*\)?|\]\[[^\]]*\]|<?https?://\S+|</?[a-zA-Z%][^>]*>`)
	return p
})

// scan sorts a body's lines into headings, prose and code. Comments are left out.
func scan(body string, first int) (lines []line) {
	raw := strings.Split(body, "\n")
	isProse := make([]bool, len(raw)+1)
	for number := range page.Prose(body) {
		isProse[number-1] = true
	}
	commented, lastClose := false, strings.LastIndex(body, "-->")
	for i, text := range raw {
		l := line{number: first + i, text: strings.TrimRightFunc(text, unicode.IsSpace)}
		if lastClose -= len(text) + 1; !isProse[i] {
			lines = append(lines, l.cut(false)...)
			continue
		}
		l.text, commented = uncomment(l.text, commented, lastClose >= 0)
		marks := len(l.text) - len(strings.TrimLeft(l.text, "#"))
		switch last := len(lines) - 1; {
		case marks > 0 && marks <= 6 && len(l.text) <= maxProse && strings.IndexAny(l.text[marks:], " \t") == 0:
			l.level, l.prose = marks, Plain(strings.TrimSuffix(l.text[marks:], " "+l.text[:marks]))
			lines = append(lines, l)
		case isUnderline(l.text) && last >= 0 && lines[last].prose != "" && lines[last].level == 0 && (last == 0 || lines[last-1].text == ""):
			lines[last].level, l.underline = strings.IndexByte("=-", l.text[0])+1, true
			lines = append(lines, l)
		default:
			lines = append(lines, l.cut(true)...)
		}
	}
	return lines
}

func isUnderline(text string) bool {
	return len(text) > 1 && (strings.Trim(text, "=") == "" || strings.Trim(text, "-") == "")
}

// uncomment drops an HTML comment that starts a line. One that never closes is text.
func uncomment(text string, commented, closesLater bool) (rest string, still bool) {
	if !commented && !strings.HasPrefix(strings.TrimSpace(text), "<!--") {
		return text, false
	}
	if _, after, closed := strings.Cut(text, "-->"); closed {
		return after, false
	}
	if closesLater {
		return "", true
	}
	return text, false
}

// cut divides a line that no passage could hold, after a sentence or else a word.
func (l line) cut(isProse bool) (parts []line) {
	for rest := l.text; ; {
		part := l
		if part.text = rest; len(rest) > maxText || isProse && len(rest) > maxProse && len(Plain(rest)) > maxProse {
			part.text = clip(rest, maxProse)
			for _, gap := range []string{". ", "。", " "} {
				if at := strings.LastIndex(part.text, gap); at > maxProse/3 {
					part.text = part.text[:at+len(gap)]
					break
				}
			}
		}
		if isProse {
			part.readProse()
		}
		rest = rest[len(part.text):]
		part.continued = rest != "" && part.text != ""
		if parts = append(parts, part); !part.continued {
			return parts
		}
	}
}

func (l *line) readProse() {
	l.prose = Plain(l.text)
	for i, part := range strings.Split(l.text, "`") {
		if i%2 == 0 && strings.Contains(part, "[[") {
			for _, match := range patterns().wikiLink.FindAllStringSubmatch(part, -1) {
				target, _, _ := strings.Cut(strings.TrimSuffix(match[1], `\`), "#")
				l.links = append(l.links, target)
			}
		}
		if i%2 == 0 && strings.Contains(part, "#") {
			for _, match := range patterns().tag.FindAllStringSubmatch(part, -1) {
				l.tags = append(l.tags, match[1])
			}
		}
	}
}

// Plain is a line as it reads, without its markup and the addresses of its links.
func Plain(text string) string {
	if strings.Contains(text, "[[") {
		text = patterns().wikiLink.ReplaceAllString(text, "$1 $2")
	}
	if strings.ContainsAny(text, "]<") || strings.Contains(text, "://") {
		text = patterns().markup.ReplaceAllString(text, "")
	}
	text = strings.Map(func(r rune) rune {
		switch r {
		case '[', ']', '*', '`':
			return -1
		case '|':
			return ' '
		}
		return r
	}, text)
	return page.OneLine(strings.TrimLeft(text, " \t>-+:="))
}
