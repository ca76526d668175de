//go:build !sqlite_fts5

package index

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWithoutSQLiteItSaysHowToBuild(t *testing.T) {
	_, err := New(nil, "").Search(t.Context(), Query{Text: "a", Limit: 1}, Reporter{})
	assert.ErrorContains(t, err, "go build -tags sqlite_fts5")
}
