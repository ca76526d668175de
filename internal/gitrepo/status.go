package gitrepo

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Status is how the worktree differs from HEAD.
type Status struct {
	Head   string // empty before the first commit
	Branch string // empty on a detached HEAD
	Dirty  []DirtyFile
}

// DirtyFile is a modified, staged, deleted or untracked file. A rename is a deletion and an addition.
type DirtyFile struct {
	Path      string
	Untracked bool
	Unmerged  bool
	Unstaged  bool // the file differs from the index
}

// Status costs one git call. Nested repositories and submodules are left out.
func (r *Repo) Status(ctx context.Context) (Status, error) {
	out, err := r.git(ctx, nil, "status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind",
		"--untracked-files=all", "--no-renames", "--ignore-submodules=all")
	return parseStatus(out), err
}

func parseStatus(out []byte) Status {
	var status Status
	for _, record := range splitZ(out) {
		if head, ok := strings.CutPrefix(record, "# branch.oid "); ok && head != "(initial)" {
			status.Head = head
		} else if branch, ok := strings.CutPrefix(record, "# branch.head "); ok && branch != "(detached)" {
			status.Branch = branch
		} else if file, ok := parseDirty(record); ok {
			status.Dirty = append(status.Dirty, file)
		}
	}
	return status
}

func parseDirty(record string) (DirtyFile, bool) {
	kind := record[0]
	var count int
	switch kind {
	case '?':
		count = 2
	case '1':
		count = 9
	case 'u':
		count = 11
	default:
		return DirtyFile{}, false
	}
	fields := strings.SplitN(record, " ", count)
	if len(fields) < count || strings.HasSuffix(record, "/") {
		return DirtyFile{}, false
	}
	return DirtyFile{
		Path:      fields[count-1],
		Untracked: kind == '?',
		Unmerged:  kind == 'u',
		Unstaged:  kind != '1' || !strings.HasSuffix(fields[1], "."),
	}, true
}

// Integrating reports whether a merge or a rebase is open, and the commits on its sides other than HEAD.
func (r *Repo) Integrating() (sides []string, open bool) {
	for _, name := range []string{
		"MERGE_HEAD", "rebase-merge/orig-head", "rebase-merge/onto", "rebase-apply/orig-head", "rebase-apply/onto",
	} {
		if data, err := os.ReadFile(filepath.Join(r.GitDir, name)); err == nil {
			sides = append(sides, strings.Fields(string(data))...)
		}
	}
	return sides, len(sides) > 0
}

// Files lists tracked files and untracked ones that are not ignored. A nested repository ends in a slash.
func (r *Repo) Files(ctx context.Context) ([]string, error) {
	out, err := r.git(ctx, nil, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
	return splitZ(out), err
}

// IgnoredEntries lists what git ignores. A wholly ignored folder is one entry that ends in a slash.
func (r *Repo) IgnoredEntries(ctx context.Context) ([]string, error) {
	out, err := r.git(ctx, nil, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	return splitZ(out), err
}

// Ignored returns those of the paths that git ignores.
func (r *Repo) Ignored(ctx context.Context, paths []string) ([]string, error) {
	// The "./" keeps a leading colon from being read as pathspec magic.
	var request []byte
	for _, path := range paths {
		request = append(request, "./"+path+"\x00"...)
	}
	if len(request) == 0 {
		return nil, nil
	}
	out, err := r.git(ctx, request, "check-ignore", "-z", "--stdin")
	if exitCode(err) == 1 { // none is ignored
		return nil, nil
	}
	ignored := splitZ(out)
	for i, path := range ignored {
		ignored[i] = strings.TrimPrefix(path, "./")
	}
	return ignored, err
}

func exitCode(err error) int {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	}
	return -1
}
