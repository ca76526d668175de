//go:build unix

package main

import (
	"os"
	"runtime"
	"syscall"
)

// peakMB is the largest resident size of a process, or of any one that it waited for.
// Linux starts a child at its parent's, so no figure is below the benchmark's own 30 to 50 MB.
func peakMB(process *os.ProcessState) float64 {
	size := float64(process.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS != "darwin" { // which counts bytes
		size *= 1024
	}
	return size / 1e6
}
