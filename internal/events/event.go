// Package events reads a client's hook events and writes our decisions. No other package knows those formats.
package events

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"guardrails/internal/effects"
)

// MaxSize is the largest event that is read.
const MaxSize = 64 << 20

// Name is a client's event name in kebab case.
type Name string

// The events that we handle.
const (
	SessionStart         Name = "session-start"
	UserPromptSubmit     Name = "user-prompt-submit"
	PreToolUse           Name = "pre-tool-use"
	PreSkillShellCommand Name = "pre-skill-shell-command"
	PostToolUse          Name = "post-tool-use"
	PostToolUseFailure   Name = "post-tool-use-failure"
	PostToolBatch        Name = "post-tool-batch"
	SubagentStart        Name = "subagent-start"
	SubagentStop         Name = "subagent-stop"
	Stop                 Name = "stop"
	Interrupt            Name = "interrupt"
	ConfigChange         Name = "config-change"
	SessionEnd           Name = "session-end"
)

// FailsClosed reports whether an error must exit 2. On the other events that would reject
// the user's prompt or end the turn.
func (n Name) FailsClosed() bool {
	switch n {
	case PreToolUse, PreSkillShellCommand, PostToolUse, PostToolUseFailure, Stop, SubagentStop:
		return true
	default:
		return false
	}
}

// Event is what a hook is told, whichever client sent it.
type Event struct {
	Name     Name
	Session  string
	Agent    string // empty for the main agent
	Dir      string
	Planning bool

	// Tool events.
	CallID     string
	Call       effects.Call
	Guardian   string        // the tool of guardian's MCP server that is called, if any
	Duration   time.Duration // how long the tool itself ran, or 0 if unknown
	Background string        // the task under which the command goes on running
	Original   *string       // an edited file's earlier content, where the client sends it
	Created    bool          // the edit made the file
	Response   []byte        // as the client encodes it, for finding a marker of ours

	// Prompts.
	Prompt   string
	ByPerson bool     // not a task notification, a schedule or a peer
	Finished []string // background tasks that the prompt reports as ended

	// Stops.
	Retrying bool     // a Stop hook has already blocked in this turn
	Running  []string // background tasks and subagents; nil where the client does not say
	Internal bool     // the client's own helper, such as the one that compacts

	Source       string // why a session starts or ends
	SettingsFile string // for ConfigChange
}

type payload struct {
	SessionID       string          `json:"session_id"`
	AgentID         string          `json:"agent_id"`
	AgentType       *string         `json:"agent_type"`
	Cwd             string          `json:"cwd"`
	PermissionMode  string          `json:"permission_mode"`
	ToolName        string          `json:"tool_name"`
	ToolInput       json.RawMessage `json:"tool_input"`
	ToolResponse    json.RawMessage `json:"tool_response"`
	ToolUseID       string          `json:"tool_use_id"`
	DurationMS      float64         `json:"duration_ms"`
	Prompt          string          `json:"prompt"`
	Source          string          `json:"source"`
	Reason          string          `json:"reason"`
	FilePath        string          `json:"file_path"`
	StopHookActive  bool            `json:"stop_hook_active"`
	BackgroundTasks []struct {
		ID string `json:"id"`
	} `json:"background_tasks"`
}

// Read decodes one event. Fields and tools that we don't know are ignored.
func Read(name Name, from io.Reader) (Event, error) {
	data, err := io.ReadAll(io.LimitReader(from, MaxSize+1))
	if err != nil {
		return Event{}, fmt.Errorf("reading the event: %w", err)
	}
	if len(data) > MaxSize {
		return Event{}, errors.New("the event is larger than 64 MiB")
	}
	data = bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\ufeff")))
	if len(data) == 0 {
		return Event{}, errors.New("the event is empty")
	}
	if data[0] != '{' {
		return Event{}, errors.New("the event is not a JSON object")
	}
	var p payload
	if err := json.Unmarshal(data, &p); err != nil {
		return Event{}, fmt.Errorf("the event is not valid JSON: %w", err)
	}

	event := Event{
		Name:         name,
		Session:      cmp.Or(p.SessionID, "unnamed"),
		Agent:        p.AgentID,
		Dir:          p.Cwd,
		Planning:     p.PermissionMode == "plan",
		CallID:       p.ToolUseID,
		Guardian:     guardianTool(p.ToolName),
		Duration:     time.Duration(p.DurationMS * float64(time.Millisecond)),
		Response:     p.ToolResponse,
		Prompt:       p.Prompt,
		Retrying:     p.StopHookActive,
		Internal:     p.AgentType != nil && *p.AgentType == "",
		Source:       cmp.Or(p.Source, p.Reason),
		SettingsFile: p.FilePath,
	}
	if p.BackgroundTasks != nil {
		event.Running = []string{}
	}
	for _, task := range p.BackgroundTasks {
		event.Running = append(event.Running, task.ID)
	}
	if name == UserPromptSubmit {
		event.readPrompt()
	}
	if event.Call, err = readCall(p.ToolName, p.ToolInput); err != nil {
		return Event{}, fmt.Errorf("the input of %s is not valid: %w", p.ToolName, err)
	}
	event.readResponse(p.ToolResponse)
	return event, nil
}

func (e *Event) readPrompt() {
	notifications := strings.Split(strings.TrimSpace(e.Prompt), "<task-notification>")
	if notifications[0] != "" || len(notifications) == 1 {
		e.ByPerson = e.Source == "" || e.Source == "user" || e.Source == "sdk"
		e.ByPerson = e.ByPerson && !strings.Contains(e.Prompt, "\n<peer-message id=") // from guardian's supervisor
		return
	}
	for _, notification := range notifications[1:] {
		// A monitor's progress comes without a status.
		if status := element(notification, "status"); status != "" && status != "running" {
			e.Finished = append(e.Finished, element(notification, "task-id"))
		}
	}
}

func element(text, name string) string {
	_, rest, _ := strings.Cut(text, "<"+name+">")
	content, _, _ := strings.Cut(rest, "</"+name+">")
	return content
}
