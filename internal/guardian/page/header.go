package page

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"guardrails/internal/tree"

	"go.yaml.in/yaml/v3"
)

// Error is what is wrong at a line of a page.
type Error struct {
	Line    int
	Problem string
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Problem) }

// Split separates a text's front matter, which starts at line, from the body. line is 0 if there is none.
func Split(text string) (front, body string, line int) {
	start, offset, number := -1, 0, 0
	for current := range strings.Lines(text) {
		number++
		switch bare := strings.TrimRight(current, " \t\n"); {
		case bare == "---" && start < 0:
			start, line = offset+len(current), number+1
		case bare == "---":
			return text[start:offset], text[offset+len(current):], line
		case bare != "" && start < 0:
			return "", text, 0
		}
		offset += len(current)
	}
	return "", text, 0
}

// Header is a page's fields: its front matter or, without any, its lines of the form "Label: value".
// Each field is read by itself, so that what YAML refuses in one, such as "scope: *.go", can count as plain text.
type Header struct {
	Body    string
	entries []entry
	loose   bool // the entries come from the body
	crlf    bool
	err     *Error
}

type entry struct {
	key  string // as Key gives it, and empty for a comment or prose
	line int
	text string // whole lines, with the label
}

// ReadHeader reads a page. What is wrong with it, or with a field that is asked for later, is in Err.
func ReadHeader(data []byte) *Header {
	text := Text(data)
	front, body, first := Split(text)
	h := &Header{Body: body, loose: first == 0, crlf: tree.UsesCRLF(data)}
	number := 0
	for line := range strings.Lines(text) {
		if number++; strings.HasPrefix(line, "<<<<<<<") || strings.HasPrefix(line, ">>>>>>>") {
			h.Fail(number, "it holds the markers of a merge conflict")
		} else if !utf8.ValidString(line) || strings.Contains(line, "\x00") {
			h.Fail(number, "it is not UTF-8 text")
		}
	}
	if h.loose {
		if front, first = text, 1; strings.HasPrefix(strings.TrimSpace(text), "---") {
			h.Fail(1, "its front matter has no closing ---")
		}
	}
	var starts []int
	offset := 0
	for line := range strings.Lines(front) {
		if key, isEntry := h.startsEntry(line); isEntry || offset == 0 {
			h.entries, starts = append(h.entries, entry{key: key, line: first}), append(starts, offset)
		}
		offset, first = offset+len(line), first+1
		h.entries[len(starts)-1].text = front[starts[len(starts)-1]:offset]
	}
	return h
}

func (h *Header) startsEntry(line string) (key string, starts bool) {
	label, _, labelled := strings.Cut(line, ":")
	item := strings.HasPrefix(line, "- ") || h.loose && strings.HasPrefix(line, "* ")
	if line[0] == ' ' || line[0] == '\t' || line[0] == '\n' || line[0] == '#' && !h.loose || item && (!h.loose || !labelled) {
		return "", false
	}
	if !labelled {
		return "", true
	}
	return Key(label), true
}

// Fail records a problem, unless there is one already.
func (h *Header) Fail(line int, format string, args ...any) {
	if h.err == nil {
		h.err = &Error{max(line, 1), fmt.Sprintf(format, args...)}
	}
}

// Err is the first problem met so far.
func (h *Header) Err() *Error { return h.err }

// Field is the value of a field. Its Line is 0 if the page lacks it.
type Field struct {
	Line  int
	Items []string
	// Plain is set for a single value that was typed without quotes.
	Plain bool
}

// Text is the value as one string.
func (f Field) Text() string { return strings.Join(f.Items, ", ") }

// Field returns the field that has one of the labels, which are separated by spaces.
func (h *Header) Field(labels string) (field Field) {
	for _, e := range h.entries {
		if !e.is(labels) {
			continue
		}
		found := h.parse(e)
		if field.Line > 0 && !slices.Equal(found.Items, field.Items) {
			h.Fail(e.line, "%s is given twice, here and at line %d", firstLabel(labels), field.Line)
		}
		field = found
	}
	return field
}

