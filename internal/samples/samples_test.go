package samples_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"guardrails/internal/config"
	"guardrails/internal/gitrepo"
	"guardrails/internal/guardian/instructions"
	"guardrails/internal/guardian/precommit"
	"guardrails/internal/project"
	"guardrails/internal/samples"
	"guardrails/internal/state"
)

func TestEveryVersionedFormatHasASample(t *testing.T) {
	needNone := map[string]string{
		"safefile.Versioned": "it is part of the others",
		"state.cached":       "an entry that cannot be read is a miss",
		"toolmgr.warmUpJob":  "it lives for one edit",
		"benchmark.Report":   "it is never read back",
	}
	format := regexp.MustCompile(`(?m)^type (\w+)(?:\[.*\])? struct \{\n(?:\t.*\n|\n)*?\t(?:safefile\.Versioned$|Version +int +.json:"version")`)
	require.NoError(t, filepath.WalkDir("..", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		test, _ := os.ReadFile(filepath.Join(filepath.Dir(path), "samples_test.go"))
		for _, found := range format.FindAllStringSubmatch(string(samples.Read(t, path)), -1) {
			name := filepath.Base(filepath.Dir(path)) + "." + found[1]
			opened := regexp.MustCompile(`samples\.(Opens|Arrived)\[` + found[1] + `\]\(`).Match(test)
			assert.True(t, opened || needNone[name] != "", "no samples_test.go opens a sample of %s; see docs/architecture.md", name)
			delete(needNone, name)
		}
		return nil
	}))
	assert.Empty(t, needNone, "these were not found")
}

func TestTheConfigsLoadAndAreStillTrusted(t *testing.T) {
	m, unset := samples.Copy(t), func(string) string { return "" }
	file := func(path string) config.File { return config.File{Path: path, Data: samples.Read(t, path)} }
	loaded, err := config.Load(file(config.GlobalPath(m.Home, unset)), file(m.Repo.Abs(config.FileName)), project.Catalog(), func(digest string) bool {
		return state.Open(m.Home, unset).Trusts(samples.Root+"/.git", digest)
	})
	require.NoError(t, err)
	assert.True(t, loaded.Trusted)
	assert.Equal(t, []string{"SHOP_*"}, loaded.Env)
	assert.Zero(t, loaded.Coverage.Changed)
	assert.False(t, loaded.Tools.Install)
}

func TestOurBlocksInTheUsersFilesAreStillOurs(t *testing.T) {
	m := samples.Copy(t)
	assert.Empty(t, strings.TrimSpace(instructions.WithoutPointers(string(samples.Read(t, m.Repo.Abs("AGENTS.md"))))))
	assert.Equal(t, "/srv/sample/guardrails/bin/guardian", precommit.Remembered(m.Repo))

	repo, err := gitrepo.Init(t.Context(), m.Repo.Root)
	require.NoError(t, err)
	require.NoError(t, os.CopyFS(repo.GitDir+"/hooks", os.DirFS(m.Repo.GitDir+"/hooks")))
	hook, removed, err := precommit.Uninstall(t.Context(), repo)
	require.NoError(t, err)
	assert.True(t, removed)
	assert.NoFileExists(t, hook)
}
