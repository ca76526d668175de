//go:build linux || darwin

package update

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"guardrails/internal/safefile"
	"guardrails/internal/state"
	"guardrails/internal/update/releasetest"
)

const (
	oldVersion, newVersion = "1.2.0", "1.10.0"
	// brokenInPlace passes the check before the switch, and fails the one after it.
	brokenInPlace = `case $0 in *.update/*) ;; *) echo 'no such library' >&2; exit 1 ;; esac`
)

// machine has oldVersion unpacked in a scratch home, and a release source that is set and empty.
type machine struct {
	*Updater
	t      *testing.T
	home   string
	source *releasetest.Source
}

func updaterIn(home string) *Updater {
	return New(filepath.Join(home, "my tools", "guardrails"), state.Open(home, func(string) string { return "" }))
}

func newMachine(t *testing.T) *machine {
	t.Helper()
	home := safefile.Resolve(t.TempDir())
	m := &machine{updaterIn(home), t, home, releasetest.NewSource(t)}
	releasetest.NewPlugin(t, oldVersion, "").Unpack(t, m.root)
	require.NoError(t, m.Configure(t.Context(), &m.source.URL, nil))
	return m
}

func (m *machine) publish(version, prelude string) {
	m.source.Publish(m.t, version, releasetest.NewPlugin(m.t, version, prelude).Archive(m.t))
}

func (m *machine) requireApply(want Outcome, mention string) {
	m.t.Helper()
	result, err := m.Apply(m.t.Context())
	require.NoError(m.t, err)
	require.Equal(m.t, want, result.Outcome, result.Detail)
	assert.Contains(m.t, result.Detail, mention)
	assert.Equal(m.t, want, m.status().Last.Outcome)
}

func (m *machine) check(force bool) Result {
	m.t.Helper()
	result, err := m.Check(m.t.Context(), force)
	require.NoError(m.t, err)
	return result
}

func (m *machine) status() Status {
	m.t.Helper()
	status, err := m.Status()
	require.NoError(m.t, err)
	return status
}

// running is the version that answers a hook, which every program and the manifest must have too.
func (m *machine) running() string {
	m.t.Helper()
	run := func(program string, args ...string) []byte {
		cmd := exec.Command(filepath.Join(m.root, program), args...)
		cmd.Env = []string{"HOME=" + m.home, "PATH=" + os.Getenv("PATH")}
		out, err := cmd.Output()
		require.NoError(m.t, err)
		return out
	}
	var answer struct {
		HookSpecificOutput struct{ PermissionDecisionReason string }
	}
	require.NoError(m.t, json.Unmarshal(run("bin/guardrails", "hook", "pre-tool-use"), &answer))
	version := answer.HookSpecificOutput.PermissionDecisionReason
	for _, program := range releasetest.Programs {
		require.Equal(m.t, version, strings.TrimSpace(string(run("dist/"+program, "--version"))), program)
	}
	require.Equal(m.t, version, m.status().Version)
	return version
}

// at has an action run just before a step.
func (m *machine) at(step Step, action func()) {
	m.Progress = func(now Step) {
		if now == step {
			action()
		}
	}
}
