//go:build unix

package install_test

import (
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"guardrails/internal/safefile"
	"guardrails/internal/state"
)

func (u *user) save(path, content string) string {
	path = filepath.Join(u.Home, path)
	require.NoError(u.t, safefile.Write(path, []byte(content), 0o600))
	return path
}

func TestOnlyAStatusLineThatIsOursAloneIsRemoved(t *testing.T) {
	for command, ours := range map[string]bool{
		"guardrails statusline": true, "/opt/bin/guardrails statusline": true, "'/my plugin/bin/guardrails' statusline": true,
		"date; /opt/bin/guardrails statusline": false, "guardrails statusline | tr a-z A-Z": false, "myguardrails statusline": false,
	} {
		u := newUser(t)
		file := u.save(".claude/settings.json", `{"model": "mine", "statusLine": {"command": `+strconv.Quote(command)+`}}`)
		require.NoError(t, u.RemoveFromSettings(nil))
		assert.Equal(t, ours, u.read(file) == `{"model": "mine"}`, command)
		assert.Contains(t, u.out.String(), file)
	}
}

func TestSettingsLoseOurEntriesAndKeepTheUsersAndTheTeams(t *testing.T) {
	u := newUser(t)
	const server, lookalike = `{"command": "/x/guardian", "args": ["--root", "/y", "mcp"]}`, `"guardian": {"command": "npx", "args": ["mcp"]}`
	account := u.save(".claude.json", `{"mcpServers": {`+lookalike+`, "team": `+server+`}, "projects": {"`+u.Home+`/visited": {"a": 1, "mcpServers": {"g": `+server+`}}}}`)
	local := u.save("visited/.claude/settings.local.json", `{"permissions": {"allow": ["mcp__plugin_guardrails_guardian__send"]}}`)
	teams := u.save("visited/.mcp.json", `{"mcpServers": {"g": `+server+`}}`)
	linked := u.save("dotfiles/mcp.json", u.read(teams))
	rules := u.save("mine/.claude/settings.json", `{"permissions": {"ask": ["Read(.env)"], "deny": ["Read(.env)", "Read(theirs)"]}}`)
	u.save("mine/.claude/settings.local.json", `{broken, and none of our business`)
	require.NoError(t, os.Symlink(linked, u.Home+"/mine/.mcp.json"))

	require.NoError(t, u.RemoveFromSettings([]state.Footprint{{Root: u.Home + "/mine", Rules: []string{"Read(.env)"}}, {Root: u.Home + "/mine"}, {Root: u.Home + "/gone"}}))

	assert.Equal(t, `{"mcpServers": {`+lookalike+`}, "projects": {"`+u.Home+`/visited": {"a": 1}}}`, u.read(account))
	assert.NoFileExists(t, local)
	assert.Contains(t, u.read(teams), "guardian")
	assert.Equal(t, "{}\n", u.read(linked))
	assert.JSONEq(t, `{"permissions": {"ask": ["Read(.env)"], "deny": ["Read(theirs)"]}}`, u.read(rules))
	info, err := os.Stat(account)
	require.NoError(t, err)
	assert.EqualValues(t, 0o600, info.Mode())

	u.save(".claude.json", `{"guardian": `)
	assert.ErrorContains(t, u.RemoveFromSettings(nil), ".claude.json: line 1")
}

func TestCodexIsAskedToRemoveOnlyOurServers(t *testing.T) {
	u := newUser(t)
	u.save(".codex/config.toml", `command = "guardian"`)
	require.NoError(t, u.RemoveCodexServers(t.Context()))
	assert.Contains(t, u.out.String(), "stays in")

	u.script("codex", `echo "$*" >>calls; echo '[{"name":"ours","transport":{"command":"guardian","args":["mcp"]}},{"name":"guardian","transport":{}}]'`)
	require.NoError(t, u.RemoveCodexServers(t.Context()))
	assert.Equal(t, "mcp list --json\nmcp remove -- ours\n", u.read(u.Home+"/calls"))
}

func TestCompletionsComeAndGoAroundAnotherProgramsFile(t *testing.T) {
	u := newUser(t)
	t.Setenv("SHELL", "/bin/zsh")
	theirs := u.save(".local/share/bash-completion/completions/guardian", "theirs")
	files := func() []string {
		found, _ := filepath.Glob(u.Home + "/.local/share/*/*/*")
		return found
	}
	u.AddCompletions()
	assert.Len(t, files(), 5)
	assert.Contains(t, u.out.String(), "fpath+=")
	require.NoError(t, u.RemoveCompletions())
	assert.Equal(t, []string{theirs}, files())
	assert.Equal(t, "theirs", u.read(theirs))
}
