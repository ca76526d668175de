package project

import (
	"context"
	"maps"
	"slices"
	"strings"

	"guardrails/internal/changes"
	"guardrails/internal/feedback"
	"guardrails/internal/gitrepo"
	"guardrails/internal/runner"
	"guardrails/internal/tree"
)

// WorkChange is an agent's work as a change to check. Ignored files are no part of the project.
func (p *Project) WorkChange(ctx context.Context, work changes.Work) runner.Change {
	change := runner.Change{Tree: p.Tree(), Baselines: work.Baselines, Via: Via(work.Changes)}
	for _, file := range work.Changes {
		if change.Files = append(change.Files, file.Path); !file.Unapproved {
			change.Approved = append(change.Approved, file.Path)
		}
	}
	ignored, _ := p.Repo.Ignored(ctx, change.Files) // if git cannot tell, all are checked
	slices.Sort(ignored)
	change.Files = slices.DeleteFunc(change.Files, func(path string) bool {
		_, found := slices.BinarySearch(ignored, path)
		return found
	})
	return change
}

// Via maps the files that an agent did not name to the command during which they changed.
func Via(files []changes.Change) map[string]string {
	via := map[string]string{}
	for _, file := range files {
		if !file.Direct {
			via[file.Path] = feedback.Clip(strings.Join(strings.Fields(file.Command), " "), 60)
		}
	}
	return via
}

// ChangeSince is the worktree against the point where it left a revision, untracked files included.
func (p *Project) ChangeSince(ctx context.Context, revision string) (runner.Change, error) {
	commit, err := p.Repo.Commit(ctx, revision)
	if err != nil {
		return runner.Change{}, err
	}
	if commit != "" {
		commit = p.Repo.ForkPoint(ctx, commit)
	}
	baseline, err := changes.CommitTree(ctx, p.Repo, commit)
	return runner.Change{Tree: p.Tree(), Files: slices.Sorted(maps.Keys(baseline.Overlay)), Baselines: only(baseline)}, err
}

// StagedChange is the index against HEAD. Unstaged edits neither mend nor break it.
func (p *Project) StagedChange(ctx context.Context) (runner.Change, error) {
	change, err := p.ChangeSince(ctx, "HEAD")
	if err != nil {
		return change, err
	}
	head, err := p.Repo.Commit(ctx, "HEAD")
	if err != nil {
		return change, err
	}
	if change.Files, err = p.Repo.Diff(ctx, head, gitrepo.Index); err != nil {
		return change, err
	}
	change.Tree, err = changes.CommitTree(ctx, p.Repo, gitrepo.Index)
	return change, err
}

// WholeTree is every file, with no baseline to excuse anything.
func (p *Project) WholeTree(ctx context.Context) (runner.Change, error) {
	files, err := p.Repo.Files(ctx)
	files = slices.DeleteFunc(files, func(path string) bool { return !p.Tree().Has(path) })
	return runner.Change{Tree: p.Tree(), Files: slices.Compact(slices.Sorted(slices.Values(files)))}, err
}

func only(baseline tree.Tree) func(context.Context) ([]tree.Tree, error) {
	return func(context.Context) ([]tree.Tree, error) { return []tree.Tree{baseline}, nil }
}
