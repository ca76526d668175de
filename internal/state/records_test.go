package state_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"guardrails/internal/liveness"
	"guardrails/internal/state"
)

// unwritable is a store whose folders are both a file.
func unwritable(t *testing.T) state.Store {
	file := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(file, nil, 0o600))
	return state.Store{Dir: file, Shared: file}
}

func TestNoWriteFailsInSilence(t *testing.T) {
	store := unwritable(t)
	assert.Error(t, store.Hold(t.Context(), "a", "path", state.Held{}))
	assert.Error(t, store.Trust("repo", "digest"))
	assert.Error(t, store.Distrust("repo"))
	assert.Error(t, store.KeepGoodConfig("path", []byte("text")))
	assert.Error(t, store.Log(t.Context(), state.Run{}))
	assert.Error(t, store.MarkActive("a", liveness.Process{}))
	assert.Error(t, store.AddFootprint(t.Context(), "root"))
	assert.Error(t, store.ForgetFootprints())
	assert.True(t, store.Prune(), "the clock has not jumped")
	_, err := store.SaveReport("a", "gate", "text")
	assert.Error(t, err)

	store.Dir = t.TempDir()
	require.NoError(t, store.UpdateSession(t.Context(), "a", func(*state.Session) {}))
	assert.Len(t, store.Session("a").Notices, 1, "the user hears that commands will not find the session")
	require.NoError(t, os.Mkdir(filepath.Join(store.Dir, "runs.jsonl"), 0o700))
	assert.Error(t, store.Log(t.Context(), state.Run{}))
}

func TestTrustIsForOneContentInOneRepository(t *testing.T) {
	home := t.TempDir()
	plugin, shell := open(home, t.TempDir()), open(home, "")
	require.NoError(t, shell.Trust("a", "one"))
	require.NoError(t, shell.Trust("b", "two"))
	assert.True(t, plugin.Trusts("a", "one"))
	assert.False(t, plugin.Trusts("a", "two"))
	require.NoError(t, shell.Distrust("a"))
	assert.False(t, plugin.Trusts("a", "one"))
	assert.True(t, plugin.Trusts("b", "two"))
}

func TestHoldsAddUpWithinASession(t *testing.T) {
	store := open(t.TempDir(), "")
	want := map[string]state.Held{"x": {Text: "1"}, "y": {While: "2"}}
	for path, held := range want {
		require.NoError(t, store.Hold(t.Context(), "a", path, held))
	}
	assert.Equal(t, want, store.Held("a"))
	assert.Empty(t, store.Held("b"))
}

func TestTheLastGoodConfigIsKeptForEachFile(t *testing.T) {
	store := open(t.TempDir(), "")
	for _, text := range []string{"old", "new", "new"} {
		require.NoError(t, store.KeepGoodConfig("a", []byte(text)))
		assert.Equal(t, text, string(store.LastGoodConfig("a")))
	}
	assert.Empty(t, store.LastGoodConfig("b"))
}

func TestFlakyTestsAreCountedAndThenForgotten(t *testing.T) {
	var repo state.Repo
	start := time.Now()
	later := start.Add(state.KeepSessions)
	repo.AddFlaky("a", "TestX", start)
	repo.AddFlaky("b", "TestX", start)
	repo.AddFlaky("a", "TestY", start)
	repo.AddFlaky("a", "TestX", later)
	assert.Equal(t, 2, repo.FlakyIndex("a", "TestY"))
	repo.AddFlaky("c", "TestZ", later.Add(time.Second))
	assert.Equal(t, []state.FlakyTest{{Dir: "a", Name: "TestX", Times: 2, Last: later}, {Dir: "c", Name: "TestZ", Times: 1, Last: later.Add(time.Second)}}, repo.Flaky)
}

func TestASessionKeepsItsAgentsApartAndSaysThingsOnce(t *testing.T) {
	var session state.Session
	for _, file := range []string{"b", "a", "b"} {
		session.Agent("").Touch(file)
		session.NoticeOnce(file)
		session.AddGap(file)
	}
	session.Agent("sub").Touch("c")
	assert.Equal(t, map[string]*state.Agent{"main": {Touched: []string{"a", "b"}}, "sub": {Touched: []string{"c"}}}, session.Agents)
	assert.Equal(t, []string{"b", "a"}, session.Notices)
	assert.Equal(t, session.Notices, session.Gaps)
}

func TestASavedReportIsWhereItsPathSays(t *testing.T) {
	path, err := open(t.TempDir(), "").SaveReport("a", "gate", "text")
	require.NoError(t, err)
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, "text\n", string(text))
}

