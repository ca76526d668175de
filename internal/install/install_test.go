//go:build unix

package install_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"guardrails/internal/install"
	"guardrails/internal/safefile"
)

// user has a scratch home, a copy of the plugin, and a PATH with no client.
// The real clients are in the e2e suite; the scripts here stand in for their failures.
type user struct {
	install.Installer
	t      *testing.T
	out    *strings.Builder
	binDir string
}

func newUser(t *testing.T) *user {
	t.Helper()
	u := &user{t: t, out: &strings.Builder{}}
	u.Home, u.Out = safefile.Resolve(t.TempDir()), u.out
	u.binDir = install.DefaultBinDir(u.Home)
	u.Launcher = u.copyPlugin("it's here")
	t.Setenv("PATH", u.binDir)
	for _, name := range []string{"CODEX_HOME", "CLAUDE_CONFIG_DIR", "XDG_DATA_HOME"} {
		t.Setenv(name, "")
	}
	return u
}

func (u *user) copyPlugin(name string) (launcher string) {
	for _, dir := range []string{"bin", "hooks"} {
		require.NoError(u.t, os.CopyFS(filepath.Join(u.Home, name, dir), os.DirFS("../../"+dir)))
	}
	return filepath.Join(u.Home, name, "bin", "guardrails")
}

func (u *user) script(name, body string) {
	require.NoError(u.t, safefile.Write(filepath.Join(u.binDir, name), []byte("#!/bin/sh\n"+body+"\n"), 0o755))
}

func (u *user) read(path string) string {
	data, err := os.ReadFile(path)
	require.NoError(u.t, err)
	return string(data)
}

func TestFindLauncher(t *testing.T) {
	u := newUser(t)
	t.Setenv(install.LauncherVariable, "")
	found, err := install.FindLauncher(filepath.Join(u.Launcher, "../../dist/guardrails"))
	require.NoError(t, err)
	assert.Equal(t, u.Launcher, found)

	elsewhere := filepath.Join(u.Home, "go", "bin", "guardrails")
	_, err = install.FindLauncher(elsewhere)
	require.ErrorContains(t, err, "not part of a copy of the plugin")

	t.Setenv(install.LauncherVariable, u.Launcher)
	found, err = install.FindLauncher(elsewhere)
	require.NoError(t, err)
	assert.Equal(t, u.Launcher, found)
}

func TestLinksFollowThePluginAndGoAtUninstall(t *testing.T) {
	u := newUser(t)
	link := filepath.Join(u.binDir, "guardrails")
	relink := func() {
		require.NoError(t, u.Link(u.binDir))
		assert.Equal(t, u.Launcher, safefile.Resolve(link))
	}
	relink()
	u.Launcher = u.copyPlugin("second")
	relink()
	require.NoError(t, os.Rename(u.Home+"/second", u.Home+"/moved"))
	u.Launcher = u.Home + "/moved/bin/guardrails"
	relink()
	assert.NotContains(t, u.out.String(), "PATH")
	launchers, _ := filepath.Glob(u.Home + "/moved/bin/guard*")
	for _, launcher := range launchers {
		assert.Equal(t, launcher, safefile.Resolve(filepath.Join(u.binDir, filepath.Base(launcher))))
	}

	require.NoError(t, u.Unlink(u.binDir))
	left, err := os.ReadDir(u.binDir)
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestAnotherProgramOfTheSameNameIsLeftAlone(t *testing.T) {
	u := newUser(t)
	u.script("guardrails", "echo other")
	linked := filepath.Join(u.Home, "links")
	require.NoError(t, os.Mkdir(linked, 0o755))
	require.NoError(t, os.Symlink(u.binDir+"/guardrails", linked+"/guardrails"))
	for _, dir := range []string{u.binDir, linked} {
		require.NoError(t, u.Link(dir))
		require.NoError(t, u.Unlink(dir))
		assert.Contains(t, u.read(dir+"/guardrails"), "echo other")
		assert.Contains(t, u.out.String(), "left "+dir+"/guardrails alone")
	}
}

func TestALinkOutOfReachIsPointedOut(t *testing.T) {
	u := newUser(t)
	other := filepath.Join(u.Home, "other")
	require.NoError(t, u.Link(other))
	assert.Equal(t, 1, strings.Count(u.out.String(), other+" is not on your PATH"))

	u.script("guardrails", "")
	t.Setenv("PATH", u.binDir+":"+other)
	require.NoError(t, u.Link(other))
	assert.Contains(t, u.out.String(), "comes first on your PATH")
}

func TestClaudeCodeIsAskedOnlyForWhatIsNeeded(t *testing.T) {
	const list, marketplaces = "plugin list --json\n", "plugin marketplace list --json\n"
	for name, c := range map[string]struct{ listed, add, remove string }{
		"not installed": {
			`{"id":"other@x","scope":"user"}`,
			"plugin marketplace add ROOT\nplugin install guardrails@guardrails\n", marketplaces + "plugin marketplace remove guardrails\n",
		},
		"running from the client's own copy": {
			`{"id":"guardrails@guardrails","scope":"user","installPath":"ROOT"}`,
			"", "plugin uninstall guardrails@guardrails\n" + marketplaces + "plugin marketplace remove guardrails\n",
		},
		"from another marketplace, and in a project": {
			`{"id":"guardrails@team","scope":"user"},{"id":"guardrails@guardrails","scope":"project"}`,
			"", "plugin uninstall guardrails@team\n" + marketplaces,
		},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			withRoot := strings.NewReplacer("ROOT", filepath.Dir(filepath.Dir(u.Launcher))).Replace
			t.Setenv("LISTED", withRoot(c.listed))
			u.script("claude", `echo "$*" >>calls; case $2 in list) echo "[$LISTED]" ;; *) echo '[{"name":"guardrails"}]' ;; esac`)
			require.NoError(t, u.AddToClaude(t.Context()))
			require.NoError(t, u.RemoveFromClaude(t.Context()))
			assert.Equal(t, withRoot(list+c.add+list+c.remove), u.read(u.Home+"/calls"))
		})
	}
}

func TestAMissingOrFailingClaudeCodeIsNamed(t *testing.T) {
	u := newUser(t)
	require.ErrorIs(t, u.AddToClaude(t.Context()), install.ErrNoClient)
	require.ErrorIs(t, u.RemoveFromClaude(t.Context()), install.ErrNoClient)

	u.script("claude", `[ "$2" = list ] && echo [] && exit; echo 'blocked by policy' >&2; exit 1`)
	assert.ErrorContains(t, u.AddToClaude(t.Context()), "exit status 1: blocked by policy")
}
