package state_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"guardrails/internal/state"
)

func TestAfterAJumpOfTheClockNothingIsPrunedForADay(t *testing.T) {
	store := open(t.TempDir(), "")
	age := func(path string, by time.Duration) {
		require.NoError(t, os.Chtimes(path, time.Time{}, time.Now().Add(-by)))
	}
	require.NoError(t, store.UpdateSession(t.Context(), "live", func(*state.Session) {}))
	assert.True(t, store.Prune())
	assert.True(t, store.Prune())
	age(store.SessionDir("live"), 2*state.KeepSessions)
	age(filepath.Join(store.Dir, "pruned"), 2*state.KeepSessions)

	assert.False(t, store.Prune())
	assert.False(t, store.Prune())
	assert.DirExists(t, store.SessionDir("live"))

	age(filepath.Join(store.Dir, "pruned"), 25*time.Hour)
	assert.True(t, store.Prune())
	assert.NoDirExists(t, store.SessionDir("live"))
}

func TestAnAgentFindsOnlyItsOwnUnrecordedCalls(t *testing.T) {
	store := open(t.TempDir(), "")
	require.NoError(t, store.UpdateSession(t.Context(), "one", func(*state.Session) {}))
	store.MarkUnrecorded("one", "", "finished")()
	store.MarkUnrecorded("one", "helper", "killed")
	found, _ := store.Unrecorded("one", "")
	assert.False(t, found)
	found, forget := store.Unrecorded("one", "helper")
	assert.True(t, found)
	forget()
	found, _ = store.Unrecorded("one", "helper")
	assert.False(t, found)
}
