package gitrepo

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Index stands for the staged files wherever a commit is expected.
const Index = ":index"

// Commit resolves a revision that a user typed. It returns "" for HEAD before the first commit.
func (r *Repo) Commit(ctx context.Context, revision string) (string, error) {
	out, err := r.git(ctx, nil, "rev-parse", "--verify", "--quiet", "--end-of-options", revision+"^{commit}")
	if exitCode(err) == 1 {
		if revision == "HEAD" {
			return "", nil
		}
		return "", fmt.Errorf("%q is not a commit in this repository", revision)
	}
	return strings.TrimSpace(string(out)), err
}

// ForkPoint is where HEAD left the history of commit, or commit itself if they share none, as in a shallow clone.
func (r *Repo) ForkPoint(ctx context.Context, commit string) string {
	if out, err := r.git(ctx, nil, "merge-base", commit, "HEAD"); err == nil {
		return strings.TrimSpace(string(out))
	}
	return commit
}

func (r *Repo) treeOrEmpty(ctx context.Context, commit string) (string, error) {
	if commit != "" {
		return commit, nil
	}
	out, err := r.git(ctx, []byte{}, "hash-object", "-t", "tree", "--stdin")
	return strings.TrimSpace(string(out)), err
}

// Diff lists the paths that differ between a commit and another commit or Index. "" is the empty tree.
func (r *Repo) Diff(ctx context.Context, from, to string) ([]string, error) {
	from, fromErr := r.treeOrEmpty(ctx, from)
	to, toErr := r.treeOrEmpty(ctx, to)
	if err := errors.Join(fromErr, toErr); err != nil {
		return nil, err
	}
	args := []string{"diff-tree", "-r", "-z", "--name-only", "--no-renames", "--ignore-submodules", from, to}
	if to == Index {
		args = []string{"diff-index", "--cached", "-z", "--name-only", "--no-renames", "--ignore-submodules", from}
	}
	out, err := r.git(ctx, nil, append(args, "--")...)
	return splitZ(out), err
}

// Blob is a file as git stores it. A symlink's data is its target.
type Blob struct {
	Data []byte
	Mode fs.FileMode
}

// maxPathArguments keeps a command line short; with more paths the whole tree is listed.
const maxPathArguments = 200

// Blobs reads files from a commit or Index. Paths that are not there are left out.
func (r *Repo) Blobs(ctx context.Context, commit string, paths []string) (map[string]Blob, error) {
	blobs := map[string]Blob{}
	if commit == "" || len(paths) == 0 {
		return blobs, nil
	}
	args, idField := []string{"--literal-pathspecs", "ls-tree", "-r", "-z", commit, "--"}, 2
	if commit == Index {
		args, idField = []string{"--literal-pathspecs", "ls-files", "--stage", "-z", "--"}, 1
	}
	if len(paths) <= maxPathArguments {
		args = append(args, paths...)
	}
	listing, err := r.git(ctx, nil, args...)
	if err != nil {
		return nil, err
	}
	wanted := make(map[string]bool, len(paths))
	for _, path := range paths {
		wanted[path] = true
	}
	var found []string
	var request []byte
	for _, record := range splitZ(listing) {
		meta, path, _ := strings.Cut(record, "\t")
		if mode, isFile := fileMode(meta); isFile && wanted[path] {
			blobs[path], found = Blob{Mode: mode}, append(found, path)
			request = append(request, strings.Fields(meta)[idField]+"\n"...)
		}
	}
	if len(found) == 0 {
		return blobs, nil
	}
	out, err := r.git(ctx, request, "cat-file", "--batch=%(objectsize)")
	if err != nil {
		return nil, err
	}
	for _, path := range found {
		header, rest, _ := bytes.Cut(out, []byte("\n"))
		size, err := strconv.Atoi(string(header))
		if err != nil || size >= len(rest) {
			return nil, fmt.Errorf("git cat-file: %s: %s", path, header)
		}
		blobs[path], out = Blob{rest[:size:size], blobs[path].Mode}, rest[size+1:]
	}
	return blobs, nil
}

func fileMode(meta string) (mode fs.FileMode, isFile bool) {
	switch gitMode, _, _ := strings.Cut(meta, " "); gitMode {
	case "120000":
		return fs.ModeSymlink, true
	case "100755":
		return 0o755, true
	case "160000": // a submodule
		return 0, false
	default:
		return 0o644, true
	}
}

// HeadMove is one entry of HEAD's reflog.
type HeadMove struct {
	To     string
	Action string // "commit (amend)", "checkout", "pull --rebase (pick)", …
}

// HeadMoves returns the latest entries of HEAD's reflog, newest first.
func (r *Repo) HeadMoves(ctx context.Context) ([]HeadMove, error) {
	out, err := r.git(ctx, nil, "log", "--walk-reflogs", "--no-show-signature", "-z", "-n1000", "--format=%H %gs", "HEAD", "--")
	var moves []HeadMove
	for _, record := range splitZ(out) {
		commit, subject, _ := strings.Cut(record, " ")
		action, _, _ := strings.Cut(subject, ":")
		moves = append(moves, HeadMove{commit, action})
	}
	return moves, err
}

// ApplyChange makes the change from before to after in target. Where they collide, after wins.
func (r *Repo) ApplyChange(ctx context.Context, target, before, after string) ([]byte, error) {
	return r.git(ctx, nil, "merge-file", "--stdout", "--theirs", target, before, after)
}

// Mirror gives the empty folder dir this worktree's history and index, for tests that ask git about their tree.
// It borrows the objects and has no remote, so nothing done there reaches this repository.
func (r *Repo) Mirror(ctx context.Context, dir string) error {
	if _, err := r.git(ctx, nil, "clone", "--quiet", "--shared", "--no-checkout", "--template=", "--origin=origin", "--", r.Root, dir); err != nil {
		return err
	}
	gitDir := filepath.Join(dir, ".git")
	if _, err := r.git(ctx, nil, "config", "--file", filepath.Join(gitDir, "config"), "--remove-section", "remote.origin"); err != nil {
		return err
	}
	index, err := os.ReadFile(filepath.Join(r.GitDir, "index"))
	if err != nil { // nothing was ever staged
		return nil
	}
	return os.WriteFile(filepath.Join(gitDir, "index"), index, 0o600)
}

// LeftBehind returns the latest commit that was made here since a moment, touches one of the paths, and is on a branch but not under HEAD.
func (r *Repo) LeftBehind(ctx context.Context, since time.Time, paths []string) (commit string, found bool) {
	input := []byte("--\n" + strings.Join(paths, "\n") + "\n")
	out, _ := r.git(ctx, input, "rev-list", "--branches", "--since="+since.Add(-time.Second).Format(time.RFC3339), "--stdin", "--not", "HEAD")
	commits := strings.Fields(string(out))
	if len(commits) == 0 {
		return "", false
	}
	moves, _ := r.HeadMoves(ctx)
	at := slices.IndexFunc(moves, func(move HeadMove) bool {
		return strings.HasPrefix(move.Action, "commit") && slices.Contains(commits, move.To)
	})
	if at < 0 {
		return "", false
	}
	return moves[at].To, true
}
