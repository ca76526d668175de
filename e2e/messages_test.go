//go:build e2e

package e2e

import (
	"encoding/json"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// pluginTool calls the server that the plugin declares, and serverTool one that is configured under its own name.
func pluginTool(name string, input object) *step {
	return call("mcp__plugin_guardrails_guardian__"+name, input).approve()
}

func serverTool(name string, input object) *step { return call("mcp__guardian__"+name, input) }

// with sets an argument that the model learns from an earlier step.
func (s *step) with(key string, value func() any) *step {
	return s.after(func() { s.input[key] = value() })
}

// found is the pattern's group in what came back from a step.
func (w *world) found(in *step, pattern string) string {
	w.t.Helper()
	require.Regexp(w.t, pattern, in.reply)
	return regexp.MustCompile(pattern).FindStringSubmatch(in.reply)[1]
}

const fencedID = `<peer-message id="(m-\w+)"`

type listedPeer struct{ ID, Client string }

func (w *world) peers() (peers []listedPeer) {
	w.t.Helper()
	require.NoError(w.t, json.Unmarshal([]byte(w.guardian("sessions", "list", "--json")), &peers))
	return peers
}

func (w *world) stateOf(id string) string {
	w.t.Helper()
	var message struct{ State string }
	require.NoError(w.t, json.Unmarshal([]byte(w.guardian("messages", "show", id, "--json")), &message))
	return message.State
}

func TestClaudeAndCodexTalkInMidTurnAndPassAHandoff(t *testing.T) {
	w := newSharedWorld(t)
	calls := w.setUpCodex()
	w.install("--client", "codex")
	w.must(suite.codex, "mcp", "add", "guardian", "--", w.plugin+"/bin/guardian", "mcp")
	claude, codex := w.claude(), w.codex(calls)
	peerOf := func(listing *step, client string) func() any {
		return func() any {
			return w.found(listing, `"peers":.*"id":"(agent-\w+)","actor":"[^"]*","client":"`+client+`"`)
		}
	}
	ack := func(delivery *step) func() any { return func() any { return []string{w.found(delivery, fencedID)} } }

	// Claude's turn stays open while all of Codex's second runs, and that one while Claude's message arrives.
	codex.prompt("Stand by.", say("Ready."))
	look, claim := pluginTool("peers", object{}), pluginTool("claim", object{"paths": []string{"notes"}, "task": "the plan"})
	hand := pluginTool("handoff", object{"action": "create", "work_item": "plan", "summary": "half done", "files": []string{"notes"}}).with("to", peerOf(look, "codex"))
	ask := pluginTool("send", object{})
	ask.after(func() {
		ask.input = object{"to": peerOf(look, "codex")(), "text": "Please take " + w.found(hand, `"id":"(h-[\w-]+)"`)}
	})
	claudeWork, codexLook, codexWork := bash("true"), serverTool("peers", object{}), shell("true")
	accept := serverTool("handoff", object{"action": "accept"}).with("id", func() any { return w.found(codexWork, `Please take (h-[\w-]+)`) })
	codexTurn := []*step{
		codexLook, codexWork, serverTool("inbox", object{}).with("ack", ack(codexWork)), accept,
		serverTool("send", object{"text": "Taken."}).with("to", peerOf(codexLook, "claude")), shell("echo codex >>notes/plan.txt"), say("Done."),
	}
	claudeTurn := []*step{look, claim, hand, ask, claudeWork, pluginTool("inbox", object{}).with("ack", ack(claudeWork)), say("Handed over.")}
	claudeHasSent, codexIsAtWork, codexIsDone := make(chan bool), make(chan bool), make(chan bool)
	codexWork.after(func() { close(codexIsAtWork); <-claudeHasSent })
	claudeWork.after(func() { close(claudeHasSent); <-codexIsDone })
	look.after(func() {
		go func() {
			defer close(codexIsDone)
			codex.prompt("Help with the plan.", codexTurn...)
		}()
		select {
		case <-codexIsAtWork:
		case <-codexIsDone:
		}
	})
	claude.prompt("Plan, and hand over.", claudeTurn...)

	assert.Len(t, w.peers(), 2, "each client's hooks and server are one peer")
	assert.Contains(t, codexWork.reply, "not by your user")
	assert.Contains(t, accept.reply, "claims_now_yours")
	assert.Contains(t, claudeWork.reply, "\nTaken.\n</peer-message>")
	assert.Equal(t, "draft\ncodex\n", w.read("notes/plan.txt"), "the claim that came through MCP is the hooks' session's")
	for _, delivery := range []*step{codexWork, claudeWork} {
		assert.Equal(t, "acknowledged", w.stateOf(w.found(delivery, fencedID)))
	}
}

func TestMessagesReachAnOrdinarySessionAtEveryKindOfEvent(t *testing.T) {
	w := newSharedWorld(t)
	s := w.claude()
	s.prompt("Begin.", say("Begun."))
	me := w.peers()[0].ID
	s.prompt("/clear")
	send := func(text string) func() { return func() { w.guardian("messages", "send", "--to", me, text) } }
	send("at the prompt")()
	look, batch := pluginTool("peers", object{}), call("Glob", object{"pattern": "*"}).after(send("after the batch"))
	read, helperClaim := w.view("notes/plan.txt").after(send("before the call")), pluginTool("claim", object{"paths": []string{"docs"}})
	stop := say("Done.").after(send("at the stop"))

	shown := s.prompt("Go on.", look, batch, read, delegate(helperClaim, say("Claimed.")), stop, say("Noted.").after(send("one too many")))

	assert.Contains(t, look.sent, "at the prompt")
	assert.Contains(t, look.reply, `"you":{"id":"`+me)
	assert.Contains(t, helperClaim.reply, `"actor":"`+me+"/")
	assert.Contains(t, batch.reply, "after the batch")
	assert.Contains(t, read.reply, "before the call")
	assert.Contains(t, stop.reply, "at the stop")
	assert.Contains(t, shown, "a peer's message waits")
}

func TestAMessageThatTheClientDropsIsPointedToAtTheNextPrompt(t *testing.T) {
	w := newSharedWorld(t)
	w.save(".claude/settings.local.json", `{"hooks":{"UserPromptSubmit":[{"hooks":[{"type":"command","command":"! grep -q Refused || exit 2"}]}]}}`)
	s := w.claude()
	s.prompt("Begin.", say("Begun."))
	w.guardian("messages", "send", "--to", w.peers()[0].ID, "with the refused prompt")
	s.prompt("Refused by another hook.")
	next := say("Noted.")

	s.prompt("Go on.", next)

	assert.NotContains(t, next.sent, "with the refused prompt")
	assert.Contains(t, next.sent, "1 earlier message that you have not acknowledged")
}

func TestAFirstBuildMayOutlastTheClientsPatienceWithAServer(t *testing.T) {
	w := newSharedWorld(t)
	require.NoError(t, os.Rename(w.plugin+"/dist/guardian", w.home+"/built"))
	w.saveProgram(w.home+"/bin/go", strings.Join([]string{
		`[ "$1" = build ] || exec ` + suite.path + `/go "$@"`,
		`until [ "$1" = -o ]; do shift; done`,
		`sleep 4 && cp ~/built "$2/guardian"`,
	}, "\n"))
	w.env = append(w.env, "MCP_TIMEOUT=3500")
	look, send := pluginTool("peers", object{}), pluginTool("send", object{"to": "person", "text": "Built."})

	w.claude().prompt("Who is here?", look, send, say("Only me."))

	assert.Contains(t, look.reply, `"client":"claude"`)
	assert.Contains(t, w.guardian("messages", "inbox"), "Built.")
}
