package state

import (
	"encoding/json"
	"os"
	"path/filepath"
	"time"

	"guardrails/internal/liveness"
	"guardrails/internal/safefile"
)

// A session that is killed says no goodbye. These bound the time since its last prompt.
const (
	activeUnwatched = 24 * time.Hour
	activeWatched   = 7 * 24 * time.Hour // process ids are reused
)

type activeSession struct {
	safefile.Versioned
	Process liveness.Process `json:"process,omitzero"`
}

func (s Store) activeDir() string { return filepath.Join(s.Shared, "active") }

// MarkActive counts a session as running, whatever its client and repository.
func (s Store) MarkActive(session string, client liveness.Process) error {
	data, _ := json.Marshal(activeSession{safefile.Versioned{Version: 1}, client}) // numbers and strings always encode
	return safefile.Write(filepath.Join(s.activeDir(), digest(session)), data, safefile.PrivateFile)
}

// MarkEnded undoes MarkActive.
func (s Store) MarkEnded(session string) {
	_ = os.Remove(filepath.Join(s.activeDir(), digest(session))) // a mark that stays lapses
}

// ActiveSessions counts the user's sessions that still run. A mark that cannot be read counts until it lapses.
func (s Store) ActiveSessions() (count int) {
	marks, _ := os.ReadDir(s.activeDir())
	for _, mark := range marks {
		info, err := mark.Info()
		if err != nil {
			continue
		}
		session, _ := safefile.Document[activeSession, *activeSession]{Path: filepath.Join(s.activeDir(), mark.Name()), Version: 1}.Read()
		alive, known := session.Process.Alive()
		if silence := time.Since(info.ModTime()).Abs(); alive && silence < activeWatched || !known && silence < activeUnwatched {
			count++
		}
	}
	return count
}
