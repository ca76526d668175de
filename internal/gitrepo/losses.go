package gitrepo

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// Unsaved is a file, or a folder if its path ends in a slash, that no commit holds as it is now.
type Unsaved struct {
	Path               string
	Untracked, Ignored bool
	// Staged and Unstaged are changes to content. A deletion is neither, since undoing it loses nothing.
	Staged, Unstaged bool
	Unmerged         bool
	// Indexed and Changed are the same with deletions.
	Indexed, Changed bool
}

// Unsaved costs one git call. What it leaves out is tracked and clean.
func (r *Repo) Unsaved(ctx context.Context) ([]Unsaved, error) {
	out, err := r.git(ctx, nil, "status", "--porcelain=v1", "-z", "--untracked-files=all", "--ignored=matching",
		"--no-renames", "--ignore-submodules=all")
	var files []Unsaved
	for _, record := range splitZ(out) {
		if len(record) < 4 {
			continue
		}
		code := record[:2]
		file := Unsaved{Path: record[3:], Untracked: code == "??", Ignored: code == "!!"}
		if file.Unmerged = strings.Contains(code, "U") || code == "AA" || code == "DD"; !file.Unmerged {
			file.Staged, file.Unstaged = strings.ContainsAny(code[:1], "MAT"), strings.ContainsAny(code[1:], "MAT")
			file.Indexed, file.Changed = file.Staged || code[0] == 'D', file.Unstaged || code[1] == 'D'
		}
		files = append(files, file)
	}
	return files, err
}

// CommitsLost counts the commits of tips that nothing would reach once some branches are gone.
// kept names revisions that stay in reach besides the other branches, the tags and the remotes.
func (r *Repo) CommitsLost(ctx context.Context, tips, branches, kept []string) (int, error) {
	args := []string{"rev-list", "--count", "--ignore-missing", "--not"}
	for _, branch := range branches {
		args = append(args, "--exclude="+branch)
	}
	args = append(append(args, "--branches", "--tags", "--remotes", "--not", "--end-of-options"), tips...)
	for _, revision := range kept {
		args = append(args, "^"+revision)
	}
	out, err := r.git(ctx, nil, append(args, "--")...)
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(strings.TrimSpace(string(out)))
}

// StashIsUnique reports whether a stash exists and holds anything that the worktree does not.
func (r *Repo) StashIsUnique(ctx context.Context, stash string) bool {
	out, err := r.git(ctx, nil, "log", "-1", "-z", "--format=%P", "--name-only", "--no-renames", "--first-parent", "-m", "--end-of-options", stash, "--")
	records := splitZ([]byte(strings.Replace(string(out), "\x00\n", "\x00", 1)))
	if err != nil || len(records) == 0 {
		return false
	}
	if len(strings.Fields(records[0])) > 2 || len(records) == 1 { // the third parent holds untracked files
		return true
	}
	_, err = r.git(ctx, nil, append([]string{"--literal-pathspecs", "diff", "--quiet", "--no-ext-diff", "--end-of-options", stash, "--"}, records[1:]...)...)
	return err != nil
}

// HasStash reports whether anything is stashed.
func (r *Repo) HasStash(ctx context.Context) bool {
	_, err := r.git(ctx, nil, "rev-parse", "--quiet", "--verify", "refs/stash")
	return err == nil
}

// CurrentBranch is empty on a detached HEAD.
func (r *Repo) CurrentBranch(ctx context.Context) string {
	return r.pointee(ctx, r.GitDir, "HEAD", "refs/heads/")
}

// DefaultBranch is the branch that a remote's HEAD names, if we know it.
func (r *Repo) DefaultBranch(ctx context.Context, remote string) string {
	return r.pointee(ctx, r.CommonDir, "refs/remotes/"+remote+"/HEAD", "refs/remotes/"+remote+"/")
}

// pointee reads a symbolic ref, which is a plain file unless the repository keeps a reftable.
func (r *Repo) pointee(ctx context.Context, dir, ref, prefix string) string {
	data, _ := os.ReadFile(filepath.Join(dir, filepath.FromSlash(ref)))
	if exists(filepath.Join(r.CommonDir, "reftable")) {
		data, _ = r.git(ctx, nil, "symbolic-ref", "--quiet", ref)
	}
	_, name, _ := strings.Cut(strings.TrimSpace(string(data)), prefix)
	return name
}

// Alias returns what a git alias stands for, or "".
func (r *Repo) Alias(ctx context.Context, name string) string {
	out, _ := r.git(ctx, nil, "config", "--get", "alias."+name)
	return strings.TrimSpace(string(out))
}
