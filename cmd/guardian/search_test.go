//go:build sqlite_fts5 && unix

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"guardrails/internal/guardian/encoder/tiny"
	"guardrails/internal/guardian/index"
	"guardrails/internal/safefile"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// TestSearchScripts has a tiny model in $TINY, and cannot download the real one.
func TestSearchScripts(t *testing.T) {
	runScripts(t, "testdata/search", "TINY="+tiny.Write(t, "car automobile carro", "dog hound"), "HF_HUB_OFFLINE=1")
}

func TestAKilledRebuildAndRacingOnesDoNoHarm(t *testing.T) {
	const pages = 150
	root, model, home := t.TempDir(), tiny.Write(t, "car"), t.TempDir()
	require.NoError(t, exec.Command("git", "init", "-q", root).Run())
	require.NoError(t, safefile.WriteInTree(root+"/guardian.json", []byte("{}")))
	start := func(args ...string) (*exec.Cmd, *strings.Builder) {
		cmd, out := exec.Command("guardian", append([]string{"--root", root, "index"}, args...)...), &strings.Builder{}
		cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), "HOME="+home, "XDG_CACHE_HOME="+home, "GUARDIAN_MODEL="+model), out, out
		require.NoError(t, cmd.Start())
		return cmd, out
	}
	first, _ := start("rebuild")
	require.NoError(t, first.Wait())
	for i := range pages {
		text := fmt.Sprintf("word%d\n\n```\n%s```\n", i, strings.Repeat("more code\n", 100))
		require.NoError(t, safefile.WriteInTree(fmt.Sprintf("%s/wiki/%d.md", root, i), []byte(text)))
	}
	victim, _ := start("rebuild")
	assert.Eventually(t, func() bool {
		_, err := os.Stat(filepath.Join(root, index.File+"-journal"))
		return err == nil
	}, time.Minute, time.Millisecond, "it is in the middle of a write")
	require.NoError(t, victim.Process.Kill())
	_ = victim.Wait()

	a, saidA := start("rebuild")
	b, saidB := start("rebuild")
	c, saidC := start("search", "word77")
	for cmd, said := range map[*exec.Cmd]*strings.Builder{a: saidA, b: saidB, c: saidC} {
		require.NoError(t, cmd.Wait(), said)
		assert.NotContains(t, said.String(), "built anew")
	}
	assert.Contains(t, saidA.String(), fmt.Sprint(pages, " passages"))
	assert.Contains(t, saidB.String(), fmt.Sprint(pages, " passages"))
	assert.Contains(t, saidC.String(), "wiki/77.md:1")
}

func TestProgressRedrawsOneLineOnATerminal(t *testing.T) {
	var out strings.Builder
	bar := progressBar{to: &out, redraw: true}
	for _, done := range []int64{0, 1, 2 << 20, 4 << 20} {
		bar.show(index.Downloading, done, 4<<20)
	}
	assert.Regexp(t, `^\r[^\r\n]* 0/4 MiB...\r[^\r\n]*\[#{10} {10}\] 2/4 MiB, \w+ left...\r[^\r\n]* 4/4 MiB...\n$`, out.String())
}
