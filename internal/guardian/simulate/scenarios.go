package simulate

import (
	"slices"
	"strings"
	"time"

	"guardrails/internal/guardian/ledger"
	"guardrails/internal/guardian/messages"
	"guardrails/internal/guardian/scope"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type scenario struct {
	name, checks string
	play         func(*world)
}

func scenarios() []scenario {
	return []scenario{
		{"claim-race", "Of four processes that claim one folder at once, one wins", claimRace},
		{"claim-expiry", "A claim keeps others out until its lease ends, and no longer", claimExpiry},
		{"handoff-once", "Only the addressee accepts, only once, and gets the claim", handoffOnce},
		{"message-states", "Queued, submitted and acknowledged differ, and reading changes nothing", messageStates},
		{"duplicate-send", "Four sends at once with one key make one message", duplicateSend},
		{"uncertain-delivery", "A delivery that was cut short is repeated only on a person's word", uncertainDelivery},
		{"revocation", "A stopped session cannot act, and loses its claims and its inbox", revocation},
		{"mcp-exchange", "Two MCP clients find each other, and one acknowledges the other's message", mcpExchange},
	}
}

var (
	person   ledger.Caller
	api, web = ledger.Caller{Name: "api"}, ledger.Caller{Name: "web"}
)

const text = "the route is ready"

func claimRace(w *world) {
	winners := w.race([]ledger.Caller{api, web, {Name: "docs"}, {Name: "tests"}}, "claim", "backend")
	w.check(winners == 1, "%d processes won the claim", winners)
	held := len(w.ledger.Read(w.ctx).Active())
	w.check(held == 1, "%d claims are in force", held)
}

func claimExpiry(w *world) {
	w.claim(api, "old/**", 2*time.Minute)
	w.claim(api, "new/**", 0)
	w.expect(isRefused, web, "claim", "new/file.go")
	w.expect(succeeds, web, "claim", "old/file.go")
	w.holders(api.Name, web.Name)
}

func handoffOnce(w *world) {
	w.claim(api, "backend/**", 0)
	h, err := w.ledger.Hand(w.ctx, api, ledger.Offer{To: web.Name, WorkItem: "route", Summary: text, Files: scope.Set{"backend/**"}})
	if !w.ok(err) {
		return
	}
	w.expect(isRefused, ledger.Caller{Name: "docs"}, "handoff", "accept", h.ID)
	winners := w.race(slices.Repeat([]ledger.Caller{web}, 4), "handoff", "accept", h.ID)
	w.check(winners == 1, "the handoff was accepted %d times", winners)
	w.holders(web.Name)
}

func messageStates(w *world) {
	reader, address := w.session("reader")
	w.expect(succeeds, person, "messages", "send", "--to", address, text)
	w.check(strings.Contains(w.expect(succeeds, reader, "messages", "inbox"), text), "the inbox lacks the message")
	w.only(messages.Queued)
	w.ok(w.post.Conclude(w.ctx, messages.Submitted, "", w.take(address)...))
	id := w.only(messages.Submitted)
	w.expect(isRefused, person, "messages", "ack", id)
	w.expect(succeeds, reader, "messages", "ack", id)
	w.only(messages.Acknowledged)
}

func duplicateSend(w *world) {
	_, address := w.session("reader")
	sent := w.race(make([]ledger.Caller, 4), "messages", "send", "--to", address, text, "--key", "once")
	w.check(sent == 4, "%d of 4 sends succeeded", sent)
	w.only(messages.Queued)
}

func uncertainDelivery(w *world) {
	reader, address := w.session("reader")
	w.expect(succeeds, person, "messages", "send", "--to", address, text)
	w.take(address) // and its deliverer dies
	id := w.only(messages.Uncertain)
	w.check(len(w.take(address)) == 0, "an uncertain message was delivered again by itself")
	w.expect(isRefused, reader, "messages", "retry", id, "--confirm")
	w.expect(succeeds, person, "messages", "retry", id, "--confirm")
	w.check(w.only(messages.Queued) == id, "the retry changed the message's id")
}

func revocation(w *world) {
	agent, address := w.session("agent")
	w.claim(agent, "backend/**", 0)
	w.expect(succeeds, person, "messages", "send", "--to", address, text)
	w.expect(succeeds, person, "sessions", "stop", address)
	w.expect(isRefused, agent, "messages", "send", "--to", messages.PersonName, text)
	w.expect(isRefused, agent, "claim", "docs")
	w.only(messages.Discarded)
	w.holders()
}

func mcpExchange(w *world) {
	sender, closeSender := w.client(api)
	defer closeSender()
	reader, closeReader := w.client(web)
	defer closeReader()
	reader("peers", nil)
	w.check(strings.Contains(sender("peers", nil), web.Name), "one client does not see the other")
	sender("send", map[string]any{"to": web.Name, "text": text})
	w.check(strings.Contains(reader("inbox", nil), text), "the inbox lacks the message")
	reader("inbox", map[string]any{"ack": []string{w.only(messages.Queued)}})
	w.only(messages.Acknowledged)
}

// client starts an MCP server of its own, as a coding agent does.
func (w *world) client(who ledger.Caller) (call func(tool string, arguments map[string]any) string, end func()) {
	transport := &mcp.CommandTransport{Command: w.command(who, "mcp")}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "simulation"}, nil).Connect(w.ctx, transport, nil)
	if err != nil {
		w.ok(err)
		return func(string, map[string]any) string { return "" }, func() {}
	}
	return func(tool string, arguments map[string]any) (answer string) {
		result, err := session.CallTool(w.ctx, &mcp.CallToolParams{Name: tool, Arguments: arguments})
		if !w.ok(err) {
			return ""
		}
		for _, content := range result.Content {
			if part, is := content.(*mcp.TextContent); is {
				answer += part.Text
			}
		}
		w.check(!result.IsError, "the tool %s failed: %s", tool, answer)
		return answer
	}, func() { w.ok(session.Close()) }
}
