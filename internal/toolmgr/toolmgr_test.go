//go:build unix

package toolmgr_test

import (
	"archive/zip"
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/mod/sumdb"
	"golang.org/x/mod/sumdb/dirhash"
	"golang.org/x/mod/sumdb/note"

	"guardrails/internal/toolmgr"
)

func TestOnlyAllowedVariablesPass(t *testing.T) {
	assert.Equal(t,
		[]string{"PATH=/bin", "LC_ALL=C", "https_proxy=p", "GOFLAGS=-x", "MY_ONE=1", "EXACT=1"},
		toolmgr.Environment([]string{
			"PATH=/bin", "DATABASE_URL=x", "LC_ALL=C", "ANTHROPIC_API_KEY=x", "https_proxy=p", "AWS_SECRET_ACCESS_KEY=x",
			"GOOGLE_APPLICATION_CREDENTIALS=x", "GOFLAGS=-x", "GIT_DIR=x", "SSH_AUTH_SOCK=x", "MY_ONE=1", "EXACT=1", "EXACTLY=1",
		}, []string{"MY_*", "EXACT"}))
}

func TestACancelledToolTakesAllItsDescendantsWithIt(t *testing.T) {
	manager, dir := &toolmgr.Manager{Env: os.Environ()}, t.TempDir()
	ctx, cancel := context.WithCancel(t.Context())
	var pids []string
	go func() {
		defer cancel()
		assert.Eventually(t, func() bool {
			listed, _ := os.ReadFile(filepath.Join(dir, "pids"))
			pids = strings.Fields(string(listed))
			return len(pids) == 2
		}, time.Minute, 5*time.Millisecond)
	}()
	// Job control puts the second child in a process group of its own.
	script := `echo started; sleep 300 & echo $! >>pids; set -m; sleep 300 & echo $! >>pids; wait`
	bash, err := exec.LookPath("bash")
	require.NoError(t, err)
	out, err := manager.Run(ctx, toolmgr.Command{Path: bash, Args: []string{"-c", script}, Dir: dir})
	require.ErrorIs(t, err, context.Canceled)
	assert.Equal(t, "started\n", string(out.Stdout))
	for _, pid := range pids {
		assert.Eventually(t, func() bool {
			status, _ := os.ReadFile("/proc/" + pid + "/status")
			return exec.Command(bash, "-c", "kill -0 "+pid).Run() != nil || bytes.Contains(status, []byte("zombie"))
		}, time.Minute, 5*time.Millisecond)
	}
}

func TestAFailureNamesItsCause(t *testing.T) {
	for said, want := range map[string]string{
		"\nOops!\n\nESLint: 9\n\nError: no plugin\n    at load\n":                                     "Oops! ESLint: 9 Error: no plugin",
		"Traceback (most recent call last):\r\n  File a\r\n    import b\r\nImportError: no b\r\n":     "ImportError: no b",
		"node:internal/modules/cjs/loader:1607\n  throw err;\n  ^\n\nError: Cannot find module 'b'\n": "Error: Cannot find module 'b'",
		"Error:\nno config\n \nSee the manual":                                                        "Error: no config  ",
		"Error:\n  no config":                                                                         "Error:   no config",
	} {
		assert.EqualError(t, toolmgr.Output{Stderr: []byte(said), ExitCode: 2}.Failure(), "exited with status 2: "+want)
	}
}

func TestACrashIsAnErrorAndAnExitStatusIsNot(t *testing.T) {
	manager := &toolmgr.Manager{}
	out, err := manager.Run(t.Context(), toolmgr.Command{Path: "/bin/sh", Args: []string{"-c", "echo why >&2; exit 3"}})
	require.NoError(t, err)
	assert.EqualError(t, out.Failure(), "exited with status 3: why")
	_, err = manager.Run(t.Context(), toolmgr.Command{Path: "/bin/sh", Args: []string{"-c", "kill -9 $$"}})
	assert.ErrorContains(t, err, "killed")
}

var hello = toolmgr.Tool{Name: "hello", GoPackage: "example.com/hello", Version: "v1.0.0"}

