package guards

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"guardrails/internal/gitrepo"
)

// worktree is what a repository holds outside its commits. It costs one git call, once for each tool call.
type worktree struct {
	*gitrepo.Repo
	unsaved []gitrepo.Unsaved
	byPath  map[string]gitrepo.Unsaved
	err     error
}

func (in *Input) worktree(ctx context.Context, repo *gitrepo.Repo) *worktree {
	tree := in.around().trees[repo.Root]
	if tree == nil {
		tree = &worktree{Repo: repo, byPath: map[string]gitrepo.Unsaved{}}
		tree.unsaved, tree.err = repo.Unsaved(ctx)
		for _, file := range tree.unsaved {
			tree.byPath[strings.TrimSuffix(file.Path, "/")] = file
		}
		in.around().trees[repo.Root] = tree
	}
	return tree
}

// entry returns the record that covers a path from the root. Without one, a file is tracked and clean.
func (w *worktree) entry(rel string) (gitrepo.Unsaved, bool) {
	for ; rel != "." && rel != "/"; rel = path.Dir(rel) {
		if file, ok := w.byPath[rel]; ok {
			return file, true
		}
	}
	return gitrepo.Unsaved{}, false
}

// under returns the records at or below a path from the root.
func (w *worktree) under(rel string, isFolder bool) []gitrepo.Unsaved {
	if file, ok := w.entry(rel); ok {
		return []gitrepo.Unsaved{file}
	}
	if !isFolder {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(w.unsaved), func(file gitrepo.Unsaved) bool { return rel != "." && !strings.HasPrefix(file.Path, rel+"/") })
}

// work narrows files to those whose loss matters: not ignored, not rebuilt on demand, and not wholly the agent's own.
func (in *Input) work(ctx context.Context, tree *worktree, files []gitrepo.Unsaved) []string {
	var work, edited []string
	originals := map[string][]byte{}
	for _, file := range files {
		abs := tree.Abs(file.Path)
		if !file.Untracked && !file.Staged && !file.Unstaged || file.Untracked && (isRebuilt(file.Path) || holdsNothing(abs)) {
			continue
		}
		var content []byte
		var existed, known bool
		if in.Original != nil {
			content, existed, known = in.Original(abs)
		}
		switch {
		case known && !existed:
		case known && !file.Untracked:
			edited, originals[file.Path] = append(edited, file.Path), content
		default:
			work = append(work, file.Path)
		}
	}
	// The agent's edits are all there is only if it found the file as committed.
	committed, _ := tree.Blobs(ctx, "HEAD", edited)
	plain := func(content []byte) []byte { return bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n")) }
	for _, rel := range edited {
		if blob, ok := committed[rel]; !ok || !bytes.Equal(plain(blob.Data), plain(originals[rel])) {
			work = append(work, rel)
		}
	}
	return work
}

// holdsNothing reports whether a path is an empty file or a link.
func holdsNothing(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && !info.IsDir() && (info.Size() == 0 || !info.Mode().IsRegular())
}

// someOf names the first few of a list.
func someOf(names []string) string {
	const shown = 3
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}

// unreadable is the verdict when git cannot say what is at stake.
func unreadable(what string, err error) Verdict {
	return Verdict{Action: Ask, Reason: fmt.Sprintf("%s: cannot tell what would be lost: %v", what, err)}
}
