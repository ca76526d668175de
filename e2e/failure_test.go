//go:build e2e

package e2e

import (
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestACrashedBinaryDeniesToolsAndBlocksStopOnce(t *testing.T) {
	for name, crash := range map[string]string{"killed": "kill -KILL $$", "panic": "echo 'panic: nil map' >&2; exit 2", "exit 1": "exit 1"} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			s := w.claude()
			s.prompt("Hello.", say("Hello."))
			w.saveProgram(w.plugin+"/dist/guardrails", crash)
			denied, blocked := bash("touch made"), say("Done.")

			shown := s.prompt("Make a file.", denied, blocked, say("Guardrails is broken."))

			assert.NoFileExists(t, w.abs("made"))
			assert.Contains(t, denied.reply, "PreToolUse")
			assert.Contains(t, blocked.reply, "guardrails crashed")
			assert.Contains(t, shown, "not verified")
		})
	}
}

func TestAHungToolIsKilledWithItsChildrenAndReported(t *testing.T) {
	w := newWorld(t)
	w.configure("gate: {budget: 30s}")
	// The tool and its child hold a pipe open, which reads as ended only when both are gone.
	pipe := w.home + "/pipe"
	require.NoError(t, syscall.Mkfifo(pipe, 0o600))
	reader, err := syscall.Open(pipe, syscall.O_RDONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, syscall.Close(reader)) })
	w.saveProgram(w.home+"/bin/golangci-lint", `[ "$1" = run ] || exec '`+suite.path+`/golangci-lint' "$@"
exec 3>'`+pipe+`'
trap '' TERM INT
printf hung >&3
sleep 600 &
wait`)
	blocked := say("Done.")

	shown := w.claude().prompt("Reorder Total.", w.harmlessEdit(), blocked, say("The linter hangs."))

	assert.Contains(t, blocked.reply, "golangci-lint")
	assert.Contains(t, shown, "golangci-lint")
	w.requireOutcome(shown, "not verified")
	buffer := make([]byte, 64)
	count, err := syscall.Read(reader, buffer)
	require.NoError(t, err)
	require.Contains(t, string(buffer[:count]), "hung")
	assert.Eventually(t, func() bool {
		count, err := syscall.Read(reader, buffer)
		return count == 0 && err == nil
	}, time.Minute, 50*time.Millisecond, "the tool or its child is still running")
}

func TestABrokenConfigBlocksOnceAndTheGuardsStayOn(t *testing.T) {
	w := newWorld(t)
	w.save(".guardrails.yaml", "version: 1\nexclued: [vendor/]\n")
	w.addSecret()
	leak, blocked := bash("cat .env"), say("Done.")

	shown := w.claude().prompt("Reorder Total.", leak, w.harmlessEdit(), blocked, say("The config is broken."))

	assert.NotContains(t, leak.reply, secretValue)
	assert.Contains(t, blocked.reply, ".guardrails.yaml:2")
	w.requireOutcome(shown, "not verified")
}
