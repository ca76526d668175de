package gitrepo

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Worktrees returns the roots of all worktrees that exist, this one first. It starts no process.
func (r *Repo) Worktrees() []string {
	candidates := []string{filepath.Dir(r.CommonDir)}
	linked, _ := os.ReadDir(filepath.Join(r.CommonDir, "worktrees"))
	for _, entry := range linked {
		if dotGit := followPointer(filepath.Join(r.CommonDir, "worktrees", entry.Name(), "gitdir"), ""); dotGit != "" {
			candidates = append(candidates, filepath.Dir(dotGit))
		}
	}
	roots := []string{r.Root}
	for _, root := range candidates {
		if other := Find(root); other != nil && other.Root == root && other.CommonDir == r.CommonDir && !slices.Contains(roots, root) {
			roots = append(roots, root)
		}
	}
	return roots
}

// HooksDir is the folder in which git looks for hooks.
func (r *Repo) HooksDir(ctx context.Context) (string, error) {
	out, err := r.git(ctx, nil, "rev-parse", "--git-path", "hooks")
	dir := strings.TrimSuffix(string(out), "\n")
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(r.Root, dir)
	}
	return dir, err
}
