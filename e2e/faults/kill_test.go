//go:build e2e && unix

package faults_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"guardrails/e2e/testbed"
)

var kills = flag.Int("kills", 10, "how often each writer is killed")

// killer ends a process at a random moment of its run.
type killer struct {
	*world
	random *rand.Rand
	span   time.Duration // of the last run that was not cut short
	landed int
}

// during has the program that act starts killed, with its children.
func (k *killer) during(act func() (string, error)) (out string, killed bool) {
	k.start = func(cmd *exec.Cmd) error {
		cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		if err := cmd.Start(); err != nil {
			return err
		}
		started := time.Now()
		if k.span > 0 {
			defer time.AfterFunc(time.Duration(k.random.Int64N(int64(k.span*5/4))), func() { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }).Stop()
		}
		err := cmd.Wait()
		if killed = cmd.ProcessState.ExitCode() < 0; killed {
			k.landed, k.span = k.landed+1, k.span*21/20 // so that a slower machine is killed late too
		} else {
			k.span = time.Since(started)
		}
		return err
	}
	out, err := act()
	k.start = (*exec.Cmd).Run
	require.True(k, killed || err == nil, "%v: %s", err, out)
	return out, killed
}

func (k *killer) inHook(event string, extra fields) (string, bool) {
	return k.during(func() (string, error) { return k.tryHook(event, extra) })
}

func (k *killer) in(argv ...string) (string, bool) {
	return k.during(func() (string, error) { return k.try("", argv...) })
}

func eachKilled(t *testing.T, prepare string, rounds map[string]func(*killer)) {
	t.Helper()
	for name, round := range rounds {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			k := &killer{world: newWorld(t), random: rand.New(rand.NewPCG(1, 2))}
			for k.shell(prepare); k.landed < *kills; {
				round(k)
			}
			k.hasNothingCorrupt()
		})
	}
}

// isNoPass ends a turn that has left app.yaml broken.
func (k *killer) isNoPass() {
	k.hook("post-tool-batch", nil)
	require.Regexp(k, `"decision":"block"|not verified`, k.hook("stop", nil))
	k.recovers()
}

func TestAKilledHookLetsNoBrokenWorkPass(t *testing.T) {
	aroundBrokenWork := func(event string, extra fields) func(*killer) {
		return func(k *killer) {
			k.edit("app.yaml", k.broken())
			k.inHook(event, extra)
			k.isNoPass()
		}
	}
	eachKilled(t, "guardian init", map[string]func(*killer){
		"before a command": func(k *killer) {
			k.edit("app.yaml", k.broken())
			k.inHook("pre-tool-use", k.commandCall("make"))
			k.isNoPass()
		},
		"after an edit": func(k *killer) {
			content := k.broken()
			call := k.writeCall("app.yaml", content)
			k.hook("pre-tool-use", call)
			k.write("app.yaml", content)
			k.inHook("post-tool-use", call)
			k.isNoPass()
		},
		"after a command": func(k *killer) {
			call := k.commandCall("./generate >>app.yaml")
			k.hook("pre-tool-use", call)
			k.write("app.yaml", k.broken())
			k.inHook("post-tool-use", call)
			k.isNoPass()
		},
		"while formatting": func(k *killer) {
			messy, neat := fmt.Sprintf("#!/bin/sh\necho   %d\n", k.calls), fmt.Sprintf("#!/bin/sh\necho %d\n", k.calls)
			require.NoError(k, os.RemoveAll(filepath.Join(k.repo, "run.sh")))
			call := k.writeCall("run.sh", messy)
			k.hook("pre-tool-use", call)
			k.write("run.sh", messy)
			if _, killed := k.inHook("post-tool-use", call); !killed || k.read("run.sh") != messy {
				require.Equal(k, neat, k.read("run.sh"))
			}
			k.recovers()
		},
		"stop":          aroundBrokenWork("stop", nil),
		"session start": aroundBrokenWork("session-start", fields{"source": "compact"}),
		"session end":   aroundBrokenWork("session-end", nil),
	})
}

