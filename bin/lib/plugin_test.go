//go:build unix

// Package launcher_test runs the real launcher, with the real Go, on a plugin whose programs are stand-ins.
package launcher_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// goWrapper counts builds, and holds one up for as long as the file "hold" exists.
const goWrapper = `#!/bin/sh
if [ "$1" = build ]; then
	echo >>"$HOME/builds"
	while [ -e "$HOME/hold" ]; do sleep 0.05; done
fi
exec "$REAL_GO" "$@"
`

type plugin struct {
	t        *testing.T
	home     string
	root     string
	launcher string
	dir      string
	env      []string
	user     *syscall.Credential
}

type outcome struct {
	stdout, stderr string
	status, pid    int
}

// answer is what the stand-in or the launcher printed.
type answer struct {
	Edition, Input, Dir, Launcher, Goflags string
	Args                                   []string
	Pid                                    int
	SystemMessage                          string
	HookSpecificOutput                     struct{ HookEventName, PermissionDecision, PermissionDecisionReason string }
}

func newPlugin(t *testing.T) *plugin {
	t.Helper()
	t.Parallel()
	home, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	p := &plugin{t: t, home: home, dir: home, root: filepath.Join(home, "my plug-ín")}
	p.launcher = filepath.Join(p.root, "bin", "guardrails")
	require.NoError(t, os.CopyFS(filepath.Join(p.root, "bin"), os.DirFS("..")))
	source, err := os.ReadFile("testdata/standin.go")
	require.NoError(t, err)
	p.write(p.root+"/go.mod", "module guardrails\n\ngo 1.27.0\n")
	p.write(p.root+"/cmd/guardrails/main.go", string(source))
	p.write(p.root+"/cmd/guardrails-audit/main.go", "package main\n\nfunc main() {}\n")
	p.write(p.root+"/cmd/guardrails-go/main.go", "package main\n\nfunc main() {}\n")

	// A PATH of just these shows that the launcher needs nothing else, flock least of all.
	require.NoError(t, os.Mkdir(home+"/path", 0o755))
	for tool := range strings.FieldsSeq("cat cksum cut dirname find grep head mkdir mv readlink rm sed sleep sort tr") {
		path, err := exec.LookPath(tool)
		require.NoError(t, err)
		require.NoError(t, os.Symlink(path, home+"/path/"+tool))
	}
	p.write(home+"/path/go", goWrapper)
	realGo, err := exec.LookPath("go")
	require.NoError(t, err)
	cache, err := exec.Command("go", "env", "GOCACHE").Output()
	require.NoError(t, err)
	p.env = []string{"HOME=" + home, "PATH=" + home + "/path", "REAL_GO=" + realGo, "GOCACHE=" + strings.TrimSpace(string(cache))}
	// Go's telemetry would go on writing into the home folder while the test removes it.
	off := exec.Command(realGo, "telemetry", "off")
	off.Env = p.env
	require.NoError(t, off.Run())
	return p
}

func builtPlugin(t *testing.T) *plugin {
	t.Helper()
	p := newPlugin(t)
	require.Equal(t, "first", p.answer("{}", "hook", "session-start").Edition)
	return p
}

func (p *plugin) write(path, content string) {
	p.t.Helper()
	require.NoError(p.t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(p.t, os.WriteFile(path, []byte(content), 0o755))
}

func (p *plugin) editSource(old, replacement string) {
	p.t.Helper()
	path := p.root + "/cmd/guardrails/main.go"
	source, err := os.ReadFile(path)
	require.NoError(p.t, err)
	require.Contains(p.t, string(source), old)
	p.write(path, strings.Replace(string(source), old, replacement, 1))
}

func (p *plugin) removeGo() {
	require.NoError(p.t, os.Remove(p.home+"/path/go"))
}

func (p *plugin) builds() int {
	log, _ := os.ReadFile(p.home + "/builds")
	return len(log)
}

func (p *plugin) command(input string, args ...string) *exec.Cmd {
	// Going through sh avoids "text file busy", which a parallel test's fork can cause for a new file.
	cmd := exec.Command("/bin/sh", append([]string{p.launcher}, args...)...)
	cmd.Dir, cmd.Env, cmd.Stdin = p.dir, p.env, strings.NewReader(input)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Credential: p.user}
	return cmd
}

func (p *plugin) run(input string, args ...string) outcome {
	p.t.Helper()
	var stdout, stderr strings.Builder
	cmd := p.command(input, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if !assert.NoError(p.t, cmd.Start()) {
		return outcome{status: -1}
	}
	_ = cmd.Wait()
	return outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode(), cmd.Process.Pid}
}

// answer runs a call that must succeed and print exactly one JSON object.
func (p *plugin) answer(input string, args ...string) (parsed answer) {
	p.t.Helper()
	out := p.run(input, args...)
	assert.Zero(p.t, out.status, out.stderr)
	assert.NoError(p.t, json.Unmarshal([]byte(out.stdout), &parsed), "stdout %q, stderr %q", out.stdout, out.stderr)
	return parsed
}

func (p *plugin) distFiles() (names []string) {
	entries, err := os.ReadDir(p.root + "/dist")
	require.NoError(p.t, err)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}
