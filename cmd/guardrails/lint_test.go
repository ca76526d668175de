//go:build unix && realtools

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// TestLintScripts plays the sessions that need the real golangci-lint.
func TestLintScripts(t *testing.T) {
	_, err := exec.LookPath("golangci-lint")
	require.NoError(t, err, "put golangci-lint on PATH")
	cache, err := os.UserCacheDir()
	require.NoError(t, err)
	runScripts(t, "testdata/lint", "", "GOLANGCI_LINT_CACHE="+filepath.Join(cache, "golangci-lint"))
}
