//go:build linux || darwin

package main

import (
	"path/filepath"
	"testing"

	"guardrails/internal/safefile"
	"guardrails/internal/update/releasetest"
)

func TestUpdateScripts(t *testing.T) {
	plugin, source := filepath.Join(safefile.Resolve(t.TempDir()), "guardrails"), releasetest.NewSource(t)
	releasetest.NewPlugin(t, "0.1.0", "").Unpack(t, plugin)
	source.Publish(t, "0.2.0", releasetest.NewPlugin(t, "0.2.0", "").Archive(t))
	runScripts(t, "testdata/update", "PLUGIN="+plugin, "SOURCE="+source.URL)
}
