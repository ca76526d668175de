package state

import (
	"os"
	"path/filepath"
	"strings"

	"guardrails/internal/safefile"
)

func unrecordedPrefix(agent string) string { return "unrecorded-" + digest(agent) + "-" }

// MarkUnrecorded notes that an agent may have changed more than the journals know, until recorded is called.
// The mark is an empty file, which outlasts a kill and fits on a full disk.
func (s Store) MarkUnrecorded(session, agent, call string) (recorded func()) {
	path := filepath.Join(s.SessionDir(session), unrecordedPrefix(agent)+digest(call))
	_ = os.WriteFile(path, nil, safefile.PrivateFile) // where not even this can be written, the turn cannot be recorded as passed
	return func() { _ = os.Remove(path) }
}

// Unrecorded reports whether any of an agent's marks is left. forget removes them.
func (s Store) Unrecorded(session, agent string) (found bool, forget func()) {
	var marks []string
	entries, _ := os.ReadDir(s.SessionDir(session))
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), unrecordedPrefix(agent)) {
			marks = append(marks, filepath.Join(s.SessionDir(session), entry.Name()))
		}
	}
	return len(marks) > 0, func() {
		for _, mark := range marks {
			_ = os.Remove(mark) // one that stays is only told again
		}
	}
}
