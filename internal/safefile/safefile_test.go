package safefile_test

import (
	"context"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"guardrails/internal/safefile"
)

// tally shows a torn write as a count that does not match its padding.
type tally struct {
	safefile.Versioned
	Count   int
	Padding string
}

func document(path string) safefile.Document[tally, *tally] {
	return safefile.Document[tally, *tally]{Path: path, Version: 1}
}

func increment(path string) error {
	return document(path).Update(context.Background(), func(t *tally, _ bool) error {
		t.Count++
		t.Padding = strings.Repeat("x", t.Count%100*1000)
		return nil
	})
}

func TestMain(m *testing.M) {
	path := os.Getenv("TALLY")
	if path == "" {
		os.Exit(m.Run())
	}
	for increment(path) == nil && os.Getenv("FOREVER") != "" {
		continue
	}
}

func writer(t *testing.T, env ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.Command(os.Args[0])
	cmd.Env = append(os.Environ(), env...)
	require.NoError(t, cmd.Start())
	return cmd
}

func TestRacingProcessesLoseNoUpdate(t *testing.T) {
	path := filepath.Join(t.TempDir(), "deep", "tally.json")
	var writers []*exec.Cmd
	for range 64 {
		writers = append(writers, writer(t, "TALLY="+path))
	}
	for _, cmd := range writers {
		require.NoError(t, cmd.Wait())
	}
	got, err := document(path).Read()
	require.NoError(t, err)
	assert.Equal(t, 64, got.Count)
}

func TestAKilledWriterLeavesAWholeFileAndNoLock(t *testing.T) {
	path, random := filepath.Join(t.TempDir(), "tally.json"), rand.New(rand.NewPCG(3, 4))
	for range 15 {
		before, _ := document(path).Read()
		cmd := writer(t, "TALLY="+path, "FOREVER=1")
		require.Eventually(t, func() bool {
			now, err := document(path).Read()
			return assert.NoError(t, err) && now.Count > before.Count
		}, time.Minute, time.Millisecond)
		time.Sleep(time.Duration(random.IntN(2000)) * time.Microsecond)
		require.NoError(t, cmd.Process.Kill())
		require.Error(t, cmd.Wait())

		got, err := document(path).Read()
		require.NoError(t, err)
		assert.Len(t, got.Padding, got.Count%100*1000)
		require.NoError(t, increment(path))
	}
}

func TestWhatCannotBeUnderstoodIsSetAside(t *testing.T) {
	for _, content := range []string{"", "{", "null", `{"Count":7}`} {
		path := filepath.Join(t.TempDir(), "tally.json")
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
		_, err := document(path).Read()
		require.ErrorIs(t, err, safefile.ErrCorrupt)
		require.NoError(t, document(path).Update(t.Context(), func(value *tally, rebuilt bool) error {
			assert.True(t, rebuilt)
			assert.Zero(t, value.Count)
			return nil
		}))
		kept, err := os.ReadFile(path + ".corrupt")
		require.NoError(t, err)
		assert.Equal(t, content, string(kept))
	}
}

func TestWhatANewerReleaseWroteIsLeftAlone(t *testing.T) {
	for _, content := range []string{`{"version":2,"Count":7}`, `{"Count":"of another type","version":2}`} {
		path := filepath.Join(t.TempDir(), "tally.json")
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
		require.ErrorIs(t, increment(path), safefile.ErrNewer)
		kept, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.Equal(t, content, string(kept))
	}
}

func TestWaitingForALockEndsWithTheContext(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lock")
	unlock, err := safefile.Lock(t.Context(), path)
	require.NoError(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	_, err = safefile.Lock(ctx, path)
	require.ErrorIs(t, err, context.DeadlineExceeded)

	unlock()
	unlock, err = safefile.Lock(t.Context(), path)
	require.NoError(t, err)
	unlock()
}
