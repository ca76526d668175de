package console_test

import (
	"os"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"guardrails/internal/console"
)

func TestTheManifestAndTheChangelogHaveTheProgramsVersion(t *testing.T) {
	for path, pattern := range map[string]string{".claude-plugin/plugin.json": `(?m)^ *"version": "(.*)",$`, "CHANGELOG.md": `(?m)^## (\S+)`} {
		content, err := os.ReadFile("../../" + path)
		require.NoError(t, err)
		found := regexp.MustCompile(pattern).FindStringSubmatch(string(content))
		require.NotNil(t, found, path)
		assert.Equal(t, console.Version, found[1], path)
	}
}
