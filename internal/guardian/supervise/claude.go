package supervise

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"uuid"

	"guardrails/internal/events"
	"guardrails/internal/guardian/mcp"
	"guardrails/internal/liveness"
)

// claude drives Claude Code through its stream-json input and output.
type claude struct {
	*supervisor
	session string
}

func newClaude(s *supervisor) driver { return &claude{s, uuid.New().String()} }

func (c *claude) args() []string {
	config, _ := json.Marshal(mcp.Config{Servers: map[string]mcp.Command{mcp.ServerName: c.server}}) // strings always encode
	args := append(slices.Clone(c.ClientArgs), "-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose",
		"--session-id", c.session, "--mcp-config", string(config))
	if c.Model != "" {
		args = append(args, "--model="+c.Model)
	}
	if c.Effort != "" {
		args = append(args, "--effort="+c.Effort)
	}
	if c.ReadOnly { // another server's tools could write
		args = append(args, "--tools", "Read,Grep,Glob", "--strict-mcp-config")
	}
	if c.ApproveTools {
		args = append(args, "--allowedTools")
		for tool := range strings.FieldsSeq(events.GuardianTools) {
			args = append(args, "mcp__guardian__"+tool, "mcp__plugin_guardrails_guardian__"+tool)
		}
	}
	return args
}

func (c *claude) begin() error {
	if err := c.named(c.session, liveness.Parse(strconv.Itoa(c.process.cmd.Process.Pid))); err != nil {
		return err
	}
	c.process.send(object{"type": "user", "message": object{"role": "user", "content": c.Task}})
	return nil
}

// push sets isSynthetic, for which the client tells the model that the words are not the user's, and
// client_composed, for which it runs no slash command and attaches no file that the text names.
func (c *claude) push(ref, text string) {
	c.process.send(object{
		"type": "user", "uuid": ref, "isSynthetic": true, "client_composed": true, "message": object{"role": "user", "content": text},
	})
}

func (c *claude) read(line []byte) error {
	var event struct {
		Type, Subtype, State, Result string
		Command                      string `json:"command_uuid"`
		Subagent                     string `json:"parent_tool_use_id"`
		IsError                      bool   `json:"is_error"`
		Content                      string
		Errors                       []string
		Message                      struct{ Content []struct{ Text string } }
		Denials                      []struct {
			Tool string `json:"tool_name"`
		} `json:"permission_denials"`
	}
	_ = json.Unmarshal(line, &event) // a field of another type, in an event of another kind, is left empty
	switch event.Type {
	case "command_lifecycle":
		switch event.State {
		case "queued":
			return c.accepted(event.Command)
		case "started":
			c.busy = c.busy || c.unseen[event.Command] != nil
			return c.shown(event.Command)
		}
		return c.dropped(event.Command, "its recipient's client reported it "+event.State+" without showing it to the model")
	case "system":
		if c.busy = c.busy || event.Subtype == "init"; event.Subtype == "informational" {
			c.notice("%s", event.Content)
		}
	case "assistant":
		for _, block := range event.Message.Content {
			if event.Subagent == "" {
				c.said(block.Text)
			}
		}
	case "result":
		for _, denial := range event.Denials {
			c.notice("the client refused a call of %s, by its permission rules or a hook", denial.Tool)
		}
		if event.IsError {
			return c.turnEnded(cmp.Or(event.Result, strings.Join(event.Errors, "; "), event.Subtype))
		}
		return c.turnEnded("")
	}
	return nil
}
