//go:build unix

package toolmgr_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"guardrails/internal/toolmgr"
)

const greeter = "#!/bin/sh\necho hello\n"

// pack gives each name the same script. One with an arrow is a link.
func pack(t *testing.T, format string, names ...string) []byte {
	t.Helper()
	var packed bytes.Buffer
	if format == "zip" {
		archive := zip.NewWriter(&packed)
		for _, name := range names {
			file, err := archive.Create(name)
			require.NoError(t, err)
			fmt.Fprint(file, greeter)
		}
		require.NoError(t, archive.Close())
		return packed.Bytes()
	}
	compressed := gzip.NewWriter(&packed)
	archive := tar.NewWriter(compressed)
	for _, name := range names {
		if link, target, found := strings.Cut(name, " -> "); found {
			require.NoError(t, archive.WriteHeader(&tar.Header{Name: link, Linkname: target, Typeflag: tar.TypeSymlink}))
			continue
		}
		require.NoError(t, archive.WriteHeader(&tar.Header{Name: name, Size: int64(len(greeter)), Mode: 0o644}))
		fmt.Fprint(archive, greeter)
	}
	require.NoError(t, errors.Join(archive.Close(), compressed.Close()))
	return packed.Bytes()
}

// release pins an archive, and has a loopback server answer for it.
func release(t *testing.T, format string, pinned []byte, serve http.HandlerFunc) (*toolmgr.Manager, toolmgr.Tool, *httptest.Server) {
	t.Helper()
	routes := http.NewServeMux()
	routes.Handle("/1.2/greet_here."+format, serve)
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	return &toolmgr.Manager{Dir: t.TempDir(), Self: "/bin/true", AutoInstall: true, Env: []string{"PATH=/usr/bin:/bin"}}, toolmgr.Tool{
		Name: "greet", Version: "1.2", Hint: "run: brew install greet",
		Archive: toolmgr.Archive{URL: server.URL + "/{version}/greet_{asset}." + format, Binary: "greet-{version}/greet", Assets: []toolmgr.Asset{
			{Platform: "plan9/mips", Name: "elsewhere", SHA256: "0"},
			{Platform: runtime.GOOS + "/" + runtime.GOARCH, Name: "here", SHA256: fmt.Sprintf("%x", sha256.Sum256(pinned))},
		}},
	}, server
}

func serving(content []byte) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(content) }
}

func assertFails(t *testing.T, manager *toolmgr.Manager, tool toolmgr.Tool, cause string) {
	t.Helper()
	require.ErrorContains(t, manager.Install(t.Context(), tool), cause)
	left, err := filepath.Glob(filepath.Join(manager.Dir, "*"))
	require.NoError(t, err)
	home := filepath.Join(manager.Dir, tool.Name+"@"+tool.Version)
	assert.Equal(t, []string{home + ".failed", home + ".lock"}, left)
	_, err = manager.Resolve(t.Context(), tool)
	require.ErrorContains(t, err, cause)
	assert.ErrorContains(t, err, tool.Hint)
	assert.Equal(t, tool.Optional, toolmgr.Excusable(err))
}

func TestRacingInstallsDownloadAnArchiveOnce(t *testing.T) {
	for _, format := range []string{"zip", "tar.gz"} {
		archive := pack(t, format, "README", "greet-1.2/greet")
		var downloads, steps atomic.Int32
		manager, tool, _ := release(t, format, archive, func(w http.ResponseWriter, r *http.Request) {
			downloads.Add(1)
			serving(archive)(w, r)
		})
		manager.Progress = func(string) { steps.Add(1) }
		// What a killed install has left is not taken for the tool.
		require.NoError(t, os.MkdirAll(manager.Files(tool), 0o700))
		var installs sync.WaitGroup
		for range 8 {
			installs.Go(func() { assert.NoError(t, manager.Install(t.Context(), tool)) })
		}
		installs.Wait()
		assert.Equal(t, []int32{1, 1}, []int32{downloads.Load(), steps.Load()})
		path, err := manager.Find(tool)
		require.NoError(t, err)
		out, err := exec.Command(path).Output()
		require.NoError(t, err)
		assert.Equal(t, "hello\n", string(out))
		assert.NoDirExists(t, manager.Files(tool))

		own := t.TempDir()
		require.NoError(t, os.WriteFile(filepath.Join(own, "greet"), []byte(greeter), 0o755))
		path, err = manager.Find(tool.In(own))
		require.NoError(t, err)
		assert.Equal(t, filepath.Join(own, "greet"), path)
	}
}

