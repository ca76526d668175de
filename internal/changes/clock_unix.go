//go:build linux || darwin

package changes

import (
	"time"

	"golang.org/x/sys/unix"
)

// steadyClock is the same in every process, and is never set. It is 0 where there is none.
func steadyClock() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &now)
	return time.Duration(now.Nano())
}
