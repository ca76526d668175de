//go:build e2e

package e2e

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"guardrails/e2e/testbed"
)

const (
	pluginID = "guardrails@guardrails"
	// patience bounds every wait. It only matters when something hangs.
	patience = 8 * time.Minute
)

// world is one user's machine: a scratch home, with a repository in it.
type world struct {
	t      *testing.T
	home   string
	repo   string
	plugin string // the root of the installed plugin
	env    []string
	client string              // Claude Code
	user   *syscall.Credential // nil for whoever runs the tests
}

// newBareWorld has the repository in testdata/shop, committed, and no plugin.
func newBareWorld(t *testing.T) *world {
	t.Helper()
	t.Parallel()
	dir, err := os.MkdirTemp(suite.dir, "")
	require.NoError(t, err)
	return newWorldIn(t, dir, t.TempDir(), suite.path)
}

func newWorldIn(t *testing.T, dir, temp, path string) *world {
	t.Helper()
	w := &world{t: t, home: filepath.Join(dir, "home"), plugin: suite.checkout, client: suite.claude}
	w.repo = filepath.Join(w.home, "café shop")
	require.NoError(t, os.MkdirAll(filepath.Join(w.home, "bin"), 0o755))
	env, err := testbed.Env(w.home, filepath.Join(w.home, "bin")+":"+path)
	require.NoError(t, err)
	env = append(env,
		"TMPDIR="+temp, "CLAUDE_CODE_TMPDIR="+temp, "XDG_RUNTIME_DIR="+temp, "GOLANGCI_LINT_CACHE="+suite.lintCache,
		"GOVULNDB=file://"+t.TempDir(), // an empty database
		// Until a session has its scripted API, the client's calls get a 404 from loopback.
		"ANTHROPIC_BASE_URL="+suite.pluginURL+"/no-api",
		"CLAUDE_CONFIG_DIR="+filepath.Join(w.home, ".claude"), "ANTHROPIC_API_KEY=made-up", "CLAUDE_CODE_MAX_RETRIES=0",
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_TELEMETRY=1", "DISABLE_ERROR_REPORTING=1", "DISABLE_AUTOUPDATER=1")
	w.env = env
	require.NoError(t, os.CopyFS(w.repo, os.DirFS("testdata/shop")))
	w.configure("")
	w.sh("git init -q -b main")
	w.commit()
	return w
}

// newWorld also has the plugin, installed from its git URL, with the programs that the suite has built.
func newWorld(t *testing.T) *world {
	t.Helper()
	w := newBareWorld(t)
	w.installPlugin()
	require.NoError(t, os.CopyFS(filepath.Join(w.plugin, "dist"), os.DirFS(filepath.Join(suite.checkout, "dist"))))
	return w
}

func (w *world) installPlugin() {
	w.t.Helper()
	w.must(w.client, "plugin", "marketplace", "add", suite.pluginURL)
	w.must(w.client, "plugin", "install", pluginID)
	roots, _ := filepath.Glob(filepath.Join(w.home, ".claude/plugins/cache/guardrails/guardrails/*"))
	require.Len(w.t, roots, 1)
	w.plugin = roots[0]
	require.NoDirExists(w.t, filepath.Join(w.plugin, "dist"))
}

// command is a program that the person starts in the repository.
func (w *world) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = w.repo, w.env, &syscall.SysProcAttr{Credential: w.user}
	return cmd
}

// must runs a command and returns its output.
func (w *world) must(name string, args ...string) string {
	w.t.Helper()
	out, err := testbed.Run(w.command(name, args...))
	require.NoError(w.t, err)
	return out
}

func (w *world) sh(script string) string {
	w.t.Helper()
	return w.must("sh", "-ec", script)
}

func (w *world) commit() {
	w.t.Helper()
	w.sh("git add -A && git commit -qm work")
}

// guardrails runs a command through the launcher, as from the person's terminal.
func (w *world) guardrails(args ...string) (output string, status int) {
	w.t.Helper()
	cmd := w.command(filepath.Join(w.plugin, "bin", "guardrails"), args...)
	out, err := cmd.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		require.NoError(w.t, err)
	}
	return string(out), cmd.ProcessState.ExitCode()
}

// requireCheck asserts the exit code that a headless run would end with.
func (w *world) requireCheck(want int) {
	w.t.Helper()
	out, status := w.guardrails("status", "--check")
	require.Equal(w.t, want, status, out)
}

// abs makes a path in the repository absolute, and leaves an absolute one alone.
func (w *world) abs(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(w.repo, path)
}

func (w *world) read(path string) string {
	w.t.Helper()
	data, err := os.ReadFile(w.abs(path))
	require.NoError(w.t, err)
	return string(data)
}

func (w *world) save(path, content string) {
	w.t.Helper()
	require.NoError(w.t, os.MkdirAll(filepath.Dir(w.abs(path)), 0o755))
	require.NoError(w.t, os.WriteFile(w.abs(path), []byte(content), 0o644))
}

// saveProgram replaces a file, which may be running or a link, with a shell script.
func (w *world) saveProgram(path, script string) {
	w.t.Helper()
	w.must("sh", "-ec", `rm -f "$1"; printf '#!/bin/sh\n%s\n' "$2" >"$1"; chmod +x "$1"`, "sh", path, script)
}

// configure writes the user's own config, which needs no trust.
// Unless it says otherwise there is no warm-up, which would outlive the test, and neither races nor coverage, which are slow.
func (w *world) configure(yaml string) {
	for key, setting := range map[string]string{"tools:": " {warm_up: false}", "languages:": " {go: {race: false}}", "coverage:": " {enabled: false}"} {
		if !strings.Contains(yaml, key) {
			yaml += "\n" + key + setting
		}
	}
	w.save(filepath.Join(w.home, ".config", "guardrails", "config.yaml"), "version: 1\n"+yaml+"\n")
}

func (w *world) awaitFile(path string) {
	w.t.Helper()
	require.Eventually(w.t, func() bool {
		_, err := os.Stat(w.abs(path))
		return err == nil
	}, patience, 10*time.Millisecond, "%s never appeared", path)
}

// dropFromPath makes this a machine without the program.
func (w *world) dropFromPath(program string) {
	w.t.Helper()
	w.must("cp", "-RP", suite.path, w.home+"/path")
	require.NoError(w.t, os.Remove(w.home+"/path/"+program))
	w.env = append(w.env, "PATH="+w.home+"/bin:"+w.home+"/path")
}
