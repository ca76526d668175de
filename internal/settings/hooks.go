package settings

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// TurnsHooksOff reports whether a Claude Code settings file keeps our hooks from running, and by which setting.
func TurnsHooksOff(content []byte) (what string, off bool) {
	// Maps, unlike struct fields, match keys in their exact case, as the client does.
	var file map[string]any
	if json.Unmarshal(bytes.TrimPrefix(content, []byte(bom)), &file) != nil {
		return "", false
	}
	if file["disableAllHooks"] == true {
		return "disableAllHooks", true
	}
	plugins, _ := file["enabledPlugins"].(map[string]any)
	for _, id := range slices.Sorted(maps.Keys(plugins)) {
		if IsOurPlugin(id) && plugins[id] == false {
			return "enabledPlugins." + id, true
		}
	}
	return "", false
}

// IsOurPlugin reports whether an id names Guardrails, from any marketplace.
func IsOurPlugin(id string) bool {
	name, _, _ := strings.Cut(id, "@")
	return name == "guardrails"
}
