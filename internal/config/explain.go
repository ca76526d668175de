package config

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"
)

// Value is one effective setting and the layers that made it.
type Value struct {
	Key     string   `json:"key"`
	Value   any      `json:"value"`
	Origins []Origin `json:"from"`
}

// Text is the value on one line, as it could be written in a file.
func (v Value) Text() string {
	if text, ok := v.Value.(string); ok {
		return text
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(v.Value) // plain returns only what JSON can hold
	return strings.TrimSpace(text.String())
}

// Values lists every setting. A guard that no layer sets is "auto".
func (l Loaded) Values() []Value {
	var values []Value
	defaults := reflect.ValueOf(Default(l.catalog))
	l.catalog.walk(nil, member{typ: reflect.TypeFor[Config]()}, func(key []string, _ member) {
		name := strings.Join(key, ".")
		value := Value{name, "auto", l.origins[name]}
		if current := lookup(reflect.ValueOf(l.Config), key); current.IsValid() {
			value.Value = plain(current)
		}
		initial := lookup(defaults, key)
		if len(value.Origins) == 0 || initial.Kind() == reflect.Slice && initial.Len() > 0 {
			value.Origins = append([]Origin{{Layer: LayerDefault}}, value.Origins...)
		}
		values = append(values, value)
	})
	return values
}

// walk visits every setting below m, in the order of the struct.
func (c Catalog) walk(key []string, m member, visit func(key []string, m member)) {
	if !isSection(m.typ) {
		visit(key, m)
		return
	}
	members := c.members(m.typ, m.tag)
	names := slices.Sorted(maps.Keys(members))
	if m.typ.Kind() == reflect.Struct {
		names = nil
		for field := range m.typ.Fields() {
			if field.IsExported() {
				names = append(names, field.Tag.Get("yaml"))
			}
		}
	}
	for _, name := range names {
		c.walk(append(slices.Clip(key), name), members[name], visit)
	}
}

func lookup(value reflect.Value, key []string) reflect.Value {
	for _, name := range key {
		if value.Kind() == reflect.Map {
			value = value.MapIndex(reflect.ValueOf(name))
		} else {
			value = fieldByKey(value, name)
		}
	}
	return value
}

// plain turns a setting into maps, lists and scalars, under the names that a file uses.
func plain(value reflect.Value) any {
	if duration, ok := reflect.TypeAssert[time.Duration](value); ok {
		return duration.String()
	}
	switch value.Kind() {
	case reflect.Slice:
		items := make([]any, value.Len())
		for i := range items {
			items[i] = plain(value.Index(i))
		}
		return items
	case reflect.Struct:
		fields := map[string]any{}
		for field, child := range value.Fields() {
			if !child.IsZero() {
				fields[field.Tag.Get("yaml")] = plain(child)
			}
		}
		return fields
	default:
		return value.Interface()
	}
}
