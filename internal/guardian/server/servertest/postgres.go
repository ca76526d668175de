//go:build realtools

package servertest

import (
	"testing"

	"guardrails/e2e/testbed"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func onPostgres(t *testing.T, suite func(*testing.T, NewDatabase)) {
	t.Run("postgres", func(t *testing.T) {
		postgres, err := testbed.StartPostgres("fsync=off") // no test cuts the power
		require.NoError(t, err)
		t.Cleanup(func() { assert.NoError(t, postgres.Stop()) })
		suite(t, postgres.NewDatabase)
	})
}
