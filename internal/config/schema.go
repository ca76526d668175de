package config

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"
)

// Schema is the JSON Schema of a config file, for editors.
func Schema(catalog Catalog) ([]byte, error) {
	schema := catalog.schemaOf(member{typ: reflect.TypeFor[Config]()})
	schema["$schema"] = "http://json-schema.org/draft-07/schema#"
	schema["title"] = "Guardrails configuration"
	data, err := json.MarshalIndent(schema, "", "  ")
	return append(data, '\n'), err
}

func (c Catalog) schemaOf(m member) map[string]any {
	schema := map[string]any{"type": "string"}
	enum := m.tag.Get("enum")
	switch {
	case isSection(m.typ):
		properties, required := map[string]any{}, []string{}
		for name, child := range c.members(m.typ, m.tag) {
			property := c.schemaOf(child)
			if guard, isGuard := c.Guards[name]; isGuard && m.typ.Kind() == reflect.Map {
				property["description"], _, _ = strings.Cut(guard.Doc, "\n")
			}
			properties[name] = property
			if child.tag.Get("required") != "" {
				required = append(required, name)
			}
		}
		schema = map[string]any{"type": "object", "properties": properties, "additionalProperties": false}
		if slices.Sort(required); len(required) > 0 {
			schema["required"] = required
		}
	case m.typ.Kind() == reflect.Slice:
		schema = map[string]any{"type": "array", "items": c.schemaOf(member{typ: m.typ.Elem()})}
	case m.typ == reflect.TypeFor[time.Duration]():
		schema["pattern"] = `^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$`
	case m.typ.Kind() == reflect.Bool:
		schema["type"] = "boolean"
	case m.tag.Get("max") != "":
		schema = map[string]any{"type": "integer", "minimum": 0, "maximum": json.Number(m.tag.Get("max"))}
	case m.typ.Kind() == reflect.Int:
		schema = map[string]any{"const": json.Number(enum)}
	case enum != "":
		schema["enum"] = strings.Split(enum, ",")
	}
	if doc := m.tag.Get("doc"); doc != "" {
		schema["description"] = doc
	}
	return schema
}

// Reference is the Markdown table of every key, for the docs.
func Reference() string {
	catalog := Catalog{Guards: map[string]GuardInfo{"ID": {}}, Languages: []string{"NAME"}}
	defaults := reflect.ValueOf(Default(catalog))
	var table strings.Builder
	table.WriteString("| Key | Default | Meaning |\n|---|---|---|\n")
	row := func(key, initial string, m member) {
		meaning := m.tag.Get("doc")
		if enum := m.tag.Get("enum"); strings.Contains(enum, ",") {
			meaning += " One of `" + strings.ReplaceAll(enum, ",", "`, `") + "`."
		}
		fmt.Fprintf(&table, "| `%s` | %s | %s |\n", key, cmp.Or(initial, "none"), meaning)
	}
	catalog.walk(nil, member{typ: defaults.Type()}, func(key []string, m member) {
		name, initial := strings.Join(key, "."), ""
		if value := lookup(defaults, key); value.IsValid() && (value.Kind() == reflect.Bool || value.Kind() == reflect.Int || !value.IsZero()) {
			initial = "`" + Value{Value: plain(value)}.Text() + "`"
		}
		row(name, initial, m)
		if m.typ.Kind() == reflect.Slice && isSection(m.typ.Elem()) {
			catalog.walk(nil, member{typ: m.typ.Elem()}, func(key []string, m member) { row(name+"[]."+key[0], "", m) })
		}
	})
	return table.String()
}
