// Package keys flattens a config file into dotted keys, so that one section can be compared without the rest.
package keys

import (
	"encoding/json"
	"strconv"
	"strings"

	"guardrails/internal/goalposts/source"
)

// Values maps a dotted key to its value, in a form that layout and comments do not change.
type Values map[string]string

// Under returns the values at or below any of the keys. A key that ends in * is a prefix.
func (v Values) Under(sections ...string) Values {
	selected := Values{}
	for key, value := range v {
		for _, section := range sections {
			prefix, open := strings.CutSuffix(section, "*")
			if rest, ok := strings.CutPrefix(key, prefix); ok && (open || rest == "" || rest[0] == '.') {
				selected[key] = value
			}
		}
	}
	return selected
}

// JSON reads JSON, with comments and trailing commas allowed. A broken file has no values, as for its tool.
func JSON(content []byte) Values {
	file := source.Scan("settings.js", content)
	text := file.Uncommented()
	for i := range len(file.Code) {
		if file.Code[i] == ',' && source.HasAnyPrefix(strings.TrimLeft(file.Code[i+1:], " \t\n"), "}", "]") {
			text[i] = ' '
		}
	}
	values := Values{}
	var object map[string]any
	if json.Unmarshal(text, &object) == nil {
		values.addObject("", object)
	}
	return values
}

func (v Values) addObject(prefix string, object map[string]any) {
	const deepest = 8
	for key, value := range object {
		if inner, ok := value.(map[string]any); ok && strings.Count(prefix, ".") < deepest {
			v.addObject(prefix+key+".", inner)
		} else if text, err := json.Marshal(value); err == nil && string(text) != "[]" {
			v[prefix+key] = string(text)
		}
	}
}

// Tables reads TOML and INI, line by line, so that a half-finished file still has its other sections.
// A colon in an INI section's name becomes a dot.
func Tables(content []byte) Values {
	file := source.Scan("settings.toml", content)
	parts := map[string][]string{}
	repeats := map[string]int{}
	table, key, depth, keyIndent, offset := "", "", 0, 0, 0
	for code := range strings.Lines(file.Code) {
		text := strings.TrimSpace(file.Text[offset : offset+len(strings.TrimRight(code, " \t\n"))])
		offset += len(code)
		indent := len(code) - len(strings.TrimLeft(code, " \t"))
		name, value, assigns := strings.Cut(text, "=")
		switch {
		case text == "" || text[0] == ';':
			continue
		case depth <= 0 && text[0] == '[':
			table, key = dotted(strings.Trim(text, "[]"))+".", ""
			if strings.HasPrefix(text, "[[") {
				repeats[table]++
				table += strconv.Itoa(repeats[table]) + "."
			}
			continue
		case key == "" || depth <= 0 && assigns && indent <= keyIndent:
			key, keyIndent, depth, text = table+dotted(name), indent, 0, value
		}
		parts[key] = append(parts[key], text)
		for i := range len(code) {
			depth += source.Nesting(code[i])
		}
	}
	values := Values{}
	layout := strings.NewReplacer(",]", "]", "'", `"`)
	for key, value := range parts {
		values[key] = layout.Replace(source.Squash(strings.Join(value, "")))
	}
	return values
}

func dotted(name string) string {
	return strings.ReplaceAll(strings.Join(strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune("\"' \t", r) }), ""), ":", ".")
}

// Script reads the named properties from a config written in JavaScript, wherever they are nested.
func Script(content []byte, names ...string) Values {
	file := source.Scan("settings.js", content)
	values := Values{}
	for _, name := range names {
		_, rest, found := strings.Cut(file.Code, name+":")
		if !found {
			continue
		}
		start, end := len(file.Code)-len(rest), 0
		for ; end < len(rest) && rest[end] != ',' && source.Nesting(rest[end]) >= 0; end++ {
			if source.Nesting(rest[end]) > 0 {
				end = min(source.Closer(rest, end), len(rest)-1)
			}
		}
		values[name] = strings.NewReplacer(",", "", "'", `"`).Replace(source.Squash(file.Text[start : start+end]))
	}
	return values
}
