// Package passage cuts a markdown page into the parts that a search returns.
package passage

import (
	"cmp"
	"path"
	"strings"
	"unicode/utf8"

	"guardrails/internal/guardian/page"
)

// Document is a page, ready to index.
type Document struct {
	Title                string
	Tags, Aliases, Links []string
	// Fields holds the values of the front matter.
	Fields   string
	Passages []Passage
}

// Passage is some consecutive lines under one heading.
type Passage struct {
	Line    int
	Heading string // with those above it, but without the page's title
	Text    string
	// Prose is the text without code, addresses and markup, which mean little to a model of sentences.
	Prose string
}

const (
	maxProse   = 480 // about 100 tokens, which keeps a passage to one point. Code may make it longer
	maxText    = 1500
	maxLabel   = 200
	maxLabels  = 200  // tags, and links, since each hit lists them. Further ones still count as text
	maxOpening = 2000 // about the model's window of 512 tokens
)

// HeadingSeparator joins a heading to the one above it.
const HeadingSeparator = " > "

// Split reads a page's text, which has Unix line ends. name is its path. There is always at least one passage.
func Split(name, text string) Document {
	front, body, _ := page.Split(text)
	head := text[:len(text)-len(body)]
	s := splitter{names: map[string]bool{}}
	s.readFields(head, front)
	s.read(scan(body, strings.Count(head, "\n")+1))
	s.Title = label(cmp.Or(s.Title, titleOf(name)))
	if len(s.Passages) == 0 {
		s.Passages = []Passage{{Line: 1, Text: clip(cmp.Or(strings.TrimSpace(front), s.Title), maxText)}}
	}
	return s.Document
}

func titleOf(name string) string {
	base := path.Base(name)
	return cmp.Or(strings.TrimSuffix(base, path.Ext(base)), base)
}

type splitter struct {
	Document
	names    map[string]bool // the tags and links so far
	headings [6]string
	open     Passage
	hasBody  bool // open holds more than headings
}

func (s *splitter) readFields(head, front string) {
	if front == "" {
		return
	}
	header := page.ReadHeader([]byte(head))
	s.Title = header.Field("title titulo").Text()
	for _, alias := range header.Field("aliases alias").Items {
		s.Aliases = append(s.Aliases, label(alias))
	}
	for tag := range strings.FieldsSeq(strings.ReplaceAll(header.Field("tags tag").Text(), ",", " ")) {
		s.note(&s.Tags, "#", strings.TrimPrefix(tag, "#"))
	}
	var values strings.Builder
	for line := range strings.Lines(front) {
		values.WriteString(line[strings.IndexByte(line, ':')+1:])
	}
	s.Fields = values.String()
}

func (s *splitter) note(list *[]string, kind, name string) {
	if name = label(name); name != "" && !s.names[kind+name] && len(*list) < maxLabels {
		s.names[kind+name], *list = true, append(*list, name)
	}
}

func (s *splitter) read(lines []line) {
	for i, l := range lines {
		if l.level > 0 {
			s.startSection(l)
			continue
		}
		// A paragraph stays whole if a passage can hold it.
		if i > 0 && lines[i-1].text == "" && !s.fits(paragraph(lines[i:])) {
			s.flush()
		}
		for _, tag := range l.tags {
			s.note(&s.Tags, "#", tag)
		}
		for _, link := range l.links {
			s.note(&s.Links, "[", link)
		}
		if !s.fits(len(l.prose), len(l.text)) {
			s.flush()
		}
		s.add(l)
	}
	s.flush()
}

// paragraph measures the lines up to the next blank one.
func paragraph(lines []line) (prose, text int) {
	for _, l := range lines {
		if l.text == "" || l.level > 0 {
			break
		}
		prose, text = prose+len(l.prose), text+len(l.text)
	}
	return prose, text
}

func (s *splitter) fits(prose, text int) bool {
	// A short lead-in belongs with what follows.
	return !s.hasBody || len(s.open.Text)+text <= maxText && (prose == 0 || len(s.open.Prose) < maxProse/5 || len(s.open.Prose)+prose <= maxProse)
}

func (s *splitter) startSection(l line) {
	if s.hasBody || len(s.open.Text) > maxText {
		s.flush()
	}
	clear(s.headings[l.level-1:])
	if heading := label(l.prose); l.level == 1 && (s.Title == heading || s.Title == "" && len(s.Passages) == 0) {
		s.Title = heading
	} else {
		s.headings[l.level-1] = heading
	}
	l.prose = ""
	s.add(l)
}

func (s *splitter) add(l line) {
	if s.open.Text == "" {
		if s.open.Line = l.number; l.text == "" {
			return
		}
	}
	if s.open.Text += l.text; !l.continued {
		s.open.Text += "\n"
	}
	if l.prose != "" {
		s.open.Prose += l.prose + " "
	}
	s.hasBody = s.hasBody || l.level == 0 && l.text != "" && !l.underline
}

func (s *splitter) flush() {
	p := s.open
	if s.open, s.hasBody = (Passage{}), false; p.Text == "" {
		return
	}
	var above []string
	for _, heading := range s.headings {
		if heading != "" {
			above = append(above, heading)
		}
	}
	p.Heading, p.Text, p.Prose = strings.Join(above, HeadingSeparator), strings.TrimRight(p.Text, "\n"), strings.TrimSpace(p.Prose)
	s.Passages = append(s.Passages, p)
}

// Meaning is what the model reads for a passage: where it stands, and its prose.
func (d Document) Meaning(p Passage) string {
	parts := []string{d.Title}
	if p.Heading != "" {
		parts = append(parts, p.OwnHeading())
	}
	return strings.TrimSpace(strings.Join(parts, ". ") + ". " + p.Prose)
}

// OwnHeading is the heading without those above it.
func (p Passage) OwnHeading() string {
	headings := strings.Split(p.Heading, HeadingSeparator)
	return headings[len(headings)-1]
}

// Opening is what the model reads for the page as a whole: as much of its prose as it can take in at once.
func (d Document) Opening() string {
	var text, heading string
	for _, p := range d.Passages {
		if p.Prose == "" || len(text) >= maxOpening {
			continue
		}
		if own := p.OwnHeading(); own != heading && own != "" {
			text += own + ". "
		}
		text, heading = text+p.Prose+" ", p.OwnHeading()
	}
	// A claim or a handoff may be all front matter.
	return strings.TrimSpace(clip(d.Title+". "+cmp.Or(text, page.OneLine(d.Fields)), maxOpening))
}

// Names is all that a page is called by.
func (d Document) Names() string {
	return strings.Join(append([]string{d.Title}, d.Aliases...), ". ")
}

func label(text string) string { return clip(page.OneLine(text), maxLabel) }

func clip(text string, size int) string {
	for size < len(text) && size > 0 && !utf8.RuneStart(text[size]) {
		size--
	}
	return text[:min(size, len(text))]
}
