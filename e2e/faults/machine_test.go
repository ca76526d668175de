//go:build e2e && unix

package faults_test

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// fullDisk lets a program make files and write nothing into them.
var fullDisk = []string{"sh", "-c", `ulimit -f 0; exec "$@"`, "sh"}

// staysUsable shows that a session is guarded and can work, and that it hears of the trouble.
func (w *world) staysUsable() {
	w.Helper()
	w.hook("session-start", nil)
	w.write(".env", "TOKEN=1\n")
	assert.Contains(w, w.hook("pre-tool-use", w.commandCall("cat .env")), `"deny"`)
	assert.Contains(w, w.edit("app.yaml", w.broken()), "not verified")
	assert.NotContains(w, w.hook("pre-tool-use", w.commandCall("go clean -cache")), "permissionDecision")
	w.hook("post-tool-batch", nil)
}

func (w *world) stopsUnverified() {
	w.Helper()
	assert.Contains(w, w.hook("stop", nil), `"decision":"block"`)
	again := w.hook("stop", fields{"stop_hook_active": true})
	assert.Contains(w, again, "not verified")
	assert.NotContains(w, again, `"decision"`)
}

func TestAFullDisk(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.must("guardian", "init")
	w.recovers()
	claim := w.id("guardian", "claim", "--actor", "first", "theirs/**")
	before := w.shell("cat claims/*.md")

	w.prefix = fullDisk
	w.staysUsable()
	assert.Contains(t, w.hook("pre-tool-use", w.writeCall("theirs/file", "")), `"deny"`)
	w.stopsUnverified()
	for _, argv := range [][]string{{"claim", "--actor", "first", "more/**"}, {"release", "--actor", "first", claim}} {
		out, err := w.try("", append([]string{"guardian"}, argv...)...)
		require.Error(t, err)
		assert.Contains(t, out, "file too large")
	}
	assert.Equal(t, before, w.shell("cat claims/*.md"))

	// The edit was never recorded, so making room must not turn it into a pass.
	w.prefix = nil
	w.edit("other.yaml", w.sound())
	assert.Contains(t, w.hook("stop", nil), "not verified")
	assert.Len(t, w.list("claim"), 1)
	w.recovers()
	w.hasNothingCorrupt()
}

func TestAReadOnlyDataFolder(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.recovers()
	w.shell("chmod -R a-w ~/.local/share/guardrails")
	if os.Geteuid() == 0 {
		w.prefix = []string{"setpriv", "--bounding-set=-dac_override"}
	}
	w.staysUsable()
	w.stopsUnverified()
	w.shell("chmod -R u+w ~/.local/share/guardrails")
	assert.Contains(t, w.hook("stop", nil), "app.yaml")
	w.recovers()
	w.hasNothingCorrupt()
}

// Each session breaks and mends its own file, by edit and by command, and must hear of that file alone.
func TestEightSessionsAtOnce(t *testing.T) {
	t.Parallel()
	shared := newWorld(t)
	shared.must("guardian", "init")
	t.Cleanup(shared.hasNothingCorrupt)
	var sessions sync.WaitGroup
	for n := range 8 {
		sessions.Go(func() {
			t.Run(fmt.Sprint(n), func(t *testing.T) {
				w := *shared
				w.T, w.session = t, fmt.Sprint("session-", n)
				own := fmt.Sprintf("own-%d.yaml", n)
				w.hook("session-start", nil)
				for range max(*kills/10, 2) {
					call := w.commandCall("./generate >" + own)
					assert.Empty(t, w.hook("pre-tool-use", call))
					require.NoError(t, os.WriteFile(w.repo+"/"+own, []byte(w.broken()), 0o644))
					w.hook("post-tool-use", call)
					blocked := w.hook("stop", nil)
					assert.Contains(t, blocked, own)
					assert.NotContains(t, strings.ReplaceAll(blocked, own, ""), "own-")

					content := w.sound()
					call = w.writeCall(own, content)
					assert.Empty(t, w.hook("pre-tool-use", call))
					require.NoError(t, os.WriteFile(w.repo+"/"+own, []byte(content), 0o644))
					w.hook("post-tool-use", call)
					assert.Contains(t, w.hook("stop", nil), "passed: 1 changed file")
				}
			})
		})
	}
	sessions.Wait()
}
