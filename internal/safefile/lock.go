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
	if unlock, err := TryLock(path); unlock != nil || err != nil {
		return unlock, err
	}
	lock := flock.New(path, flock.SetPermissions(PrivateFile))
	release := func() { _ = lock.Unlock() }
	// Waiting in the kernel, unlike polling, costs nothing when many hooks queue up.
	taken := make(chan error, 1)
	go func() { taken <- lock.Lock() }()
	select {
	case err := <-taken:
		return release, err
	case <-ctx.Done():
		go func() {
			if <-taken == nil {
				release()
			}
		}()
		return nil, fmt.Errorf("%s: still locked by another process: %w", path, context.Cause(ctx))
	}
}

// TryLock is Lock without the wait. unlock is nil if another process holds the lock.
func TryLock(path string) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), PrivateDir); err != nil {
		return nil, err
	}
	lock := flock.New(path, flock.SetPermissions(PrivateFile))
	if held, err := lock.TryLock(); !held {
		return nil, err
	}
	return func() { _ = lock.Unlock() }, nil
}
