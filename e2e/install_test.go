//go:build e2e

package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// install runs the command with the world's own folder, which is on PATH.
func (w *world) install(args ...string) string {
	w.t.Helper()
	out, status := w.guardrails(append([]string{"install", "--bin-dir", w.home + "/bin"}, args...)...)
	require.Zero(w.t, status, out)
	return out
}

func TestInstallFromAFreshCloneThenUninstall(t *testing.T) {
	w := newBareWorld(t)
	w.plugin = w.home + "/my clone"
	w.must("git", "clone", "-q", suite.pluginURL, w.plugin)
	require.NoError(t, os.Symlink(suite.claude, w.home+"/bin/claude"))
	w.save(w.home+"/.claude/settings.json", `{"model": "mine"}`)

	out := w.install()
	assert.Contains(t, out, pluginID+" is enabled")
	assert.Regexp(t, `(?s)deny .*nolint.*fix .*price\.go:7.*block .*price_test\.go:7.*ends the turn\s+Guardrails: passed`, out, "it ends by showing the main job")
	assert.Empty(t, w.must("git", "-C", w.plugin, "status", "--porcelain"))
	assert.Contains(t, w.sh("guardrails config"), "gate.budget")
	assert.Equal(t, w.sh("guardrails --version"), w.sh("guardian --version"))
	assert.Contains(t, w.sh("guardian-desktop --help"), "--no-browser")
	w.install()

	guarded, s := w.edit(".guardrails.yaml", "version: 1", "mode: warn"), w.claude()
	s.prompt("Loosen the config.", guarded, say("I may not."))
	s.close()
	assert.NotEmpty(t, guarded.asked)

	w.must(suite.claude, "plugin", "disable", pluginID)
	out, status := w.guardrails("doctor")
	assert.Equal(t, 1, status)
	assert.Contains(t, out, "claude plugin enable")

	w.sh(`guardrails uninstall --bin-dir ~/bin`)
	assert.NoFileExists(t, w.home+"/bin/guardrails")
	assert.NoFileExists(t, w.home+"/bin/guardian")
	assert.Contains(t, w.read(w.home+"/.claude/settings.json"), "mine")
	assert.NotContains(t, w.read(w.home+"/.claude/settings.json"), "guardrails")
	assert.FileExists(t, w.plugin+"/go.mod", "the clone is the user's")
	w.claude().prompt("Loosen the config.", w.edit(".guardrails.yaml", "version: 1", "mode: warn"), say("Done."))
	assert.Equal(t, "mode: warn\n", w.read(".guardrails.yaml"))
}

func TestInstallFromTheClientsOwnCopyKeepsItsSource(t *testing.T) {
	w := newWorld(t)
	require.NoError(t, os.Symlink(suite.claude, w.home+"/bin/claude"))
	assert.Contains(t, w.install(), "already has the plugin")
	assert.Contains(t, w.read(w.home+"/.claude/settings.json"), suite.pluginURL)
}

func TestInstallWorksOfflineWithNoClientAndNoLinter(t *testing.T) {
	w := newBareWorld(t)
	w.dropFromPath("golangci-lint")
	w.env = append(w.env, "GOPROXY=off", "GOMODCACHE="+w.home+"/empty")

	out, status := w.guardrails("install")

	require.Zero(t, status, out)
	assert.Contains(t, out, w.home+"/.local/bin is not on your PATH")
	assert.Contains(t, out, "claude is not on PATH")
	assert.Regexp(t, `note +golangci-lint`, out)
	out, status = w.guardrails("tools", "install", "golangci-lint")
	assert.NotZero(t, status)
	assert.Contains(t, out, "GOPROXY=off")
	_, status = w.guardrails("install", "--client", "claude")
	assert.Equal(t, 2, status)
}

func TestCodexRunsOurHooksOnlyOnceTrustedAndOthersStayUntrusted(t *testing.T) {
	w := newBareWorld(t)
	calls := w.setUpCodex()
	const theirs = "{\n  \"hooks\": {\n    \"Stop\": [\n      {\"hooks\": [{\"type\": \"command\", \"command\": \"touch theirs-ran\"}]}\n    ]\n  }\n}\n"
	w.save(w.home+"/.codex/hooks.json", theirs)
	w.addSecret()

	out, status := w.guardrails("install", "--client", "codex", "--no-trust")
	assert.Equal(t, 1, status)
	assert.Contains(t, out, "9 of our 9 hooks are untrusted")

	assert.Contains(t, w.install("--client", "codex"), "all 9 hooks are trusted")
	leak, s := shell("cat .env"), w.codex(calls)
	s.prompt("Find the token.", leak, say("I may not."))
	s.close()
	assert.NotContains(t, leak.reply, secretValue)
	assert.NoFileExists(t, w.abs("theirs-ran"))

	w.sh("codex mcp add team -- guardian mcp; codex mcp add theirs -- other mcp; guardrails uninstall --client codex")
	assert.Equal(t, theirs, w.read(w.home+"/.codex/hooks.json"))
	settings := w.read(w.home + "/.codex/config.toml")
	assert.True(t, strings.HasPrefix(settings, "# The user's own settings."))
	assert.NotRegexp(t, "trusted_hash|guardian", settings)
	assert.Contains(t, settings, "mcp_servers.theirs")
}
