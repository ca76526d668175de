package goanalysis

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/tools/txtar"

	"guardrails/internal/modules/golang/protocol"
	"guardrails/internal/safefile"
)

// sharedCache lets the tests summarise the standard library once.
var sharedCache string

func TestMain(m *testing.M) {
	var err error
	if sharedCache, err = os.MkdirTemp("", "goanalysis-"); err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(sharedCache) }()
	m.Run()
}

// fixture is a module named example.com/m, and the request that checks its top package.
type fixture struct {
	protocol.CheckRequest
	t *testing.T
}

func newFixture(t *testing.T, archive string) *fixture {
	t.Helper()
	goPath, err := exec.LookPath("go")
	require.NoError(t, err)
	dir := safefile.Resolve(t.TempDir())
	f := &fixture{t: t, CheckRequest: protocol.CheckRequest{
		Go: goPath, CacheDir: sharedCache, ModuleDir: dir, GoVersion: "go1.24", Manifests: []string{filepath.Join(dir, "go.mod")},
		Packages: []protocol.Package{{Dir: dir, Path: "example.com/m"}}, Patient: true,
	}}
	f.write("go.mod", "module example.com/m\n\ngo 1.24\n")
	for _, file := range txtar.Parse([]byte(archive)).Files {
		f.write(file.Name, string(file.Data))
	}
	return f
}

func (f *fixture) path(name string) string { return filepath.Join(f.ModuleDir, name) }

// write dates a file back, since only then is its time trusted. Each write still gets a time of its own.
func (f *fixture) write(name, content string) {
	f.t.Helper()
	require.NoError(f.t, safefile.Write(f.path(name), []byte(content), 0o755))
	require.NoError(f.t, os.Chtimes(f.path(name), time.Time{}, time.Now().Add(-time.Hour)))
}

// found is the sorted answer, as "file:line: text" lines.
func (f *fixture) found() []string {
	response := Check(f.CheckRequest)
	if response.Declined != "" {
		return []string{"declined: " + response.Declined}
	}
	var lines []string
	for _, each := range slices.Concat(response.CompileErrors, response.Issues) {
		lines = append(lines, fmt.Sprintf("%s:%d: %s", strings.TrimPrefix(each.File, f.ModuleDir+"/"), each.Line, each.Text))
	}
	slices.Sort(lines)
	return lines
}

// expect takes a pattern for each line.
func (f *fixture) expect(patterns ...string) {
	f.t.Helper()
	require.Regexp(f.t, "^"+strings.Join(patterns, ".*\n")+".*$", strings.ReplaceAll(strings.Join(f.found(), "\n"), "\n\t", " "))
	if len(patterns) == 0 {
		require.Empty(f.t, f.found())
	}
}
