package safefile

import (
	"os"
	"path/filepath"
	"time"
)

// RemoveOlder removes the old entries of a folder, by their own times. A folder's changes with every rename into it.
func RemoveOlder(dir string, keep time.Duration) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > keep {
			_ = os.RemoveAll(filepath.Join(dir, entry.Name()))
		}
	}
}
