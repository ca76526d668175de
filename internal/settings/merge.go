// Package settings reads and edits a client's JSON settings, which belong to the user.
package settings

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

const (
	bom   = "\ufeff"
	space = " \t\r\n"
)

// Append adds to the array at a path of keys those items that it lacks, making the array and the objects
// around it as needed. Every byte that was there stays, so order, layout and line ends are kept.
func Append(content []byte, path []string, items ...any) (merged []byte, added int, err error) {
	doc, err := open(content)
	if err != nil {
		return nil, 0, err
	}
	for _, item := range items {
		changed, err := doc.append(path, item)
		if err != nil {
			return nil, 0, err
		}
		if changed {
			added++
		}
	}
	if added == 0 {
		return content, 0, nil
	}
	return []byte(doc.bom + doc.text), added, nil
}

// Has reports whether valid settings have a top-level key.
func Has(content []byte, key string) bool {
	doc, err := open(content)
	if err != nil {
		return false
	}
	_, found := doc.member(doc.whole(), key)
	return found
}

// Add puts a new key last at the top level, keeping the rest as Append does.
func Add(content []byte, key string, value any) ([]byte, error) {
	doc, err := open(content)
	if err != nil {
		return nil, err
	}
	name, _ := encode(key, "", "")
	err = doc.insert(doc.whole(), 0, name+": ", value)
	return []byte(doc.bom + doc.text), err
}

// document is a JSON object.
type document struct {
	bom, text string
	unit      string // one level of indentation
}

func open(content []byte) (*document, error) {
	text := strings.TrimPrefix(string(content), bom)
	doc := &document{bom: string(content[:len(content)-len(text)]), text: text, unit: indentUnit(text)}
	if strings.Trim(text, space) == "" {
		doc.text = "{}\n"
	}
	if err := json.Unmarshal([]byte(doc.text), new(any)); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			err = fmt.Errorf("line %d: %w", 1+strings.Count(text[:min(int(syntax.Offset), len(text))], "\n"), err)
		}
		return nil, err
	}
	if doc.text[doc.whole().start] != '{' {
		return nil, errors.New("the top level is not an object")
	}
	return doc, nil
}

func (d *document) whole() span {
	return span{len(d.text) - len(strings.TrimLeft(d.text, space)), len(strings.TrimRight(d.text, space))}
}

// span is where a value lies in the text.
type span struct{ start, end int }

func indentUnit(text string) string {
	for line := range strings.Lines(text) {
		if rest := strings.TrimLeft(line, " \t"); len(rest) < len(line) && strings.HasPrefix(rest, `"`) {
			return line[:len(line)-len(rest)]
		}
	}
	return "  "
}

func (d *document) append(path []string, item any) (changed bool, err error) {
	at := d.whole()
	for depth, key := range path {
		if d.text[at.start] != '{' {
			return false, fmt.Errorf("%s is not an object", describe(path[:depth]))
		}
		member, found := d.member(at, key)
		if !found {
			var value any = []any{item}
			for _, inner := range slices.Backward(path[depth+1:]) {
				value = map[string]any{inner: value}
			}
			name, _ := encode(key, "", "")
			return true, d.insert(at, depth, name+": ", value)
		}
		at = member
	}
	var present []any
	if d.text[at.start] != '[' || json.Unmarshal([]byte(d.text[at.start:at.end]), &present) != nil {
		return false, fmt.Errorf("%s is not an array", describe(path))
	}
	var wanted any
	if text, err := json.Marshal(item); err != nil || json.Unmarshal(text, &wanted) != nil {
		return false, err
	}
	if slices.ContainsFunc(present, func(old any) bool { return reflect.DeepEqual(old, wanted) }) {
		return false, nil
	}
	return true, d.insert(at, len(path), "", item)
}

func describe(path []string) string {
	return fmt.Sprintf("%q", strings.Join(path, "."))
}

// member finds a key's value in an object. Of repeated keys the last counts, as in the client.
func (d *document) member(object span, key string) (value span, found bool) {
	decoder := json.NewDecoder(strings.NewReader(d.text[object.start:object.end]))
	_, _ = decoder.Token() // the text is valid, so no token can fail
	for decoder.More() {
		name, _ := decoder.Token()
		var raw json.RawMessage
		_ = decoder.Decode(&raw)
		if end := object.start + int(decoder.InputOffset()); name == key {
			value, found = span{end - len(raw), end}, true
		}
	}
	return value, found
}

// insert puts a labelled value last in an object or array that is nested depth levels deep.
func (d *document) insert(container span, depth int, label string, value any) error {
	outer := strings.Repeat(d.unit, depth)
	text, err := encode(value, outer+d.unit, d.unit)
	if err != nil {
		return err
	}
	inside := d.text[container.start+1 : container.end-1]
	members := strings.TrimRight(inside, space)
	text = "\n" + outer + d.unit + label + text
	if members != "" {
		text = "," + text
	}
	if !strings.Contains(inside[len(members):], "\n") {
		text += "\n" + outer
	}
	if strings.Contains(d.text, "\r\n") {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	at := container.start + 1 + len(members)
	d.text = d.text[:at] + text + d.text[at:]
	return nil
}

func encode(value any, prefix, unit string) (string, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent(prefix, unit)
	err := encoder.Encode(value)
	return strings.TrimSuffix(out.String(), "\n"), err
}
