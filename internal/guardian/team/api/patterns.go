package api

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
	"time"

	"guardrails/internal/guardian/encoder"
	"guardrails/internal/guardian/words"
)

// Hashing is the model of the embeddings that are made without one.
const Hashing = "hashing"

// Hashed embeds a text's most frequent words, which both ends can do.
func Hashed(text string) []float32 {
	return encoder.Hashed(strings.Join(words.Keywords(text, 48), " "))
}

// Digest is a text's SHA-256 in hex.
func Digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}

// Pages is what a sync sends. Model says which embeddings can be compared with these.
type Pages struct {
	Model string `json:"model"`
	Pages []Page `json:"pages"`
}

// Page stands for a page without holding its text.
type Page struct {
	Slug      string    `json:"slug"`
	Title     string    `json:"title"`
	SHA256    string    `json:"sha256"`
	Embedding []float32 `json:"embedding"`
}

func (p Pages) Check() error {
	if len(p.Pages) > MaxPages {
		return invalid("pages", "has %d entries, and at most %d fit in a request", len(p.Pages), MaxPages)
	}
	for i, page := range p.Pages {
		at := fmt.Sprintf("pages[%d].", i)
		if sum, err := hex.DecodeString(page.SHA256); err != nil || len(sum) != sha256.Size {
			return invalid(at+"sha256", "must be 64 hex digits")
		}
		if err := cmp.Or(slug(at+"slug", page.Slug), line(at+"title", page.Title, 0), vector(at+"embedding", page.Embedding)); err != nil {
			return err
		}
	}
	return line("model", p.Model, 1)
}

// Match is a curated pattern, and the page that it is nearest to.
type Match struct {
	Slug      string   `json:"slug"`
	Title     string   `json:"title"`
	Tags      []string `json:"tags"`
	Text      string   `json:"text"`
	RelatedTo string   `json:"related_to"`
	Score     float32  `json:"score"`
}

// Check is for the client, to which a pattern is another party's text and its slug a file's name.
func (m Match) Check() error {
	return cmp.Or(slug("slug", m.Slug), line("title", m.Title, 1), tags(m.Tags), text("text", m.Text), slug("related_to", m.RelatedTo))
}

// Contribution is the one message from a client that holds a page's text.
type Contribution struct {
	Title     string    `json:"title"`
	Tags      []string  `json:"tags,omitempty"`
	Text      string    `json:"text"`
	Model     string    `json:"model,omitempty"`
	Embedding []float32 `json:"embedding,omitempty"`
}

func (c Contribution) Check() error {
	if c.Model != "" || c.Embedding != nil {
		if err := cmp.Or(line("model", c.Model, 1), vector("embedding", c.Embedding)); err != nil {
			return err
		}
	}
	return cmp.Or(line("title", c.Title, 1), tags(c.Tags), text("text", c.Text))
}

// The states of a proposal. An approved one is a pattern.
const (
	Pending  = "pending"
	Approved = "approved"
	Rejected = "rejected"
)

// Proposal is a contribution and what became of it.
type Proposal struct {
	ID      string    `json:"id"`
	Status  string    `json:"status"`
	Created time.Time `json:"created"`
	Title   string    `json:"title"`
	Tags    []string  `json:"tags"`
	Text    string    `json:"text,omitempty"`
	Slug    string    `json:"slug,omitempty"`
	Reason  string    `json:"reason,omitempty"`
}

// Approval names a pattern. The slug is made of the title, and the tags are kept, unless they are given.
type Approval struct {
	Slug string   `json:"slug,omitempty"`
	Tags []string `json:"tags,omitempty"`
}

func (a Approval) Check() error { return cmp.Or(slug("slug", cmp.Or(a.Slug, "none")), tags(a.Tags)) }

// Rejection says why, to whoever contributes that text again.
type Rejection struct {
	Reason string `json:"reason,omitempty"`
}

func (r Rejection) Check() error { return line("reason", r.Reason, 0) }