func TestMarksAndLocksGoByKey(t *testing.T) {
	store := open(t.TempDir(), "")
	store.Mark("a")
	assert.True(t, store.Marked("a"))
	assert.False(t, store.Marked("b"))

	unlock, err := store.LockResult(t.Context(), "a")
	require.NoError(t, err)
	defer unlock()
	brief, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	_, err = store.LockResult(brief, "a")
	assert.Error(t, err)
}

func TestEachFolderIsListedOnceAndOnlyIfItWasAnnounced(t *testing.T) {
	home := t.TempDir()
	plugin, shell := open(home, t.TempDir()), open(home, "")
	require.NoError(t, plugin.Log(t.Context(), state.Run{}))
	require.NoError(t, os.WriteFile(filepath.Join(shell.Dir, "locations", "stray"), []byte(home), 0o600))
	assert.Equal(t, []string{plugin.Dir, shell.Dir}, plugin.Dirs())

	assert.Equal(t, shell, shell.OfRepo("root"))
	require.NoError(t, plugin.UpdateRepo(t.Context(), "root", func(*state.Repo) {}))
	assert.Equal(t, plugin, shell.OfRepo("root"))
	assert.Equal(t, shell, shell.OfRepo("other"))

	assert.Equal(t, filepath.Join(shell.Dir, "tools"), plugin.ToolsDir())
	assert.NotEqual(t, plugin.LooseJournalDir("a", "one"), plugin.LooseJournalDir("a", "two"))
}

func TestLeftoversArePrunedOnceADay(t *testing.T) {
	store := open(t.TempDir(), "")
	age := func(path string, by time.Duration) {
		require.NoError(t, os.Chtimes(path, time.Now().Add(-by), time.Now().Add(-by)))
	}
	leftovers := []string{store.ScratchDir("root"), store.ToolCacheDir("root"), filepath.Join(store.Dir, "repos", "old"), filepath.Join(store.Shared, "active", "old")}
	store.Prune()
	for _, dir := range leftovers {
		require.NoError(t, os.MkdirAll(dir, 0o700))
		age(dir, 400*24*time.Hour)
	}
	store.Prune()
	assert.DirExists(t, leftovers[0])
	age(filepath.Join(store.Dir, "pruned"), 25*time.Hour)
	store.Prune()
	for _, dir := range leftovers {
		assert.NoDirExists(t, dir)
	}
}

func TestWhichSessionsCountAsActive(t *testing.T) {
	child := exec.Command("true")
	require.NoError(t, child.Run())
	alive, dead := liveness.Parse(strconv.Itoa(os.Getpid())), liveness.Parse(strconv.Itoa(child.Process.Pid))
	for _, test := range []struct {
		client      liveness.Process
		days, count int
	}{{alive, 6, 1}, {alive, 8, 0}, {dead, 0, 0}, {liveness.Process{}, 0, 1}, {liveness.Process{}, 2, 0}} {
		store := open(t.TempDir(), "")
		require.NoError(t, store.MarkActive("a", test.client))
		marked := time.Now().AddDate(0, 0, -test.days)
		require.NoError(t, os.Chtimes(filepath.Join(store.Shared, "active", state.Digest([]byte("a"))), marked, marked))
		assert.Equal(t, test.count, store.ActiveSessions(), "%v", test)
		store.MarkEnded("a")
		assert.Zero(t, store.ActiveSessions())
	}
}

func TestFootprintsAddUp(t *testing.T) {
	store := open(t.TempDir(), "")
	require.NoError(t, store.AddFootprint(t.Context(), "root", "b"))
	require.NoError(t, store.AddFootprint(t.Context(), "root", "a", "b"))
	records, err := filepath.Glob(filepath.Join(store.Shared, "footprints", "*.json"))
	require.NoError(t, err)
	require.NoError(t, os.Link(records[0], records[0]+".tmp"))
	require.NoError(t, os.Link(records[0], records[0]+".bak"))
	require.NoError(t, os.WriteFile(records[0]+".torn.json", []byte("{"), 0o600))
	footprints := store.Footprints()
	require.Len(t, footprints, 1)
	assert.Equal(t, []any{"root", []string{"a", "b"}}, []any{footprints[0].Root, footprints[0].Rules})
	require.NoError(t, store.ForgetFootprints())
	assert.Empty(t, store.Footprints())
}

func TestARunIsWithinItsFolderAndThoseAbove(t *testing.T) {
	for root, want := range map[string]bool{"/a/bc": true, "/a": true, "/a/b": false} {
		assert.Equal(t, want, state.Run{Root: "/a/bc"}.Within(root), root)
	}
}
