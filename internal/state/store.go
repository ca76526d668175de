// Package state keeps what outlives one hook: sessions, repository records, the check cache and the run log.
package state

import (
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path/filepath"
	"time"

	"guardrails/internal/safefile"
)

// Store is a state folder.
type Store struct {
	Dir string
	// Shared is the same for every client and install. It holds the managed tools, what the user
	// trusts, and the way to every other Dir.
	Shared string
}

// Open returns the store of a hook: the plugin's data folder if the client gives one.
func Open(home string, getenv func(string) string) Store {
	shared := filepath.Join(home, ".local", "share", "guardrails")
	if dir := getenv("CLAUDE_PLUGIN_DATA"); filepath.IsAbs(dir) {
		return Store{Dir: dir, Shared: shared}
	}
	return Store{Dir: shared, Shared: shared}
}

// announce leaves the way to Dir in Shared, since shell calls and the status line are not told of it.
func (s Store) announce() error {
	if s.Dir == s.Shared {
		return nil
	}
	path := filepath.Join(s.Shared, "locations", digest(s.Dir))
	if _, err := os.Stat(path); err == nil {
		return nil
	}
	return safefile.Write(path, []byte(s.Dir), safefile.PrivateFile)
}

// Dirs lists every state folder that is in use on this machine, s.Dir first.
func (s Store) Dirs() []string {
	dirs := []string{s.Dir}
	if s.Dir != s.Shared {
		dirs = append(dirs, s.Shared)
	}
	locations, _ := os.ReadDir(filepath.Join(s.Shared, "locations"))
	for _, location := range locations {
		dir, err := os.ReadFile(filepath.Join(s.Shared, "locations", location.Name()))
		if err == nil && string(dir) != s.Dir && digest(string(dir)) == location.Name() {
			dirs = append(dirs, string(dir))
		}
	}
	return dirs
}

// OfSession returns the store in which hooks keep a session.
func (s Store) OfSession(id string) (Store, bool) {
	return s.newest(func(candidate Store) string { return candidate.session(id).Path })
}

// OfRepo returns the store in which a repository was last recorded.
func (s Store) OfRepo(root string) Store {
	found, _ := s.newest(func(candidate Store) string { return candidate.repo(root).Path })
	return found
}

func (s Store) newest(fileIn func(Store) string) (Store, bool) {
	found, latest := s, time.Time{}
	for _, dir := range s.Dirs() {
		candidate := Store{Dir: dir, Shared: s.Shared}
		if info, err := os.Stat(fileIn(candidate)); err == nil && info.ModTime().After(latest) {
			found, latest = candidate, info.ModTime()
		}
	}
	return found, !latest.IsZero()
}

// ToolsDir holds the managed tools.
func (s Store) ToolsDir() string { return filepath.Join(s.Shared, "tools") }

// ScratchDir is for a repository's temporary trees. Its path is stable, which lets compilers reuse their caches.
func (s Store) ScratchDir(root string) string { return filepath.Join(s.Dir, "tmp", digest(root)) }

// ToolCacheDir is where tools keep their caches for a worktree, which they would otherwise write into it.
func (s Store) ToolCacheDir(root string) string {
	return filepath.Join(s.Dir, "tool-caches", digest(root))
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:8])
}
