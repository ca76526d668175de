package mcp

import (
	"cmp"
	"context"

	"guardrails/internal/events"
	"guardrails/internal/feedback"
	"guardrails/internal/gitrepo"
	"guardrails/internal/guardian/ledger"
	"guardrails/internal/guardian/messages"
	"guardrails/internal/guardian/page"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// call is a tool call, with who makes it. That comes from the client and our hooks, never from the model's arguments.
type call struct {
	ctx    context.Context
	ledger *ledger.Ledger
	post   *messages.Post
	caller ledger.Caller
}

// clientOf gives the clients that have our hooks the names that those use.
func clientOf(request sdk.Request) string {
	name := ""
	if named, ok := request.(interface{ ClientInfo() *sdk.Implementation }); ok && named.ClientInfo() != nil {
		name = named.ClientInfo().Name
	}
	switch name {
	case "claude-code":
		return string(events.Claude)
	case "codex-mcp-client":
		return string(events.Codex)
	}
	return "mcp:" + cmp.Or(feedback.Clip(page.OneLine(name), 40), "unnamed")
}

// greet makes a client a peer as soon as it has connected. Claude Code and Codex say which session they are only
// with a tool call, so until then they are known by their hooks.
func (s *Server) greet(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
		result, err := next(ctx, method, request)
		client := clientOf(request)
		if (method == "initialize" || method == "server/discover") && client != string(events.Claude) && client != string(events.Codex) {
			_, _ = s.begin(ctx, client, nil) // the first tool call says what is wrong
		}
		return result, err
	}
}

func (s *Server) begin(ctx context.Context, client string, meta sdk.Meta) (call, error) {
	l, err := s.open()
	if err != nil {
		return call{}, err
	}
	text := func(key string) string {
		value, _ := meta[key].(string)
		return value
	}
	agent := ledger.Agent{Session: s.ownSession, Client: client, Name: s.Actor, Process: s.Self}
	state := l.Glance(ctx)
	switch child := s.sessionOfParent(state); {
	case client == string(events.Codex) && text("threadId") != "":
		if agent.Session, agent.Process = cmp.Or(text("sessionId"), text("threadId")), s.Parent; agent.Session != text("threadId") {
			agent.Sub = text("threadId")
		}
	case child != nil:
		agent.Session, agent.Process = child.ID, s.Parent
	case client == string(events.Claude) && s.ClaudeSession != "":
		agent.Session, agent.Process = s.ClaudeSession, s.Parent
	}
	if id := text("claudecode/toolUseId"); id != "" {
		session, intent, err := l.TakeIntent(ctx, id)
		if err != nil {
			return call{}, err
		}
		if intent != nil {
			agent.Session, agent.Sub = session.ID, intent.Sub
			if l, err = inTree(l, intent.Tree); err != nil {
				return call{}, err
			}
		}
	}
	_, err = l.JoinAfter(ctx, state, agent)
	return call{ctx, l, messages.Open(l), ledger.Caller{Session: agent.Session, Sub: agent.Sub, Exact: true}}, err
}

// sessionOfParent finds the session that the process which started the server is running now.
func (s *Server) sessionOfParent(state *ledger.State) (found *ledger.Session) {
	for _, session := range state.Sessions {
		if session.Process != s.Parent || s.Parent.ID == 0 || session.Client == string(events.Codex) || !session.Ended.IsZero() && !session.Revoked {
			continue
		}
		if found == nil || session.ID == s.ClaudeSession || found.ID != s.ClaudeSession && session.Seen.After(found.Seen) {
			found = session
		}
	}
	return found
}

// inTree follows an agent that has moved to another worktree since the server started.
func inTree(l *ledger.Ledger, root string) (*ledger.Ledger, error) {
	if repo := gitrepo.Find(root); root != "" && repo != nil && repo.CommonDir == l.Repo.CommonDir {
		return ledger.Open(repo)
	}
	return l, nil
}
