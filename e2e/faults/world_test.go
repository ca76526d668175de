//go:build e2e && unix

// Package faults_test runs the real programs while the machine misbehaves.
package faults_test

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"guardrails/e2e/testbed"
	"guardrails/internal/safefile"
)

type fields = map[string]any

// programs has the launchers build, and returns the folder with the binaries.
var programs = sync.OnceValues(func() (string, error) {
	root, err := testbed.Root()
	if err == nil {
		_, err = testbed.Output(root, nil, "sh", "-ec", "bin/guardrails --version; bin/guardian --version")
	}
	return filepath.Join(root, "dist"), err
})

// world is a scratch home with one repository, as one session sees it.
type world struct {
	*testing.T
	home, repo, dist, session string
	env                       []string
	// prefix starts each of our programs, and so can take something away from it.
	prefix []string
	// start runs a command to its end, unless the test has other plans for it.
	start func(*exec.Cmd) error
	calls int
}

func newWorld(t *testing.T) *world {
	t.Helper()
	w := &world{T: t, home: safefile.Resolve(t.TempDir()), session: "one", start: (*exec.Cmd).Run}
	var err error
	w.dist, err = programs()
	require.NoError(t, err)
	w.env, err = testbed.Env(w.home, w.dist+":"+os.Getenv("PATH"))
	require.NoError(t, err)
	w.repo = filepath.Join(w.home, "repo")
	w.write("../.config/guardrails/config.yaml", "tools: {install: false, warm_up: false}\nlanguages: {shell: {lint: false}}\n")
	w.write("app.yaml", "a: 0\n")
	w.shell("git init -q; git add -A; git commit -qm start")
	return w
}

func (w *world) write(rel, content string) {
	require.NoError(w, safefile.WriteInTree(filepath.Join(w.repo, rel), []byte(content)))
}

func (w *world) read(rel string) string {
	content, err := os.ReadFile(filepath.Join(w.repo, rel))
	require.NoError(w, err)
	return string(content)
}

func (w *world) shell(script string) string {
	out, err := testbed.Output(w.repo, w.env, "sh", "-ec", script)
	require.NoError(w, err)
	return out
}

// try runs one of our programs, and returns all that it printed.
func (w *world) try(input string, argv ...string) (string, error) {
	argv = slices.Concat(w.prefix, []string{filepath.Join(w.dist, argv[0])}, argv[1:])
	var out strings.Builder
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = w.repo, w.env, strings.NewReader(input), &out, &out
	err := w.start(cmd)
	return strings.TrimSpace(out.String()), err
}

func (w *world) must(argv ...string) string {
	w.Helper()
	out, err := w.try("", argv...)
	require.NoError(w, err, "%q: %s", argv, out)
	return out
}

func (w *world) tryHook(event string, extra fields) (string, error) {
	payload := fields{"session_id": w.session, "cwd": w.repo, "tool_use_id": fmt.Sprint("call-", w.calls)}
	maps.Copy(payload, extra)
	input, err := json.Marshal(payload)
	require.NoError(w, err)
	return w.try(string(input), "guardrails", "hook", event)
}

func (w *world) hook(event string, extra fields) string {
	w.Helper()
	out, err := w.tryHook(event, extra)
	require.NoError(w, err, "%s: %s", event, out)
	return out
}

func (w *world) writeCall(rel, content string) fields {
	w.calls++
	return fields{"tool_name": "Write", "tool_input": fields{"file_path": filepath.Join(w.repo, rel), "content": content}}
}

func (w *world) commandCall(command string) fields {
	w.calls++
	return fields{"tool_name": "Bash", "tool_input": fields{"command": command}}
}

// edit is a whole Write call, which must be let through. It returns what the hooks said.
func (w *world) edit(rel, content string) string {
	w.Helper()
	call := w.writeCall(rel, content)
	before := w.hook("pre-tool-use", call)
	require.NotContains(w, before, "permissionDecision")
	w.write(rel, content)
	return before + w.hook("post-tool-use", call)
}

// sound and broken are YAML, which is checked in process, and differ each time.
func (w *world) sound() string  { return fmt.Sprintf("a: %d\n", w.calls+1) }
func (w *world) broken() string { return fmt.Sprintf("a: 1\nb%d: 1\nb%[1]d: 2\n", w.calls) }

// recovers shows that the session is not locked out, and that nothing stored had to be thrown away.
func (w *world) recovers() {
	w.Helper()
	w.edit("app.yaml", w.sound())
	verdict := w.hook("stop", nil)
	if strings.Contains(verdict, "may have gone unseen") { // what a blocked stop has not told yet
		w.edit("app.yaml", w.sound())
		verdict = w.hook("stop", nil)
	}
	require.Contains(w, verdict, "Guardrails: passed")
}

func (w *world) hasNothingCorrupt() {
	w.Helper()
	require.NoError(w, filepath.WalkDir(w.home, func(path string, _ fs.DirEntry, err error) error {
		assert.NotEqual(w, ".corrupt", filepath.Ext(path), path)
		return err
	}))
}
