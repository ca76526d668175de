//go:build linux || darwin

package update

import (
	"archive/tar"
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"guardrails/internal/liveness"
	"guardrails/internal/update/releasetest"
	"guardrails/internal/update/schedule"
)

func TestAnUpdateReplacesTheWholePluginAndKeepsThePreviousOne(t *testing.T) {
	m := newMachine(t)
	releasetest.Plugin{"skills/old/SKILL.md": "old"}.Unpack(t, m.root)
	for _, version := range []string{"1.3.0", newVersion, "1.9.0", "1.11.0-rc.1", "2.0.0"} {
		m.publish(version, "")
	}
	var steps []Step
	m.Progress = func(step Step) { steps = append(steps, step) }

	m.requireApply(Updated, newVersion+" has replaced "+oldVersion)

	assert.Equal(t, newVersion, m.running())
	assert.Equal(t, []Step{Download, Unpack, Try, Switch, Confirm, Finish}, steps)
	assert.NoDirExists(t, m.root+"/skills")
	assert.Equal(t, oldVersion, versionAt(m.readJournal().Spare))
	info, err := os.Stat(m.root + "/dist/guardian")
	require.NoError(t, err)
	assert.Zero(t, info.Mode()&(os.ModeSetuid|0o022), "the archive does not choose who may write or run as whom")
	m.requireApply(UpToDate, "2.0.0 is a new major version")
}

func TestAnUnhealthyVersionIsRolledBack(t *testing.T) {
	for name, c := range map[string]struct {
		prelude, mention string
		change           releasetest.Plugin
	}{
		"it crashes":               {prelude: "exit 3", mention: "status 3"},
		"it crashes only in place": {prelude: brokenInPlace, mention: "no such library"},
		"its hook lets all pass":   {prelude: `[ "$1" = hook ] && exit`, mention: "did not deny"},
		"it declares no hooks":     {change: releasetest.Plugin{"hooks/hooks.json": "{}"}, mention: "hooks.json"},
		"a program is older":       {change: releasetest.Plugin{"dist/guardrails-go": "#!/bin/sh\necho 1.2.0"}, mention: `guardrails-go has the version "1.2.0"`},
		"a program is empty":       {change: releasetest.Plugin{"dist/guardrails-audit": ""}, mention: "guardrails-audit"},
	} {
		t.Run(name, func(t *testing.T) {
			m, plugin := newMachine(t), releasetest.NewPlugin(t, newVersion, c.prelude)
			maps.Copy(plugin, c.change)
			m.source.Publish(t, newVersion, plugin.Archive(t))
			m.requireApply(RolledBack, c.mention)
			assert.Equal(t, oldVersion, m.running())
			assert.NoDirExists(t, schedule.Workshop(m.root))
		})
	}
}

func TestARollbackThatFailsSaysSoAndDeletesNothing(t *testing.T) {
	m := newMachine(t)
	releasetest.NewPlugin(t, oldVersion, "exit 4").Unpack(t, m.root)
	m.publish(newVersion, brokenInPlace)
	m.requireApply(RollbackFailed, "and so did "+oldVersion)
	assert.Equal(t, newVersion, versionAt(m.readJournal().Spare))

	m = newMachine(t)
	m.publish(newVersion, brokenInPlace)
	m.at(RollBack, func() { require.NoError(t, os.Rename(m.readJournal().Spare, m.home+"/moved")) })
	m.requireApply(RollbackFailed, "could not be put back")
}

func TestABadArchiveChangesNothing(t *testing.T) {
	good := releasetest.NewPlugin(t, newVersion, "")
	crowd := make([]tar.Header, maxEntries)
	for i := range crowd {
		crowd[i] = tar.Header{Name: fmt.Sprint("guardrails/", i), Typeflag: tar.TypeDir}
	}
	for mention, archive := range map[string][]byte{
		`"guardrails/../../escaped": is outside`: good.Archive(t, tar.Header{Name: "guardrails/../../escaped"}),
		`"/guardrails/escaped": is outside`:      good.Archive(t, tar.Header{Name: "/guardrails/escaped"}),
		`"guardrails/soft": is neither`:          good.Archive(t, tar.Header{Name: "guardrails/soft", Typeflag: tar.TypeSymlink, Linkname: "../.."}),
		`"guardrails/hard": is neither`:          good.Archive(t, tar.Header{Name: "guardrails/hard", Typeflag: tar.TypeLink, Linkname: "../x"}),
		"file exists":                            good.Archive(t, tar.Header{Name: "guardrails/dist/guardian"}),
		`"guardrails/dist/guardian/x"`:           good.Archive(t, tar.Header{Name: "guardrails/dist/guardian/x"}),
		"over 1024 MiB":                          good.Archive(t, tar.Header{Name: "guardrails/huge", Size: maxUnpacked}),
		"over 5000 entries":                      good.Archive(t, crowd...),
		`holds the version "1.0.0"`:              releasetest.NewPlugin(t, "1.0.0", "").Archive(t),
		"unexpected EOF":                         good.Archive(t)[:900],
		"gzip: invalid header":                   []byte("<html>Please sign in</html>"),
	} {
		m := newMachine(t)
		m.source.Publish(t, newVersion, archive)
		m.requireApply(JournalFailed, mention)
		assert.Equal(t, oldVersion, m.running())
		left, _ := filepath.Glob(filepath.Dir(m.root) + "/*")
		assert.Equal(t, []string{m.root}, left)
	}
}

