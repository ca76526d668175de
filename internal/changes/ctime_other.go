//go:build !linux && !darwin

package changes

import (
	"io/fs"
	"time"
)

// ChangeTime is when a file last changed, as far as this system tells.
func ChangeTime(info fs.FileInfo) time.Time {
	return info.ModTime()
}

func steadyClock() time.Duration { return 0 }