func TestABadArchiveInstallsNothing(t *testing.T) {
	for _, format := range []string{"zip", "tar.gz"} {
		for cause, names := range map[string][]string{
			`"../escaped", which leads out`:      {"greet-1.2/greet", "../escaped"},
			`"a/../../escaped", which leads out`: {"a/../../escaped", "greet-1.2/greet"},
			`does not hold "greet-1.2/greet"`:    {"other"},
		} {
			archive := pack(t, format, names...)
			manager, tool, _ := release(t, format, archive, serving(archive))
			assertFails(t, manager, tool, cause)
		}
	}
	link := pack(t, "tar.gz", "greet-1.2/greet -> README", "greet-1.2/README")
	manager, tool, _ := release(t, "tar.gz", link, serving(link))
	assertFails(t, manager, tool, "is not a plain file")
	manager, tool, _ = release(t, "zip", []byte("text"), serving([]byte("text")))
	assertFails(t, manager, tool, "not a valid zip file")
}

func TestABadDownloadInstallsNothing(t *testing.T) {
	archive := pack(t, "zip", "greet-1.2/greet")
	manager, tool, _ := release(t, "zip", archive, serving(pack(t, "zip", "greet-1.2/greet", "more")))
	assertFails(t, manager, tool, "the download's SHA-256 is")

	manager, tool, server := release(t, "zip", archive, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Length", fmt.Sprint(len(archive)))
		serving(archive[:len(archive)/2])(w, r)
	})
	assertFails(t, manager, tool, "curl: (18)")
	server.Close()
	tool.Optional = true
	assertFails(t, manager, tool, "curl: (7)")

	tool.Archive.Assets[1].SHA256 = ""
	assertFails(t, manager, tool, "no verified download is pinned for "+runtime.GOOS)
}

func TestAFailingRouteGivesWayToTheNext(t *testing.T) {
	archive := pack(t, "zip", "greet-1.2/greet")
	manager, tool, _ := release(t, "zip", archive, serving(archive))
	bin := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(bin, "conda"), []byte("#!/bin/sh\necho not for this platform >&2\nexit 1\n"), 0o755))
	manager.Env, tool.Conda = []string{"PATH=" + bin + ":/usr/bin:/bin"}, "greet"
	var steps []string
	manager.Progress = func(step string) { steps = append(steps, step) }
	require.NoError(t, manager.Install(t.Context(), tool))
	assert.Equal(t, []string{"installing greet 1.2 with conda-forge", "installing greet 1.2 with its release archive"}, steps)
}

func TestAnEditDoesNotWaitForAnInstall(t *testing.T) {
	manager, tool, _ := release(t, "zip", nil, serving(nil))
	manager.Impatient = true
	_, err := manager.Resolve(t.Context(), tool)
	assert.ErrorIs(t, err, toolmgr.ErrInstalling)
}

func TestPinsAndLocksAgree(t *testing.T) {
	for _, tool := range []toolmgr.Tool{toolmgr.Ruff, toolmgr.Mypy, toolmgr.Pytest, toolmgr.Uv, toolmgr.Yamllint} {
		assert.Contains(t, tool.Requirements, tool.Name+"=="+tool.Version+" \\\n    --hash=sha256:")
	}
	assert.Contains(t, toolmgr.Oxlint.PackageLock, `"oxlint": "`+toolmgr.Oxlint.Version+`"`)
	assert.Equal(t, strings.Count(toolmgr.Oxlint.PackageLock, `"node_modules/`), strings.Count(toolmgr.Oxlint.PackageLock, `"integrity"`))
}