// serveHello runs a module proxy and a checksum database on loopback. The database vouches for
// the honest source, whatever the proxy serves.
func serveHello(t *testing.T, served string) *toolmgr.Manager {
	t.Helper()
	const goMod, honest = "module example.com/hello\n", "package main\n\nfunc main() {}\n"
	hash := func(files map[string]string) string {
		var names []string
		for name := range files {
			names = append(names, name)
		}
		sum, err := dirhash.Hash1(names, func(name string) (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(files[name])), nil })
		assert.NoError(t, err)
		return sum
	}
	module := func(source string) map[string]string {
		return map[string]string{"example.com/hello@v1.0.0/go.mod": goMod, "example.com/hello@v1.0.0/main.go": source}
	}
	var archive bytes.Buffer
	zipped := zip.NewWriter(&archive)
	for name, content := range module(honest + served) {
		file, err := zipped.Create(name)
		require.NoError(t, err)
		_, err = io.WriteString(file, content)
		require.NoError(t, err)
	}
	require.NoError(t, zipped.Close())
	signer, verifier, err := note.GenerateKey(rand.Reader, "sums.test")
	require.NoError(t, err)

	routes := http.NewServeMux()
	routes.Handle("/", sumdb.NewServer(sumdb.NewTestServer(signer, func(path, version string) ([]byte, error) {
		return fmt.Appendf(nil, "%s %s %s\n%[1]s %[2]s/go.mod %[4]s\n", path, version, hash(module(honest)), hash(map[string]string{"go.mod": goMod})), nil
	})))
	for file, content := range map[string]string{
		"list": "v1.0.0\n", "v1.0.0.info": `{"Version":"v1.0.0"}`, "v1.0.0.mod": goMod, "v1.0.0.zip": archive.String(),
	} {
		routes.HandleFunc("/example.com/hello/@v/"+file, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, content) })
	}
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)

	goPath := t.TempDir()
	t.Cleanup(func() { assert.NoError(t, exec.Command("chmod", "-R", "u+w", goPath).Run()) })
	return &toolmgr.Manager{Dir: t.TempDir(), Self: "/bin/true", AutoInstall: true, Env: append(toolmgr.Environment(os.Environ(), nil),
		"GOPATH="+goPath, "GOMODCACHE="+goPath+"/mod", "GOPROXY="+server.URL, "GONOPROXY=none.invalid", "GOSUMDB="+verifier+" "+server.URL,
		"GONOSUMDB=*")} // which an install must not honour
}

func TestRacingInstallsGiveOneVerifiedTool(t *testing.T) {
	manager := serveHello(t, "")
	_, err := manager.Find(hello)
	require.ErrorContains(t, err, "hello is not installed; run: guardrails tools install hello")

	var installs sync.WaitGroup
	for range 8 {
		installs.Go(func() { assert.NoError(t, manager.Install(t.Context(), hello)) })
	}
	path, err := manager.Resolve(t.Context(), hello)
	installs.Wait()
	if err != nil { // a slow machine outlasts the wait
		require.ErrorIs(t, err, toolmgr.ErrInstalling)
		path, err = manager.Resolve(t.Context(), hello)
	}
	require.NoError(t, err)
	require.NoError(t, exec.Command(path).Run())

	// The user's own copy comes first, but never from a relative entry of PATH.
	own := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(own, "hello"), []byte("#!/bin/sh\n"), 0o755))
	t.Chdir(filepath.Dir(own))
	for entry, want := range map[string]string{own: filepath.Join(own, "hello"), filepath.Base(own): path} {
		found, err := (&toolmgr.Manager{Dir: manager.Dir, Env: []string{"PATH=" + entry}}).Find(hello)
		require.NoError(t, err)
		assert.Equal(t, want, found)
	}

	// Unless it is a build of an earlier major version.
	second := toolmgr.Tool{Name: "hello", GoPackage: "example.com/v2/hello", Version: "v2.0.0"}
	_, err = (&toolmgr.Manager{Dir: manager.Dir, Env: []string{"PATH=" + filepath.Dir(path)}}).Find(second)
	assert.ErrorContains(t, err, "not installed")
}

func TestATamperedDownloadInstallsNothing(t *testing.T) {
	manager := serveHello(t, "// tampered\n")
	require.ErrorContains(t, manager.Install(t.Context(), hello), "checksum mismatch")
	assert.NoDirExists(t, filepath.Join(manager.Dir, "hello@v1.0.0"))
	assert.NoDirExists(t, filepath.Join(manager.Dir, "hello@v1.0.0.partial"))
	_, err := manager.Resolve(t.Context(), hello)
	require.ErrorContains(t, err, "checksum mismatch")

	manager.Env = append(manager.Env, "GOSUMDB=off")
	assert.ErrorContains(t, manager.Install(t.Context(), hello), "cannot be verified")
}
