package state

import (
	"os"
	"path/filepath"
	"time"

	"guardrails/internal/safefile"
)

// How long unused state is kept. A session lasts as long as the client lets it be resumed.
const (
	KeepSessions = 30 * 24 * time.Hour
	keepCache    = 7 * 24 * time.Hour
	keepScratch  = 24 * time.Hour
	keepRecords  = 365 * 24 * time.Hour
	pruneEvery   = 24 * time.Hour
)

// Prune removes old sessions, cache entries and leftovers, at most once a day.
func (s Store) Prune() {
	marker := filepath.Join(s.Dir, "pruned")
	if info, err := os.Stat(marker); err == nil && time.Since(info.ModTime()).Abs() < pruneEvery {
		return
	}
	if safefile.Write(marker, nil, safefile.PrivateFile) != nil {
		return
	}
	safefile.RemoveOlder(filepath.Join(s.Dir, "sessions"), KeepSessions)
	safefile.RemoveOlder(s.activeDir(), activeWatched)
	safefile.RemoveOlder(filepath.Join(s.Dir, "cache"), keepCache)
	safefile.RemoveOlder(filepath.Join(s.Dir, "tool-caches"), KeepSessions)
	safefile.RemoveOlder(filepath.Join(s.Dir, "tmp"), keepScratch)
	safefile.RemoveOlder(filepath.Join(s.Dir, "repos"), keepRecords)
}
