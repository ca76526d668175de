//go:build linux || darwin

package update

import (
	"context"
	"math/rand/v2"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"guardrails/internal/update/schedule"
)

// TestMain doubles as the updater that gets killed.
func TestMain(m *testing.M) {
	home := os.Getenv("UPDATE_IN")
	if home == "" {
		m.Run()
		return
	}
	u := updaterIn(home)
	u.Progress = func(step Step) {
		if string(step) == os.Getenv("DIE_AT") {
			_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
			select {}
		}
	}
	if _, err := u.Apply(context.Background()); err != nil {
		panic(err)
	}
}

func (m *machine) updater(dieAt Step) *exec.Cmd {
	cmd := exec.Command(os.Args[0])
	cmd.Env = append(os.Environ(), "UPDATE_IN="+m.home, "DIE_AT="+string(dieAt), "GORACE=atexit_sleep_ms=0")
	return cmd
}

func (m *machine) killAt(step Step) {
	m.t.Helper()
	require.ErrorContains(m.t, m.updater(step).Run(), "killed")
	assert.Equal(m.t, Interrupted, m.status().Last.Outcome)
}

func TestAKillAtEachStepLeavesOneWorkingVersionAndTheNextRunFinishes(t *testing.T) {
	for step, want := range map[Step]string{Download: oldVersion, Unpack: oldVersion, Try: oldVersion, Switch: oldVersion, Confirm: newVersion, Finish: newVersion} {
		t.Run(string(step), func(t *testing.T) {
			m := newMachine(t)
			m.publish(newVersion, "")
			m.killAt(step)
			assert.Equal(t, want, m.running())

			m.check(true)
			assert.Equal(t, Interrupted, m.status().Last.Outcome, "a check does not hide it")
			m.requireApply(Updated, newVersion)
			assert.Equal(t, newVersion, m.running())
		})
	}
}

func TestAKillAtEachStepOfARollbackIsRolledBackByTheNextRun(t *testing.T) {
	for _, step := range []Step{Confirm, RollBack, Finish} {
		t.Run(string(step), func(t *testing.T) {
			m := newMachine(t)
			// Its hooks work anywhere, as those of any version that gets as far as the switch have been seen to.
			m.publish(newVersion, `[ "$1" = hook ] || `+brokenInPlace)
			m.killAt(step)
			m.source.Close()
			m.requireApply(RolledBack, oldVersion+" is back")
			assert.Equal(t, oldVersion, m.running())
		})
	}
}

func TestKillsAtAnyMomentLeaveOneWorkingVersion(t *testing.T) {
	m := newMachine(t)
	m.publish(newVersion, "")
	start := time.Now()
	require.NoError(t, m.updater("").Run())
	whole, random := time.Since(start), rand.New(rand.NewPCG(1, 2))
	for range 20 {
		m := newMachine(t)
		m.publish(newVersion, "")
		updater := m.updater("")
		require.NoError(t, updater.Start())
		time.Sleep(time.Duration(random.Int64N(int64(whole))))
		_ = updater.Process.Kill() // it may have finished
		_ = updater.Wait()
		assert.Contains(t, []string{oldVersion, newVersion}, m.running())

		result, err := m.Apply(t.Context())
		require.NoError(t, err)
		assert.NoError(t, result.ExitStatus(), result)
		assert.Equal(t, newVersion, m.running())
	}
}

func TestWithoutThePreviousVersionARollbackIsRequiredUntilItIsInstalledAgain(t *testing.T) {
	m := newMachine(t)
	m.publish(newVersion, brokenInPlace)
	m.killAt(Confirm)
	previous := m.home + "/previous"
	require.NoError(t, os.Rename(schedule.Workshop(m.root)+"/spare", previous))

	m.requireApply(RollbackRequired, "install "+oldVersion+" again")
	m.check(true)
	assert.EqualError(t, m.status().Last.ExitStatus(), "exit status 2")
	m.requireApply(RollbackRequired, m.status().Journal)

	require.NoError(t, exchange(previous, m.root))
	m.publish("1.11.0", "")
	m.requireApply(Updated, "1.11.0 has replaced "+oldVersion)
}
