// Package releasetest serves releases on loopback. They have the real launchers and hooks, and scripts for programs.
package releasetest

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"guardrails/internal/safefile"
)

// Plugin maps paths to content.
type Plugin map[string]string

// Programs are those of a release.
var Programs = []string{"guardrails", "guardrails-go", "guardrails-audit", "guardian"}

// NewPlugin returns a healthy plugin. Its programs first run the shell code in prelude.
func NewPlugin(t *testing.T, version, prelude string) Plugin {
	t.Helper()
	plugin := Plugin{".claude-plugin/plugin.json": fmt.Sprintf(`{"version": %q}`, version)}
	_, self, _, _ := runtime.Caller(0)
	for _, path := range []string{"bin/guardrails", "bin/guardian", "bin/lib/launcher.sh", "bin/lib/build.sh", "hooks/hooks.json"} {
		content, err := os.ReadFile(filepath.Join(self, "../../../..", path))
		require.NoError(t, err)
		plugin[path] = string(content)
	}
	for _, program := range Programs {
		plugin["dist/"+program] = fmt.Sprintf("#!/bin/sh\n%s\n[ \"$1\" = hook ] || { echo %s; exit; }\n"+
			`echo '{"hookSpecificOutput":{"permissionDecision":"deny","permissionDecisionReason":"%[2]s"}}'`+"\n", prelude, version)
	}
	return plugin
}

// Unpack writes the plugin into a folder.
func (p Plugin) Unpack(t *testing.T, root string) {
	t.Helper()
	for path, content := range p {
		require.NoError(t, safefile.Write(filepath.Join(root, path), []byte(content), 0o755))
	}
}

// Archive packs the plugin, and after it the extra entries, which have no content.
func (p Plugin) Archive(t *testing.T, extra ...tar.Header) []byte {
	t.Helper()
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	entries := tar.NewWriter(zipped)
	for _, path := range slices.Sorted(maps.Keys(p)) {
		require.NoError(t, entries.WriteHeader(&tar.Header{Name: "guardrails/" + path, Mode: 0o4777, Size: int64(len(p[path]))}))
		_, err := entries.Write([]byte(p[path]))
		require.NoError(t, err)
	}
	for _, header := range extra {
		require.NoError(t, entries.WriteHeader(&header))
	}
	_ = entries.Close() // the last entry may only claim a size
	require.NoError(t, zipped.Close())
	return archive.Bytes()
}

// Source is a release source.
type Source struct {
	*httptest.Server
	Dir      string
	Requests atomic.Int64
}

// NewSource serves an empty folder until the test ends.
func NewSource(t *testing.T) *Source {
	t.Helper()
	s := &Source{Dir: t.TempDir()}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.Requests.Add(1)
		http.FileServer(http.Dir(s.Dir)).ServeHTTP(w, r)
	}))
	t.Cleanup(s.Close)
	return s
}

// Name is that of a version's archive for this platform.
func Name(version string) string {
	return fmt.Sprintf("guardrails_%s_%s_%s.tar.gz", version, runtime.GOOS, runtime.GOARCH)
}

// Publish adds an archive and its checksum.
func (s *Source) Publish(t *testing.T, version string, archive []byte) {
	t.Helper()
	listing, _ := os.ReadFile(filepath.Join(s.Dir, "checksums.txt"))
	s.Put(t, "checksums.txt", fmt.Appendf(listing, "%x  %s\n", sha256.Sum256(archive), Name(version)))
	s.Put(t, Name(version), archive)
}

// Put writes any file.
func (s *Source) Put(t *testing.T, name string, content []byte) {
	t.Helper()
	require.NoError(t, os.WriteFile(filepath.Join(s.Dir, name), content, 0o644))
}
