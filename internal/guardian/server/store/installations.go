package store

import (
	"context"
	"fmt"
	"time"

	"guardrails/internal/guardian/team/api"
)

// QuotaError is the quota that an account has used up.
type QuotaError int

func (q QuotaError) Error() string {
	return fmt.Sprintf("beyond the account's repository quota of %d", int(q))
}

// keyWorks is true of an installation at the time $1. Only those count towards a quota.
const keyWorks = "(key_hash IS NOT NULL AND (key_expires = 0 OR key_expires > $1))"

// Key is what a valid key stands for.
type Key struct {
	InstallationID string
	Account        Account // without its password's hash
	Quota          int
	// Place is 1 for the account's oldest installation whose key works.
	Place int
}

// Standing puts the newest installations beyond a quota that was lowered.
func (k Key) Standing() api.Standing {
	switch {
	case k.Account.Suspended:
		return api.Suspended
	case k.Quota > 0 && k.Place > k.Quota:
		return api.OverQuota
	}
	return api.Active
}

// Key fails with ErrNotFound for one that is wrong, revoked or expired.
func (s *Store) Key(ctx context.Context, key string) (k Key, err error) {
	err = s.one(ctx, `SELECT i.id, a.id, a.email, a.suspended, coalesce(a.quota, $3),
			(SELECT count(*) FROM installations o
			 WHERE o.account_id = a.id AND `+keyWorks+` AND (o.counted_since, o.id) <= (i.counted_since, i.id))
		FROM installations i JOIN accounts a ON a.id = i.account_id
		WHERE i.key_hash = $2 AND `+keyWorks, []any{now(), api.Digest(key), s.DefaultQuota},
		&k.InstallationID, &k.Account.ID, &k.Account.Email, &k.Account.Suspended, &k.Quota, &k.Place)
	return k, err
}

// installations lists them by account, the oldest first. The arguments of where start at $2.
func (q queries) installations(ctx context.Context, where string, args ...any) (map[string][]api.Installation, error) {
	var accountID string
	var i api.Installation
	found := map[string][]api.Installation{}
	err := q.each(ctx, `SELECT account_id, id, repo, created, key_expires, NOT `+keyWorks+`,
			(SELECT max(made) FROM reports WHERE installation_id = installations.id)
		FROM installations WHERE `+where+" ORDER BY created, id", append([]any{now()}, args...),
		[]any{&accountID, &i.ID, &i.Repo, moment{&i.Created}, moment{&i.KeyExpires}, &i.Revoked, moment{&i.LastReport}},
		func() { found[accountID] = append(found[accountID], i) })
	return found, err
}

// Installations lists an account's, the oldest first.
func (s *Store) Installations(ctx context.Context, accountID string) ([]api.Installation, error) {
	found, err := s.installations(ctx, "account_id = $2", accountID)
	return append([]api.Installation{}, found[accountID]...), err
}

func (q queries) installation(ctx context.Context, accountID, id string) (api.Installation, error) {
	found, err := q.installations(ctx, "account_id = $2 AND id = $3", accountID, id)
	if err != nil {
		return api.Installation{}, err
	}
	if len(found) == 0 {
		return api.Installation{}, ErrNotFound
	}
	return found[accountID][0], nil
}

func (q queries) install(ctx context.Context, accountID, repo string, life time.Duration) (grant api.Grant, err error) {
	id, expires := newID("i-"), int64(0)
	if grant.Key = newSecret(keyKind); life != 0 {
		expires = time.Now().Add(life).UnixMicro()
	}
	_, err = q.exec(ctx, "INSERT INTO installations (id, account_id, repo, created, counted_since, key_hash, key_expires) VALUES ($1, $2, $3, $4, $4, $5, $6)",
		id, accountID, repo, now(), api.Digest(grant.Key), expires)
	if err == nil {
		grant.Installation, err = q.installation(ctx, accountID, id)
	}
	return grant, err
}

// withinQuota runs a change that gives out a key, and undoes it if that took the account further beyond its quota.
func (s *Store) withinQuota(ctx context.Context, accountID string, change func(queries) error) error {
	return s.atomically(ctx, func(tx queries) error {
		count := func(into *int) error {
			return tx.one(ctx, "SELECT count(*) FROM installations WHERE account_id = $2 AND "+keyWorks, []any{now(), accountID}, into)
		}
		var before, after int
		quota, err := s.lockAccount(ctx, tx, accountID)
		if err == nil {
			err = count(&before)
		}
		if err == nil {
			err = change(tx)
		}
		if err == nil {
			err = count(&after)
		}
		if err == nil && quota > 0 && after > max(quota, before) {
			return QuotaError(quota)
		}
		return err
	})
}

// Install adds an installation, whose key lasts for life or with 0 until it is revoked.
func (s *Store) Install(ctx context.Context, accountID, repo string, life time.Duration) (grant api.Grant, err error) {
	err = s.withinQuota(ctx, accountID, func(tx queries) (err error) {
		grant, err = tx.install(ctx, accountID, repo, life)
		return err
	})
	return grant, err
}

// Reissue replaces an installation's key. One that was revoked or had expired takes the last place in the quota.
func (s *Store) Reissue(ctx context.Context, accountID, id string) (grant api.Grant, err error) {
	grant.Key = newSecret(keyKind)
	err = s.withinQuota(ctx, accountID, func(tx queries) error {
		err := tx.change(ctx, `UPDATE installations SET key_hash = $4, key_expires = 0,
			counted_since = CASE WHEN `+keyWorks+` THEN counted_since ELSE $1 END
			WHERE account_id = $2 AND id = $3`, now(), accountID, id, api.Digest(grant.Key))
		if err == nil {
			grant.Installation, err = tx.installation(ctx, accountID, id)
		}
		return err
	})
	return grant, err
}

// Revoke ends the key of one of an account's installations, and keeps its reports.
func (s *Store) Revoke(ctx context.Context, accountID, id string) error {
	return s.change(ctx, "UPDATE installations SET key_hash = NULL WHERE account_id = $1 AND id = $2", accountID, id)
}

// RevokeAny is Revoke for the admin.
func (s *Store) RevokeAny(ctx context.Context, id string) error {
	return s.change(ctx, "UPDATE installations SET key_hash = NULL WHERE id = $1", id)
}
