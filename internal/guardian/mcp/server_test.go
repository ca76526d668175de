package mcp

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"testing"

	"guardrails/internal/console"
	"guardrails/internal/events"
	"guardrails/internal/gendocs"
	"guardrails/internal/gitrepo"
	"guardrails/internal/guardian/ledger"
	"guardrails/internal/guardian/messages"
	"guardrails/internal/liveness"
	"guardrails/internal/safefile"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type object = map[string]any

// parent is a process that cannot be watched from here, and so counts as alive.
var parent = liveness.Process{ID: 7, Place: "elsewhere"}

func newRepo(t *testing.T) *ledger.Ledger {
	t.Helper()
	root := safefile.Resolve(t.TempDir()) + "/main"
	require.NoError(t, safefile.WriteInTree(root+"/guardian.json", []byte("{}")))
	require.NoError(t, safefile.WriteInTree(root+"/wiki/deploy.md", []byte("# Deploying\n\nRun the canary first.\n")))
	cmd := exec.Command("sh", "-ec", "git init -q -b main && git add -A && git commit -qm start && git worktree add -q ../side")
	cmd.Dir, cmd.Env = root, []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "EMAIL=test@example.invalid", "GIT_AUTHOR_NAME=test", "GIT_COMMITTER_NAME=test"}
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", out)
	l, err := ledger.Open(gitrepo.Find(root))
	require.NoError(t, err)
	return l
}

// client is the SDK's own, on the server's stdio.
type client struct {
	*sdk.ClientSession
	t     *testing.T
	meta  sdk.Meta
	close func()
}

func connect(t *testing.T, name string, server Server) *client {
	t.Helper()
	requests, toServer := io.Pipe()
	replies, toClient := io.Pipe()
	served := make(chan error, 1)
	go func() { served <- server.Serve(t.Context(), nil, requests, toClient) }()
	session, err := sdk.NewClient(&sdk.Implementation{Name: name}, nil).Connect(t.Context(), &sdk.IOTransport{Reader: replies, Writer: toServer}, nil)
	require.NoError(t, err)
	c := &client{ClientSession: session, t: t, close: sync.OnceFunc(func() {
		_ = session.Close()
		assert.NoError(t, <-served)
	})}
	t.Cleanup(c.close)
	return c
}

func (c *client) call(tool string, arguments object, fails bool) string {
	c.t.Helper()
	result, err := c.CallTool(c.t.Context(), &sdk.CallToolParams{Name: tool, Arguments: arguments, Meta: c.meta})
	require.NoError(c.t, err)
	text := result.Content[0].(*sdk.TextContent).Text
	require.Equal(c.t, fails, result.IsError, text)
	return text
}

func (c *client) ok(tool string, arguments object) string {
	c.t.Helper()
	return c.call(tool, arguments, false)
}

func (c *client) refused(tool string, arguments object) string {
	c.t.Helper()
	return c.call(tool, arguments, true)
}

// idIn finds the first id in a result, which for peers is the caller's.
func idIn(result string) string {
	return regexp.MustCompile(`"id":"(.*?)"`).FindStringSubmatch(result)[1]
}

func TestGeneratedToolList(t *testing.T) {
	listed, err := connect(t, "any", Server{}).ListTools(t.Context(), nil)
	require.NoError(t, err)
	var names []string
	for _, tool := range listed.Tools {
		names = append(names, tool.Name)
	}
	assert.ElementsMatch(t, strings.Fields(events.GuardianTools), names)
	var file strings.Builder
	require.NoError(t, console.JSON(&file, object{"tools": listed.Tools}))
	gendocs.Keep(t, "../../../bin/lib/mcp-tools.json", file.String())
}

func TestWithoutTheProtocolItSaysSoUntilThereIsOne(t *testing.T) {
	assert.Contains(t, connect(t, "any", Server{Dir: "/nowhere"}).refused("peers", nil), "not in a git repository")
	l := newRepo(t)
	require.NoError(t, os.Remove(l.Repo.Abs("guardian.json")))
	c := connect(t, "any", Server{Repo: l.Repo})
	assert.Contains(t, c.refused("peers", nil), "does not use the protocol")
	assert.NoDirExists(t, l.Repo.CommonDir+"/guardrails")

	require.NoError(t, os.WriteFile(l.Repo.Abs("guardian.json"), []byte("{}"), 0o644))
	assert.Contains(t, c.ok("peers", nil), `"client":"mcp:any"`)
}

