package store

import (
	"context"

	"guardrails/internal/guardian/team/api"
)

// Account is a user.
type Account struct {
	ID, Email, Name, PasswordHash string
	Suspended                     bool
}

func (s *Store) account(ctx context.Context, where string, args ...any) (a Account, err error) {
	err = s.one(ctx, "SELECT id, email, name, password_hash, suspended FROM accounts WHERE "+where, args, &a.ID, &a.Email, &a.Name, &a.PasswordHash, &a.Suspended)
	return a, err
}

// AccountOf finds an account by its address.
func (s *Store) AccountOf(ctx context.Context, email string) (Account, error) {
	return s.account(ctx, "email = $1", api.Email(email))
}

// Signup is a new account. An Invite that is not nil must be valid.
type Signup struct {
	Email, Name, PasswordHash, Terms, Repo string
	Invite                                 *string
}

// SignUp does all or nothing. A bad invite and an address that is taken are the same ErrNotFound.
func (s *Store) SignUp(ctx context.Context, signup Signup) (grant api.Grant, err error) {
	id, email := newID("a-"), api.Email(signup.Email)
	err = s.atomically(ctx, func(tx queries) (err error) {
		if signup.Invite != nil {
			err = tx.change(ctx, "DELETE FROM tokens WHERE hash = $1 AND kind = $2 AND expires > $3 AND email IN ('', $4)",
				api.Digest(*signup.Invite), inviteKind, now(), email)
		}
		if err == nil {
			err = tx.change(ctx, `INSERT INTO accounts (id, email, name, password_hash, terms_sha256, created) VALUES ($1, $2, $3, $4, $5, $6)
				ON CONFLICT DO NOTHING`, id, email, signup.Name, signup.PasswordHash, api.Digest(signup.Terms), now())
		}
		if err == nil {
			grant, err = tx.install(ctx, id, signup.Repo, 0)
		}
		return err
	})
	return grant, err
}

// Accounts lists them all, by address.
func (s *Store) Accounts(ctx context.Context) ([]api.Account, error) {
	installations, err := s.installations(ctx, "TRUE")
	if err != nil {
		return nil, err
	}
	var id string
	var a api.Account
	all := []api.Account{}
	err = s.each(ctx, "SELECT id, email, name, created, suspended, coalesce(quota, $1) FROM accounts ORDER BY email", []any{s.DefaultQuota},
		[]any{&id, &a.Email, &a.Name, moment{&a.Created}, &a.Suspended, &a.Quota}, func() {
			a.Installations = append([]api.Installation{}, installations[id]...)
			all = append(all, a)
		})
	return all, err
}

// SetQuota takes nil for the default.
func (s *Store) SetQuota(ctx context.Context, accountID string, quota *int) error {
	return s.change(ctx, "UPDATE accounts SET quota = $2 WHERE id = $1", accountID, quota)
}

// SetSuspended keeps the account's keys, which work again afterwards.
func (s *Store) SetSuspended(ctx context.Context, accountID string, suspended bool) error {
	return s.change(ctx, "UPDATE accounts SET suspended = $2 WHERE id = $1", accountID, suspended)
}

// DeleteAccount leaves only the approved patterns, which then are no one's.
func (s *Store) DeleteAccount(ctx context.Context, accountID string) error {
	return s.atomically(ctx, func(tx queries) error {
		if _, err := tx.exec(ctx, "DELETE FROM proposals WHERE account_id = $1 AND status <> $2", accountID, api.Approved); err != nil {
			return err
		}
		return tx.change(ctx, "DELETE FROM accounts WHERE id = $1", accountID)
	})
}

// lockAccount makes an account's transactions take turns, and returns its quota.
func (s *Store) lockAccount(ctx context.Context, tx queries, accountID string) (quota int, err error) {
	err = tx.one(ctx, "UPDATE accounts SET name = name WHERE id = $1 RETURNING coalesce(quota, $2)", []any{accountID, s.DefaultQuota}, &quota)
	return quota, err
}
