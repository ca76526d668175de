package gitrepo

import "context"

// Listing returns what a git command that only lists files prints in a folder. The caller vouches for the arguments.
func (r *Repo) Listing(ctx context.Context, dir string, args ...string) (string, error) {
	out, err := r.git(ctx, nil, append([]string{"-C", dir}, args...)...)
	if exitCode(err) == 1 && len(out) == 0 { // git grep found nothing
		err = nil
	}
	return string(out), err
}
