package store

import (
	"context"
	"crypto/rand"
	"time"

	"guardrails/internal/guardian/team/api"
)

// The kinds of secret. Each has 130 random bits, so a plain SHA-256 is all that its stored form needs.
const (
	keyKind     = "key"
	sessionKind = "session"
	resetKind   = "reset"
	inviteKind  = "invite"
)

func newSecret(kind string) string { return "gdn_" + kind + "_" + rand.Text() }

func (q queries) issue(ctx context.Context, kind string, accountID any, email string, life time.Duration) (api.Ticket, error) {
	ticket := api.Ticket{Value: newSecret(kind), Expires: time.Now().Add(life).UTC()}
	_, err := q.exec(ctx, "INSERT INTO tokens (hash, kind, account_id, email, expires) VALUES ($1, $2, $3, $4, $5)",
		api.Digest(ticket.Value), kind, accountID, email, ticket.Expires.UnixMicro())
	return ticket, err
}

// Invite issues a code, for one address or with "" for any.
func (s *Store) Invite(ctx context.Context, email string, life time.Duration) (api.Ticket, error) {
	return s.issue(ctx, inviteKind, nil, email, life)
}

// StartSession fails with ErrNotFound if the password has changed since the account was read.
func (s *Store) StartSession(ctx context.Context, account Account, life time.Duration) (ticket api.Ticket, err error) {
	err = s.atomically(ctx, func(tx queries) error {
		err := tx.change(ctx, "UPDATE accounts SET name = name WHERE id = $1 AND password_hash = $2", account.ID, account.PasswordHash)
		if err == nil {
			ticket, err = tx.issue(ctx, sessionKind, account.ID, "", life)
		}
		return err
	})
	return ticket, err
}

// SessionAccount returns whose session a token is.
func (s *Store) SessionAccount(ctx context.Context, token string) (Account, error) {
	return s.holder(ctx, sessionKind, token)
}

// ResetAccount returns whose reset token it is, and leaves it unused.
func (s *Store) ResetAccount(ctx context.Context, token string) (Account, error) {
	return s.holder(ctx, resetKind, token)
}

func (s *Store) holder(ctx context.Context, kind, token string) (Account, error) {
	return s.account(ctx, "id = (SELECT account_id FROM tokens WHERE hash = $1 AND kind = $2 AND expires > $3)", api.Digest(token), kind, now())
}

// EndSession does nothing for a token that is none.
func (s *Store) EndSession(ctx context.Context, token string) error {
	_, err := s.exec(ctx, "DELETE FROM tokens WHERE hash = $1 AND kind = $2", api.Digest(token), sessionKind)
	return err
}

// StartReset issues a reset token.
func (s *Store) StartReset(ctx context.Context, accountID string, life time.Duration) (api.Ticket, error) {
	return s.issue(ctx, resetKind, accountID, "", life)
}

// FinishReset uses a token up, sets the password, and ends the account's sessions and other reset links.
func (s *Store) FinishReset(ctx context.Context, accountID, token, passwordHash string, revokeKeys bool) error {
	return s.atomically(ctx, func(tx queries) error {
		err := tx.change(ctx, "UPDATE accounts SET password_hash = $2 WHERE id = $1", accountID, passwordHash)
		if err == nil {
			err = tx.change(ctx, "DELETE FROM tokens WHERE account_id = $1 AND hash = $2 AND kind = $3 AND expires > $4", accountID, api.Digest(token), resetKind, now())
		}
		if err == nil {
			_, err = tx.exec(ctx, "DELETE FROM tokens WHERE account_id = $1", accountID)
		}
		if err == nil && revokeKeys {
			_, err = tx.exec(ctx, "UPDATE installations SET key_hash = NULL WHERE account_id = $1", accountID)
		}
		return err
	})
}

// Attempt counts a try in a bucket that all replicas share, and returns the tries of the present window and its end.
func (s *Store) Attempt(ctx context.Context, bucket string, window time.Duration) (tries int, until time.Time, err error) {
	err = s.one(ctx, `INSERT INTO attempts (bucket, tries, expires) VALUES ($1, 1, $3) ON CONFLICT (bucket) DO UPDATE SET
			tries = CASE WHEN attempts.expires > $2 THEN attempts.tries + 1 ELSE 1 END,
			expires = CASE WHEN attempts.expires > $2 THEN attempts.expires ELSE excluded.expires END
		RETURNING tries, expires`, []any{api.Digest(bucket), now(), time.Now().Add(window).UnixMicro()}, &tries, moment{&until})
	return tries, until, err
}

// Forgive takes back one try.
func (s *Store) Forgive(ctx context.Context, bucket string) error {
	_, err := s.exec(ctx, "UPDATE attempts SET tries = tries - 1 WHERE bucket = $1 AND tries > 0", api.Digest(bucket))
	return err
}

// Sweep deletes the tokens and the counts of attempts that have expired.
func (s *Store) Sweep(ctx context.Context) error {
	_, err := s.exec(ctx, "DELETE FROM tokens WHERE expires <= $1", now())
	if err == nil {
		_, err = s.exec(ctx, "DELETE FROM attempts WHERE expires <= $1", now())
	}
	return err
}
