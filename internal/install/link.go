package install

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"guardrails/internal/safefile"
)

// DefaultBinDir is where the commands are linked unless the user names a folder.
func DefaultBinDir(home string) string {
	return filepath.Join(home, ".local", "bin")
}

// Commands are the launchers in bin.
var Commands = []string{"guardian", "guardian-desktop", "guardrails"}

// Link puts each command into binDir as a symlink to its launcher. Another program's file stays.
func (i Installer) Link(binDir string) error {
	if err := os.MkdirAll(binDir, 0o755); err != nil {
		return err
	}
	onPath := slices.ContainsFunc(filepath.SplitList(os.Getenv("PATH")), func(dir string) bool {
		return filepath.IsAbs(dir) && safefile.Resolve(dir) == safefile.Resolve(binDir)
	})
	for _, name := range Commands {
		link, target := filepath.Join(binDir, name), filepath.Join(filepath.Dir(i.Launcher), name)
		if isOurLink(link) {
			if err := os.Remove(link); err != nil {
				return err
			}
		}
		switch err := os.Symlink(target, link); {
		case errors.Is(err, fs.ErrExist):
			i.say("left %s alone: it is not ours\nhint: choose another folder with --bin-dir", link)
		case err != nil:
			return err
		default:
			i.say("linked %s to %s", link, target)
			if found, err := exec.LookPath(name); onPath && err == nil && safefile.Resolve(found) != safefile.Resolve(link) {
				i.say("%s comes first on your PATH and hides %s", found, link)
			}
		}
	}
	if !onPath {
		i.say("%s is not on your PATH\nhint: add this to your shell's profile: export PATH=%s:\"$PATH\"", binDir, shellQuote(binDir))
	}
	return nil
}

// Unlink removes the links that Link made, from this copy of the plugin or another.
func (i Installer) Unlink(binDir string) error {
	for _, name := range Commands {
		if link := filepath.Join(binDir, name); isOurLink(link) {
			if err := os.Remove(link); err != nil {
				return err
			}
			i.say("removed %s", link)
		}
	}
	return nil
}

// isOurLink also knows a link whose copy of the plugin has been moved or deleted.
func isOurLink(link string) bool {
	target, err := os.Readlink(link)
	if err != nil || filepath.Base(target) != filepath.Base(link) || filepath.Base(filepath.Dir(target)) != "bin" {
		return false
	}
	_, err = os.Stat(link)
	return isLauncher(target) || errors.Is(err, fs.ErrNotExist)
}
