package safefile

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// Lock takes the exclusive lock at path. The system releases it when the process dies.
func Lock(ctx context.Context, path string) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), PrivateDir); err != nil {
		return nil, err
	}
	lock := flock.New(path, flock.SetPermissions(PrivateFile))
	unlock = func() { _ = lock.Unlock() }
	if held, err := lock.TryLock(); held || err != nil {
		return unlock, err
	}
	// Waiting in the kernel, unlike polling, costs nothing when many hooks queue up.
	taken := make(chan error, 1)
	go func() { taken <- lock.Lock() }()
	select {
	case err := <-taken:
		return unlock, err
	case <-ctx.Done():
		go func() {
			<-taken
			unlock()
		}()
		return nil, fmt.Errorf("%s: still locked by another process: %w", path, context.Cause(ctx))
	}
}
