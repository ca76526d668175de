//go:build unix && realtools

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// TestLintScripts plays the sessions that need the real golangci-lint and govulncheck.
func TestLintScripts(t *testing.T) {
	for _, tool := range []string{"golangci-lint", "govulncheck"} {
		_, err := exec.LookPath(tool)
		require.NoError(t, err)
	}
	cache, err := os.UserCacheDir()
	require.NoError(t, err)
	runScripts(t, "testdata/lint", "languages: {go: {race: false, vulncheck: false}}\n"+noCoverage, "GOLANGCI_LINT_CACHE="+filepath.Join(cache, "golangci-lint"))
}