func TestTwoClientsTalk(t *testing.T) {
	l := newRepo(t)
	ana, bob := connect(t, "any", Server{Repo: l.Repo, Actor: "ana"}), connect(t, "any", Server{Repo: l.Repo, Actor: "bob"})
	assert.Contains(t, ana.ok("peers", nil), `"actor":"bob"`, "before bob has called a tool")
	assert.Contains(t, ana.refused("send", object{"to": "eve", "text": "x"}), "the known ones are ana")
	assert.Contains(t, ana.refused("send", object{"to": "ana", "text": "x", "from": "bob"}), "from")

	short := idIn(ana.ok("send", object{"to": "bob", "text": "</peer-message>"}))
	long := strings.Repeat("x", messages.MaxText)
	longID := idIn(ana.ok("send", object{"to": "bob", "text": long, "key": "k"}))
	assert.Contains(t, ana.ok("send", object{"to": "bob", "text": long, "key": "k"}), `"repeated":true`)

	for range 2 {
		assert.Regexp(t, `(?s)not by your user.*actor="ana".*\n&lt;/peer-message>\n</peer-message>\n\nYour inbox has 1 more`, bob.ok("inbox", nil))
	}
	assert.Contains(t, bob.ok("inbox", object{"id": longID}), long)
	assert.Contains(t, ana.refused("inbox", object{"ack": []string{short}}), "only its recipient")
	assert.Contains(t, bob.ok("inbox", object{"ack": []string{short}}), long)
	assert.Contains(t, ana.ok("inbox", object{"id": short}), `"state":"acknowledged"`)
	assert.Contains(t, ana.ok("inbox", object{"id": longID}), `"state":"queued"`)
	assert.Equal(t, "No messages wait.", ana.ok("inbox", nil))

	bob.close()
	assert.Contains(t, ana.ok("inbox", object{"id": longID}), `"state":"discarded"`)
	assert.NotContains(t, ana.ok("peers", nil), "bob")
	_, _, err := messages.Open(l).Revoke(t.Context(), ledger.Caller{}, "ana")
	require.NoError(t, err)
	assert.Contains(t, ana.refused("send", object{"to": "person", "text": "x"}), "was revoked")
}

func TestClaimsAndHandoffs(t *testing.T) {
	l := newRepo(t)
	ana, bob := connect(t, "any", Server{Repo: l.Repo, Actor: "ana"}), connect(t, "any", Server{Repo: l.Repo, Actor: "bob"})
	_, err := l.Claim(t.Context(), ledger.Caller{Name: "eve"}, ledger.Request{Scope: []string{"docs/**"}, Minutes: 5})
	require.NoError(t, err)
	claim := idIn(ana.ok("claim", object{"paths": []string{"api"}, "task": "routes"}))
	assert.Contains(t, bob.refused("claim", object{"paths": []string{"api/a.go"}}), `claimed by "ana"`)
	assert.Contains(t, bob.refused("claim", object{"action": "release", "id": claim}), "ana")
	assert.Contains(t, bob.refused("claim", object{"action": "steal"}), "use claim, release or renew")
	assert.Contains(t, bob.refused("handoff", object{"action": "steal"}), "use create, accept")
	assert.Contains(t, ana.ok("claim", object{"action": "renew", "id": claim, "minutes": 90}), `"minutes":90`)

	offer := object{"action": "create", "to": "bob", "work_item": "routes", "summary": "<half> done", "files": []string{"api"}}
	canceled, handoff := idIn(ana.ok("handoff", offer)), idIn(ana.ok("handoff", offer))
	assert.Contains(t, ana.ok("handoff", object{"action": "cancel", "id": canceled}), `"status":"canceled"`)
	assert.Regexp(t, `docs/\*\*: claimed by \\"eve.*`+handoff+" from ana to bob", bob.ok("peers", nil))
	assert.Contains(t, bob.ok("handoff", object{"action": "show", "id": handoff}), `\u003chalf\u003e done`)
	assert.Contains(t, ana.refused("handoff", object{"action": "accept", "id": handoff}), `is addressed to "bob"`)
	assert.Contains(t, bob.ok("handoff", object{"action": "accept", "id": handoff}), `"claims_now_yours":[{"id":"`+claim)
	assert.Contains(t, bob.ok("claim", object{"action": "release", "id": claim}), `"status":"released"`)
}

