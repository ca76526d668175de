// Package servertest runs the real team server in a test.
package servertest

import (
	"cmp"
	"context"
	"net/http/httptest"
	"path/filepath"
	"testing"

	"guardrails/internal/guardian/server"
	"guardrails/internal/guardian/team/api"

	"github.com/stretchr/testify/require"
)

// AdminToken is the one that Start sets.
const AdminToken = "the-admin-of-this-test"

// Start serves on loopback and SQLite, with open signup, until the test ends. It returns the address.
func Start(t *testing.T) string {
	return StartWith(t, server.Options{Signup: api.Open, AdminToken: AdminToken}).URL
}

// StartWith fills in only the database and the public address.
func StartWith(t *testing.T, options server.Options) *httptest.Server {
	t.Helper()
	front := httptest.NewUnstartedServer(nil)
	options.Database = cmp.Or(options.Database, filepath.Join(t.TempDir(), "server.db"))
	options.PublicURL = cmp.Or(options.PublicURL, "http://"+front.Listener.Addr().String())
	s, err := server.New(context.Background(), options)
	require.NoError(t, err)
	front.Config.Handler = s
	front.Start()
	t.Cleanup(func() {
		front.Close()
		require.NoError(t, s.Close())
	})
	return front
}
