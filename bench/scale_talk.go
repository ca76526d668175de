package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"guardrails/internal/gitrepo"
	"guardrails/internal/guardian/ledger"
	"guardrails/internal/guardian/messages"
	"guardrails/internal/liveness"
	"guardrails/internal/safefile"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// instantClient ends its turn at once, so that only the supervisor is timed.
const instantClient = `#!/bin/sh
read -r task
echo '{"type":"result"}'
read -r end
`

// talkers are sessions that write to each other. The reader has left as many messages open as the long session has calls.
type talkers struct {
	*longSession
	post   *messages.Post
	joined int
}

const reader = "reader"

// talk times the message and session commands and the MCP tools, and returns their rows after those given.
func (s *longSession) talk(before []*benchCase, err error) ([]*benchCase, error) {
	l, openErr := ledger.Open(gitrepo.Find(s.repo))
	if err = errors.Join(err, openErr, safefile.Write(filepath.Join(s.home, "clients", "claude"), []byte(instantClient), 0o755)); err != nil {
		return nil, err
	}
	t := &talkers{longSession: s, post: messages.Open(l)}
	err = t.join(reader)
	for i := 0; i <= s.workload.calls/50 && err == nil; i++ {
		err = t.join(fmt.Sprint("peer-", i))
	}
	for i := 0; i < s.workload.calls && err == nil; i++ {
		_, err = t.write(reader)
	}
	commands := t.commands()
	if err = errors.Join(err, s.measure(commands, s.runs/30+1)); err != nil {
		return nil, err
	}
	tools, err := t.tools()
	return slices.Concat(before, commands, tools), err
}

func (t *talkers) join(name string) error {
	_, err := t.post.Ledger.Join(context.Background(), ledger.Agent{Session: name, Name: name, Client: "claude", Process: liveness.Parse(fmt.Sprint(os.Getppid()))})
	return err
}

func (t *talkers) write(to string) (id string, err error) {
	sent, err := t.post.Send(context.Background(), ledger.Caller{Name: "writer"}, messages.Draft{To: to, Text: strings.Repeat("Some words. ", 20)})
	if err != nil {
		return "", err
	}
	return sent.ID, nil
}

// newcomer is a session with one message, whose delivery is uncertain.
func (t *talkers) newcomer() (name, id string, err error) {
	t.joined++
	name = fmt.Sprint("newcomer-", t.joined)
	if err = t.join(name); err == nil {
		id, err = t.write(name)
	}
	_, _, takeErr := t.post.Take(context.Background(), ledger.DefaultName(name), func(*messages.Message) messages.Choice { return messages.Push })
	return name, id, errors.Join(err, takeErr)
}

func (t *talkers) commands() []*benchCase {
	as := func(session, line, want string) process {
		return process{argv: append([]string{"env", "CLAUDE_CODE_SESSION_ID=" + session, t.guardian()}, strings.Fields(line)...), want: want}
	}
	fixed := func(session, line, want string) *benchCase {
		return fixedCase("guardian "+line, as(session, line, want))
	}
	onNew := func(line, want string) *benchCase {
		return &benchCase{name: "guardian " + line, next: func() (process, error) {
			id, err := t.write(reader)
			return as(reader, line+" "+id, want), err
		}}
	}
	start := as("", "sessions start --provider claude --once", "agent-")
	start.argv, start.input = slices.Insert(start.argv, 1, "PATH="+filepath.Join(t.home, "clients")), "the task"
	return []*benchCase{
		fixed("", "sessions list", reader),
		fixedCase("guardian sessions start, an instant client", start),
		{name: "guardian sessions stop", next: func() (process, error) {
			name, _, err := t.newcomer()
			return as("", "sessions stop "+name, "discarded 1 message"), err
		}},
		fixed(reader, "messages send --to peer-0 hello", "queued"),
		fixed(reader, "messages inbox", "Some words"),
		fixed(reader, "messages list", "Some words"),
		onNew("messages show", "Some words"),
		onNew("messages ack", "acknowledged"),
		{name: "guardian messages retry", next: func() (process, error) {
			_, id, err := t.newcomer()
			return as("", "messages retry --confirm "+id, "queued again"), err
		}},
		fixed("", "mcp --config", "mcpServers"),
	}
}

