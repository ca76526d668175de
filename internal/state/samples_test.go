package state

import (
	"bytes"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"guardrails/internal/safefile"
	"guardrails/internal/samples"
)

func TestSamplesOpen(t *testing.T) {
	home := samples.Copy(t).Home
	s := Open(home, func(string) string { return filepath.Join(home, "plugin-data") })
	samples.Opens[Session](t, s.session(samples.Session))
	samples.Opens[holds](t, s.holds(samples.Session))
	samples.Opens[Repo](t, s.repo(samples.Root))
	samples.Opens[Footprint](t, s.footprint(digest(samples.Root)+".json"))
	samples.Opens[activeSession](t, safefile.Document[activeSession, *activeSession]{Path: filepath.Join(s.activeDir(), digest(samples.Session)), Version: 1})
	assert.Equal(t, 1, s.ActiveSessions())
	assert.Contains(t, s.Dirs(), "/srv/sample/home/plugin-data")
	assert.Contains(t, string(s.LastGoodConfig(samples.Root+"/.guardrails.yaml")), "SHOP_*")

	lines, runs := slices.Collect(bytes.Lines(samples.Read(t, runLogPath(s.Dir)))), s.Runs()
	require.Len(t, runs, len(lines))
	for i, run := range runs {
		samples.Arrived[Run](t, lines[i], run)
	}
}
