package install

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"guardrails/internal/settings"
)

const codexFlag = " --client codex"

type hookFile struct {
	Hooks map[string][]hookGroup `json:"hooks"`
}

type hookGroup struct {
	Matcher string        `json:"matcher,omitempty"`
	Hooks   []hookHandler `json:"hooks"`
}

type hookHandler struct {
	Type      string   `json:"type"`
	Command   string   `json:"command"`
	Args      []string `json:"args,omitempty"`
	Timeout   float64  `json:"timeout,omitempty"`
	OnFailure string   `json:"onFailure,omitempty"`
}

// codexEvents are those of the plugin's events that Codex has.
var codexEvents = []string{
	"SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "SubagentStart", "SubagentStop", "Stop", "Interrupt", "SessionEnd",
}

// forCodex translates a group of the plugin's hooks.json, which stays the one place for timeouts and failure modes.
func forCodex(group hookGroup, launcher string) hookGroup {
	handler := group.Hooks[0]
	handler.Command = shellQuote(launcher) + " " + strings.Join(handler.Args, " ") + codexFlag
	handler.Args = nil
	if group.Matcher != "" {
		group.Matcher = "Bash|apply_patch"
	}
	return hookGroup{group.Matcher, []hookHandler{handler}}
}

func shellQuote(word string) string {
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

func isOurCommand(command string) bool {
	program, _, found := strings.Cut(command, "guardrails' hook ")
	return found && strings.HasSuffix(program, "bin/") && strings.HasSuffix(command, codexFlag)
}

// withOurHooks returns a Codex hooks.json that has our hooks once, and all else as it was.
func withOurHooks(content []byte, plugin hookFile, launcher string) ([]byte, error) {
	appendAll := func(content []byte) (merged []byte, err error) {
		for _, event := range codexEvents {
			for _, group := range plugin.Hooks[event] {
				if content, _, err = settings.Append(content, []string{"hooks", event}, forCodex(group, launcher)); err != nil {
					return nil, err
				}
			}
		}
		return content, nil
	}
	merged, err := appendAll(content)
	if err != nil {
		return nil, err
	}
	if _, ours, err := withoutOurHooks(merged); err != nil || ours == len(codexEvents) {
		return merged, err
	}
	// Some are from another version or another copy of the plugin.
	if content, _, err = withoutOurHooks(content); err != nil {
		return nil, err
	}
	return appendAll(content)
}

// withoutOurHooks removes our handlers and counts them. Codex trusts a hook by its position, so a
// group that others follow stays behind, empty.
func withoutOurHooks(content []byte) (rest []byte, removed int, err error) {
	text := bytes.TrimPrefix(content, []byte("\ufeff"))
	if len(bytes.TrimSpace(text)) == 0 {
		return content, 0, nil
	}
	var file hookFile
	if err := json.Unmarshal(text, &file); err != nil {
		return nil, 0, err
	}
	var patch []map[string]string
	remove := func(format string, args ...any) {
		patch = append(patch, map[string]string{"op": "remove", "path": fmt.Sprintf(format, args...)})
	}
	for event, groups := range file.Hooks {
		left := len(groups)
		for g, group := range slices.Backward(groups) {
			ours := 0
			for h, handler := range slices.Backward(group.Hooks) {
				if isOurCommand(handler.Command) {
					remove("/hooks/%s/%d/hooks/%d", event, g, h)
					ours++
				}
			}
			removed += ours
			if ours > 0 && ours == len(group.Hooks) && g == left-1 {
				remove("/hooks/%s/%d", event, g)
				if left--; left == 0 {
					remove("/hooks/%s", event)
				}
			}
		}
	}
	if removed == 0 {
		return content, 0, nil
	}
	document, err := hujson.Parse(bytes.Clone(text))
	if err != nil {
		return nil, 0, err
	}
	operations, _ := json.Marshal(patch) // strings always encode
	if err := document.Patch(operations); err != nil {
		return nil, 0, err
	}
	return slices.Concat(content[:len(content)-len(text)], document.Pack()), removed, nil
}
