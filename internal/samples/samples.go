// Package samples gives tests the files that an earlier version stored, which every later one must open.
package samples

import (
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"guardrails/internal/gitrepo"
	"guardrails/internal/safefile"
)

// Where the samples were recorded. Their content and the hashes in their names go by these.
const (
	Root    = "/srv/sample/shop"
	Session = "one"
)

//go:embed all:testdata/format-1
var stored embed.FS

// Machine is a copy of the samples: a home folder, and one repository's stored files.
type Machine struct {
	Home string
	Repo *gitrepo.Repo
}

// Copy puts the samples of the first format into a scratch folder.
func Copy(t *testing.T) Machine {
	t.Helper()
	dir := safefile.Resolve(t.TempDir())
	files, err := fs.Sub(stored, "testdata/format-1")
	require.NoError(t, err)
	require.NoError(t, os.CopyFS(dir, files))
	git := filepath.Join(dir, "shop", "git")
	return Machine{filepath.Join(dir, "home"), &gitrepo.Repo{Root: filepath.Join(dir, "shop"), GitDir: git, CommonDir: git}}
}

// Read returns a sample's bytes.
func Read(t *testing.T, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return content
}

// Opens requires that there is a sample where today's code looks for a document, and that all of it arrives.
func Opens[T any, P interface {
	*T
	safefile.Format
}](t *testing.T, document safefile.Document[T, P],
) P {
	t.Helper()
	value, err := document.Read()
	require.NoError(t, err)
	Arrived(t, Read(t, document.Path), *value)
	return value
}

// Arrived fails unless a value has all that is in the JSON that it was read from. It may have more.
func Arrived[T any](t *testing.T, sample []byte, value T) {
	t.Helper()
	again, err := json.Marshal(&value)
	require.NoError(t, err)
	var was, is any
	require.NoError(t, json.Unmarshal(sample, &was))
	require.NoError(t, json.Unmarshal(again, &is))
	assert.Subset(t, leaves("", is), leaves("", was))
}

func leaves(path string, value any) map[string]any {
	all := map[string]any{}
	switch value := value.(type) {
	case map[string]any:
		for key, inner := range value {
			maps.Copy(all, leaves(path+"."+key, inner))
		}
	case []any:
		for i, inner := range value {
			maps.Copy(all, leaves(fmt.Sprint(path, ".", i), inner))
		}
	default:
		all[path] = value
	}
	return all
}
