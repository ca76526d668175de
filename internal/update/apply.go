package update

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"guardrails/internal/safefile"
	"guardrails/internal/update/schedule"
)

// Apply settles an update that was cut short, or else installs the newest compatible version.
func (u *Updater) Apply(ctx context.Context) (Result, error) { return u.apply(ctx, false) }

// ApplyScheduled is Apply as sessions start it. It does only what is due, and leaves the next session word of a change or a failure.
func (u *Updater) ApplyScheduled(ctx context.Context) error {
	if u.schedule.Plugin() != u.root {
		return nil
	}
	result, err := u.apply(ctx, true)
	switch result.Outcome {
	case Updated, CheckFailed, JournalFailed, RolledBack, RollbackRequired, RollbackFailed:
		return errors.Join(err, u.schedule.Tell("update: "+result.String()))
	default:
		if err != nil {
			err = errors.Join(err, u.schedule.Tell("update: "+err.Error()))
		}
		return err
	}
}

// apply returns no outcome when it is scheduled and nothing is due.
func (u *Updater) apply(ctx context.Context, scheduled bool) (Result, error) {
	if _, err := u.configured(); err != nil {
		return Result{}, err
	}
	unlock, err := safefile.TryLock(u.lockFile())
	if unlock == nil {
		return Result{From: versionAt(u.root)}.with(Deferred, "another update is running"), err
	}
	defer unlock()
	last := u.readJournal()
	if last != nil && (last.Outcome == "" || u.stillBroken(last)) {
		if result, err := u.finish(ctx, last, u.resume(ctx, last)); err != nil || result.Outcome != JournalFailed {
			return result, err
		}
		last = nil
	}
	r, err := u.configured()
	if err != nil || scheduled && !u.due(r, last) {
		return Result{}, err
	}
	result, offer, err := u.ask(ctx, r)
	switch {
	case err != nil || scheduled && failedBefore(last, result.To):
		return Result{}, err
	case result.Outcome == CheckFailed && !scheduled:
		result.Outcome = JournalFailed
	case result.Outcome == Available && u.store.ActiveSessions() > 0:
		result = u.deferred(result)
	case result.Outcome == Available:
		j := &journal{Result: result.with("", ""), Plugin: u.root, Spare: filepath.Join(schedule.Workshop(u.root), "spare")}
		return u.finish(ctx, j, u.install(ctx, j, offer))
	}
	return u.keep(ctx, result)
}

// due keeps sessions from asking the source more than once a day, unless it was out of reach or a version waits.
func (u *Updater) due(r *record, last *journal) bool {
	if r.Last != nil && r.Last.Outcome == CheckFailed && recent(r.Last.Time) {
		return false
	}
	waiting, _ := choose(versionAt(u.root), r.Offered)
	return !recent(r.Checked) || waiting != "" && !failedBefore(last, waiting) && u.store.ActiveSessions() == 0
}

// failedBefore is for good if the version was unhealthy, and for a day if it did not arrive.
func failedBefore(last *journal, version string) bool {
	return last != nil && last.To == version &&
		(last.Outcome == RolledBack || last.Outcome.needsRepair() || last.Outcome == JournalFailed && recent(last.Time))
}

func (u *Updater) deferred(versions Result) Result {
	return versions.with(Deferred, "%s waits until no session is active; %s stays", versions.To, versions.From)
}

func (u *Updater) health(ctx context.Context, root, version string) error {
	return checkHealth(ctx, root, version, filepath.Join(schedule.Workshop(u.root), "home"))
}

// install tries the new version before the switch as well as after, so that a kill between them leaves one that works.
func (u *Updater) install(ctx context.Context, j *journal, offer release) Result {
	notInstalled := func(err error) Result { return j.with(JournalFailed, "%v; %s stays", err, j.From) }
	if err := u.prepare(ctx, j, offer); err != nil {
		return notInstalled(err)
	}
	if err := u.begin(ctx, j, Try); err != nil {
		return notInstalled(err)
	}
	if err := u.health(ctx, j.Spare, j.To); ctx.Err() != nil {
		return notInstalled(context.Cause(ctx))
	} else if err != nil {
		return j.with(RolledBack, "%s failed its health check before the switch (%v); %s stays", j.To, err, j.From)
	}
	if err := u.begin(ctx, j, Switch); err != nil {
		return notInstalled(err)
	}
	if u.store.ActiveSessions() > 0 { // one may have started during the download
		return u.deferred(j.Result)
	}
	if err := exchange(j.Spare, u.root); err != nil {
		return notInstalled(fmt.Errorf("exchanging %s and %s: %w", j.Spare, u.root, err))
	}
	return u.confirm(ctx, j)
}

