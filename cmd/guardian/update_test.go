//go:build linux || darwin

package main

import (
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"guardrails/internal/gendocs"
	"guardrails/internal/safefile"
	"guardrails/internal/update/releasetest"
)

func TestUpdateScripts(t *testing.T) {
	source := releasetest.NewSource(t)
	source.Publish(t, "0.2.0", releasetest.NewPlugin(t, "0.2.0", "").Archive(t))
	params := scriptParams("testdata/update", "SOURCE="+source.URL)
	params.Cmds = gendocs.WithExamples(t, params.Cmds)
	setup := params.Setup
	params.Setup = func(env *testscript.Env) error {
		env.Setenv("PLUGIN", filepath.Join(safefile.Resolve(env.WorkDir), "guardrails"))
		releasetest.NewPlugin(t, "0.1.0", "").Unpack(t, env.Getenv("PLUGIN"))
		return setup(env)
	}
	testscript.Run(t, params)
}
