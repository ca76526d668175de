package store

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"strings"

	"guardrails/internal/guardian/team/api"
)

const maxPending = 100 // of one account

// Conflict is a change that the present state does not allow.
type Conflict string

func (c Conflict) Error() string { return string(c) }

func (q queries) proposals(ctx context.Context, body, where string, args ...any) ([]api.Proposal, error) {
	var p api.Proposal
	var tags string
	found := []api.Proposal{}
	err := q.each(ctx, "SELECT id, status, created, title, tags, coalesce(slug, ''), reason, "+body+" FROM proposals WHERE "+where+
		" ORDER BY created DESC LIMIT 1000", args, []any{&p.ID, &p.Status, moment{&p.Created}, &p.Title, &tags, &p.Slug, &p.Reason, &p.Text}, func() {
		p.Tags = strings.Fields(tags)
		found = append(found, p)
	})
	return found, err
}

func (q queries) proposal(ctx context.Context, where string, args ...any) (api.Proposal, error) {
	found, err := q.proposals(ctx, "body", where, args...)
	if err != nil || len(found) == 0 {
		return api.Proposal{}, cmp.Or(err, ErrNotFound)
	}
	return found[0], nil
}

// Proposals lists those with a status, or with "" all, the newest first and without their text.
func (s *Store) Proposals(ctx context.Context, status string) ([]api.Proposal, error) {
	return s.proposals(ctx, "''", "$1 IN ('', status)", status)
}

// Proposal returns one with its text.
func (s *Store) Proposal(ctx context.Context, id string) (api.Proposal, error) {
	return s.proposal(ctx, "id = $1", id)
}

// Propose returns the proposal that the account has made of this text, now or before.
func (s *Store) Propose(ctx context.Context, accountID string, c api.Contribution) (p api.Proposal, err error) {
	sum, hashed := api.Digest(c.Text), api.Hashed(c.Title+"\n"+c.Text)
	err = s.atomically(ctx, func(tx queries) error {
		if _, err := s.lockAccount(ctx, tx, accountID); err != nil {
			return err
		}
		if p, err = tx.proposal(ctx, "account_id = $1 AND sha256 = $2", accountID, sum); !errors.Is(err, ErrNotFound) {
			return err
		}
		var pending int
		if err := tx.one(ctx, "SELECT count(*) FROM proposals WHERE account_id = $1 AND status = $2", []any{accountID, api.Pending}, &pending); err != nil {
			return err
		}
		if pending >= maxPending {
			return Conflict(fmt.Sprintf("this account has %d proposals that wait for the curator, which is the limit", pending))
		}
		id := newID("p-")
		_, err := tx.exec(ctx, `INSERT INTO proposals (id, account_id, status, created, title, tags, body, sha256, hashed, model, embedding)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)`,
			id, accountID, api.Pending, now(), c.Title, strings.Join(c.Tags, " "), c.Text, sum, pack(hashed), c.Model, pack(c.Embedding))
		if err == nil {
			p, err = tx.proposal(ctx, "id = $1", id)
		}
		return err
	})
	return p, err
}

// Approve makes a pending proposal a pattern.
func (s *Store) Approve(ctx context.Context, id string, approval api.Approval) (api.Proposal, error) {
	p, err := s.Proposal(ctx, id)
	if err != nil {
		return p, err
	}
	slug := cmp.Or(approval.Slug, api.Slug(p.Title), p.ID)
	if len(approval.Tags) > 0 {
		p.Tags = approval.Tags
	}
	failed := s.change(ctx, "UPDATE proposals SET status = $2, slug = $3, tags = $4 WHERE id = $1 AND status = $5",
		id, api.Approved, slug, strings.Join(p.Tags, " "), api.Pending)
	if failed != nil && !errors.Is(failed, ErrNotFound) {
		// Asking, unlike reading the error of the broken constraint, is the same in both databases.
		if other, err := s.proposal(ctx, "slug = $1", slug); err == nil {
			failed = Conflict(fmt.Sprintf("the slug %q is taken, by %s", slug, other.ID))
		}
		return p, failed
	}
	return s.decided(ctx, id, failed)
}

// Reject declines a pending proposal, or withdraws an approved one and frees its slug.
func (s *Store) Reject(ctx context.Context, id, reason string) (api.Proposal, error) {
	return s.decided(ctx, id, s.change(ctx, "UPDATE proposals SET status = $2, reason = $3, slug = NULL WHERE id = $1 AND status <> $2", id, api.Rejected, reason))
}

func (s *Store) decided(ctx context.Context, id string, failed error) (api.Proposal, error) {
	p, err := s.Proposal(ctx, id)
	if err == nil && errors.Is(failed, ErrNotFound) {
		return p, Conflict(fmt.Sprintf("%s is already %s", id, p.Status))
	}
	return p, cmp.Or(err, failed)
}

// Pattern is an approved proposal without its text.
type Pattern struct {
	ID, Slug, Title, SHA256 string
	Tags                    []string
	Embedding               []float32 // nil if it has none by the model that was asked for
}

// Patterns lists them all, by slug.
func (s *Store) Patterns(ctx context.Context, model string) (all []Pattern, err error) {
	var p Pattern
	var tags string
	var vector []byte
	err = s.each(ctx, `SELECT id, slug, title, sha256, tags, CASE WHEN $1 = '`+api.Hashing+`' THEN hashed WHEN model = $1 THEN embedding END
		FROM proposals WHERE slug IS NOT NULL ORDER BY slug`, []any{model}, []any{&p.ID, &p.Slug, &p.Title, &p.SHA256, &tags, &vector}, func() {
		p.Tags, p.Embedding = strings.Fields(tags), unpack(vector)
		all = append(all, p)
	})
	return all, err
}

func pack(vector []float32) []byte {
	packed := make([]byte, 0, 4*len(vector))
	for _, value := range vector {
		packed = binary.LittleEndian.AppendUint32(packed, math.Float32bits(value))
	}
	return packed
}

func unpack(packed []byte) (vector []float32) {
	for ; len(packed) >= 4; packed = packed[4:] {
		vector = append(vector, math.Float32frombits(binary.LittleEndian.Uint32(packed)))
	}
	return vector
}
