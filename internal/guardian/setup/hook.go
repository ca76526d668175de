package setup

import (
	"context"
	"errors"

	"guardrails/internal/gitrepo"
	"guardrails/internal/guardian/precommit"
	"guardrails/internal/state"
)

// InstallHook adds the pre-commit hook, and records where guardian is and that an uninstall must come back here.
// The path is empty unless the hook is in place.
func InstallHook(ctx context.Context, repo *gitrepo.Repo, maxFiles int, store state.Store) (path string, err error) {
	if path, err = precommit.Install(ctx, repo, maxFiles); err != nil {
		return "", err
	}
	return path, errors.Join(precommit.Remember(repo), precommit.Track(ctx, repo, store))
}
