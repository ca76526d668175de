//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/stretchr/testify/require"
)

// codexSession is one thread of Codex's app server, which its terminal and editor front ends use too.
type codexSession struct {
	*client
	thread string
	main   conversation
	shown  []string
}

func shell(command string) *step { return call("exec_command", object{"cmd": command, "login": false}) }

func patch(body string) *step {
	return call("apply_patch", object{"patch": "*** Begin Patch\n" + body + "\n*** End Patch\n"})
}

// codexSettings keeps Codex on loopback. The model's name only selects the tools that Codex offers.
const codexSettings = `# The user's own settings.
model = "gpt-5.5"
model_provider = "scripted"
approval_policy = "never"
sandbox_mode = "danger-full-access"
check_for_update_on_startup = false

[analytics]
enabled = false

[features]
plugins = false
apps = false

[model_providers.scripted]
name = "scripted"
base_url = "%s/v1"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
`

// setUpCodex puts Codex on the user's PATH, configured for a scripted API, and returns that API's calls.
func (w *world) setUpCodex() <-chan apiCall {
	w.t.Helper()
	url, calls := serveAPI(w.t, "/v1/responses")
	w.save(w.home+"/.codex/config.toml", fmt.Sprintf(codexSettings, url))
	w.must("ln", "-s", suite.codex, w.home+"/bin/codex")
	return calls
}

func (w *world) codex(calls <-chan apiCall) *codexSession {
	w.t.Helper()
	s := &codexSession{client: w.startClient(calls, nil, suite.codex, "app-server")}
	s.send(object{"id": 1, "method": "initialize", "params": object{"clientInfo": object{"name": "e2e", "version": "1"}}})
	s.send(object{"method": "initialized"})
	s.send(object{"id": 2, "method": "thread/start", "params": object{"cwd": w.repo}})
	s.pump(s.onCall, func(line []byte) bool {
		s.onLine(line)
		return s.thread != ""
	})
	return s
}

// prompt plays a turn, which must use exactly the given steps, and returns what hooks showed the user.
func (s *codexSession) prompt(text string, steps ...*step) (shown string) {
	s.w.t.Helper()
	s.note("user", text)
	s.main, s.shown = conversation{pending: steps}, nil
	s.send(object{"id": s.log.Len(), "method": "turn/start", "params": object{
		"threadId": s.thread, "input": []object{{"type": "text", "text": text}},
	}})
	s.pump(s.onCall, s.onLine)
	require.Empty(s.w.t, s.main.pending, "the turn ended before the script did")
	return strings.Join(s.shown, "\n")
}

func (s *codexSession) onCall(request apiCall) {
	s.w.t.Helper()
	var body struct{ Input []any }
	require.NoError(s.w.t, json.Unmarshal(request.body, &body))
	news := newsIn(body.Input, func(item object) bool {
		return item["role"] == "assistant" || item["type"] == "function_call" || item["type"] == "custom_tool_call"
	})
	s.play(&s.main, request, textOf(body.Input), news, renderResponse)
}

func renderResponse(answer *step) []object {
	item := object{"type": "function_call", "call_id": answer.id, "name": answer.tool, "arguments": encode(answer.input)}
	if tool, isOurs := strings.CutPrefix(answer.tool, "mcp__guardian__"); isOurs {
		item["namespace"], item["name"] = "mcp__guardian", tool
	}
	switch answer.tool {
	case "":
		item = object{"type": "message", "role": "assistant", "content": []object{{"type": "output_text", "text": answer.words}}}
	case "apply_patch":
		item = object{"type": "custom_tool_call", "call_id": answer.id, "name": answer.tool, "input": answer.input["patch"]}
	}
	response := object{"id": "resp_" + answer.id}
	return []object{
		{"type": "response.created", "response": response},
		{"type": "response.output_item.done", "item": item},
		{"type": "response.completed", "response": response},
	}
}

func (s *codexSession) onLine(line []byte) (done bool) {
	s.w.t.Helper()
	var message struct {
		Method string
		Error  any
		Result struct{ Thread struct{ ID string } }
		Params struct {
			Run struct {
				EventName, Status string
				Entries           []struct{ Kind, Text string }
			}
		}
	}
	require.NoError(s.w.t, json.Unmarshal(line, &message), "%s", line)
	require.Nil(s.w.t, message.Error)
	require.NotEqual(s.w.t, "error", message.Method, "%s", line)
	if id := message.Result.Thread.ID; id != "" {
		s.thread = id
	}
	if run := message.Params.Run; message.Method == "hook/completed" {
		s.note("hook", fmt.Sprint(run))
		require.NotEqual(s.w.t, "failed", run.Status, "Codex did not accept the hook's answer")
		for _, entry := range run.Entries {
			if entry.Kind == "warning" {
				s.shown = append(s.shown, entry.Text)
			}
		}
	}
	return message.Method == "turn/completed"
}
