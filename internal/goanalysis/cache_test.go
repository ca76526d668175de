//go:build unix

package goanalysis

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	callsSave = "-- a.go --\npackage m\n\nimport \"example.com/dep\"\n\nfunc F() { dep.Save() }\n"
	quietSave = "package dep\n\nfunc Save() {}\n"
	loudSave  = "package dep\n\nfunc Save() error { println(); return nil }\n"
	unchecked = "a.go:5: Error return value of `dep.Save`"
)

// withDependency builds example.com/dep from the folder one.
func withDependency(t *testing.T) *fixture {
	f := newFixture(t, callsSave)
	for dir, source := range map[string]string{"one": quietSave, "two": loudSave} {
		f.write(dir+"/go.mod", "module example.com/dep\n")
		f.write(dir+"/dep.go", source)
	}
	f.replaceWith("one")
	return f
}

func (f *fixture) replaceWith(dir string) {
	f.write("go.mod", "module example.com/m\n\ngo 1.24\n\nrequire example.com/dep v1.0.0\n\nreplace example.com/dep => ./"+dir+"\n")
}

// shimGo puts a script in front of the go command, and returns a count of the times it lists packages.
func (f *fixture) shimGo(script string) func() int {
	f.write("bin/go", "#!/bin/sh\n[ \"$1\" = list ] && echo >>lists\ngo="+f.Go+"\n"+script+"\n")
	f.Go = f.path("bin/go")
	return func() int {
		log, _ := os.ReadFile(f.path("lists"))
		return len(log)
	}
}

func TestItFollowsADependencyAndGoMod(t *testing.T) {
	f := withDependency(t)
	f.expect()
	f.replaceWith("two")
	f.expect(unchecked)
	f.write("two/dep.go", quietSave)
	f.expect()
	f.write("two/more.go", "package dep\n\nfunc Save() {}\n")
	f.expect("two/more.go:3: Save redeclared")
}

func TestAnEditThatKeepsAFilesSizeAndTimeIsSeen(t *testing.T) {
	f := withDependency(t)
	now := time.Now().Add(time.Second)
	for source, want := range map[string][]string{loudSave: {unchecked}, quietSave + strings.Repeat("\n", len(loudSave)-len(quietSave)): nil} {
		f.write("one/dep.go", source)
		require.NoError(t, os.Chtimes(f.path("one/dep.go"), now, now))
		f.expect(want...)
	}
}

func TestItFollowsBuildTags(t *testing.T) {
	f := withDependency(t)
	f.write("one/dep.go", "//go:build !loud\n\n"+quietSave)
	f.write("one/loud.go", "//go:build loud\n\n"+loudSave)
	f.write("a_plan9.go", "package m\n\nfunc F() {}\n")
	f.expect()
	f.Tags = []string{"loud"}
	f.expect(unchecked)
	f.Tags = nil
	f.expect()
}

func TestAnOverlayStandsInAndLeavesNoTrace(t *testing.T) {
	f := withDependency(t)
	for range 2 {
		f.expect()
		f.Overlay = map[string][]byte{f.path("one/dep.go"): nil, f.path("one/earlier.go"): []byte(loudSave)}
		f.expect(unchecked)
		f.Overlay = nil
	}
}

func TestTheGoCommandListsOnlyForANewImportOrToolchain(t *testing.T) {
	f := withDependency(t)
	lists := f.shimGo(`[ "$1" = env ] && cat version; exec "$go" "$@"`)
	f.write("version", "1")
	f.expect()
	warm := lists()
	f.write("one/dep.go", loudSave)
	f.expect(unchecked)
	assert.Equal(t, warm, lists())

	f.write("b.go", "package m\n\nimport \"unicode/utf8\"\n\nvar _ = utf8.RuneLen(\"a\")\n")
	f.expect("b.go:5: cannot use")
	assert.Equal(t, warm+1, lists())

	f.write("version", "2")
	f.expect("b.go:5: cannot use")
	assert.Equal(t, 2*warm+1, lists())
}

func TestANewerToolchainIsDeclined(t *testing.T) {
	f := withDependency(t)
	f.shimGo(`"$go" "$@" | sed 's/ go1.2 / go1.2 go1.99 /'`)
	f.expect("declined: .* is newer than the Go that built")
}

func TestAColdCacheIsDeclinedUntilAPatientRequest(t *testing.T) {
	f := withDependency(t)
	f.write("one/large.go", "package dep\n\nfunc large() {\n"+strings.Repeat("// padding\n", patience/10)+"}\n")
	f.Patient = false
	assert.True(t, Check(f.CheckRequest).Cold)
	f.Patient = true
	f.expect()
	f.Patient = false
	f.write("one/dep.go", loudSave)
	f.expect(unchecked)

	f.CacheDir = t.TempDir()
	f.write("a.go", "package m\n\nimport _ \"fmt\"\n")
	assert.True(t, Check(f.CheckRequest).Cold)
}

func TestADependencyThatUsesCgoIsSummarisedInTheBackground(t *testing.T) {
	t.Setenv("CGO_ENABLED", "1")
	f := withDependency(t)
	f.write("one/dep.go", "package dep\n\n// int answer(void) { return 42; }\nimport \"C\"\n\nfunc Save() error { _, err := C.answer(); return err }\n")
	f.Patient = false
	assert.True(t, Check(f.CheckRequest).Cold)
	for _, f.Patient = range []bool{true, false} {
		f.expect(unchecked)
	}
	f.write("one/dep.go", "package dep\n\n// not C\nimport \"C\"\n\nvar _ = C.answer\n")
	f.Patient = true
	f.expect("declined: cgo failed")
}

func TestDamagedEntriesAreMissesAndOldOnesGo(t *testing.T) {
	f := withDependency(t)
	f.CacheDir = t.TempDir()
	f.write("one/dep.go", "package dep\n\nimport \"unicode/utf8\"\n\nfunc Save() error { println(utf8.UTFMax); return nil }\n")
	f.expect(unchecked)
	entries, _ := filepath.Glob(f.CacheDir + "/*")
	for _, entry := range entries {
		content, err := os.ReadFile(entry)
		require.NoError(t, err)
		content[len(content)/2]++
		require.NoError(t, os.WriteFile(entry, content, 0o600))
		f.expect(unchecked)
	}
	stale := filepath.Join(f.CacheDir, "stale")
	require.NoError(t, os.WriteFile(stale, nil, 0o600))
	require.NoError(t, os.Chtimes(stale, time.Time{}, time.Now().Add(-keepEntries-time.Hour)))
	f.expect(unchecked)
	assert.NoFileExists(t, stale)
}
