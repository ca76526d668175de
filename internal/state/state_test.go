package state_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"guardrails/internal/state"
)

func open(home, pluginData string) state.Store {
	return state.Open(home, func(string) string { return pluginData })
}

func TestAShellFindsTheStateOfEachInstall(t *testing.T) {
	home, first, second := t.TempDir(), t.TempDir(), t.TempDir()
	for id, dir := range map[string]string{"a": first, "b": second} {
		require.NoError(t, open(home, dir).UpdateSession(t.Context(), id, func(*state.Session) {}))
		require.NoError(t, open(home, dir).Log(t.Context(), state.Run{Session: id}))
	}
	shell := open(home, "")
	for id, dir := range map[string]string{"a": first, "b": second} {
		store, found := shell.OfSession(id)
		assert.True(t, found)
		assert.Equal(t, dir, store.Dir)
	}
	_, found := shell.OfSession("c")
	assert.False(t, found)
	assert.Len(t, shell.Runs(), 2)
}

func TestPruningRemovesOnlyWhatHasGoneUnused(t *testing.T) {
	store := open(t.TempDir(), "")
	long := time.Now().Add(-state.KeepSessions - time.Hour)
	for _, name := range []string{"old", "used"} {
		require.NoError(t, store.UpdateSession(t.Context(), name, func(*state.Session) {}))
		state.Remember(store, name, 7)
		require.NoError(t, os.Chtimes(store.SessionDir(name), long, long))
		require.NoError(t, os.Chtimes(filepath.Join(store.Dir, "cache", name+".json"), long, long))
	}
	require.NoError(t, store.UpdateSession(t.Context(), "used", func(s *state.Session) { s.Paused = true }))
	state.Recall[int](store, "used")

	store.Prune()
	assert.NoDirExists(t, store.SessionDir("old"))
	assert.True(t, store.Session("used").Paused)
	_, found := state.Recall[int](store, "old")
	assert.False(t, found)
	kept, _ := state.Recall[int](store, "used")
	assert.Equal(t, 7, kept)
}

func TestTheRunLogKeepsItsNewerHalf(t *testing.T) {
	store := open(t.TempDir(), "")
	for i := range 12 {
		require.NoError(t, store.Log(t.Context(), state.Run{Files: i, Reason: strings.Repeat("x", 1<<20)}))
	}
	runs := store.Runs()
	assert.Less(t, len(runs), 10)
	for i, run := range runs {
		assert.Equal(t, 12-len(runs)+i, run.Files)
	}
}

func TestACorruptRepositoryRecordIsNoPass(t *testing.T) {
	store := open(t.TempDir(), "")
	require.NoError(t, store.UpdateRepo(t.Context(), "/r", func(r *state.Repo) { r.LastGate = &state.Gate{Verdict: state.Failed} }))
	records, err := filepath.Glob(filepath.Join(store.Dir, "repos", "*.json"))
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(records[0], []byte("{"), 0o600))
	_, err = store.Repo("/r")
	require.Error(t, err)
	require.NoError(t, store.UpdateRepo(t.Context(), "/r", func(r *state.Repo) { r.LastSession = "next" }))
	record, err := store.Repo("/r")
	require.NoError(t, err)
	assert.Equal(t, state.NotVerified, record.LastGate.Verdict)
}
