package update

import (
	"context"
	"path/filepath"
	"slices"
	"time"

	"guardrails/internal/safefile"
)

// Step is what an update is about to do.
type Step string

// The steps, in order. Only Switch and RollBack touch the plugin's folder, each with one system call.
const (
	Download Step = "download"
	Unpack   Step = "unpack"
	Try      Step = "try"
	Switch   Step = "switch"
	Confirm  Step = "confirm"
	RollBack Step = "roll back"
	Finish   Step = "finish"
)

// journal is the record of the latest update. Its outcome is empty until that has ended.
type journal struct {
	safefile.Versioned
	Result
	Plugin string  `json:"plugin"`
	Spare  string  `json:"spare"` // the new version until the switch, and then the previous one
	Steps  []entry `json:"steps"`
}

type entry struct {
	Time time.Time `json:"time"`
	Step Step      `json:"step"`
}

func (j *journal) reached(step Step) bool {
	return slices.ContainsFunc(j.Steps, func(e entry) bool { return e.Step == step })
}

func (u *Updater) journalFile() safefile.Document[journal, *journal] {
	return safefile.Document[journal, *journal]{Path: filepath.Join(u.schedule.Dir, "journal.json"), Version: 1}
}

func (u *Updater) lockFile() string { return filepath.Join(u.schedule.Dir, "lock") }

// readJournal returns nil unless there is a readable one of this plugin. Without it, the folder still holds a version that passed a check.
func (u *Updater) readJournal() *journal {
	if j, _ := u.journalFile().Read(); j.Plugin == u.root {
		return j
	}
	return nil
}

func (u *Updater) save(ctx context.Context, j *journal) error {
	return u.journalFile().Update(context.WithoutCancel(ctx), func(stored *journal, _ bool) error {
		*stored = *j
		return nil
	})
}

// begin writes a step down before it is taken.
func (u *Updater) begin(ctx context.Context, j *journal, step Step) error {
	j.Steps = append(j.Steps, entry{time.Now(), step})
	err := u.save(ctx, j)
	if err == nil && u.Progress != nil {
		u.Progress(step)
	}
	return err
}

// stillBroken is true after a rollback that did not work, until the user has put another version in place.
func (u *Updater) stillBroken(j *journal) bool {
	return j.Outcome.needsRepair() && versionAt(u.root) == j.To
}

// unsettled describes an update that has not come to rest, which no later check may hide.
func (u *Updater) unsettled(j *journal) *Result {
	if u.stillBroken(j) {
		return &j.Result
	}
	if j.Outcome != "" {
		return nil
	}
	result := j.with(Running, "%s is replacing %s", j.To, j.From)
	if unlock, _ := safefile.TryLock(u.lockFile()); unlock != nil {
		unlock()
		result = j.with(Interrupted, "the update from %s to %s was cut short; guardian update apply takes it up", j.From, j.To)
	}
	result.Time = j.Time
	return &result
}
