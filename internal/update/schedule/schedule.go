// Package schedule is the part of updating that the hooks link: whether it is on, starting it, and its word to the user.
package schedule

import (
	"os"
	"os/exec"
	"path/filepath"

	"guardrails/internal/safefile"
	"guardrails/internal/state"
	"guardrails/internal/toolmgr"
)

// Schedule is the folder that holds all state of updating.
type Schedule struct{ Dir string }

// Of returns the user's schedule.
func Of(store state.Store) Schedule { return Schedule{filepath.Join(store.Shared, "update")} }

func (s Schedule) switchFile() string { return filepath.Join(s.Dir, "enabled") }
func (s Schedule) noticeFile() string { return filepath.Join(s.Dir, "notice") }

// Plugin is the folder that updates itself, or "" when updating is off.
func (s Schedule) Plugin() string {
	root, _ := os.ReadFile(s.switchFile())
	return string(root)
}

// Enable turns updating on for a plugin's folder.
func (s Schedule) Enable(root string) error {
	return safefile.Write(s.switchFile(), []byte(root), safefile.PrivateFile)
}

// Disable turns updating off.
func (s Schedule) Disable() error { return os.RemoveAll(s.switchFile()) }

// Start has guardian do what is due, in a process that nobody waits for.
func (s Schedule) Start() error {
	root := s.Plugin()
	if root == "" {
		return nil
	}
	cmd := exec.Command(filepath.Join(root, "bin", "guardian"), "update", "apply", "--scheduled")
	// Not the client's API key.
	cmd.Dir, cmd.Env = s.Dir, toolmgr.Environment(os.Environ(), nil)
	return toolmgr.Detach(cmd)
}

// Tell leaves a line for the next session to show.
func (s Schedule) Tell(notice string) error {
	return safefile.Write(s.noticeFile(), []byte(notice), safefile.PrivateFile)
}

// TakeNotice returns what Tell left, to one caller only.
func (s Schedule) TakeNotice() string {
	notice, err := os.ReadFile(s.noticeFile())
	if err != nil || os.Remove(s.noticeFile()) != nil {
		return ""
	}
	return string(notice)
}

// Workshop is where an update of a plugin's folder is prepared, and where the version that it replaced stays.
// It lies beside the folder, since a rename cannot leave the file system.
func Workshop(root string) string {
	return filepath.Join(filepath.Dir(root), "."+filepath.Base(root)+".update")
}
