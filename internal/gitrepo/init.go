package gitrepo

import (
	"context"
	"path/filepath"
)

// Init makes an empty repository in a new folder, with none of the user's templates.
func Init(ctx context.Context, root string) (*Repo, error) {
	parent := &Repo{Root: filepath.Dir(root)}
	if _, err := parent.git(ctx, nil, "init", "--quiet", "--template=", "--initial-branch=main", "--", root); err != nil {
		return nil, err
	}
	return Find(root), nil
}
