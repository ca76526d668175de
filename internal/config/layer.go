package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/agnivade/levenshtein"
	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v3"
)

// maxFileSize and maxValues bound the work that a hook spends on a file, aliases included.
const (
	maxFileSize = 1 << 20
	maxValues   = 100_000
)

// setting is one value that a layer sets. A list is one value.
type setting struct {
	key   []string
	value reflect.Value
	line  int
}

func (s setting) name() string { return strings.Join(s.key, ".") }

// layerParser checks a file against Config and flattens it into settings.
type layerParser struct {
	file     string
	catalog  Catalog
	settings []setting
	visited  int
}

func parseLayer(file string, data []byte, catalog Catalog) ([]setting, error) {
	if len(data) > maxFileSize {
		return nil, fmt.Errorf("%s: larger than 1 MiB", file)
	}
	if len(data) == 0 {
		return nil, nil
	}
	var document, second yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
		return nil, nil
	} else if err != nil {
		return nil, syntaxError(file, err)
	}
	parser := layerParser{file: file, catalog: catalog}
	if err := decoder.Decode(&second); err == nil && second.Content[0].Tag != "!!null" {
		return nil, parser.errorAt(&second, "a second document starts here, and only one is read")
	} else if err != nil && !errors.Is(err, io.EOF) {
		return nil, syntaxError(file, err)
	}
	err := parser.section(document.Content[0], nil, reflect.TypeFor[Config](), "")
	return parser.settings, err
}

func syntaxError(file string, err error) error {
	message := strings.TrimPrefix(err.Error(), "yaml: ")
	if rest, hasLine := strings.CutPrefix(message, "line "); hasLine {
		return fmt.Errorf("%s:%s", file, rest)
	}
	return fmt.Errorf("%s: %s", file, message)
}

func (p *layerParser) errorAt(node *yaml.Node, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %s", p.file, node.Line, fmt.Sprintf(format, args...))
}

// member is a key that a mapping may have.
type member struct {
	typ reflect.Type
	tag reflect.StructTag
}

// members lists the keys of a struct, or of a map whose keys come from the catalog.
func (c Catalog) members(typ reflect.Type, tag reflect.StructTag) map[string]member {
	members := map[string]member{}
	switch {
	case typ.Kind() == reflect.Struct:
		for field := range typ.Fields() {
			if field.IsExported() {
				members[field.Tag.Get("yaml")] = member{field.Type, field.Tag}
			}
		}
	case typ.Elem() == reflect.TypeFor[Language]():
		for _, name := range c.Languages {
			members[name] = member{typ: typ.Elem()}
		}
	default:
		for id := range c.Guards {
			members[id] = member{typ.Elem(), tag}
		}
	}
	return members
}

func isSection(typ reflect.Type) bool {
	return typ.Kind() == reflect.Struct || typ.Kind() == reflect.Map
}

func (p *layerParser) section(node *yaml.Node, key []string, typ reflect.Type, tag reflect.StructTag) error {
	return p.eachMember(node, key, typ, tag, func(key []string, child *yaml.Node, m member) error {
		if isSection(m.typ) {
			return p.section(child, key, m.typ, m.tag)
		}
		value := reflect.New(m.typ).Elem()
		err := p.decode(child, key, value, m.tag)
		p.settings = append(p.settings, setting{key, value, child.Line})
		return err
	})
}

// eachMember visits the keys of a mapping that have a value.
func (p *layerParser) eachMember(node *yaml.Node, key []string, typ reflect.Type, tag reflect.StructTag,
	visit func(key []string, child *yaml.Node, m member) error,
) error {
	if node = followAlias(node); node.Tag == "!!null" {
		return nil
	}
	if node.Kind != yaml.MappingNode {
		return p.errorAt(node, "%s must hold keys and values", describe(key))
	}
	members, seen := p.catalog.members(typ, tag), map[string]int{}
	for pair := range slices.Chunk(node.Content, 2) {
		name, child := pair[0].Value, followAlias(pair[1])
		m, known := members[name]
		if !known {
			return p.errorAt(pair[0], "unknown key %q in %s; the nearest is %q",
				name, describe(key), nearest(name, slices.Sorted(maps.Keys(members))))
		}
		if first, repeated := seen[name]; repeated {
			return p.errorAt(pair[0], "%q is already set on line %d", name, first)
		}
		seen[name] = pair[0].Line
		if child.Tag == "!!null" {
			continue
		}
		if err := visit(append(slices.Clip(key), name), child, m); err != nil {
			return err
		}
	}
	return nil
}

