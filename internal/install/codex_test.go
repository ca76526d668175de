//go:build unix

package install_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"guardrails/internal/safefile"
	"guardrails/internal/settings"
)

type handler struct{ Command, OnFailure string }

type group struct {
	Matcher string
	Hooks   []handler
}

func (u *user) hooksFile() string { return u.Home + "/.codex/hooks.json" }

func (u *user) saveHooks(content string) {
	require.NoError(u.t, safefile.Write(u.hooksFile(), []byte(content), 0o644))
}

func (u *user) hooks() map[string][]group {
	var file struct{ Hooks map[string][]group }
	require.NoError(u.t, json.Unmarshal([]byte(strings.TrimPrefix(u.read(u.hooksFile()), "\ufeff")), &file))
	return file.Hooks
}

func TestCodexGetsThePluginsHooksInItsOwnTerms(t *testing.T) {
	u := newUser(t)
	require.NoError(t, u.AddToCodex(t.Context(), true))
	assert.Contains(t, u.out.String(), "type /hooks and trust them", "with no Codex on PATH, nothing is trusted")
	assert.True(t, u.InCodex())

	hooks := u.hooks()
	assert.Len(t, hooks, 9)
	guard := hooks["PreToolUse"][0]
	assert.Equal(t, "Bash|apply_patch", guard.Matcher)
	assert.Equal(t, "block", guard.Hooks[0].OnFailure)
	words, err := exec.Command("/bin/sh", "-c", `printf '%s\n' `+guard.Hooks[0].Command).Output()
	require.NoError(t, err)
	assert.Equal(t, u.Launcher+"\nhook\npre-tool-use\n--client\ncodex\n", string(words))
}

func TestInstallThenUninstallLeavesTheUsersHooksAsTheyWere(t *testing.T) {
	const theirs = "{\n\t\"z\": 1.50,\n\t\"hooks\": {\n\t\t\"Stop\": [\n\t\t\t{\"hooks\": [{\"type\": \"command\", \"command\": \"a && guardrails status\"}]}\n\t\t]\n\t}\n}\n"
	for _, before := range []string{theirs, "\ufeff" + strings.ReplaceAll(theirs, "\n", "\r\n")} {
		u := newUser(t)
		u.saveHooks(before)
		require.NoError(t, u.AddToCodex(t.Context(), false))
		installed := u.read(u.hooksFile())
		assert.Len(t, u.hooks()["Stop"], 2)

		require.NoError(t, u.AddToCodex(t.Context(), false))
		assert.Equal(t, installed, u.read(u.hooksFile()))

		u.Launcher = u.copyPlugin("second")
		require.NoError(t, u.AddToCodex(t.Context(), false))
		assert.Len(t, u.hooks()["Stop"], 2)
		assert.NotContains(t, u.read(u.hooksFile()), "s here")

		for range 2 {
			require.NoError(t, u.RemoveFromCodex(t.Context()))
			assert.Equal(t, before, u.read(u.hooksFile()))
		}
	}
}

func TestLaterHooksKeepTheirPositionAndSoTheirTrust(t *testing.T) {
	u := newUser(t)
	require.NoError(t, u.AddToCodex(t.Context(), false))
	both, _, err := settings.Append([]byte(u.read(u.hooksFile())), []string{"hooks", "Stop"}, json.RawMessage(`{"hooks":[{"command":"later"}]}`))
	require.NoError(t, err)
	u.saveHooks(string(both))

	require.NoError(t, u.RemoveFromCodex(t.Context()))
	assert.Equal(t, map[string][]group{"Stop": {{Hooks: []handler{}}, {Hooks: []handler{{Command: "later"}}}}}, u.hooks())
}

func TestALinkedHooksFileStaysLinkedAndKeepsItsMode(t *testing.T) {
	u := newUser(t)
	u.saveHooks("\n")
	require.NoError(t, os.Rename(u.hooksFile(), u.Home+"/dotfile"))
	require.NoError(t, os.Symlink(u.Home+"/dotfile", u.hooksFile()))
	require.NoError(t, u.AddToCodex(t.Context(), false))

	assert.Contains(t, u.read(u.Home+"/dotfile"), "--client codex")
	info, err := os.Stat(u.hooksFile())
	require.NoError(t, err)
	assert.EqualValues(t, 0o644, info.Mode())
}

func TestABrokenHooksFileIsNamedAndKept(t *testing.T) {
	for content, cause := range map[string]string{"{\n\"hooks\": {,}}": "line 2", `{"hooks":{"Stop":{}}}`: "not an array", `{"hooks":{"Other":1}}`: "cannot unmarshal"} {
		u := newUser(t)
		u.saveHooks(content)
		err := u.AddToCodex(t.Context(), true)
		require.ErrorContains(t, err, u.hooksFile())
		require.ErrorContains(t, err, cause)
		assert.Equal(t, content, u.read(u.hooksFile()))
	}
}

func TestOnlyOurHooksInTheUsersFileAreTrusted(t *testing.T) {
	u := newUser(t)
	require.NoError(t, u.AddToCodex(t.Context(), false))
	ours := u.hooks()["Stop"][0].Hooks[0].Command
	listed := []map[string]any{
		{"key": "foreign", "command": "notify", "sourcePath": u.hooksFile()},
		{"key": "lookalike", "command": ours, "sourcePath": u.Home + "/repo/.codex/hooks.json"},
	}
	for range 9 {
		listed = append(listed, map[string]any{"key": `a"b`, "command": ours, "sourcePath": u.hooksFile(), "currentHash": "sha256:1", "trustStatus": "modified", "enabled": true})
	}
	encoded, err := json.Marshal(listed)
	require.NoError(t, err)
	t.Setenv("LISTED", string(encoded))
	u.script("codex", `read -r _; echo '{"method":"notice"}{"id":"initialize","result":{}}'
read -r _; printf '{"id":"hooks/list","result":{"data":[{"hooks":%s}]}}' "$LISTED"
read -r edits && printf %s "$edits" >edits && echo '{"id":"config/batchWrite","result":{}}'`)

	hooks, err := u.CodexHooks(t.Context())
	require.NoError(t, err)
	assert.False(t, hooks[0].Runs())

	require.NoError(t, u.AddToCodex(t.Context(), true))
	edits := u.read(u.Home + "/edits")
	assert.Equal(t, 9, strings.Count(edits, `"keyPath":"hooks.state.\"a\\\"b\""`))
	assert.NotRegexp(t, "foreign|lookalike", edits)
}

func TestACodexThatFailsIsNamedAndDoesNotStopAnUninstall(t *testing.T) {
	for script, cause := range map[string]string{
		`echo 'bad config.toml' >&2; exit 1`:                                                            "bad config.toml",
		`read -r _; echo '{"id":"initialize","error":{"message":"too old"}}'`:                           "initialize: too old",
		`read -r _; echo '{"id":"initialize","result":{}}{"id":"hooks/list","result":{}}'; read -r _;:`: "lists 0 of our 9 hooks",
	} {
		u := newUser(t)
		u.script("codex", script)
		require.ErrorContains(t, u.AddToCodex(t.Context(), true), cause)
		require.NoError(t, u.RemoveFromCodex(t.Context()))
		assert.False(t, u.InCodex())
	}
}
