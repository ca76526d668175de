//go:build unix

package tree_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"guardrails/internal/gitrepo"
	"guardrails/internal/safefile"
	"guardrails/internal/tree"
)

func treeOf(t *testing.T, files ...string) tree.Tree {
	t.Helper()
	made := tree.Tree{Root: filepath.Join(safefile.Resolve(t.TempDir()), "repo")}
	for _, file := range files {
		require.NoError(t, safefile.Write(made.Abs(file), []byte("today"), 0o644))
	}
	return made
}

func TestAShadowLinksAllThatItNeedNotWrite(t *testing.T) {
	today := treeOf(t, "a/edited", "a/added", "a/beside", "a/deep/far", "b/config", "b/secret", "../above")
	shadow, err := today.With(map[string]tree.File{
		"a/edited": {Data: []byte("before")}, "a/added": {Absent: true}, "gone/deleted": {Data: []byte("before")},
	}).Shadow(safefile.Resolve(t.TempDir()), []string{"a/edited", "b/config", "b/secret", "../above"}, func(rel string) bool { return rel == "b/secret" })
	require.NoError(t, err)
	for file, want := range map[string]string{
		"a/edited": "before", "gone/deleted": "before", "b/config": "today", "a/added": "",
		"a/beside": "today, linked", "a/deep/far": "today, linked", "b/secret": "today, linked", "../above": "today, linked",
	} {
		content, _ := shadow.ReadFile(file)
		if safefile.Resolve(shadow.Abs(file)) != shadow.Abs(file) {
			content = append(content, ", linked"...)
		}
		assert.Equal(t, want, string(content), file)
	}
	assert.Equal(t, "today", string(today.Head("a/edited")))
}

func TestACopysWorkspacePackagesAreItsOwn(t *testing.T) {
	files := []string{"calc/index.js", "node_modules/.cache/stale", "node_modules/@scope/library/index.js"}
	for i := range 2001 {
		files = append(files, fmt.Sprint("node_modules/large/", i))
	}
	today := treeOf(t, files...)
	require.NoError(t, os.Symlink("../../calc", today.Abs("node_modules/@scope/calc")))
	require.NoError(t, os.WriteFile(today.Abs(".gitignore"), []byte("node_modules\n"), 0o644))
	require.NoError(t, exec.Command("git", "init", "-q", today.Root).Run())

	copied, err := today.With(map[string]tree.File{"calc/index.js": {Data: []byte("before")}}).
		Copy(t.Context(), gitrepo.Find(today.Root), safefile.Resolve(t.TempDir()), func(string) bool { return false })
	require.NoError(t, err)
	assert.Equal(t, "before", string(copied.Head("node_modules/@scope/calc/index.js")))
	assert.Equal(t, "today", string(copied.Head("node_modules/@scope/library/index.js")))
	assert.False(t, copied.Has("node_modules/.cache/stale"))
}
