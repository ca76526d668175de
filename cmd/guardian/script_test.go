//go:build unix

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"guardrails/internal/gendocs"
	"guardrails/internal/safefile"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"guardian": main})
}

// TestScripts runs the real program with the real git. Each script starts in $WORK/repo, and has two more commands:
//
//	status N ARGS...  run guardian, which must exit with N
//	capture NAME      set a variable to the last command's output
func TestScripts(t *testing.T) { runScripts(t, "testdata/script") }

func runScripts(t *testing.T, dir string, variables ...string) {
	params := scriptParams(dir, variables...)
	params.Cmds = gendocs.WithExamples(t, params.Cmds)
	testscript.Run(t, params)
}

func scriptParams(dir string, variables ...string) testscript.Params {
	return testscript.Params{
		Dir: dir, RequireExplicitExec: true,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"status": func(ts *testscript.TestScript, _ bool, args []string) {
				ts.Check(ts.Exec("sh", append([]string{"-c", `guardian "$@"; test $? = "$0"`}, args...)...))
			},
			"capture": func(ts *testscript.TestScript, _ bool, args []string) {
				ts.Setenv(args[0], strings.TrimSpace(ts.ReadFile("stdout")))
			},
		},
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, variables...)
			env.Setenv("HOME", env.WorkDir)
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			env.Setenv("GIT_CONFIG_NOSYSTEM", "1")
			env.Cd = filepath.Join(env.WorkDir, "repo")
			if err := os.MkdirAll(env.Cd, 0o755); err != nil {
				return err
			}
			return safefile.WriteInTree(env.WorkDir+"/.gitconfig", []byte("[user]\nname = Test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n"))
		},
	}
}
