//go:build unix

package liveness

import (
	"errors"
	"syscall"
)

// probe avoids os.FindProcess, which on Linux first starts a process to test the kernel.
func probe(id int) (alive, known bool) {
	return !errors.Is(syscall.Kill(id, 0), syscall.ESRCH), true
}
