package supervise

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"guardrails/internal/console"
	"guardrails/internal/events"
	"guardrails/internal/guardian/mcp"
	"guardrails/internal/liveness"
)

// codex drives Codex's app server. A request's id is its method, or for a push its ref.
type codex struct {
	*supervisor
	thread string
}

func (c *codex) args() []string { return append([]string{"app-server"}, c.ClientArgs...) }

func (c *codex) request(id, method string, params object) {
	c.process.send(object{"id": id, "method": method, "params": params})
}

func (c *codex) begin() error {
	c.request("initialize", "initialize", object{"clientInfo": object{"name": mcp.ServerName, "version": console.Version}})
	return nil
}

func (c *codex) startThread() {
	server := object{"command": c.server.Command, "args": c.server.Args}
	if c.ApproveTools {
		tools := object{}
		for tool := range strings.FieldsSeq(events.GuardianTools) {
			tools[tool] = object{"approval_mode": "approve"}
		}
		server["tools"] = tools
	}
	config := object{"mcp_servers." + mcp.ServerName: server}
	params := object{"cwd": c.Dir, "config": config}
	if c.Model != "" {
		params["model"] = c.Model
	}
	if c.Effort != "" {
		config["model_reasoning_effort"] = c.Effort
	}
	if c.ReadOnly {
		params["sandbox"], params["approvalPolicy"] = "read-only", "never"
	}
	c.process.send(object{"method": "initialized"})
	c.request("thread/start", "thread/start", params)
}

func (c *codex) input(text string) object {
	return object{"threadId": c.thread, "input": []object{{"type": "text", "text": text}}}
}

// push starts a turn, or joins the one that runs. As a tool's output the text has none of the user's
// authority, but Codex would cut a long one.
func (c *codex) push(ref, text string) {
	params := c.input(text)
	if len(text) <= pushRoom {
		params["input"], params["toolOutput"] = []object{}, object{"name": "guardian_messages", "output": text}
	}
	c.request(ref, "turn/start", params)
}

type codexLine struct {
	ID     any
	Method string
	Error  *struct{ Message string }
	Result struct{ Thread struct{ ID string } }
	Params struct {
		ThreadID, Command, Message string
		Item                       struct{ Type, Text string }
		Turn                       struct {
			Status string
			Error  struct{ Message string }
		}
	}
}

func (c *codex) read(line []byte) error {
	var message codexLine
	_ = json.Unmarshal(line, &message) // a field of another type, in a message of another kind, is left empty
	switch params := message.Params; {
	case message.ID != nil && message.Method != "":
		c.decline(message)
	case message.ID != nil:
		return c.readReply(message)
	case params.ThreadID != c.thread: // a subagent's
	case message.Method == "turn/started":
		c.busy = true
	case message.Method == "turn/completed" && params.Turn.Status == "completed":
		return c.turnEnded("")
	case message.Method == "turn/completed":
		return c.turnEnded(cmp.Or(params.Turn.Error.Message, params.Turn.Status))
	case message.Method != "item/completed":
	case params.Item.Type == "agentMessage":
		c.said(params.Item.Text)
	case params.Item.Type == "functionCallOutput" || params.Item.Type == "userMessage":
		for ref, taken := range c.unseen {
			if bytes.Contains(line, []byte(`peer-message id=\"`+taken[0].ID)) {
				return c.shown(ref)
			}
		}
	}
	return nil
}

func (c *codex) readReply(reply codexLine) error {
	switch id := fmt.Sprint(reply.ID); {
	case reply.Error != nil && c.unseen[id] != nil:
		return c.refused(id, reply.Error.Message)
	case reply.Error != nil:
		return fmt.Errorf("codex: %s: %s", id, reply.Error.Message)
	case id == "initialize":
		c.startThread()
	case id == "thread/start":
		c.thread = reply.Result.Thread.ID
		if err := c.named(c.thread, liveness.Process{}); err != nil {
			return err
		}
		c.request("turn/start", "turn/start", c.input(c.Task))
	default:
		return c.accepted(id)
	}
	return nil
}

// decline answers a request of Codex's, which would otherwise wait for ever.
func (c *codex) decline(request codexLine) {
	answer := object{"id": request.ID}
	switch request.Method {
	case "item/commandExecution/requestApproval", "item/fileChange/requestApproval":
		answer["result"] = object{"decision": "decline"}
	case "mcpServer/elicitation/request":
		answer["result"] = object{"action": "decline"}
	default:
		answer["error"] = object{"code": -32601, "message": "nobody can be asked in a supervised session"}
	}
	c.declined(fmt.Sprintf("%q", cmp.Or(request.Params.Command, request.Params.Message, request.Method)))
	c.process.send(answer)
}
