//go:build e2e

package e2e

import (
	"encoding/json"
	"strings"

	"github.com/stretchr/testify/require"
)

// claudeSession is one Claude Code process. The test plays both the model and the user.
type claudeSession struct {
	*client
	main      conversation
	subagents map[string]*conversation // by the prompt that started each
	steps     map[string]*step         // by id
	shown     []string
}

// claude starts a session in which the client itself allows every tool, so any refusal is a hook's or a rule's.
func (w *world) claude() *claudeSession {
	w.t.Helper()
	url, calls := serveAPI(w.t, "/v1/messages")
	args := []string{
		"-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose", "--include-hook-events",
		"--permission-prompt-tool", "stdio", "--permission-mode", "acceptEdits",
		"--allowedTools", "Bash,Monitor,Read,Edit,Write,NotebookEdit,Grep,Glob,Agent,Skill,EnterWorktree",
	}
	return &claudeSession{
		client:    w.startClient(calls, []string{"ANTHROPIC_BASE_URL=" + url}, w.client, args...),
		subagents: map[string]*conversation{},
		steps:     map[string]*step{},
	}
}

// prompt plays a turn, which must use exactly the given steps, and returns what the client showed the user.
func (s *claudeSession) prompt(text string, steps ...*step) (shown string) {
	s.w.t.Helper()
	s.note("user", text)
	s.send(object{"type": "user", "message": object{"role": "user", "content": text}})
	return s.turn(steps...)
}

// turn is prompt for a turn that the client starts itself, as when a background task ends.
func (s *claudeSession) turn(steps ...*step) (shown string) {
	s.w.t.Helper()
	s.main, s.shown = conversation{pending: steps}, nil
	s.pump(s.onCall, s.onLine)
	require.Empty(s.w.t, s.main.pending, "the turn ended before the script did")
	return strings.Join(s.shown, "\n")
}

func (s *claudeSession) onCall(request apiCall) {
	s.w.t.Helper()
	var body struct {
		System          any
		Messages, Tools []any
	}
	require.NoError(s.w.t, json.Unmarshal(request.body, &body))
	if len(body.Tools) == 0 {
		request.answer <- s.render(say("a side call"))
		return
	}
	talk := &s.main
	for prompt, subagent := range s.subagents {
		if strings.Contains(textOf(body.Messages[0]), prompt) {
			talk = subagent
		}
	}
	news := newsIn(body.Messages, func(message object) bool { return message["role"] == "assistant" })
	s.play(talk, request, textOf([]any{body.System, body.Messages}), news, s.render)
}

func (s *claudeSession) render(answer *step) []object {
	s.steps[answer.id] = answer
	if answer.subagent != nil {
		prompt := "Help with task " + answer.id + "."
		answer.input["prompt"] = prompt
		s.subagents[prompt] = &conversation{pending: answer.subagent}
	}
	block, delta, stop := object{"type": "text", "text": ""}, object{"type": "text_delta", "text": answer.words}, "end_turn"
	if answer.tool != "" {
		block = object{"type": "tool_use", "id": answer.id, "name": answer.tool, "input": object{}}
		delta, stop = object{"type": "input_json_delta", "partial_json": encode(answer.input)}, "tool_use"
	}
	usage := object{"input_tokens": 10, "output_tokens": 10}
	return []object{
		{"type": "message_start", "message": object{
			"id": "msg_" + answer.id, "type": "message", "role": "assistant", "model": "scripted", "content": []any{}, "usage": usage,
		}},
		{"type": "content_block_start", "index": 0, "content_block": block},
		{"type": "content_block_delta", "index": 0, "delta": delta},
		{"type": "content_block_stop", "index": 0},
		{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": usage},
		{"type": "message_stop"},
	}
}

func (s *claudeSession) onLine(line []byte) (done bool) {
	s.w.t.Helper()
	var event struct {
		Type, Subtype, Output string
		Content               any
		HookEvent             string `json:"hook_event"`
		RequestID             string `json:"request_id"`
		Request               struct {
			Input     object
			ToolUseID string `json:"tool_use_id"`
			Reason    string `json:"decision_reason"`
		}
	}
	require.NoError(s.w.t, json.Unmarshal(line, &event), "%s", line)
	switch {
	case event.Type == "control_request":
		asked := s.steps[event.Request.ToolUseID]
		require.NotNil(s.w.t, asked, "%s", line)
		asked.asked = "asked: " + event.Request.Reason
		s.note("shown", asked.asked)
		response := object{"behavior": "deny", "message": "The user said no."}
		if asked.approved {
			response = object{"behavior": "allow", "updatedInput": event.Request.Input}
		}
		s.send(object{"type": "control_response", "response": object{"subtype": "success", "request_id": event.RequestID, "response": response}})
	case event.Subtype == "hook_response" && event.Output != "":
		s.note("hook", event.HookEvent+" "+event.Output)
	case event.Subtype == "informational":
		s.shown = append(s.shown, textOf(event.Content))
		s.note("shown", textOf(event.Content))
	}
	return event.Type == "result"
}
