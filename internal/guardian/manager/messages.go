package manager

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"guardrails/internal/feedback"
	"guardrails/internal/guardian/ledger"
	"guardrails/internal/guardian/messages"
)

var messagesPage = page{
	Name: "messages", Title: "Messages", Group: "Work", Lead: "What the sessions say to each other and to you. Only acknowledged means that a message was read.",
	needs: needsSoundLayout, load: loadMessages, actions: map[string]action{"send": send, "ack": acknowledge, "retry": retry},
}

// person is who the manager acts as: this worktree's terminal, even if an agent's shell started it.
var person ledger.Caller

const maxMessages = 50

func (v *visit) post() *messages.Post { return messages.Open(v.Ledger) }

type messagesView struct {
	Inbox      messages.Inbox
	Recipients []messages.Peer
	Latest     []*messages.Message
	// Key makes a form that is posted twice send once.
	Key string
}

func loadMessages(v *visit) (any, error) {
	inbox, unread := v.post().Inbox(v.ctx, person, maxMessages)
	latest, err := v.post().History(v.ctx, person, maxMessages)
	recipients := slices.DeleteFunc(v.post().Peers(v.ctx), func(peer messages.Peer) bool { return peer.ID == inbox.Owner.ID })
	return messagesView{inbox, recipients, latest, rand.Text()}, cmp.Or(unread, err)
}

func send(v *visit) (string, error) {
	// A browser sends every line end as CRLF, whatever was typed.
	text, err := messages.CleanText("message", strings.ReplaceAll(v.Field("text"), "\r\n", "\n"), messages.MaxText)
	if err != nil {
		return "", err
	}
	to, err := v.post().Find(v.ctx, v.Field("to"))
	if err == nil {
		err = v.confirm(question{
			Title: fmt.Sprintf("Send this to %s?", to.Address), Quote: text, Button: "Send",
			Detail: "An agent gets it at its next step, as a peer's words. It cannot be taken back.",
		})
	}
	if err == nil {
		// Back in the browser's history, the same form may be filled in again.
		key := fmt.Sprintf("%x", sha256.Sum256([]byte(v.Field("key")+to.ID+text)))
		_, err = v.post().Send(v.ctx, person, messages.Draft{To: to.ID, Text: text, Key: key})
	}
	return fmt.Sprintf("Queued for %s.", to.Address), err
}

func acknowledge(v *visit) (string, error) {
	for _, id := range v.r.Form["id"] {
		if _, err := v.post().Ack(v.ctx, person, id); err != nil {
			return "", err
		}
	}
	return fmt.Sprintf("Acknowledged %s.", feedback.Count(len(v.r.Form["id"]), "message")), nil
}

func retry(v *visit) (string, error) {
	m, err := v.post().Get(v.ctx, person, v.Field("id"))
	if err != nil {
		return "", err
	}
	err = v.confirm(question{
		Title: fmt.Sprintf("Deliver this to %s again?", m.To), Quote: m.Text, Button: "Deliver again",
		Detail: "Its client may have taken it the first time, and would then get it twice.",
	})
	if err == nil {
		_, err = v.post().Retry(v.ctx, person, m.ID)
	}
	return fmt.Sprintf("Queued again for %s.", m.To), err
}
