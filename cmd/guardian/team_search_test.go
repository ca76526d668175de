//go:build sqlite_fts5 && unix

package main

import (
	"path/filepath"
	"testing"

	"guardrails/internal/guardian/encoder/tiny"
)

// TestTeamSearchScripts has a tiny model in $TINY.
func TestTeamSearchScripts(t *testing.T) {
	runTeamScripts(t, "testdata/team-search", func() (string, error) { return filepath.Join(t.TempDir(), "server.db"), nil },
		"TINY="+tiny.Write(t, "car automobile carro", "dog hound"), "HF_HUB_OFFLINE=1")
}
