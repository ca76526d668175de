//go:build unix

package main

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/goproxytest"
	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/require"

	"guardrails/internal/gendocs"
	"guardrails/internal/goanalysis"
	"guardrails/internal/goformat"
	"guardrails/internal/harden/mutate"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){
		"guardrails": main,
		"guardrails-go": func() {
			serve := map[string]func(io.Reader, io.Writer) error{"format": goformat.Serve, "check": goanalysis.Serve, "mutate": mutate.Serve}[os.Args[1]]
			if serve(os.Stdin, os.Stdout) != nil {
				os.Exit(1)
			}
		},
	})
}

// TestScripts plays sessions against the real binary, git and Go. The linter is off, so that nothing else is needed.
func TestScripts(t *testing.T) {
	runScripts(t, "testdata/script", plainGo+noCoverage)
}

func TestCoverageScripts(t *testing.T) {
	runScripts(t, "testdata/coverage", plainGo)
}

// These keep the scripts quick. One that is about such a check turns it on.
const (
	plainGo    = "languages: {go: {lint: false, race: false, vulncheck: false}}\n"
	noCoverage = "coverage: {enabled: false}\n"
)

// runScripts starts each script in $WORK/repo, with a scratch home that has the given global config.
func runScripts(t *testing.T, dir, globalConfig string, extraEnv ...string) {
	t.Helper()
	if testing.Short() {
		t.Skip("these sessions take minutes")
	}
	buildCache, err := exec.Command("go", "env", "GOCACHE").Output()
	require.NoError(t, err)
	proxy, err := goproxytest.NewServer("testdata/mod", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(proxy.Close)
	testscript.Run(t, testscript.Params{
		Dir: dir, Cmds: gendocs.WithExamples(t, clientCommands()), RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			home := filepath.Join(env.WorkDir, "home")
			env.Vars = append(env.Vars, extraEnv...)
			for name, value := range map[string]string{
				"HOME": home, "DATA": filepath.Join(home, "plugin-data"), "SESSION": "one",
				"GOCACHE": strings.TrimSpace(string(buildCache)), "GOTOOLCHAIN": "local", "GIT_CONFIG_NOSYSTEM": "1",
				"GOMODCACHE": filepath.Join(home, "modules"), "GOPROXY": proxy.URL, "GOSUMDB": "off",
			} {
				env.Setenv(name, value)
			}
			for path, content := range map[string]string{
				".config/guardrails/config.yaml": globalConfig + "tools: {install: false, warm_up: false}\nedit: {budget: 2m, wait: 2m}\n",
				".gitconfig":                     "[user]\nname = Test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n[core]\neditor = true\n",
				// Go's telemetry would go on writing while the folder is removed.
				".config/go/telemetry/mode":                     "off",
				"Library/Application Support/go/telemetry/mode": "off",
			} {
				if err := writeFile(filepath.Join(home, path), content); err != nil {
					return err
				}
			}
			if tools := env.Getenv("TOOLS"); tools != "" { // what our tool manager has installed for all scripts
				shared := filepath.Join(home, ".local", "share", "guardrails")
				if err := errors.Join(os.MkdirAll(shared, 0o700), os.Symlink(tools, filepath.Join(shared, "tools"))); err != nil {
					return err
				}
			}
			env.Cd = filepath.Join(env.WorkDir, "repo")
			return os.MkdirAll(env.Cd, 0o755)
		},
	})
}

func writeFile(path, content string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(content), 0o644)
}