func followAlias(node *yaml.Node) *yaml.Node {
	if node.Alias != nil {
		return node.Alias
	}
	return node
}

func describe(key []string) string {
	if len(key) == 0 {
		return "the file"
	}
	return strings.Join(key, ".")
}

func nearest(word string, choices []string) string {
	word = strings.ToLower(word[:min(len(word), 64)])
	best, bestDistance := "", len(word)+1000
	for _, choice := range choices {
		if distance := levenshtein.ComputeDistance(word, choice); distance < bestDistance {
			best, bestDistance = choice, distance
		}
	}
	return best
}

func (p *layerParser) decode(node *yaml.Node, key []string, into reflect.Value, tag reflect.StructTag) error {
	if p.visited++; p.visited > maxValues {
		return p.errorAt(node, "more than %d values", maxValues)
	}
	switch node = followAlias(node); into.Kind() {
	case reflect.Slice:
		items := node.Content
		if node.Kind != yaml.SequenceNode { // one item needs no list around it
			items = []*yaml.Node{node}
		}
		into.Set(reflect.MakeSlice(into.Type(), len(items), len(items)))
		for i, item := range items {
			if err := p.decode(item, key, into.Index(i), ""); err != nil {
				return err
			}
		}
		return nil
	case reflect.Struct:
		return p.decodeRule(node, key, into)
	default:
		if want := decodeScalar(node, into, tag); want != "" {
			return p.errorAt(node, "%s is %q, and must be %s", describe(key), node.Value, want)
		}
		return nil
	}
}

func (p *layerParser) decodeRule(node *yaml.Node, key []string, into reflect.Value) error {
	err := p.eachMember(node, key, into.Type(), "", func(key []string, child *yaml.Node, m member) error {
		return p.decode(child, key, fieldByKey(into, key[len(key)-1]), m.tag)
	})
	for field, value := range into.Fields() {
		if err == nil && field.Tag.Get("required") != "" && value.IsZero() {
			return p.errorAt(node, "an entry of %s needs %q", describe(key), field.Tag.Get("yaml"))
		}
	}
	return err
}

// decodeScalar stores a valid value, or says what a valid one is.
func decodeScalar(node *yaml.Node, into reflect.Value, tag reflect.StructTag) (want string) {
	if node.Kind != yaml.ScalarNode || node.Tag == "!!null" {
		return "a single value"
	}
	if enum := tag.Get("enum"); enum != "" {
		choices, choice := strings.Split(enum, ","), strings.ToLower(node.Value)
		if !slices.Contains(choices, choice) {
			return strings.Join(choices, " or ")
		}
		node = &yaml.Node{Kind: yaml.ScalarNode, Value: choice}
	}
	err := node.Decode(into.Addr().Interface())
	switch value := into.Interface().(type) {
	case time.Duration:
		if err != nil || value <= 0 || value > MaxBudget {
			return "a time such as 90s or 2m, up to 30m"
		}
	case Pattern:
		if err != nil || value == "" || value[0] == '!' || !doublestar.ValidatePattern(string(value)) {
			return `a pattern such as "gen/**" or "*.pb.go", with no leading "!"`
		}
	case int:
		if most, limitErr := strconv.Atoi(tag.Get("max")); limitErr == nil && (err != nil || node.Tag != "!!int" || value < 0 || value > most) {
			return fmt.Sprint("a whole number from 0 to ", most)
		}
	case bool:
		if err != nil {
			return "true or false"
		}
	default:
		if err != nil {
			return "text"
		}
	}
	return ""
}

func fieldByKey(section reflect.Value, key string) reflect.Value {
	for field, value := range section.Fields() {
		if field.Tag.Get("yaml") == key {
			return value
		}
	}
	return reflect.Value{}
}

// apply stores a setting's value at key below into.
func apply(into reflect.Value, key []string, value reflect.Value) {
	switch {
	case len(key) == 0 && into.Kind() == reflect.Slice:
		into.Set(reflect.AppendSlice(into, value))
	case len(key) == 0:
		into.Set(value)
	case into.Kind() == reflect.Struct:
		apply(fieldByKey(into, key[0]), key[1:], value)
	default:
		name, entry := reflect.ValueOf(key[0]), reflect.New(into.Type().Elem()).Elem()
		if existing := into.MapIndex(name); existing.IsValid() {
			entry.Set(existing)
		}
		apply(entry, key[1:], value)
		into.SetMapIndex(name, entry)
	}
}
