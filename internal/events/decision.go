package events

import (
	"encoding/json"
	"io"
	"strings"

	"guardrails/internal/feedback"
)

// Client is the program that runs the hooks.
type Client string

// The clients that we know.
const (
	Claude Client = "claude"
	Codex  Client = "codex"
)

// MaxOutput is the room for all of a decision's messages together. The user's part is small,
// so ModelRoom is always left for the model.
const (
	MaxOutput = 4000
	userRoom  = 1200
	ModelRoom = MaxOutput - userRoom
)

// Action is what the client is asked to do. There is no "allow", which would skip the user's own prompt.
type Action int

// Block refuses a tool call, a stop, a prompt or a settings change. Ask is for tool calls only.
const (
	Proceed Action = iota
	Ask
	Block
)

// Decision is a hook's answer. The zero value prints nothing.
type Decision struct {
	Action Action
	// Reason goes with Ask and Block, and is context for the model with Proceed.
	Reason string
	// ForUser is shown to the user and never to the model.
	ForUser []string
}

func (d Decision) systemMessage() string {
	return feedback.Clip(strings.Join(d.ForUser, "\n"), userRoom)
}

// Room is how much can be added to Reason with nothing cut.
func (d Decision) Room() int { return MaxOutput - len(d.systemMessage()) - len(d.Reason) }

// CanAsk reports whether the client prompts its user on Ask. Codex would run the call instead.
func (c Client) CanAsk() bool { return c != Codex }

type answer struct {
	Decision      string    `json:"decision,omitempty"`
	Reason        string    `json:"reason,omitempty"`
	SystemMessage string    `json:"systemMessage,omitempty"`
	Specific      *specific `json:"hookSpecificOutput,omitempty"`
}

type specific struct {
	EventName          string `json:"hookEventName"`
	PermissionDecision string `json:"permissionDecision,omitempty"`
	PermissionReason   string `json:"permissionDecisionReason,omitempty"`
	AdditionalContext  string `json:"additionalContext,omitempty"`
}

// Write prints the decision as one JSON object, or nothing if there is nothing to say.
func (d Decision) Write(to io.Writer, event Name) error {
	out := answer{SystemMessage: d.systemMessage()}
	reason := feedback.Clip(d.Reason, MaxOutput-len(out.SystemMessage))
	switch {
	case d.Action == Proceed && reason != "":
		out.Specific = &specific{EventName: event.camelCase(), AdditionalContext: reason}
	case d.Action == Ask:
		out.Specific = &specific{EventName: event.camelCase(), PermissionDecision: "ask", PermissionReason: reason}
	case d.Action == Block && (event == PreToolUse || event == PreSkillShellCommand):
		out.Specific = &specific{EventName: event.camelCase(), PermissionDecision: "deny", PermissionReason: reason}
	case d.Action == Block:
		out.Decision, out.Reason = "block", reason
	case out.SystemMessage == "":
		return nil
	}
	encoder := json.NewEncoder(to)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(out)
}

func (n Name) camelCase() string {
	var name strings.Builder
	for word := range strings.SplitSeq(string(n), "-") {
		name.WriteString(strings.ToUpper(word[:1]) + word[1:])
	}
	return name.String()
}
