//go:build unix

package manager

import (
	"crypto/rand"
	"path/filepath"
	"testing"

	"guardrails/internal/console"
	"guardrails/internal/update"
	"guardrails/internal/update/releasetest"

	"aead.dev/minisign"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAnotherSourceKeepsTheKey(t *testing.T) {
	l, source := newLaunch(t), releasetest.NewSource(t)
	plugin := filepath.Join(l.Host.Home, "plugin")
	releasetest.NewPlugin(t, console.Version, "").Unpack(t, plugin)
	*l.Updater = *update.New(plugin, l.Host.Store)
	key, _, err := minisign.GenerateKey(rand.Reader)
	require.NoError(t, err)
	for _, typed := range [][2]string{{source.URL + "/mistyped", key.String()}, {source.URL, " "}} {
		l.page("/operations/source", fields("source", typed[0], "key", typed[1]))
		assert.Contains(t, l.settled("/operations"), typed[0]+" <small>signed")
	}
}
