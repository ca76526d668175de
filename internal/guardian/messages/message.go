// Package messages lets the sessions and people of one repository write to each other. It works on plain files
// under the git common dir, so that the hooks can import it. The command line, the MCP server, the supervisor
// and the manager are all fronts on it.
package messages

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"strings"
	"time"
	"unicode/utf8"

	"guardrails/internal/liveness"
	"guardrails/internal/safefile"
)

// Limits, in bytes of UTF-8.
const (
	MaxText = 16 << 10
	MaxTask = 64 << 10
	maxKey  = 200
)

// State is what is known of a message's delivery.
type State string

// Only Acknowledged says that a message was read.
const (
	// Queued is stored, and has not been pushed into the recipient's client.
	Queued State = "queued"
	// Submitted was taken, whole, by the recipient's client.
	Submitted State = "submitted"
	// Uncertain was being handed to the client, which has not confirmed it. Only Retry queues it again.
	Uncertain State = "uncertain"
	// Acknowledged was confirmed by its recipient.
	Acknowledged State = "acknowledged"
	// Discarded will never be acknowledged, since its recipient is gone.
	Discarded State = "discarded"
)

// Open reports whether a message in this state is in its recipient's inbox.
func (s State) Open() bool { return s != Acknowledged && s != Discarded }

// Address is a peer as it was when a message was sent.
type Address struct {
	ID     string `json:"id"`
	Actor  string `json:"actor"`
	Client string `json:"client"`
}

// IsPerson reports whether the peer is a terminal or the manager, and no agent's session.
func (a Address) IsPerson() bool { return strings.HasPrefix(a.ID, personPrefix) }

func (a Address) String() string {
	if a.Actor == a.ID {
		return a.ID
	}
	return a.Actor + " (" + a.ID + ")"
}

// Message is one text for one recipient.
type Message struct {
	safefile.Versioned
	ID   string  `json:"id"`
	From Address `json:"from"`
	To   Address `json:"to"`
	Key  string  `json:"key,omitempty"`
	Text string  `json:"text"`
	// Order is larger for every later message.
	Order int64     `json:"order"`
	Sent  time.Time `json:"sent"`

	State   State     `json:"state"`
	Changed time.Time `json:"changed"`
	// Note explains the state, where that is needed.
	Note string `json:"note,omitempty"`
	// Attempts counts the times that it was handed to a client.
	Attempts int `json:"attempts,omitempty"`
	// Announced is set once the recipient knows that a queued message is in its inbox, so nothing pushes it.
	Announced bool `json:"announced,omitempty"`
	// Watcher is the supervisor that waits for the client to show a submitted message to the model.
	Watcher liveness.Process `json:"watcher,omitzero"`
}

func (m *Message) isDue() bool { return m.State == Queued && !m.Announced }

const (
	idPrefix = "m-"
	idDigits = 16
)

// newID gives a sender's key the same id every time, which is what makes a send happen once.
func newID(sender, key string) string {
	if key == "" {
		key = rand.Text()
	}
	return idPrefix + digest(sender, key)[:idDigits]
}

func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:])
}

func isID(id string) bool {
	digits, found := strings.CutPrefix(id, idPrefix)
	return found && len(digits) == idDigits && strings.Trim(digits, "0123456789abcdef") == ""
}

const bom = "\ufeff"

// ReadText reads a message or a task, and stops reading just past the limit. It returns the text as it came,
// for CleanText.
func ReadText(from io.Reader, limit int) (string, error) {
	var text bytes.Buffer
	_, err := text.ReadFrom(io.LimitReader(from, int64(limit+len(bom)+1)))
	return text.String(), err
}

// CleanText removes one leading BOM, keeps the line ends, and refuses what is too long, empty or not text.
func CleanText(what, text string, limit int) (string, error) {
	switch text = strings.TrimPrefix(text, bom); {
	case len(text) > limit:
		return "", fmt.Errorf("the %s is longer than %d KiB\nhint: put the details in a file, and name the file", what, limit>>10)
	case strings.HasPrefix(text, "\xff\xfe"), strings.HasPrefix(text, "\xfe\xff"):
		return "", fmt.Errorf("the %s is UTF-16, not UTF-8\nhint: in PowerShell, first run $OutputEncoding = [Text.UTF8Encoding]::new($false)", what)
	case !utf8.ValidString(text):
		return "", fmt.Errorf("the %s is not UTF-8: byte %d is invalid", what, firstInvalid(text)+1)
	case strings.Contains(text, "\x00"):
		return "", fmt.Errorf("the %s is not UTF-8 text: byte %d is a NUL", what, strings.IndexByte(text, 0)+1)
	case strings.TrimSpace(text) == "":
		return "", fmt.Errorf("the %s is empty", what)
	}
	return text, nil
}

func firstInvalid(text string) (at int) {
	for at < len(text) {
		r, size := utf8.DecodeRuneInString(text[at:])
		if r == utf8.RuneError && size == 1 {
			break
		}
		at += size
	}
	return at
}