func TestAnArchiveThatIsNotTheListedOneIsNeverOpened(t *testing.T) {
	m := newMachine(t)
	m.publish(newVersion, "")
	m.at(Unpack, func() { t.Error("it was unpacked") })
	archive := filepath.Join(m.source.Dir, releasetest.Name(newVersion))

	m.source.Put(t, releasetest.Name(newVersion), releasetest.NewPlugin(t, newVersion, "# changed").Archive(t))
	m.requireApply(JournalFailed, "SHA-256")
	require.NoError(t, os.Truncate(archive, maxArchive+1))
	m.requireApply(JournalFailed, "over 256 MiB")
	require.NoError(t, os.Remove(archive))
	m.requireApply(JournalFailed, "status 404")
}

func TestTheUsersOwnFilesAreNeverCarriedOff(t *testing.T) {
	for _, path := range []string{"share/notes.txt", "bin/their-tool"} {
		m := newMachine(t)
		m.publish(newVersion, "")
		releasetest.Plugin{path: "theirs"}.Unpack(t, m.root)
		m.requireApply(JournalFailed, "is no part of the plugin")
		assert.FileExists(t, filepath.Join(m.root, path))
	}
}

func TestAJournalThatCannotBeWrittenStopsTheUpdateBeforeTheSwitch(t *testing.T) {
	for _, step := range []Step{Download, Unpack, Try} {
		m := newMachine(t)
		m.publish(newVersion, "")
		m.at(step, func() {
			require.NoError(t, os.Remove(m.journalFile().Path))
			require.NoError(t, os.Mkdir(m.journalFile().Path, 0o700))
		})
		result, err := m.Apply(t.Context())
		require.ErrorContains(t, err, "journal.json")
		assert.Equal(t, JournalFailed, result.Outcome)
		assert.Equal(t, oldVersion, m.running())
	}
}

func TestAnInterruptIsNoVerdictOnAVersion(t *testing.T) {
	for step, want := range map[Step]Outcome{Download: JournalFailed, Try: JournalFailed, Confirm: Updated} {
		m := newMachine(t)
		m.publish(newVersion, "")
		ctx, cancel := context.WithCancel(t.Context())
		m.at(step, cancel)
		result, err := m.Apply(ctx)
		require.NoError(t, err)
		assert.Equal(t, want, result.Outcome, result.Detail)
	}
}

func TestAnUpdateWaitsForEverySessionThatStillRuns(t *testing.T) {
	m := newMachine(t)
	m.publish(newVersion, "")
	gone := exec.Command("true")
	require.NoError(t, gone.Run())
	require.NoError(t, m.store.MarkActive("killed", liveness.Parse(strconv.Itoa(gone.Process.Pid))))
	require.NoError(t, m.store.MarkActive("watched", liveness.Parse(strconv.Itoa(os.Getpid()))))
	require.NoError(t, m.store.MarkActive("unwatched", liveness.Process{}))
	assert.Equal(t, 2, m.status().Sessions)
	m.requireApply(Deferred, "no session")

	marks, _ := filepath.Glob(m.store.Shared + "/active/*")
	for _, mark := range marks {
		require.NoError(t, os.Chtimes(mark, time.Time{}, time.Now().Add(-25*time.Hour)))
	}
	assert.Equal(t, 1, m.status().Sessions)
	m.store.MarkEnded("watched")

	m.at(Switch, func() { require.NoError(t, m.store.MarkActive("late", liveness.Process{})) })
	m.requireApply(Deferred, "no session")
	assert.Equal(t, oldVersion, m.running())

	m.store.MarkEnded("late")
	m.at(Unpack, func() {
		assert.Equal(t, Running, m.status().Last.Outcome)
		second, err := updaterIn(m.home).Apply(t.Context())
		require.NoError(t, err)
		assert.Equal(t, "deferred: another update is running", second.String())
	})
	m.requireApply(Updated, newVersion)
}

func TestScheduledRunsDoOnlyWhatIsDue(t *testing.T) {
	m := newMachine(t)
	requests := func() int64 {
		require.NoError(t, m.ApplyScheduled(t.Context()))
		return m.source.Requests.Swap(0)
	}
	aDayPasses := func() {
		require.NoError(t, m.change(t.Context(), func(r *record) { r.Checked, r.Last = r.Checked.Add(-checkEvery), nil }))
	}
	assert.Zero(t, requests(), "it is off by default")

	require.NoError(t, m.Enable(t.Context(), false))
	assert.EqualValues(t, 1, requests())
	assert.Contains(t, m.schedule.TakeNotice(), "check_failed")
	assert.Zero(t, requests(), "a wrong source is reported once a day")

	m.publish("1.3.0", "exit 1")
	aDayPasses()
	assert.EqualValues(t, 2, requests())
	assert.Contains(t, m.schedule.TakeNotice(), "rolled_back")
	assert.Zero(t, requests())
	aDayPasses()
	assert.EqualValues(t, 1, requests(), "an unhealthy version is not fetched again")
	assert.Empty(t, m.schedule.TakeNotice())

	m.publish(newVersion, "")
	aDayPasses()
	require.NoError(t, m.store.MarkActive("one", liveness.Process{}))
	assert.EqualValues(t, 1, requests())
	assert.Zero(t, requests())
	assert.Equal(t, newVersion, m.status().Available)
	m.store.MarkEnded("one")
	assert.EqualValues(t, 2, requests())
	assert.Equal(t, "update: updated: 1.10.0 has replaced 1.2.0", m.schedule.TakeNotice())
	assert.Zero(t, requests())

	require.NoError(t, os.WriteFile(m.record().Path, []byte("{"), 0o600))
	require.Error(t, m.ApplyScheduled(t.Context()))
	assert.Contains(t, m.schedule.TakeNotice(), "state.json")
	require.NoError(t, m.Disable())
	assert.Zero(t, requests())
}
