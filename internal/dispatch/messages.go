package dispatch

import (
	"context"
	"fmt"
	"time"

	"guardrails/internal/events"
	"guardrails/internal/feedback"
	"guardrails/internal/gitrepo"
	"guardrails/internal/guardian/ledger"
	"guardrails/internal/guardian/messages"
	"guardrails/internal/state"
)

const (
	messageTrouble = "messages from peers may not arrive: "
	// mailPatience bounds the wait for the store's lock. What is due can as well go with the next event.
	mailPatience = 2 * time.Second
	// mailRoom is what an answer with nothing else in it has for messages, less their preamble and the count of the rest.
	mailRoom = events.MaxOutput - len(messages.Preamble) - 100
)

// delivery is the messages in an answer that is yet to be written.
type delivery struct {
	post  *messages.Post
	taken []*messages.Message
}

// conclude leaves the messages uncertain if the answer, or this record of it, could not be written.
func (d *delivery) conclude(unwritten error) {
	if d != nil && unwritten == nil {
		ctx, cancel := context.WithTimeout(context.Background(), mailPatience)
		defer cancel()
		_ = d.post.Conclude(ctx, messages.Submitted, "", d.taken...)
	}
}

// carriesMessages reports whether the main agent's model is sure to see this answer.
func (h *hook) carriesMessages(decision events.Decision) bool {
	switch h.event.Name {
	case events.SessionStart, events.UserPromptSubmit, events.PreToolUse, events.PostToolUse, events.PostToolUseFailure, events.PostToolBatch, events.Stop:
		readsInbox := h.event.Name == events.PreToolUse && h.event.Guardian == "inbox"
		return h.event.Agent == "" && decision.Action == events.Proceed && !readsInbox
	default:
		return false
	}
}

// repo is the event's repository, without the cost of opening a project that the event had no use for.
func (h *hook) repo() *gitrepo.Repo {
	if p := h.projects[h.event.Dir]; p != nil {
		return p.Repo
	}
	return gitrepo.Find(h.event.Dir)
}

// addMessages puts as many waiting messages into a decision as fit whole.
func (h *hook) addMessages(ctx context.Context, decision *events.Decision) *delivery {
	if !h.carriesMessages(*decision) {
		return nil
	}
	repo := h.repo()
	if repo == nil || !messages.Due(repo, h.event.Session) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, mailPatience)
	defer cancel()
	visit := h.visitor.At(ctx, repo)
	if visit == nil {
		return nil
	}
	if me := visit.State.SessionByKey(visit.Me.Session); me.Supervisor.ID != 0 || me.Revoked {
		return nil
	}
	// Peers get one more go per turn, so that they cannot keep each other going. A red turn is the user's to see first.
	if h.event.Name == events.Stop && (h.event.Retrying || !h.turnIsGreen) {
		decision.ForUser = append(decision.ForUser, "Guardian: a peer's message waits, and goes to the agent with your next prompt")
		return nil
	}

	room, texts := decision.Room()-(events.MaxOutput-mailRoom), []string{}
	post := messages.Open(visit.Ledger)
	// What was taken before a failure goes out all the same, and the rest stays due.
	taken, left, _ := post.Take(ctx, visit.Me.Session, func(m *messages.Message) messages.Choice {
		text, choice := messages.Fenced(m), messages.Push
		if len(text)+2 > mailRoom {
			text, choice = messages.Announcement(m), messages.Announce
		}
		if room -= len(text) + 2; room < 0 {
			return messages.Leave
		}
		texts = append(texts, text)
		return choice
	})
	if len(taken) == 0 {
		return nil
	}
	texts = append([]string{decision.Reason, messages.Preamble}, texts[:len(taken)]...)
	if left > 0 {
		texts = append(texts, fmt.Sprintf("Your inbox has %d more.", left))
	}
	if decision.Reason = joinTexts(texts...); h.event.Name == events.Stop {
		decision.Action = events.Block
	}
	return &delivery{post, taken}
}

// inboxReminder names the messages that an earlier event carried and the agent has not acknowledged. A client drops a
// hook's answer when another hook refuses the prompt, and a /clear or a compaction forgets it. No text is sent again.
func (h *hook) inboxReminder(ctx context.Context, repo *gitrepo.Repo, s *ledger.State, me ledger.Actor, again bool) string {
	if me.Sub != "" || !again && s.SessionByKey(me.Session).Supervisor.ID != 0 { // a supervisor's push is a prompt
		return ""
	}
	ids := messages.Unacknowledged(repo, me.Session)
	if len(ids) == 0 {
		return ""
	}
	_ = h.update(ctx, func(session *state.Session) { // a failure here is met again, and told, by the caller
		again = session.FirstTime("unacknowledged "+ids[len(ids)-1]) || again
	})
	if !again {
		return ""
	}
	return fmt.Sprintf("Your inbox has %s that you have not acknowledged. To read: guardian messages inbox. Then: guardian messages ack ID",
		feedback.Count(len(ids), "earlier message"))
}

// vouchForCall tells guardian's MCP server which session and subagent make a call, and in which worktree.
func (h *hook) vouchForCall(ctx context.Context) {
	if h.event.Guardian == "" {
		return
	}
	if visit := h.visitor.At(ctx, h.repo()); visit != nil {
		// No command has these arguments, so none can be taken for this call.
		intent := &ledger.Intent{Call: h.event.CallID, Sub: h.event.Agent, Args: []string{"mcp", h.event.CallID}, Tree: visit.Repo.Root}
		h.noteOnce(ctx, ledgerTrouble, visit.Record(ctx, ledger.Activity{Intents: []*ledger.Intent{intent}}))
	}
}