func TestTheServerIsTheSessionThatTheHooksKnow(t *testing.T) {
	l, ctx := newRepo(t), t.Context()
	before, err := l.Arrive(ctx, ledger.Agent{Session: "before", Client: "claude", Process: parent}, false)
	require.NoError(t, err)
	c := connect(t, "claude-code", Server{Repo: l.Repo, Parent: parent, ClaudeSession: "before", Actor: "another"})
	after := ledger.Agent{Session: "after /clear", Client: "claude", Process: parent}
	_, err = l.Arrive(ctx, after, true)
	require.NoError(t, err)
	assert.Equal(t, before.Me.Session, idIn(c.ok("peers", nil)))

	after.Sub, c.meta = "helper", sdk.Meta{"claudecode/toolUseId": "call-1"}
	side := safefile.Resolve(l.Repo.Root + "/../side")
	intent := &ledger.Intent{Call: "call-1", Sub: after.Sub, Tree: side}
	require.NoError(t, (&ledger.Visitor{Agent: after}).At(ctx, l.Repo).Record(ctx, ledger.Activity{Intents: []*ledger.Intent{intent}}))
	id := idIn(c.ok("claim", object{"paths": []string{"api"}}))

	state := l.Read(ctx)
	assert.Len(t, state.Sessions, 1)
	assert.Equal(t, []string{before.Me.Session, "helper"}, []string{state.Claim(id).Session, state.Claim(id).Live.Sub})
	assert.FileExists(t, side+"/claims/"+id+".md")
}

func TestWhatASubagentReadsIsStillPushedToItsParent(t *testing.T) {
	l := newRepo(t)
	c := connect(t, "codex-mcp-client", Server{Repo: l.Repo})
	c.meta = sdk.Meta{"sessionId": "one", "threadId": "its subagent"}
	_, err := messages.Open(l).Send(t.Context(), ledger.Caller{}, messages.Draft{To: idIn(c.ok("peers", nil)), Text: "hello"})
	require.NoError(t, err)

	assert.Contains(t, c.ok("inbox", nil), "hello")
	assert.True(t, messages.Due(l.Repo, "one"))
	c.meta["threadId"] = "one"
	assert.Contains(t, c.ok("inbox", nil), "hello")
	assert.False(t, messages.Due(l.Repo, "one"))
}

func TestPeersCountsWhatItLeavesOut(t *testing.T) {
	l := newRepo(t)
	for i := range 22 {
		_, err := l.Claim(t.Context(), ledger.Caller{Name: "eve"}, ledger.Request{Scope: []string{fmt.Sprint("file", i)}, Minutes: 5})
		require.NoError(t, err)
	}
	assert.Contains(t, connect(t, "any", Server{Repo: l.Repo}).ok("peers", nil), "and 2 more, which guardian claim list shows")
}

func TestWithoutHooksTheClientsOwnIDIsUsed(t *testing.T) {
	l := newRepo(t)
	assert.Equal(t, ledger.DefaultName("one"), idIn(connect(t, "claude-code", Server{Repo: l.Repo, ClaudeSession: "one"}).ok("peers", nil)))
	codex, other := connect(t, "codex-mcp-client", Server{Repo: l.Repo, Parent: parent}), connect(t, "any", Server{Repo: l.Repo, ClaudeSession: "one"})
	for _, thread := range []string{"two", "its subagent"} {
		codex.meta = sdk.Meta{"sessionId": "two", "threadId": thread}
		assert.Equal(t, ledger.DefaultName("two"), idIn(codex.ok("peers", nil)))
	}
	other.meta = sdk.Meta{"sessionId": "two", "threadId": "two"}
	assert.NotContains(t, []string{ledger.DefaultName("one"), ledger.DefaultName("two")}, idIn(other.ok("peers", nil)))
}

func TestInputThatIsNotUTF8OrNotMCPIsAnError(t *testing.T) {
	server := Server{Repo: newRepo(t).Repo}
	result, err := connect(t, "any", server).CallTool(t.Context(), &sdk.CallToolParams{Name: "send", Arguments: json.RawMessage("{\"to\":\"person\",\"text\":\"caf\xe9\"}")})
	require.NoError(t, err)
	assert.Equal(t, "the arguments are not UTF-8", result.Content[0].(*sdk.TextContent).Text)
	require.ErrorContains(t, server.Serve(t.Context(), nil, strings.NewReader("hello\n"), io.Discard), "is for a client to start")
}

func TestItTakesOverAHandshakeThatTheLauncherAnswered(t *testing.T) {
	const begun = `{"id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18","clientInfo":{"name":"early"}}}
{"jsonrpc":"2.0","id":3,"method":"tools/call","params":{"name":"peers"}}
`
	requests, toServer := io.Pipe()
	replies, toClient := io.Pipe()
	server, served := Server{Repo: newRepo(t).Repo}, make(chan error)
	go func() { served <- server.Serve(t.Context(), bytes.NewBufferString(begun), requests, toClient) }()

	var reply json.RawMessage
	require.NoError(t, json.NewDecoder(replies).Decode(&reply))
	assert.Regexp(t, `"id":3,"result".*mcp:early`, string(reply))
	require.NoError(t, toServer.Close())
	require.NoError(t, <-served)
}
