package effects

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPathsAreSpelledAsStored(t *testing.T) {
	dir := project(t)
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Equal(t, ".env", storedName(entries, ".ENV"))
	assert.Equal(t, "New", storedName(entries, "New"))

	want := "d SRC/X.go"
	if _, err := os.Stat(filepath.Join(dir, "SRC")); err == nil {
		want = "d src/x.go"
	}
	assert.Equal(t, want, summary(dir, predict(dir, Shell, "rm SRC/X.go")))
}

func TestGlobsMatchFilesBelowAWildcard(t *testing.T) {
	dir := project(t)
	assert.Equal(t, "d src/x.go", summary(dir, predict(dir, Shell, "rm */x.go")))
	assert.Equal(t, "d src/deep/z.py", summary(dir, predict(dir, Shell, "shopt -s globstar; rm src/**/*.py")))
}
