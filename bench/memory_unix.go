//go:build unix

package main

import (
	"os"
	"runtime"
	"syscall"
)

// peakMB is the largest resident size of a process, or of any one that it waited for.
func peakMB(process *os.ProcessState) float64 {
	size := float64(process.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS != "darwin" { // which counts bytes
		size *= 1024
	}
	return size / 1e6
}
