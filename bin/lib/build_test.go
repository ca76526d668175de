//go:build unix

package launcher_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var cleanDist = []string{"guardrails", "guardrails-audit", "guardrails-go", "guardrails.sources"}

func raceFirstUses(p *plugin) {
	var calls sync.WaitGroup
	for i := range 12 {
		calls.Go(func() {
			event := []string{"pre-tool-use", "session-start", "stop"}[i%3]
			assert.Equal(p.t, strconv.Itoa(i), p.answer(strconv.Itoa(i), "hook", event).Input)
		})
	}
	calls.Wait()
}

func TestRacingFirstUsesBuildOnceAndAreAllAnswered(t *testing.T) {
	p := newPlugin(t)
	raceFirstUses(p)
	assert.Equal(t, 1, p.builds())
	assert.Equal(t, cleanDist, p.distFiles())
}

func TestOneWaiterTakesOverFromAKilledBuilder(t *testing.T) {
	p := newPlugin(t)
	p.write(p.home+"/hold", "")
	for killed := 1; killed <= 2; killed++ {
		builder := p.command("{}", "hook", "session-start")
		require.NoError(t, builder.Start())
		require.Eventually(t, func() bool { return p.builds() == killed }, time.Minute, 10*time.Millisecond)
		require.NoError(t, syscall.Kill(-builder.Process.Pid, syscall.SIGKILL))
		require.Error(t, builder.Wait())
	}
	require.NoError(t, os.Remove(p.home+"/hold"))

	raceFirstUses(p)
	assert.Equal(t, 3, p.builds())
	assert.Equal(t, cleanDist, p.distFiles())
}

func TestAnOldLockIsTakenEvenIfItsProcessIDIsInUse(t *testing.T) {
	p := newPlugin(t)
	lock := p.root + "/dist/guardrails.lock"
	p.write(lock, strconv.Itoa(os.Getpid())+"\n")
	require.NoError(t, os.Chtimes(lock, time.Time{}, time.Now().Add(-time.Hour)))
	assert.Equal(t, "first", p.answer("{}", "hook", "pre-tool-use").Edition)
}

func TestTheUsersGoSettingsDoNotUpsetTheBuild(t *testing.T) {
	p := newPlugin(t)
	p.write(p.home+"/go.work", "go 1.27.0\n\nuse ./missing\n")
	p.write(p.home+"/goenv", "GOOS=windows\nGOARCH=386\nGOFLAGS=-mod=vendor\nGO111MODULE=off\n")
	p.env = append(p.env, "GOENV="+p.home+"/goenv", "GOFLAGS=-race", "GOOS=js", "GOARCH=wasm", "CDPATH=/")
	got := p.answer("{}", "hook", "pre-tool-use")
	assert.Equal(t, "-race", got.Goflags, "the program still sees the user's settings")
	assert.Equal(t, p.home, got.Dir)
}

func TestNewSourcesAreNoticedOnlyAtSessionStartAndByCommands(t *testing.T) {
	p := builtPlugin(t)
	p.write(p.root+"/cmd/guardrails/main_test.go", "package main\n")
	p.write(p.root+"/internal/x/testdata/a.txt", "a")
	p.answer("{}", "hook", "session-start")
	require.Equal(t, 1, p.builds(), "tests are not sources")

	p.editSource(`"first"`, `"later"`)
	require.NoError(t, os.Chtimes(p.root+"/cmd/guardrails/main.go", time.Time{}, time.Unix(1, 0)))
	for _, args := range [][]string{{"hook", "pre-tool-use"}, {"hook", "stop"}, {"hook", "user-prompt-submit"}, {"yield"}, {"status"}, {"__complete", ""}} {
		assert.Equal(t, "first", p.answer("{}", args...).Edition, args)
	}
	assert.Equal(t, "later", p.answer("{}", "hook", "session-start").Edition)

	p.editSource(`"later"`, `"third"`)
	assert.Equal(t, "third", p.answer("", "gate").Edition)

	require.NoError(t, os.Remove(p.root+"/dist/guardrails-go"))
	p.answer("{}", "hook", "session-start")
	assert.Equal(t, cleanDist, p.distFiles())
}

