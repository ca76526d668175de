package changes_test

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"guardrails/internal/changes"
)

// jumpAhead does to the open calls what setting the clock forward would.
func (w worktree) jumpAhead(by time.Duration) {
	path := filepath.Join(w.Repo.GitDir, "guardrails", "journal.json")
	stored, err := os.ReadFile(path)
	require.NoError(w, err)
	earlier := `"started":"` + time.Now().Add(-by).Format(time.RFC3339Nano) + `"`
	require.NoError(w, os.WriteFile(path, regexp.MustCompile(`"started":"[^"]*"`).ReplaceAll(stored, []byte(earlier)), 0o600))
}

func paths(files []changes.Change) (names []string) {
	for _, file := range files {
		names = append(names, file.Path)
	}
	return names
}

func TestAJumpOfTheClockInMidCommandHidesNoChange(t *testing.T) {
	w, call := newWorktree(t), changes.Call{ID: "call", Agent: agent, Command: "script"}
	_, err := w.Begin(t.Context(), call)
	require.NoError(t, err)
	w.write("before-the-jump.txt", "agent")
	w.jumpAhead(10 * time.Minute)
	ended, err := w.End(t.Context(), changes.Ending{Call: call, RanSince: time.Now().Add(time.Second)})
	require.NoError(t, err)
	assert.Equal(t, []string{"before-the-jump.txt"}, paths(ended.Files))
}

func TestACommandThatWaitedHoursForPermissionStillAnswersForItsChanges(t *testing.T) {
	w, call := newWorktree(t), changes.Call{ID: "call", Agent: agent, Command: "script"}
	w.commit()
	_, err := w.Begin(t.Context(), call)
	require.NoError(t, err)
	w.jumpAhead(3 * time.Hour)
	w.during(changes.Call{ID: "other", Agent: changes.Agent{Session: "two"}, Command: "script"}, func() { w.write("theirs.txt", "other") })
	w.write("mine.txt", "person")
	time.Sleep(30 * time.Millisecond) // file times come from a coarse clock
	approved := time.Now()
	time.Sleep(30 * time.Millisecond)
	w.write("made.txt", "agent")
	ended, err := w.End(t.Context(), changes.Ending{Call: call, Begun: true, RanSince: approved})
	require.NoError(t, err)
	assert.Equal(t, []string{"made.txt"}, paths(ended.Files))
}

func TestAnEditWhoseEndWasMissedCountsIfItsTextIsThere(t *testing.T) {
	w := newWorktree(t)
	for _, name := range []string{"done.txt", "refused.txt"} {
		_, err := w.Begin(t.Context(), changes.Call{
			ID: name, Agent: agent, Named: []string{name}, Predicted: map[string]string{name: changes.Digest([]byte("agent"))},
		})
		require.NoError(t, err)
	}
	w.write("done.txt", "agent")
	w.write("refused.txt", "person")
	require.NoError(t, w.CloseCalls(t.Context(), func(*changes.Call) bool { return true }))
	assert.Equal(t, []string{"done.txt"}, paths(w.work().Changes))
}
