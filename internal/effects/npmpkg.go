package effects

import (
	"encoding/json"
	"strings"
)

// editManifest is npm pkg set and npm pkg delete, which are edits by hand in all but name.
func (c *command) editManifest() stream {
	const manifest = "package.json"
	c.changes = true
	if !c.exists(manifest) {
		return stream{}
	}
	args := c.From(2)
	c.write(manifest, c.open(manifest).through(func(text string) (string, bool) {
		var root map[string]any
		if json.Unmarshal([]byte(text), &root) != nil || root == nil {
			return "", false
		}
		for _, arg := range args {
			if !strings.HasPrefix(arg, "-") {
				setField(root, arg)
			}
		}
		edited, err := json.MarshalIndent(root, "", "  ")
		return string(edited), err == nil
	}), c.name)
	return stream{}
}

// setField applies a.b=value, or deletes a.b when no value is given.
func setField(object map[string]any, setting string) {
	key, value, sets := strings.Cut(setting, "=")
	keys := strings.SplitN(key, ".", MaxDepth)
	for _, key := range keys[:len(keys)-1] {
		inner, ok := object[key].(map[string]any)
		if !ok {
			inner = map[string]any{}
			object[key] = inner
		}
		object = inner
	}
	if last := keys[len(keys)-1]; sets {
		object[last] = value
	} else {
		delete(object, last)
	}
}
