//go:build unix

package simulate

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"guardrails/internal/console"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The scenarios are tested in cmd/guardian, with the real program. Here a script stands in for the other process.
func script(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "guardian")
	require.NoError(t, os.WriteFile(path, []byte("#!/bin/sh\n"+text), 0o755))
	return path
}

func quietly(Sample, int, int) {}

func TestAFailedSampleIsCountedAndItsWordsAreNotStored(t *testing.T) {
	var lines strings.Builder
	for i, scenario := range scenarios() {
		for ms := 20; ms > 0; ms-- {
			failure := ""
			if i == 1 && ms <= 3 {
				failure = "in /home/someone"
			}
			fmt.Fprintf(&lines, `echo '{"scenario":%q,"took":%d,"failure":%q}'`+"\n", scenario.name, ms*int(time.Millisecond), failure)
		}
	}
	result, err := Run(t.Context(), script(t, lines.String()), 20, quietly)
	require.NoError(t, err)
	assert.Equal(t, Tally{scenarios()[1].name, scenarios()[1].checks, 20, 17, 10, 19}, result.Scenarios[1])
	require.ErrorAs(t, result.Err(), new(console.Refusal))
	require.ErrorContains(t, result.Err(), "3 of 160 samples failed")

	root := t.TempDir()
	none, err := Latest(root)
	require.NoError(t, err)
	assert.Nil(t, none)
	require.NoError(t, result.Save(t.Context(), root))
	stored, err := os.ReadFile(filepath.Join(root, File))
	require.NoError(t, err)
	assert.NotContains(t, string(stored), "someone")

	require.NoError(t, os.WriteFile(filepath.Join(root, File), stored[:40], 0o600))
	_, err = Latest(root)
	require.ErrorContains(t, err, "a new simulation replaces it")
	require.NoError(t, result.Save(t.Context(), root))
	latest, err := Latest(root)
	require.NoError(t, err)
	assert.Equal(t, result, latest)
}

func TestAProcessThatEndsEarlyIsNoPass(t *testing.T) {
	for text, want := range map[string]string{
		"exit 0":                              "after 0 of 8 samples: unexpected EOF",
		"echo nonsense":                       "after 0 of 8 samples",
		"echo 'no space' >&2; exit 2":         "exit status 2\nno space",
		`echo '{"scenario":"x"}'; kill -9 $$`: "after 1 of 8 samples: signal: killed",
	} {
		_, err := Run(t.Context(), script(t, text), 1, quietly)
		require.ErrorContains(t, err, want)
	}
	_, err := Run(t.Context(), filepath.Join(t.TempDir(), "absent"), 1, quietly)
	require.ErrorContains(t, err, "starting the simulation")
}

func TestAnInterruptedSimulationLeavesNothing(t *testing.T) {
	program, scratch := script(t, `touch "$HOME/litter"; echo {}; exec sleep 60`), t.TempDir()
	t.Setenv("TMPDIR", scratch)
	ctx, interrupt := context.WithCancel(t.Context())
	_, err := Run(ctx, program, 1, func(Sample, int, int) { interrupt() })
	require.ErrorIs(t, err, context.Canceled)
	left, err := os.ReadDir(scratch)
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestAResultIsNeverWrittenThroughALink(t *testing.T) {
	root := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(root, ".guardian"), 0o755))
	require.NoError(t, os.WriteFile(filepath.Join(root, "main.go"), []byte("package main"), 0o644))
	require.NoError(t, os.Symlink("../main.go", filepath.Join(root, File)))
	require.ErrorContains(t, sum(nil).Save(t.Context(), root), "not a plain file")
}