// Required is Field for one that must have a value.
func (h *Header) Required(labels string) Field {
	field := h.Field(labels)
	if strings.TrimSpace(field.Text()) == "" {
		h.Fail(field.Line, "it has no %s", firstLabel(labels))
	}
	return field
}

func firstLabel(labels string) string {
	first, _, _ := strings.Cut(labels, " ")
	return first
}

func (e entry) is(labels string) bool {
	for label := range strings.FieldsSeq(labels) {
		if e.key == strings.ReplaceAll(label, "_", "") {
			return true
		}
	}
	return false
}

func (h *Header) parse(e entry) Field {
	label, value, _ := strings.Cut(e.text, ":")
	if strings.Count(label, "**") == 1 { // as in **Actor:** alice
		value = strings.TrimPrefix(value, "**")
	}
	var document map[string]yaml.Node
	if yaml.Unmarshal([]byte("value: "+value), &document) == nil && len(document) == 1 {
		switch node := document["value"]; {
		case node.Kind == yaml.ScalarNode && node.Tag == "!!null":
			return Field{Line: e.line}
		case node.Kind == yaml.ScalarNode && node.Style&yaml.TaggedStyle == 0:
			return Field{Line: e.line, Items: []string{node.Value}, Plain: node.Style == 0}
		case node.Kind == yaml.SequenceNode && !slices.ContainsFunc(node.Content, func(item *yaml.Node) bool { return item.Kind != yaml.ScalarNode }):
			field := Field{Line: e.line}
			for _, item := range node.Content {
				field.Items = append(field.Items, item.Value)
			}
			return field
		}
	}
	return h.parsePlainly(e.line, strings.TrimSpace(value))
}

func (h *Header) parsePlainly(line int, value string) Field {
	field := Field{Line: line}
	if strings.HasPrefix(value, "[") && strings.HasSuffix(value, "]") {
		value = strings.NewReplacer(`"`, "", "'", "").Replace(value[1 : len(value)-1])
	}
	for item := range strings.Lines(value) {
		item, _, _ = strings.Cut(" "+item, " #")
		item = strings.TrimSpace(item)
		item = strings.TrimSpace(strings.TrimPrefix(strings.TrimPrefix(item, "- "), "* "))
		if item = strings.ReplaceAll(item, "`", ""); item == "" {
			continue
		}
		if quote := item[:1]; quote == `"` || quote == "'" {
			if len(item) < 2 || !strings.HasSuffix(item, quote) {
				h.Fail(line, "a quote is not closed")
			}
			item = strings.Trim(item, quote)
		} else if quote == "[" && !strings.Contains(item, "]") {
			h.Fail(line, "a bracket is not closed")
		}
		field.Items = append(field.Items, item)
	}
	field.Plain = len(field.Items) == 1
	return field
}

// Set gives a field a value, or with nil removes it. The rest of the page stays as it is.
func (h *Header) Set(labels string, value any) {
	if h.loose {
		h.entries, h.loose = nil, false
	}
	at := slices.IndexFunc(h.entries, func(e entry) bool { return e.is(labels) })
	h.entries = slices.DeleteFunc(h.entries, func(e entry) bool { return e.is(labels) })
	if value == nil {
		return
	}
	// YAML's blocks are easier to read, and cannot hold every text.
	if text, isText := value.(string); isText && !fitsBlock(text) {
		value = &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: text}
	}
	label := firstLabel(labels)
	text, _ := yaml.Marshal(map[string]any{label: value}) // strings, numbers and times always encode
	if at < 0 {
		at = len(h.entries)
	}
	h.entries = slices.Insert(h.entries, at, entry{key: Key(label), text: string(text)})
}

func fitsBlock(text string) bool {
	return text == strings.TrimSpace(text) && !strings.ContainsAny(text, "\t\u0085\u2028\u2029\ufeff") && text != "<<"
}

// Bytes is the page after Set, with the line ends that it had.
func (h *Header) Bytes() []byte {
	text := []byte("---\n")
	for _, e := range h.entries {
		text = append(text, e.text...)
	}
	if text = append(text, "---\n"+h.Body...); h.crlf {
		return tree.ToCRLF(text)
	}
	return text
}