type record struct{ ID, Status string }

func (w *world) list(kind string) (records []record) {
	require.NoError(w, json.Unmarshal([]byte(w.must("guardian", kind, "list", "--json")), &records))
	return records
}

// id runs a command that prints a new id, and no more on stdout.
func (w *world) id(argv ...string) string {
	out, err := testbed.Output(w.repo, w.env, filepath.Join(w.dist, argv[0]), argv[1:]...)
	require.NoError(w, err)
	return out
}

// releaseAll shows that whatever is listed keeps others out, and then that nothing does.
func (w *world) releaseAll() {
	for _, claim := range w.list("claim") {
		_, err := w.try("", "guardian", "claim", "--actor", "second", "app.yaml")
		require.Error(w, err)
		w.must("guardian", "release", "--actor", "first", claim.ID)
	}
	w.must("guardian", "release", "--actor", "second", w.id("guardian", "claim", "--actor", "second", "app.yaml"))
	w.shell("rm -f claims/*.md")
}

func TestAKilledCommandIsDoneOrNotDone(t *testing.T) {
	handOff := []string{"guardian", "handoff", "create", "--actor", "first", "--to", "second", "--work-item", "the app", "--summary", "half done"}
	eachKilled(t, "guardian init", map[string]func(*killer){
		"claim": func(k *killer) {
			out, _ := k.in("guardian", "claim", "--actor", "first", "app.yaml")
			if out != "" {
				require.Len(k, k.list("claim"), 1)
			}
			k.releaseAll()
		},
		"release": func(k *killer) {
			if _, killed := k.in("guardian", "release", "--actor", "first", k.id("guardian", "claim", "--actor", "first", "app.yaml")); !killed {
				require.Empty(k, k.list("claim"))
			}
			k.releaseAll()
		},
		"handoff": func(k *killer) {
			out, _ := k.in(handOff...)
			pending := k.list("handoff")
			require.True(k, len(pending) == 1 || len(pending) == 0 && out == "", "%q %v", out, pending)
			for _, handoff := range pending {
				k.must("guardian", "handoff", "accept", "--actor", "second", handoff.ID)
			}
			k.shell("rm -f handoffs/*.md")
		},
		"acceptance": func(k *killer) {
			id := k.id(handOff...)
			_, killed := k.in("guardian", "handoff", "accept", "--actor", "second", id)
			waits := slices.ContainsFunc(k.list("handoff"), func(r record) bool { return r.ID == id })
			require.True(k, killed || !waits)
			_, err := k.try("", "guardian", "handoff", "accept", "--actor", "second", id)
			require.Equal(k, waits, err == nil)
			k.shell("rm -f handoffs/*.md")
		},
		"index": func(k *killer) {
			k.calls++
			word := fmt.Sprintf("edition%d", k.calls)
			k.write("wiki/page.md", "# Page\n\n"+strings.Repeat("## Part\n\nThis is "+word+".\n\n", 50))
			k.in("guardian", "index", "rebuild", "--lexical")
			require.Contains(k, k.must("guardian", "index", "search", "--lexical", word), "wiki/page.md")
		},
		"git hook": func(k *killer) {
			const own = "#!/bin/sh\necho mine\n"
			require.NoError(k, os.WriteFile(filepath.Join(k.repo, ".git/hooks/pre-commit"), []byte(own), 0o755))
			k.in("guardian", "hook", "install")
			k.must("guardian", "hook", "uninstall")
			require.Equal(k, own, k.read(".git/hooks/pre-commit"))
		},
		"set-up": func(k *killer) {
			k.shell("git clean -qfdx")
			k.in("guardian", "init")
			k.must("guardian", "init")
			k.must("guardian", "audit")
		},
	})
}