// prepare leaves the verified release in the spare folder.
func (u *Updater) prepare(ctx context.Context, j *journal, offer release) error {
	workshop := schedule.Workshop(u.root)
	info, err := os.Stat(u.root)
	if err != nil {
		return err
	}
	if err := errors.Join(refuseForeign(u.root), u.begin(ctx, j, Download)); err != nil {
		return err
	}
	if err := errors.Join(os.RemoveAll(workshop), os.Mkdir(workshop, safefile.PrivateDir), os.Mkdir(j.Spare, info.Mode().Perm())); err != nil {
		return err
	}
	path := filepath.Join(workshop, "download")
	defer func() { _ = os.Remove(path) }()
	if err := offer.source.download(ctx, j.To, offer.sum, path); err != nil {
		return err
	}
	if err := u.begin(ctx, j, Unpack); err != nil {
		return err
	}
	archive, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = archive.Close() }()
	if err := unpack(archive, j.Spare); err != nil {
		return fmt.Errorf("the archive: %w", err)
	}
	if got := versionAt(j.Spare); got != j.To {
		return fmt.Errorf("the archive is named %s, and holds the version %.40q", j.To, got)
	}
	return nil
}

// confirm checks the new version in its place, and puts the previous one back if it fails. Neither an interrupt
// nor a journal that cannot be written stops it: the folder's manifest tells resume what has happened.
func (u *Updater) confirm(ctx context.Context, j *journal) Result {
	ctx = context.WithoutCancel(ctx)
	_ = u.begin(ctx, j, Confirm)
	fault := u.health(ctx, u.root, j.To)
	if fault == nil {
		return j.with(Updated, "%s has replaced %s", j.To, j.From)
	}
	cause := fmt.Sprintf("%s failed its health check (%v)", j.To, fault)
	if versionAt(j.Spare) != j.From {
		return u.broken(j, RollbackRequired, cause+", and "+j.Spare+" no longer holds the previous version")
	}
	_ = u.begin(ctx, j, RollBack)
	if err := exchange(j.Spare, u.root); err != nil {
		return u.broken(j, RollbackFailed, fmt.Sprintf("%s, and %s could not be put back (%v)", cause, j.Spare, err))
	}
	return u.confirmRollback(ctx, j, cause)
}

func (u *Updater) confirmRollback(ctx context.Context, j *journal, cause string) Result {
	if err := u.health(context.WithoutCancel(ctx), u.root, j.From); err != nil {
		return u.broken(j, RollbackFailed, fmt.Sprintf("%s, and so did %s once it was back (%v)", cause, j.From, err))
	}
	return j.with(RolledBack, "%s; %s is back", cause, j.From)
}

func (u *Updater) broken(j *journal, outcome Outcome, cause string) Result {
	return j.with(outcome, "%s; install %s again, and see %s", cause, j.From, u.journalFile().Path)
}

// resume goes by the version that is in the folder, since the journal cannot say whether its last step was taken.
func (u *Updater) resume(ctx context.Context, j *journal) Result {
	switch installed := versionAt(u.root); {
	case installed == j.To && j.reached(Switch):
		return u.confirm(ctx, j)
	case installed == j.From && j.reached(RollBack):
		return u.confirmRollback(ctx, j, j.To+" failed its health check")
	default:
		return j.with(JournalFailed, "the update to %s was cut short; %s stays", j.To, installed)
	}
}

// finish closes the journal, and drops a spare copy that nobody will want.
func (u *Updater) finish(ctx context.Context, j *journal, result Result) (Result, error) {
	_ = u.begin(ctx, j, Finish) // a failure is met again below
	if j.reached(Download) && result.Outcome != Updated && !result.Outcome.needsRepair() {
		_ = os.RemoveAll(schedule.Workshop(u.root)) // the next update tries again
	}
	j.Result = result
	_, err := u.keep(ctx, result)
	return result, errors.Join(err, u.save(ctx, j))
}
