// Package safefile changes files so that a kill at any moment leaves the old or the new content.
package safefile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Modes for everything that Guardrails stores: readable by the owner only.
const (
	PrivateFile fs.FileMode = 0o600
	PrivateDir  fs.FileMode = 0o700
)

// TempPrefix starts the name of a file that Write has not renamed yet.
const TempPrefix = ".guardrails-tmp-"

// Write replaces path through a rename, creating private parent folders as needed.
func Write(path string, data []byte, mode fs.FileMode) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, PrivateDir); err != nil {
		return err
	}
	temp, err := os.CreateTemp(dir, TempPrefix+"*")
	if err != nil {
		return err
	}
	_, err = temp.Write(data)
	if err = errors.Join(err, temp.Chmod(mode), temp.Close()); err == nil {
		err = os.Rename(temp.Name(), path)
	}
	if err != nil {
		_ = os.Remove(temp.Name())
	}
	return err
}

// Resolve follows the symlinks in an absolute path whose last parts need not exist.
func Resolve(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	parent := filepath.Dir(path)
	if parent == path {
		return path
	}
	return filepath.Join(Resolve(parent), filepath.Base(path))
}

// WriteInTree is Write for a file of the user's: it keeps the mode, and new files and folders are not private.
func WriteInTree(path string, data []byte) error {
	mode := fs.FileMode(0o644)
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return Write(path, data, mode)
}
