package changes

import (
	"context"
	"slices"
	"time"
)

// Call is a tool call that may write, from before it runs until it has ended.
type Call struct {
	ID    string `json:"id"`
	Agent Agent  `json:"agent"`
	// Command is a short, masked form of the command, and empty for an edit tool.
	Command string `json:"command,omitempty"`
	// Named lists the files that the call is predicted to write or delete, from the root.
	Named []string `json:"named,omitempty"`
	// Generated lists those that a tool is predicted to write. They are the call's, but not the agent's own words.
	Generated []string `json:"generated,omitempty"`
	// Predicted holds the Digest of what the call should leave in a named file, where that is known.
	Predicted map[string]string `json:"predicted,omitempty"`
	// Unreported marks a call whose end the client does not announce, such as a skill's inline command.
	Unreported bool `json:"unreported,omitempty"`
	// Squashes marks git merge --squash, which brings files in and leaves no trace in HEAD.
	Squashes bool `json:"squashes,omitempty"`
	// Asked is set when the user is asked about the call, so that its having run means approval.
	Asked bool `json:"asked,omitempty"`

	Started time.Time          `json:"started"`
	Steady  time.Duration      `json:"steady,omitempty"` // the start on a clock that nobody sets
	Task    string             `json:"task,omitempty"`   // set once it runs on in the background
	Before  map[string]version `json:"before,omitempty"` // of the named files, where git status is not used
	Changed []string           `json:"changed,omitempty"`

	// ranSince and abandoned narrow what an ending call answers for.
	ranSince  time.Time
	abandoned bool
}

// A call whose session died is dropped after this long.
const (
	foregroundLifetime = time.Hour
	backgroundLifetime = 24 * time.Hour
)

// scans reports whether the call's changes are found by git status, not by looking at the named files.
func (u *update) scans(call *Call) bool {
	return call.Command != "" && u.Repo != nil
}

// Begin opens a call and saves what it may overwrite. It returns the journal's ID.
func (j *Journal) Begin(ctx context.Context, call Call) (id string, err error) {
	err = j.update(ctx, func(u *update) error {
		id = u.ID
		u.Calls = slices.DeleteFunc(u.Calls, func(open *Call) bool {
			age := time.Since(open.Started)
			return open.ID == call.ID && open.Agent == call.Agent ||
				age > backgroundLifetime || age > foregroundLifetime && open.Task == ""
		})
		// What has changed so far belongs to the commands that were open so far.
		if u.scans(&call) || slices.ContainsFunc(u.Calls, u.scans) {
			if err := u.observe(ctx); err != nil {
				return err
			}
		}
		call.Started, call.Named = time.Now(), slices.Compact(slices.Sorted(slices.Values(call.Named)))
		if call.Steady = steadyClock(); !u.scans(&call) {
			call.Before = map[string]version{}
			for _, path := range call.Named {
				before, err := u.look(path, sighting{})
				if err != nil {
					return err
				}
				call.Before[path] = before.Version
			}
		}
		u.Calls = append(u.Calls, &call)
		return nil
	})
	return id, err
}

// Ending is what the client says of a call that has returned.
type Ending struct {
	Call Call // as it would have been begun
	// Failed edits changed nothing. Failed commands may have.
	Failed bool
	// RanSince is a moment before the tool really started, or zero. Earlier changes were made during the permission prompt.
	RanSince time.Time
	// Task keeps the call open, as that background task.
	Task string
	// Begun is set if Begin saw the call, though the journal may have given up on it since.
	Begun bool
	// Original is the edited file's earlier content, for a call that Begin never saw.
	Original []byte
	Created  bool
}

// Ended is what a call changed.
type Ended struct {
	JournalID string
	Files     []Change
	// Integrating is set while a merge or rebase is open.
	Integrating bool
}

// End closes a call and returns the files that it changed.
func (j *Journal) End(ctx context.Context, ending Ending) (ended Ended, err error) {
	err = j.update(ctx, func(u *update) error {
		ended.JournalID = u.ID
		at := slices.IndexFunc(u.Calls, func(open *Call) bool {
			return open.ID == ending.Call.ID && open.Agent == ending.Call.Agent
		})
		var call *Call
		var err error
		if at >= 0 {
			call = u.Calls[at]
		} else if ending.Begun && u.scans(&ending.Call) && u.Seen.Head != "" { // it waited long for permission, or the machine slept
			call, at = &ending.Call, len(u.Calls)
			slices.Sort(call.Named)
			u.Calls = append(u.Calls, call)
		} else if call, err = u.reconstruct(ctx, ending); err != nil {
			return err
		}
		switch {
		case at >= 0 && u.scans(call):
			if !call.clockJumped() {
				call.ranSince = ending.RanSince
			}
			err = u.observe(ctx)
		case !ending.Failed || call.Command != "":
			err = u.compareNamed(ctx, call)
		}
		if err != nil {
			return err
		}
		ended.Files, ended.Integrating = u.close(call, ending), u.integrating()
		return nil
	})
	return ended, err
}

