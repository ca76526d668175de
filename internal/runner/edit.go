package runner

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"guardrails/internal/modules"
	"guardrails/internal/tree"
)

// Fix returns the formatted content of those files that need it.
func (r *Runner) Fix(ctx context.Context, t tree.Tree, files []modules.Source) (modules.FixResult, error) {
	ctx, cancel := context.WithTimeout(ctx, r.Config.Edit.Budget)
	defer cancel()
	fixed, env := modules.FixResult{}, modules.Env{Tree: t, Config: r.Config, Tools: r.Tools}
	var failures []error
	for _, module := range r.Enabled() {
		own := slices.DeleteFunc(slices.Clone(files), func(file modules.Source) bool {
			return !module.Match(file.Path) || r.Config.Excluded(file.Path)
		})
		if len(own) > 0 && r.Config.Languages[module.Name()].Format {
			result, err := module.Fix(ctx, env, own)
			maps.Copy(fixed, result)
			failures = append(failures, err)
		}
	}
	return fixed, errors.Join(failures...)
}

// Handles reports whether any module checks a file after an edit.
func (r *Runner) Handles(path string) bool {
	return !r.Config.Excluded(path) && slices.ContainsFunc(r.Enabled(), func(m modules.Module) bool { return m.Match(path) })
}

// Check runs the quick checks for files that were just edited.
func (r *Runner) Check(ctx context.Context, change Change) Outcome {
	run, ctx := r.start(ctx, change, r.Config.Edit.Budget)
	var checks sync.WaitGroup
	for _, module := range r.Enabled() {
		if files := matching(module, run.change.Files); len(files) > 0 {
			checks.Go(func() { run.together(ctx, module.Check(ctx, run.env, files)) })
		}
	}
	checks.Wait()
	return run.finish()
}
