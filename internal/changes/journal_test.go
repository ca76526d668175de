package changes_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"guardrails/internal/changes"
	"guardrails/internal/gitrepo"
)

var agent = changes.Agent{Session: "one"}

type worktree struct {
	*testing.T
	*changes.Journal
}

func newWorktree(t *testing.T) worktree {
	t.Helper()
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	dir := t.TempDir()
	require.NoError(t, exec.Command("git", "init", "-q", dir).Run())
	return worktree{t, changes.ForRepo(gitrepo.Find(dir), func(rel string) bool { return rel == ".env" })}
}

func (w worktree) git(args ...string) {
	out, err := exec.Command("git", append([]string{"-C", w.Root, "-c", "user.name=Test", "-c", "user.email=test@example.invalid"}, args...)...).CombinedOutput()
	require.NoError(w, err, string(out))
}

func (w worktree) commit() {
	w.git("add", "-A")
	w.git("commit", "-q", "--allow-empty", "-m", "commit")
}

func (w worktree) write(rel, content string) {
	require.NoError(w, os.WriteFile(filepath.Join(w.Root, rel), []byte(content), 0o644))
}

func (w worktree) during(call changes.Call, act func()) []changes.Change {
	_, err := w.Begin(w.Context(), call)
	require.NoError(w, err)
	act()
	ended, err := w.End(w.Context(), changes.Ending{Call: call})
	require.NoError(w, err)
	return ended.Files
}

func (w worktree) work() changes.Work {
	work, err := w.Work(w.Context(), changes.Scope{Agent: agent})
	require.NoError(w, err)
	return work
}

func (w worktree) baseline(rel string) string {
	baselines, err := w.work().Baselines(w.Context())
	require.NoError(w, err)
	content, _ := baselines[0].ReadFile(rel)
	return string(content)
}

// Whatever the order and route of everyone's edits and commits, the baseline is the tree without the agent's.
func TestTheBaselineHasEveryonesEditsButTheAgents(t *testing.T) {
	for seed := range uint64(4) {
		w, random := newWorktree(t), rand.New(rand.NewPCG(seed, 0))
		var values [2][3]int // by file, then by who owns the line: the agent, a person, another session
		render := func(file [3]int) string {
			return fmt.Sprintf("agent %d\n\nperson %d\n\nother %d\n", file[0], file[1], file[2])
		}
		names := []string{"a.txt", "b é.txt"}
		for i, name := range names {
			w.write(name, render(values[i]))
		}
		w.commit()
		for step := 1; step <= 25; step++ {
			file, who := random.IntN(2), random.IntN(3)
			edit := func() {
				values[file][who] = step
				w.write(names[file], render(values[file]))
			}
			act := func() {
				if edit(); random.IntN(3) == 0 {
					w.commit()
				}
			}
			call := changes.Call{ID: "call", Agent: []changes.Agent{agent, {}, {Session: "two"}}[who]}
			switch {
			case who == 1:
				act()
			case random.IntN(2) == 0:
				call.Named = []string{names[file]}
				w.during(call, edit)
			default:
				call.Command = "script"
				w.during(call, act)
			}
			if random.IntN(3) == 0 || step == 25 {
				for i, name := range names {
					require.Equal(t, render([3]int{0, values[i][1], values[i][2]}), w.baseline(name), "seed %d, step %d", seed, step)
				}
			}
		}
	}
}

func TestWhatChangedDuringThePermissionPromptIsAPersons(t *testing.T) {
	w, call := newWorktree(t), changes.Call{ID: "call", Agent: agent, Command: "script"}
	_, err := w.Begin(t.Context(), call)
	require.NoError(t, err)
	w.write("early.txt", "person")
	time.Sleep(30 * time.Millisecond) // file times come from a coarse clock
	approved := time.Now()
	time.Sleep(30 * time.Millisecond)
	w.write("late.txt", "agent")
	ended, err := w.End(t.Context(), changes.Ending{Call: call, RanSince: approved})
	require.NoError(t, err)
	require.Len(t, ended.Files, 1)
	assert.Equal(t, "late.txt", ended.Files[0].Path)
}

func TestAFixNeverOverwritesALaterSave(t *testing.T) {
	w := newWorktree(t)
	files := w.during(changes.Call{Agent: agent, Named: []string{"a.txt"}}, func() { w.write("a.txt", "agent") })
	w.write("a.txt", "person")
	require.NoError(t, w.Rewrite(t.Context(), agent, files[0], []byte("fixed")))
	content, err := os.ReadFile(filepath.Join(w.Root, "a.txt"))
	require.NoError(t, err)
	assert.Equal(t, "person", string(content))
}

func TestAnEditThatWasNeverBegunStillHasItsBaseline(t *testing.T) {
	w := newWorktree(t)
	w.write("a.txt", "new\r\n")
	_, err := w.End(t.Context(), changes.Ending{Call: changes.Call{Agent: agent, Named: []string{"a.txt"}}, Original: []byte("old\n")})
	require.NoError(t, err)
	assert.Equal(t, "old\r\n", w.baseline("a.txt"))
}

func TestAFileIsTheAgentsOwnUntilSomeoneElseSavesIt(t *testing.T) {
	w := newWorktree(t)
	w.during(changes.Call{Agent: agent, Command: "script"}, func() { w.write("made.txt", "agent") })
	require.NoError(t, w.Conclude(t.Context(), changes.Scope{Agent: agent}, w.work(), changes.Conclusion{Passed: true}))
	assert.Empty(t, w.work().Changes)
	original, known := w.Glimpse().Original(agent.Session, "made.txt")
	assert.True(t, known && original.Absent)

	w.write("made.txt", "agent and person")
	_, known = w.Glimpse().Original(agent.Session, "made.txt")
	assert.False(t, known)
}

func TestCheckedOutLineEndsAreNoChange(t *testing.T) {
	w := newWorktree(t)
	w.write(".gitattributes", "*.txt text eol=crlf\n")
	w.commit()
	w.write("a.txt", "one\r\n")
	w.commit()
	w.write("a.txt", "two\r\n")
	w.commit()
	assert.Empty(t, w.during(changes.Call{Agent: agent, Command: "git"}, func() { w.git("reset", "-q", "--soft", "HEAD~1") }))
}

func TestPruningKeepsWhatTheBaselineNeeds(t *testing.T) {
	w := newWorktree(t)
	w.write("a.txt", "person")
	for _, content := range []string{"first", "second"} {
		w.during(changes.Call{Agent: agent, Named: []string{"a.txt"}}, func() { w.write("a.txt", content) })
	}
	stored := func() (contents []string) {
		blobs, _ := filepath.Glob(filepath.Join(w.Repo.GitDir, "guardrails", "blobs", "*"))
		for _, blob := range blobs {
			require.NoError(t, os.Chtimes(blob, time.Time{}, time.Now().Add(-48*time.Hour)))
			content, _ := os.ReadFile(blob)
			contents = append(contents, strings.TrimSpace(string(content)))
		}
		return contents
	}
	require.Contains(t, stored(), "first")
	require.NoError(t, w.Prune(t.Context(), time.Hour))
	assert.ElementsMatch(t, []string{"person", "second"}, stored())
	assert.Equal(t, "person", w.baseline("a.txt"))
}
