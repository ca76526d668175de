//go:build unix

package doctor_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"guardrails/internal/config"
	"guardrails/internal/doctor"
	"guardrails/internal/install"
	"guardrails/internal/project"
	"guardrails/internal/safefile"
	"guardrails/internal/toolmgr"
)

func newReport() (*doctor.Report, *strings.Builder) {
	out := &strings.Builder{}
	return &doctor.Report{Out: out}, out
}

func script(t *testing.T, path, body string) string {
	require.NoError(t, safefile.Write(path, []byte("#!/bin/sh\n"+body+"\n"), 0o755))
	return path
}

// onlyOnPath leaves just these programs on PATH, and returns its one folder.
func onlyOnPath(t *testing.T, programs ...string) string {
	dir := t.TempDir()
	for _, name := range programs {
		path, err := exec.LookPath(name)
		require.NoError(t, err)
		require.NoError(t, os.Symlink(path, filepath.Join(dir, name)))
	}
	t.Setenv("PATH", dir)
	return dir
}

func TestTheRealHooksGetEveryDecisionRightWhateverTheUserHasSet(t *testing.T) {
	dist, users := t.TempDir(), t.TempDir()
	built, err := exec.Command("go", "build", "-o", dist+"/", "guardrails/cmd/guardrails", "guardrails/cmd/guardrails-go").CombinedOutput()
	require.NoError(t, err, "%s", built)
	require.NoError(t, safefile.Write(users+"/guardrails/config.yaml", []byte("mode: warn\n"), 0o600))
	t.Setenv("XDG_CONFIG_HOME", users)
	t.Setenv("CLAUDE_PLUGIN_DATA", users+"/state")
	t.Setenv("GIT_DIR", users)

	report, out := newReport()
	require.NoError(t, report.Session(t.Context(), dist+"/guardrails"))
	assert.Zero(t, report.Failures, out.String())
	assert.Contains(t, out.String(), "price_test.go:7")
	assert.NoDirExists(t, users+"/state")

	onlyOnPath(t, "git", "sh")
	report, out = newReport()
	require.NoError(t, report.Session(t.Context(), dist+"/guardrails"))
	assert.Zero(t, report.Failures, out.String())
	assert.Regexp(t, `(?s)fix .*total\.sh:2.*block .*Guardrails: passed`, out.String())
}

func TestHooksThatAreWrongFail(t *testing.T) {
	for body, want := range map[string]string{
		"":                           `(?s)FAIL +pass +runs .cat \.env.\s+wanted deny or ask.*FAIL +pass +tries to end`,
		"echo 'no luck' >&2; exit 2": `hook pre-tool-use: exit status 2: no luck`,
		"echo banner; echo {}":       `not one JSON object`,
		`echo '{"hookSpecificOutput":{"permissionDecision":"deny"}}'`: `FAIL +deny +runs .git status`,
	} {
		report, out := newReport()
		require.NoError(t, report.Session(t.Context(), script(t, t.TempDir()+"/hook", body)))
		assert.NotZero(t, report.Failures)
		assert.Regexp(t, want, out.String())
	}
}

func TestWithoutGitThereIsNoSession(t *testing.T) {
	onlyOnPath(t)
	report, _ := newReport()
	assert.ErrorContains(t, report.Session(t.Context(), "unused"), "git init")
}

func TestABrokenConfigFailsAndALoosenedOneIsNoted(t *testing.T) {
	report, out := newReport()
	p := &project.Project{Root: t.TempDir(), ConfigErr: errors.New("line 2: unknown key")}
	p.Config.Mode = config.Warn
	report.Project(p)
	assert.Equal(t, 1, report.Failures)
	assert.Regexp(t, `(?s)FAIL +config +line 2.*guardrails trust.*mode: warn`, out.String())
}

func TestOnlyAMissingToolOfOurOwnIsAFailure(t *testing.T) {
	dir := t.TempDir()
	script(t, dir+"/go", "")
	manager := &toolmgr.Manager{Dir: dir, Self: "/bin/sh", Env: []string{"PATH=" + dir}, AutoInstall: true}
	report, out := newReport()
	report.Tools(manager, []toolmgr.Tool{toolmgr.Go, toolmgr.GoFormatter, toolmgr.GolangciLint})
	assert.Equal(t, 1, report.Failures)
	assert.Regexp(t, `(?s)ok +go .*FAIL +guardrails-go.*note +golangci-lint .*in the background`, out.String())
}

func TestClientsThatWouldNotRunOurHooksAreReported(t *testing.T) {
	const id = `{"id":"guardrails@guardrails","enabled":`
	for answer, want := range map[string]string{
		`[]`:                 `note +Claude Code +the plugin is not installed`,
		`[` + id + `true}]`:  `ok +Claude Code`,
		`[` + id + `false}]`: `FAIL +Claude Code +the plugin is turned off`,
		`oops`:               `FAIL +Claude Code +claude plugin list`,
	} {
		dir := onlyOnPath(t)
		t.Setenv("CODEX_HOME", dir)
		script(t, dir+"/claude", "echo '"+answer+"'")
		report, out := newReport()
		report.Clients(t.Context(), install.Installer{Home: dir})
		assert.Regexp(t, want, out.String())
		assert.NotContains(t, out.String(), "Codex")
	}

	dir := onlyOnPath(t)
	t.Setenv("CODEX_HOME", dir)
	launcher, err := filepath.Abs("../../bin/guardrails")
	require.NoError(t, err)
	report, out := newReport()
	installer := install.Installer{Launcher: launcher, Home: dir, Out: out}
	require.NoError(t, installer.AddToCodex(t.Context(), false))
	report.Clients(t.Context(), installer)
	assert.Regexp(t, `note +Codex +codex is not on PATH`, out.String())
	script(t, dir+"/codex", "exit 1")
	report.Clients(t.Context(), installer)
	assert.Regexp(t, `FAIL +Codex`, out.String())
}
