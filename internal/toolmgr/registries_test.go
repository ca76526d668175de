//go:build unix && realtools

package toolmgr_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"guardrails/e2e/testbed"
	"guardrails/internal/toolmgr"
)

func TestARegistrysPackageMustMatchItsLock(t *testing.T) {
	machine, err := testbed.InstallLanguages(t.Context())
	require.NoError(t, err)
	uv, err := (&toolmgr.Manager{Dir: machine.Tools}).Find(toolmgr.Uv)
	require.NoError(t, err)
	newManager := func(path string) *toolmgr.Manager {
		return &toolmgr.Manager{Dir: t.TempDir(), AutoInstall: true, Env: append(toolmgr.Environment(os.Environ(), nil), "PATH="+path)}
	}
	withUv := filepath.Dir(uv) + ":" + machine.Path

	tampered := toolmgr.Yamllint
	tampered.Requirements = regexp.MustCompile(`sha256:\w{8}`).ReplaceAllString(tampered.Requirements, "sha256:00000000")
	assertFails(t, newManager(machine.Path), tampered, "DO NOT MATCH THE HASHES")
	assertFails(t, newManager(withUv), tampered, "Hash mismatch")
	tampered = toolmgr.Oxlint
	tampered.PackageLock = regexp.MustCompile(`sha512-.{8}`).ReplaceAllString(tampered.PackageLock, "sha512-AAAAAAAA")
	assertFails(t, newManager(os.Getenv("PATH")), tampered, "EINTEGRITY")

	manager := newManager(withUv)
	require.NoError(t, manager.Install(t.Context(), toolmgr.Yamllint))
	path, err := manager.Find(toolmgr.Yamllint)
	require.NoError(t, err)
	version, err := exec.Command(path, "--version").Output()
	require.NoError(t, err)
	assert.Equal(t, "yamllint "+toolmgr.Yamllint.Version, strings.TrimSpace(string(version)))

	// An upgrade of Python takes the environment's interpreter away.
	require.NoError(t, os.Remove(filepath.Join(manager.Files(toolmgr.Yamllint), "bin", "python")))
	_, err = manager.Find(toolmgr.Yamllint)
	assert.ErrorContains(t, err, "not installed")
}
