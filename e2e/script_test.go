//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
)

type object = map[string]any

// step is one answer of the scripted model: a tool call, or words that try to end the turn.
type step struct {
	tool  string
	input object
	words string

	before   func()  // runs just before the model answers
	during   func()  // runs while the client acts on the answer
	approved bool    // whether the user says yes, if asked
	subagent []*step // the script of the subagent that this call starts

	// What happened, filled in by the session.
	id    string
	sent  string // the whole request that this step answered
	reply string // what was new in the next request: the tool's result and hooks' feedback, or nothing if the turn ended
	asked string // why the user was asked, if they were
}

func say(words string) *step { return &step{words: words} }

func call(tool string, input object) *step { return &step{tool: tool, input: input} }

func bash(command string) *step { return call("Bash", object{"command": command}) }

func (w *world) view(path string) *step { return call("Read", object{"file_path": w.abs(path)}) }

func (w *world) write(path, content string) *step {
	return call("Write", object{"file_path": w.abs(path), "content": content})
}

func (w *world) edit(path, old, replacement string) *step {
	return call("Edit", object{"file_path": w.abs(path), "old_string": old, "new_string": replacement})
}

// delegate starts a subagent and waits for it.
func delegate(steps ...*step) *step {
	s := call("Agent", object{"description": "help", "subagent_type": "general-purpose", "run_in_background": false})
	s.subagent = steps
	return s
}

func (s *step) after(action func()) *step {
	s.before = action
	return s
}

func (s *step) while(action func()) *step {
	s.during = action
	return s
}

func (s *step) approve() *step {
	s.approved = true
	return s
}

func (s *step) inBackground() *step {
	s.input["run_in_background"] = true
	return s
}

// conversation is the script of one agent.
type conversation struct {
	pending []*step
	last    *step
}

// next records what the client sent, and returns the step that answers it, or nil if the script has ended.
func (c *conversation) next(whole, news string) *step {
	if c.last != nil {
		c.last.reply = news
	}
	if len(c.pending) == 0 {
		return nil
	}
	c.last, c.pending = c.pending[0], c.pending[1:]
	c.last.sent = whole
	return c.last
}

// apiCall hands a request to the test's own goroutine, where steps may fail the test.
type apiCall struct {
	body   []byte
	answer chan []object
}

// serveAPI answers POSTs to path with server-sent events.
func serveAPI(t *testing.T, path string) (url string, calls <-chan apiCall) {
	incoming := make(chan apiCall)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil || r.Method != http.MethodPost || r.URL.Path != path {
			http.NotFound(w, r)
			return
		}
		request := apiCall{body: body, answer: make(chan []object)}
		select {
		case incoming <- request:
		case <-t.Context().Done():
			return
		}
		select {
		case events := <-request.answer:
			w.Header().Set("Content-Type", "text/event-stream")
			for _, event := range events {
				fmt.Fprintf(w, "event: %s\ndata: %s\n\n", event["type"], encode(event))
			}
		case <-t.Context().Done():
		}
	}))
	t.Cleanup(server.Close)
	return server.URL, incoming
}

func encode(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(data)
}

// textOf joins every string in decoded JSON, since feedback may arrive in any kind of block.
func textOf(value any) string {
	var parts []string
	switch value := value.(type) {
	case string:
		return value
	case []any:
		for _, item := range value {
			parts = append(parts, textOf(item))
		}
	case object:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if !slices.Contains([]string{"type", "role", "id", "call_id", "tool_use_id", "cache_control"}, key) {
				parts = append(parts, textOf(value[key]))
			}
		}
	}
	return strings.TrimSpace(strings.Join(parts, "\n"))
}

// newsIn returns the text of the messages that follow the model's own last one.
func newsIn(messages []any, isModels func(object) bool) string {
	start := len(messages)
	for start > 0 && !isModels(messages[start-1].(object)) {
		start--
	}
	return textOf(messages[start:])
}