// toolCall is one row. In its arguments, which are JSON, $ID is the first id in the answer to the call before.
type toolCall struct {
	row, arguments, want string
}

func (t *talkers) tools() (cases []*benchCase, err error) {
	for _, calls := range [][]toolCall{
		{{"peers", `{}`, "peer-0"}},
		{{"search", `{"query": "topic"}`, "wiki/"}},
		{{"search, a brief", `{"query": "topic", "brief": true}`, "wiki/"}},
		{
			{"claim", `{"paths": ["shop/*.txt"]}`, `"active"`},
			{"claim, release", `{"action": "release", "id": $ID}`, `"released"`},
		},
		{
			{"handoff", `{"action": "create", "to": "peer-0", "work_item": "the shop", "summary": "half done"}`, `"pending"`},
			{"handoff, cancel", `{"action": "cancel", "id": $ID}`, `"canceled"`},
		},
		{
			{"send", `{"to": "reader", "text": "hello"}`, `"queued"`},
			{"inbox, acknowledge and read", `{"ack": [$ID]}`, "Some words"},
		},
	} {
		rows, err := t.serve(calls)
		if err != nil {
			return nil, err
		}
		if len(cases) > 0 { // one start is like another
			rows = rows[1:]
		}
		cases = append(cases, rows...)
	}
	return cases, nil
}

// serve starts a server, and makes the calls in turn again and again. The first row is the start with the handshake.
func (t *talkers) serve(calls []toolCall) (rows []*benchCase, err error) {
	server, gitLog := exec.Command(t.guardian(), "mcp"), filepath.Join(t.home, "git-calls")
	server.Dir = t.repo
	server.Env = append(slices.Clone(t.env), "CLAUDE_CODE_SESSION_ID="+reader, "PATH="+filepath.Join(t.home, "counter")+":"+os.Getenv("PATH"))
	start := time.Now()
	session, err := sdk.NewClient(&sdk.Implementation{Name: "claude-code"}, nil).Connect(context.Background(), &sdk.CommandTransport{Command: server}, nil)
	if err != nil {
		return nil, err
	}
	rows = []*benchCase{{name: "MCP: start and handshake", times: []time.Duration{time.Since(start)}}}
	for _, call := range calls {
		rows = append(rows, &benchCase{name: "MCP: " + call.row})
	}
	answer := ""
	for round := -1; round <= t.runs/30 && err == nil; round++ { // the first warms the caches
		for i := 0; i < len(calls) && err == nil; i++ {
			row, start := rows[i+1], time.Now()
			if answer, err = calls[i].make(session, answer); round >= 0 {
				row.times = append(row.times, time.Since(start))
			}
			log, _ := os.ReadFile(gitLog)
			row.gitCalls, err = len(log), errors.Join(err, os.RemoveAll(gitLog))
		}
	}
	if err = errors.Join(err, session.Close()); err != nil {
		return nil, err
	}
	for _, row := range rows {
		row.peakMB = peakMB(server.ProcessState)
	}
	return rows, nil
}

var firstID = regexp.MustCompile(`"id":".*?"`)

func (c toolCall) make(session *sdk.ClientSession, before string) (answer string, err error) {
	arguments := json.RawMessage(strings.ReplaceAll(c.arguments, "$ID", strings.TrimPrefix(firstID.FindString(before), `"id":`)))
	tool, _, _ := strings.Cut(c.row, ",")
	result, err := session.CallTool(context.Background(), &sdk.CallToolParams{Name: tool, Arguments: arguments, Meta: sdk.Meta{"claudecode/toolUseId": "call"}})
	if err != nil {
		return "", fmt.Errorf("%s: %w", c.row, err)
	}
	if answer = result.Content[0].(*sdk.TextContent).Text; result.IsError || !strings.Contains(answer, c.want) {
		return "", fmt.Errorf("%s: the answer should be like %q\n%s", c.row, c.want, answer)
	}
	return answer, nil
}
