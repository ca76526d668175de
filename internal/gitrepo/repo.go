// Package gitrepo is the only package that talks to git. It never changes a tree, an index or a ref.
package gitrepo

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"guardrails/internal/safefile"
)

// Repo is one worktree. Its paths are absolute, with symlinks resolved.
type Repo struct {
	Root      string
	GitDir    string // this worktree's own
	CommonDir string // shared by all worktrees
}

// Find returns the worktree that holds path, or nil. It starts no process, since every hook calls it.
func Find(path string) *Repo {
	for dir := safefile.Resolve(path); ; dir = filepath.Dir(dir) {
		if gitDir := gitDirOf(dir); gitDir != "" {
			repo := &Repo{Root: dir, GitDir: gitDir, CommonDir: gitDir}
			if common := followPointer(filepath.Join(gitDir, "commondir"), ""); common != "" {
				repo.CommonDir = common
			}
			return repo
		}
		if dir == filepath.Dir(dir) {
			return nil
		}
	}
}

func gitDirOf(dir string) string {
	gitDir := filepath.Join(dir, ".git")
	info, err := os.Stat(gitDir)
	if err != nil {
		return ""
	}
	if !info.IsDir() {
		gitDir = followPointer(gitDir, "gitdir: ")
	}
	if gitDir == "" || !exists(filepath.Join(gitDir, "HEAD")) {
		return ""
	}
	return gitDir
}

// followPointer reads a file that holds one path, absolute or relative to the file's folder.
func followPointer(file, prefix string) string {
	data, err := os.ReadFile(file)
	target, found := strings.CutPrefix(strings.TrimRight(string(data), "\r\n"), prefix)
	if err != nil || !found {
		return ""
	}
	if !filepath.IsAbs(target) {
		target = filepath.Join(filepath.Dir(file), target)
	}
	return safefile.Resolve(target)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// Installed reports whether there is a git to run.
var Installed = sync.OnceValue(func() bool {
	_, err := exec.LookPath("git")
	return err == nil
})

// Rel returns a resolved absolute path as git names it, and whether it lies in the worktree.
func (r *Repo) Rel(path string) (string, bool) {
	rel, err := filepath.Rel(r.Root, path)
	return filepath.ToSlash(rel), err == nil && filepath.IsLocal(rel)
}

// Abs is the inverse of Rel.
func (r *Repo) Abs(rel string) string {
	return filepath.Join(r.Root, filepath.FromSlash(rel))
}

// git runs a command at the root and returns its output, which is valid on exit errors too.
func (r *Repo) git(ctx context.Context, stdin []byte, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir = r.Root
	// Without optional locks, status leaves the index alone and cannot fail the user's own git command.
	cmd.Env = append(slices.DeleteFunc(os.Environ(), redirectsGit), "GIT_OPTIONAL_LOCKS=0", "LC_ALL=C")
	cmd.WaitDelay = time.Second
	if stdin != nil {
		cmd.Stdin = bytes.NewReader(stdin)
	}
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		cause, _, _ := strings.Cut(strings.TrimSpace(stderr.String()), "\n")
		return out, fmt.Errorf("%s: %w", strings.TrimSpace("git "+args[0]+" "+cause), err)
	}
	return out, nil
}

func redirectsGit(variable string) bool {
	name, _, _ := strings.Cut(variable, "=")
	return name == "GIT_DIR" || name == "GIT_WORK_TREE" || name == "GIT_COMMON_DIR"
}

// splitZ splits the output of a -z command.
func splitZ(out []byte) []string {
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == 0 })
}
