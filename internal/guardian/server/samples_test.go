//go:build cgo

package server

import (
	"database/sql"
	"io"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"guardrails/internal/guardian/server/store"
	"guardrails/internal/samples"
)

func TestSamplesOpen(t *testing.T) {
	home, ctx := samples.Copy(t).Home, t.Context()
	old, fresh := home+"/.guardian/server.db", home+"/fresh.db"
	var s *store.Store
	var schemas []string
	for _, file := range []string{fresh, old} {
		var err error
		s, err = store.Open(ctx, file)
		require.NoError(t, err)
		db, err := sql.Open("sqlite3", file)
		require.NoError(t, err)
		for _, open := range []io.Closer{s, db} {
			t.Cleanup(func() { assert.NoError(t, open.Close()) })
		}
		var schema string
		require.NoError(t, db.QueryRowContext(ctx, "SELECT group_concat(sql) FROM sqlite_master").Scan(&schema))
		schemas = append(schemas, regexp.MustCompile(`--.*|\s`).ReplaceAllString(schema, ""))
	}
	assert.Equal(t, schemas[0], schemas[1], "a migration that has been released never changes; add another")

	account, err := s.AccountOf(ctx, "sample@example.invalid")
	require.NoError(t, err)
	matches, err := newPasswords().match(ctx, "made-up password", account.PasswordHash)
	require.NoError(t, err)
	assert.True(t, matches)
	key, err := s.Key(ctx, string(regexp.MustCompile(`gdn_key_\w+`).Find(samples.Read(t, home+"/.guardian/config.json"))))
	require.NoError(t, err)
	history, err := s.History(ctx, account.ID, key.InstallationID)
	require.NoError(t, err)
	assert.Len(t, history, 1)
	patterns, err := s.Patterns(ctx, "")
	require.NoError(t, err)
	require.Len(t, patterns, 1)
	proposal, err := s.Proposal(ctx, patterns[0].ID)
	require.NoError(t, err)
	assert.Contains(t, proposal.Text, "retried once")
}
