package servertest

import (
	"database/sql"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// NewDatabase returns the address of an empty database.
type NewDatabase func() (string, error)

// EachDatabase runs a suite on SQLite and, with the build tag realtools, on a real PostgreSQL.
func EachDatabase(t *testing.T, suite func(*testing.T, NewDatabase)) {
	t.Run("sqlite", func(t *testing.T) {
		suite(t, func() (string, error) { return filepath.Join(t.TempDir(), "server.db"), nil })
	})
	onPostgres(t, suite)
}

// Inspect opens a server's database behind its back. The caller closes it.
func Inspect(t *testing.T, address string) *sql.DB {
	driver := "sqlite3"
	if strings.HasPrefix(address, "postgres://") {
		driver = "pgx"
	}
	db, err := sql.Open(driver, address)
	require.NoError(t, err)
	return db
}
