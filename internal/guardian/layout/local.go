package layout

import (
	"fmt"
	"os"
	"path/filepath"

	"guardrails/internal/safefile"
)

// LocalFile prepares the place of a file that is not for committing. Its folder hides itself from git.
func LocalFile(root, rel string) (string, error) {
	file, err := Confine(root, rel)
	if err != nil {
		return "", err
	}
	// Through a symlink, a repository could have us replace any file in it.
	if info, err := os.Lstat(filepath.Join(root, rel)); err == nil && !info.Mode().IsRegular() {
		return "", fmt.Errorf("%s: is not a plain file\nhint: remove it", rel)
	}
	ignore := filepath.Join(filepath.Dir(file), ".gitignore")
	if _, err := os.Lstat(ignore); err == nil {
		return file, nil
	}
	return file, safefile.Write(ignore, []byte("*\n"), 0o644)
}
