package changes

import (
	"context"
	"slices"

	"guardrails/internal/gitrepo"
	"guardrails/internal/tree"
)

// differingFrom lists the paths at which the worktree may differ from a commit or the index.
func differingFrom(ctx context.Context, repo *gitrepo.Repo, commit string) ([]string, error) {
	status, err := repo.Status(ctx)
	if err != nil {
		return nil, err
	}
	var paths []string
	if commit != gitrepo.Index && commit != status.Head {
		if paths, err = repo.Diff(ctx, commit, status.Head); err != nil {
			return nil, err
		}
	}
	for _, file := range status.Dirty {
		if commit != gitrepo.Index || file.Unstaged {
			paths = append(paths, file.Path)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(paths))), nil
}

// CommitTree is a commit or the index, as an overlay on the worktree. Ignored files stay as they are.
func CommitTree(ctx context.Context, repo *gitrepo.Repo, commit string) (tree.Tree, error) {
	paths, err := differingFrom(ctx, repo, commit)
	if err != nil {
		return tree.Tree{}, err
	}
	blobs, err := repo.Blobs(ctx, commit, paths)
	overlay := make(map[string]tree.File, len(paths))
	for _, path := range paths {
		blob, found := blobs[path]
		overlay[path] = tree.File{Data: blob.Data, Mode: blob.Mode, Absent: !found}
	}
	return tree.Tree{Root: repo.Root, Overlay: overlay}, err
}
