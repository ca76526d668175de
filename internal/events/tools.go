package events

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"guardrails/internal/argv"
	"guardrails/internal/effects"
)

// GuardianTools are the tools of guardian's MCP server.
const GuardianTools = "peers search claim handoff send inbox"

func kindOf(tool string) effects.Kind {
	switch tool {
	case "Bash", "Monitor":
		return effects.Shell
	case "PowerShell":
		return effects.PowerShell
	case "Write":
		return effects.WriteFile
	case "Edit", "MultiEdit":
		return effects.EditFile
	case "NotebookEdit":
		return effects.EditNotebook
	case "apply_patch":
		return effects.Patch
	case "Read":
		return effects.ReadFile
	case "Grep":
		return effects.SearchFiles
	default:
		return effects.Other
	}
}

// guardianTool returns the tool's own name if it is one of guardian's, served by the plugin or configured by hand.
func guardianTool(tool string) string {
	for _, server := range []string{"mcp__plugin_guardrails_guardian__", "mcp__guardian__"} {
		if name, found := strings.CutPrefix(tool, server); found && argv.Listed(GuardianTools, name) {
			return name
		}
	}
	return ""
}

// mayWrite recognises an MCP tool, mcp__SERVER__TOOL, unless it is ours or its name says that it only looks.
func mayWrite(tool string) bool {
	if !strings.HasPrefix(tool, "mcp__") || strings.HasPrefix(tool, "mcp__plugin_guardrails_") || guardianTool(tool) != "" {
		return false
	}
	verb, _, _ := strings.Cut(strings.ReplaceAll(tool[strings.LastIndex(tool, "__")+2:], "-", "_"), "_")
	return !slices.Contains([]string{"get", "list", "read", "search", "find", "query", "view"}, verb)
}

type replacement struct {
	OldString  string `json:"old_string"`
	NewString  string `json:"new_string"`
	ReplaceAll bool   `json:"replace_all"`
}

type toolInput struct {
	replacement
	Command      string        `json:"command"`
	FilePath     string        `json:"file_path"`
	NotebookPath string        `json:"notebook_path"`
	Path         string        `json:"path"`
	Content      string        `json:"content"`
	NewSource    string        `json:"new_source"`
	Edits        []replacement `json:"edits"`
	Pattern      string        `json:"pattern"`
	Glob         string        `json:"glob"`
	Type         string        `json:"type"`
	OutputMode   string        `json:"output_mode"`
	IgnoreCase   bool          `json:"-i"`
	Multiline    bool          `json:"multiline"`
}

func readCall(tool string, raw json.RawMessage) (effects.Call, error) {
	call := effects.Call{Kind: kindOf(tool)}
	if mayWrite(tool) {
		return effects.Call{Kind: effects.Foreign, Text: tool}, nil
	}
	if call.Kind == effects.Other || raw == nil {
		return effects.Call{}, nil
	}
	var input toolInput
	if err := json.Unmarshal(raw, &input); err != nil {
		return call, err
	}
	call.Path = cmp.Or(input.FilePath, input.NotebookPath, input.Path)
	switch call.Kind {
	case effects.Shell, effects.PowerShell, effects.Patch:
		call.Path, call.Text = "", input.Command
	case effects.WriteFile:
		call.Text = input.Content
	case effects.EditNotebook:
		call.Text = input.NewSource
	case effects.EditFile:
		if input.Edits == nil {
			input.Edits = []replacement{input.replacement}
		}
		for _, edit := range input.Edits {
			call.Edits = append(call.Edits, effects.Edit{Old: edit.OldString, New: edit.NewString, All: edit.ReplaceAll})
		}
	case effects.SearchFiles:
		call.Search = effects.Search{
			Pattern: input.Pattern, Glob: input.Glob, Type: input.Type,
			IgnoreCase: input.IgnoreCase, Multiline: input.Multiline, PrintsLines: input.OutputMode == "content",
		}
	}
	return call, nil
}

func (e *Event) readResponse(raw json.RawMessage) {
	var response struct {
		BackgroundTaskID string  `json:"backgroundTaskId"`
		TaskID           string  `json:"taskId"`
		OriginalFile     *string `json:"originalFile"`
		Type             string  `json:"type"`
	}
	// A response may as well be plain text, which holds nothing for us.
	if raw == nil || json.Unmarshal(raw, &response) != nil {
		return
	}
	e.Background = cmp.Or(response.BackgroundTaskID, response.TaskID)
	e.Original, e.Created = response.OriginalFile, response.Type == "create"
}