func TestTheAnalysersAreBuiltOnlyOnRequestAndForTheSameSources(t *testing.T) {
	p := newPlugin(t)
	p.write(p.root+"/cmd/guardrails-go/full.go", "//go:build !lean\n\npackage main\n\nfunc init() { print(\"analysers\") }\n")
	helperSays := func() string {
		out, err := exec.Command(p.root + "/dist/guardrails-go").CombinedOutput()
		require.NoError(t, err)
		return string(out)
	}
	p.answer("{}", "hook", "session-start")
	assert.Empty(t, helperSays())

	p.editSource(`"first"`, `"later"`)
	assert.NotZero(t, p.run("", "--build-analysers").status)
	assert.Empty(t, helperSays())

	p.answer("{}", "hook", "session-start")
	assert.Zero(t, p.run("", "--build-analysers").status)
	p.answer("{}", "hook", "session-start")
	assert.Equal(t, "analysers", helperSays())
	assert.Equal(t, cleanDist, p.distFiles())
}

func TestAnEmptyBinaryIsRebuilt(t *testing.T) {
	p := builtPlugin(t)
	require.NoError(t, os.Truncate(p.root+"/dist/guardrails", 0))
	assert.Equal(t, "first", p.answer("{}", "hook", "pre-tool-use").Edition)
}

func TestAFailedRebuildKeepsTheOldBinaryAndSaysSo(t *testing.T) {
	p := builtPlugin(t)
	p.editSource(`edition = "first"`, `edition int = "\\"`)
	for _, behaviour := range []string{"plain", "message", "silent"} {
		p.env = append(p.env, "STANDIN="+behaviour)
		got := p.answer("{}", "hook", "session-start")
		assert.Regexp(t, `previous build: .*main\.go:\d+`, got.SystemMessage)
		assert.Equal(t, behaviour != "silent", got.Edition == "first")
		if behaviour == "message" {
			assert.Contains(t, got.SystemMessage, "\nfrom the binary")
		}
	}
	out := p.run("", "gate")
	assert.Zero(t, out.status)
	assert.Contains(t, out.stderr, "previous build")
}

func TestAFailedFirstBuildAsksAndIsNotRetriedByEveryCall(t *testing.T) {
	p := newPlugin(t)
	p.editSource("func main", "fun main")
	for range 3 {
		got := p.answer("{}", "hook", "pre-tool-use").HookSpecificOutput
		assert.Equal(t, "ask", got.PermissionDecision)
		assert.Contains(t, got.PermissionDecisionReason, "syntax error")
	}
	assert.Equal(t, 1, p.builds())

	p.editSource("fun main", "func main")
	require.NoError(t, os.Chtimes(p.root+"/dist/guardrails.log", time.Time{}, time.Now().Add(-5*time.Minute)))
	assert.Equal(t, "first", p.answer("{}", "hook", "pre-tool-use").Edition)
	assert.Equal(t, cleanDist, p.distFiles())
}

func TestPrebuiltProgramsRunWithoutGoOrSources(t *testing.T) {
	p := builtPlugin(t)
	p.removeGo()
	for _, removed := range []string{"nothing", "dist/guardrails.sources", "cmd", "go.mod"} {
		require.NoError(t, os.RemoveAll(filepath.Join(p.root, removed)))
		got := p.answer("{}", "hook", "session-start")
		assert.Equal(t, "first", got.Edition)
		assert.Empty(t, got.SystemMessage)
	}
	require.NoError(t, os.Remove(p.root+"/dist/guardrails"))
	assert.Contains(t, p.answer("{}", "hook", "session-start").SystemMessage, "Unpack the release's archive again")
}

func TestAReadOnlyPluginBuildsIntoTheUsersCache(t *testing.T) {
	p := builtPlugin(t)
	// Root may write anywhere, so it runs this as another user, who cannot use root's Go cache.
	// Copying the finished programs stands in for the compiler.
	require.NoError(t, os.Rename(p.root+"/dist", p.home+"/built"))
	p.write(p.home+"/path/go", "#!/bin/sh\n[ \"$1\" = env ] || /bin/cp \"$HOME\"/built/* \"$4\"\n")
	if os.Getuid() == 0 {
		p.user = &syscall.Credential{Uid: 65534, Gid: 65534}
		require.NoError(t, os.Chmod(filepath.Dir(p.home), 0o755))
		require.NoError(t, os.Chmod(p.home, 0o777))
	}
	require.NoError(t, os.Chmod(p.root, 0o555))
	t.Cleanup(func() { assert.NoError(t, os.Chmod(p.root, 0o755)) })

	assert.Equal(t, "first", p.answer("{}", "hook", "session-start").Edition)
	assert.NoDirExists(t, p.root+"/dist")
	assert.FileExists(t, p.home+"/.cache/guardrails/builds"+p.launcher+"-go")
	p.env = append(p.env, "PATH=")
	assert.Equal(t, "first", p.answer("{}", "hook", "pre-tool-use").Edition)
}
