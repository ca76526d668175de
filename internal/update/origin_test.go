//go:build linux || darwin

package update

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"guardrails/internal/console"
	"guardrails/internal/update/releasetest"
)

func TestACopyThatIsNotOursToReplaceIsToldHowToUpdate(t *testing.T) {
	for _, c := range []struct {
		root, file string
		origin     Origin
		hint       string
	}{
		{"", "", Other, "go install"},
		{".claude/plugins/cache/team/guardrails/1.2.0", "LICENSE", Marketplace, "claude plugin update guardrails@team"},
		{".claude/plugins/marketplaces/team", ".git/HEAD", Marketplace, "marketplace update team"},
		{"clone", ".git", Clone, "git pull"},
		{"sources", "go.mod", Other, "replace the sources"},
	} {
		m := newMachine(t)
		m.publish(newVersion, "")
		if m.root = ""; c.root != "" {
			m.root = filepath.Join(m.home, c.root)
			releasetest.Plugin{c.file: ""}.Unpack(t, m.root)
		}
		status := m.status()
		assert.Equal(t, Status{Version: console.Version, Origin: c.origin, Manual: status.Manual}, status)
		assert.Contains(t, status.Manual, c.hint)
		_, checkErr := m.Check(t.Context(), true)
		_, applyErr := m.Apply(t.Context())
		for _, err := range []error{checkErr, applyErr, m.Enable(t.Context(), true), m.Configure(t.Context(), &m.source.URL, nil)} {
			require.ErrorAs(t, err, new(console.Refusal))
			assert.ErrorContains(t, err, c.hint)
		}
		assert.Zero(t, m.source.Requests.Load())
	}
}
