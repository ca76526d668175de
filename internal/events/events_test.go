package events_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"guardrails/internal/effects"
	"guardrails/internal/events"
)

// captured reads a payload that a real client sent.
func captured(t *testing.T, name events.Name, file string) events.Event {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", file+".json"))
	require.NoError(t, err)
	event, err := events.Read(name, bytes.NewReader(data))
	require.NoError(t, err)
	return event
}

func TestToolsBecomeCalls(t *testing.T) {
	for file, want := range map[string]effects.Call{
		"PreToolUse.Monitor":      {Kind: effects.Shell, Text: "touch m"},
		"PreToolUse.Write":        {Kind: effects.WriteFile, Path: "/home/dev/project/new.go", Text: "package main\n"},
		"PreToolUse.NotebookEdit": {Kind: effects.EditNotebook, Path: "/home/dev/project/nb.ipynb", Text: "x=2"},
		"PreToolUse.Read":         {Kind: effects.ReadFile, Path: "/home/dev/project/main.go"},
		"PreToolUse.Grep":         {Kind: effects.SearchFiles, Path: "/home/dev/project", Search: effects.Search{Pattern: "main"}},
		"PreToolUse.mcp":          {},
		"PreToolUse.Edit": {
			Kind: effects.EditFile, Path: "/home/dev/project/main.go",
			Edits: []effects.Edit{{Old: "func main() {}", New: "func main() { println(1) }"}},
		},
	} {
		assert.Equal(t, want, captured(t, events.PreToolUse, file).Call, file)
	}
	assert.Equal(t, effects.Patch, captured(t, events.PreToolUse, "codex.PreToolUse.apply_patch").Call.Kind)

	multi, err := events.Read(events.PreToolUse, strings.NewReader(
		"\ufeff"+`{"tool_name":"MultiEdit","tool_input":{"file_path":"a","edits":[{"old_string":"x","new_string":"y","replace_all":true}]}}`+"\r\n"))
	require.NoError(t, err)
	assert.Equal(t, []effects.Edit{{Old: "x", New: "y", All: true}}, multi.Call.Edits)
}

func TestWhatTheClientsSayAroundACall(t *testing.T) {
	assert.NotEmpty(t, captured(t, events.PreToolUse, "PreToolUse.Bash.subagent").Agent)
	background := captured(t, events.PostToolUse, "PostToolUse.Bash.background")
	assert.Equal(t, "bz7um6gh9", background.Background)
	assert.Equal(t, 27*time.Millisecond, background.Duration)
	assert.Equal(t, "package main\n\nfunc main() {}\n", *captured(t, events.PostToolUse, "PostToolUse.Edit").Original)
	assert.True(t, captured(t, events.PostToolUse, "PostToolUse.Write.create").Created)
	assert.Empty(t, captured(t, events.PostToolUse, "codex.PostToolUse.Bash").Background)
	assert.Equal(t, "/home/dev/project/.claude/settings.json", captured(t, events.ConfigChange, "ConfigChange").SettingsFile)
}

func TestStopsAndPrompts(t *testing.T) {
	retry := captured(t, events.Stop, "Stop.active")
	assert.True(t, retry.Retrying)
	assert.Equal(t, []string{}, retry.Running)
	assert.Nil(t, captured(t, events.Stop, "codex.Stop").Running)
	assert.Equal(t, []string{"af0e31ff2fd3127fc"}, captured(t, events.Stop, "Stop.background-subagent").Running)
	assert.True(t, captured(t, events.SubagentStop, "SubagentStop.internal").Internal)

	assert.True(t, captured(t, events.UserPromptSubmit, "UserPromptSubmit").ByPerson)
	notification := captured(t, events.UserPromptSubmit, "UserPromptSubmit.task-notification")
	assert.False(t, notification.ByPerson)
	assert.Equal(t, []string{"bz7um6gh9"}, notification.Finished)
}

func TestBadEventsNameTheirCause(t *testing.T) {
	for input, cause := range map[string]string{
		" \n":        "is empty",
		"null":       "not a JSON object",
		`{"cwd":"/a`: "unexpected end",
		`{} {}`:      "not valid JSON",
		`{"tool_name":"Bash","tool_input":{"command":7}}`: "the input of Bash",
	} {
		_, err := events.Read(events.PreToolUse, strings.NewReader(input))
		assert.ErrorContains(t, err, cause, input)
	}
}

func TestDecisions(t *testing.T) {
	for _, test := range []struct {
		event    events.Name
		decision events.Decision
		want     string
	}{
		{events.Stop, events.Decision{}, ``},
		{events.Stop, events.Decision{ForUser: []string{"a", "<b>"}}, `{"systemMessage":"a\n<b>"}`},
		{events.Stop, events.Decision{Action: events.Block, Reason: "r"}, `{"decision":"block","reason":"r"}`},
		{
			events.PreToolUse,
			events.Decision{Action: events.Block, Reason: "r"},
			`{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"deny","permissionDecisionReason":"r"}}`,
		},
		{
			events.PreSkillShellCommand,
			events.Decision{Action: events.Ask, Reason: "r"},
			`{"hookSpecificOutput":{"hookEventName":"PreSkillShellCommand","permissionDecision":"ask","permissionDecisionReason":"r"}}`,
		},
		{
			events.PostToolUseFailure,
			events.Decision{Reason: "r"},
			`{"hookSpecificOutput":{"hookEventName":"PostToolUseFailure","additionalContext":"r"}}`,
		},
	} {
		var out strings.Builder
		require.NoError(t, test.decision.Write(&out, test.event))
		assert.Equal(t, test.want, strings.TrimSpace(out.String()))
	}
}

func TestMessagesShareOneCap(t *testing.T) {
	long := strings.Repeat("é", 9000)
	var out bytes.Buffer
	require.NoError(t, events.Decision{Action: events.Block, Reason: long, ForUser: []string{long}}.Write(&out, events.Stop))
	var answer struct{ Reason, SystemMessage string }
	require.NoError(t, json.Unmarshal(out.Bytes(), &answer))
	assert.LessOrEqual(t, len(answer.Reason+answer.SystemMessage), events.MaxOutput)
	assert.GreaterOrEqual(t, len(answer.Reason), events.ModelRoom-utf8.UTFMax)
	assert.NotContains(t, answer.Reason+answer.SystemMessage, string(utf8.RuneError))
}

func FuzzRead(f *testing.F) {
	seeds, err := filepath.Glob("testdata/*.json")
	require.NoError(f, err)
	require.NotEmpty(f, seeds)
	for _, seed := range seeds {
		data, err := os.ReadFile(seed)
		require.NoError(f, err)
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		event, err := events.Read(events.UserPromptSubmit, bytes.NewReader(data))
		if err == nil {
			assert.NotEmpty(t, event.Session)
			assert.False(t, event.ByPerson && len(event.Finished) > 0)
		}
	})
}
