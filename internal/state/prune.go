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

// Prune removes old sessions, cache entries and leftovers, at most once a day. It reports whether ages can be trusted.
// After a jump of the clock or a long sleep everything looks old, so what is in use first gets a day to show it.
func (s Store) Prune() (steady bool) {
	marker, jumped := filepath.Join(s.Dir, "pruned"), []byte("jumped")
	var since time.Duration
	if info, err := os.Stat(marker); err == nil {
		if since = time.Since(info.ModTime()).Abs(); since < pruneEvery {
			return info.Size() == 0
		}
	}
	if since > KeepSessions/2 {
		_ = safefile.Write(marker, jumped, safefile.PrivateFile) // otherwise the next start sees the same jump
		return false
	}
	if safefile.Write(marker, nil, safefile.PrivateFile) != nil {
		return true
	}
	safefile.RemoveOlder(filepath.Join(s.Dir, "sessions"), KeepSessions)
	safefile.RemoveOlder(s.activeDir(), activeWatched)
	safefile.RemoveOlder(filepath.Join(s.Dir, "cache"), keepCache)
	safefile.RemoveOlder(filepath.Join(s.Dir, "tool-caches"), KeepSessions)
	safefile.RemoveOlder(filepath.Join(s.Dir, "tmp"), keepScratch)
	safefile.RemoveOlder(filepath.Join(s.Dir, "repos"), keepRecords)
	return true
}
