//go:build unix

package main

import (
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"
)

// TestProtocolScripts plays sessions that share a repository, with the real guardian.
func TestProtocolScripts(t *testing.T) {
	dir := t.TempDir()
	build := exec.Command("go", "build", "-ldflags=-s -w", "-o", dir+"/", "guardrails/cmd/guardian", "guardrails/cmd/guardrails-audit")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	out, err := build.CombinedOutput()
	require.NoError(t, err, "%s", out)
	runScripts(t, "testdata/protocol", "", "PATH="+dir+":"+os.Getenv("PATH"))
}
