package state_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"guardrails/internal/state"
)

func TestASessionIDCannotLeaveTheStore(t *testing.T) {
	store := open(t.TempDir(), "")
	sessions := filepath.Join(store.Dir, "sessions")
	for _, id := range []string{"azAZ09-_", strings.Repeat("a", 100)} {
		assert.Equal(t, filepath.Join(sessions, id), store.SessionDir(id))
	}
	for _, id := range []string{"", "..", "../x", "a/b", `a\b`, "a:", "a@", "a`", "a{", strings.Repeat("a", 101)} {
		assert.Equal(t, filepath.Join(sessions, state.Digest([]byte(id))), store.SessionDir(id), id)
	}
}

func TestOnlyACorruptSessionIsMarkedAsRebuilt(t *testing.T) {
	store := open(t.TempDir(), "")
	update := func(root string) *state.Session {
		require.NoError(t, store.UpdateSession(t.Context(), "a", func(s *state.Session) { s.Places[root] = &state.Place{} }))
		return store.Session("a")
	}
	first, second := update("one"), update("two")
	assert.NotZero(t, first.Started)
	assert.True(t, first.Started.Equal(second.Started))
	assert.Len(t, second.Places, 2)
	assert.False(t, second.Rebuilt)
	assert.Empty(t, second.Notices)

	require.NoError(t, os.WriteFile(filepath.Join(store.SessionDir("a"), "state.json"), []byte("{"), 0o600))
	rebuilt := update("three")
	assert.True(t, rebuilt.Rebuilt)
	assert.Len(t, rebuilt.Notices, 1)
}

func TestStateThatCannotBeWrittenIsAnError(t *testing.T) {
	blocked := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(blocked, nil, 0o600))
	store := open(t.TempDir(), blocked)
	assert.Error(t, store.UpdateSession(t.Context(), "a", func(*state.Session) {}))
	assert.Error(t, store.UpdateRepo(t.Context(), "root", func(*state.Repo) {}))
}

func TestARepositoryRecordAndACachedResultComeBack(t *testing.T) {
	store := open(t.TempDir(), "")
	require.NoError(t, store.UpdateRepo(t.Context(), "root", func(r *state.Repo) { r.LastSession = "a" }))
	repo, err := store.Repo("root")
	require.NoError(t, err)
	assert.Equal(t, "a", repo.LastSession)

	state.Remember(store, "key", 7)
	value, found := state.Recall[int](store, "key")
	assert.True(t, found)
	assert.Equal(t, 7, value)
}

func TestTheRunsOfAllInstallsAreInOrderOfTime(t *testing.T) {
	home := t.TempDir()
	plugin, shell := open(home, t.TempDir()), open(home, "")
	for i, store := range []state.Store{plugin, shell, plugin, plugin} {
		require.NoError(t, store.Log(t.Context(), state.Run{Files: i}))
	}
	var order []int
	for _, run := range shell.Runs() {
		order = append(order, run.Files)
	}
	assert.Equal(t, []int{0, 1, 2, 3}, order)
}
