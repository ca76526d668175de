package state

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"time"

	"guardrails/internal/safefile"
)

// cached is one entry. Its key is a hash of everything that the result depends on, so it is never stale.
type cached[T any] struct {
	safefile.Versioned
	Result *T `json:"result"`
}

const cacheVersion = 1

func (s Store) cachePath(key string) string {
	return filepath.Join(s.Dir, "cache", key+".json")
}

// Recall returns a cached result. An unreadable entry is a miss.
func Recall[T any](s Store, key string) (result T, found bool) {
	path := s.cachePath(key)
	entry, err := safefile.Document[cached[T], *cached[T]]{Path: path, Version: cacheVersion}.Read()
	if err != nil || entry.Result == nil {
		return result, false
	}
	_ = os.Chtimes(path, time.Time{}, time.Now()) // pruning goes by last use
	return *entry.Result, true
}

// Remember caches a result. Failing to costs only time.
func Remember[T any](s Store, key string, result T) {
	if data, err := json.Marshal(cached[T]{safefile.Versioned{Version: cacheVersion}, &result}); err == nil {
		_ = safefile.Write(s.cachePath(key), data, safefile.PrivateFile)
	}
}

// LockResult is held while a result is worked out, so that two processes need not both do it.
func (s Store) LockResult(ctx context.Context, key string) (unlock func(), err error) {
	return safefile.Lock(ctx, s.cachePath(key)+".lock")
}

// Mark records that some work, named by a key like those of results, has been done.
func (s Store) Mark(key string) { Remember(s, key+"-done", true) }

// Marked reports whether Mark was called.
func (s Store) Marked(key string) bool {
	_, found := Recall[bool](s, key+"-done")
	return found
}