// clockJumped reports whether the time of day has been set since the call began, so that files' times tell nothing.
func (c *Call) clockJumped() bool {
	return c.Steady != 0 && (time.Since(c.Started)-(steadyClock()-c.Steady)).Abs() > settleTime
}

// reconstruct stands in for a Begin that never happened, as when the plugin is loaded in mid-call.
func (u *update) reconstruct(ctx context.Context, ending Ending) (*Call, error) {
	call := ending.Call
	slices.Sort(call.Named)
	call.Before = map[string]version{}
	var err error
	if u.Repo != nil {
		var head string
		if head, err = u.Repo.Commit(ctx, "HEAD"); err == nil {
			call.Before, err = u.committed(ctx, head, call.Named)
		}
	}
	for _, path := range call.Named {
		if e := u.files(call.Agent.main())[path]; e != nil {
			call.Before[path] = e.Now.Version
		} else if ending.Created {
			call.Before[path] = absent
		} else if ending.Original != nil && err == nil && !u.IsSecret(path) {
			call.Before[path], err = u.saveLikeDisk(path, ending.Original, 0)
		}
	}
	return &call, err
}

func (u *update) compareNamed(ctx context.Context, call *Call) error {
	for _, path := range call.Named {
		now, err := u.look(path, sighting{})
		if err != nil {
			return err
		}
		if now.Version == call.Before[path] {
			continue
		}
		t := transition{path: path, from: call.Before[path], to: now}
		if u.integrating() || u.Seen.Dirty[path].Unmerged {
			if t, err = u.resolution(ctx, t); err != nil {
				return err
			}
		}
		u.record(ctx, call.Agent, t, true, call.Command)
		call.Changed = append(call.Changed, path)
		u.Seen.Dirty[path] = now // so that no open command is blamed for it
	}
	return nil
}

// close takes a call off the open list, unless it goes on in the background, and returns its changes so far.
func (u *update) close(call *Call, ending Ending) []Change {
	var changed []Change
	for _, path := range slices.Compact(slices.Sorted(slices.Values(call.Changed))) {
		e := u.files(call.Agent)[path]
		if e == nil { // a gate has passed it since
			continue
		}
		if call.Asked {
			for _, account := range u.accountsOf(call.Agent) {
				if approved := account.Files[path]; approved != nil {
					approved.Accepted = approved.Now.Version
				}
			}
		}
		change := u.change(path, e)
		_, dirty := u.Seen.Dirty[path]
		change.Named, change.Committed = call.names(path), !dirty
		// A file that is not what the command alone would leave has been saved by someone else too.
		if predicted, known := call.Predicted[path]; known && call.Command != "" && e.Now.Version.saved() {
			change.Named = predicted == string(e.Now.Version[1:])
		}
		changed = append(changed, change)
	}
	if call.Task, call.Changed = ending.Task, nil; call.Task == "" {
		u.Calls = slices.DeleteFunc(u.Calls, func(open *Call) bool { return open == call })
	}
	return changed
}

func (c *Call) names(path string) bool {
	_, found := slices.BinarySearch(c.Named, path)
	return found
}

// CloseCalls ends the open calls for which over is true. A background command has then finished. Any other
// call never reported back, most likely because it was refused, so it answers only for the files that it names,
// and an edit only for those that hold just what it would have written.
func (j *Journal) CloseCalls(ctx context.Context, over func(call *Call) bool) error {
	if data, err := j.document().Read(); err == nil && !slices.ContainsFunc(data.Calls, over) {
		return nil
	}
	return j.update(ctx, func(u *update) error {
		closing, scan := map[*Call]bool{}, false
		for _, call := range u.Calls {
			if over(call) {
				closing[call], call.abandoned = true, call.Task == "" && !call.Unreported
				scan = scan || u.scans(call) && (!call.abandoned || len(call.Named)+len(call.Generated) > 0 && !call.Asked)
			}
		}
		if scan {
			if err := u.observe(ctx); err != nil {
				return err
			}
		}
		for call := range closing {
			if call.Command == "" {
				call.Named = slices.DeleteFunc(call.Named, func(path string) bool {
					now, _ := u.look(path, sighting{})
					return !now.Version.saved() || call.Predicted[path] != string(now.Version[1:])
				})
				if err := u.compareNamed(ctx, call); err != nil {
					return err
				}
			}
			call.Asked = call.Asked && call.Task != ""
			u.close(call, Ending{})
		}
		return nil
	})
}
