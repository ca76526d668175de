//go:build unix && realtools

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"guardrails/e2e/testbed"
)

// TestLanguageScripts plays sessions in each language, with no linter on PATH.
func TestLanguageScripts(t *testing.T) {
	machine, err := testbed.InstallLanguages(t.Context())
	require.NoError(t, err)
	self, err := exec.LookPath("guardrails")
	require.NoError(t, err)
	runScripts(t, "testdata/languages", "", "TOOLS="+machine.Tools, "NODE_MODULES="+machine.NodeModules,
		"PATH="+filepath.Dir(self)+string(os.PathListSeparator)+machine.Path)
}
