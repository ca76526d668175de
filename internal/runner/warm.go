package runner

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"guardrails/internal/config"
	"guardrails/internal/modules"
	"guardrails/internal/safefile"
	"guardrails/internal/tree"
)

// Warm does ahead of the gate what will then be found in a cache. It runs no tests and reports nothing.
func (r *Runner) Warm(ctx context.Context, change Change) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go r.cancelWhenOvertaken(ctx, cancel)
	run, ctx := r.start(ctx, change, config.MaxBudget)
	defer run.finish()
	checks := slices.DeleteFunc(run.plan(ctx), func(check modules.Check) bool { return check.Inputs == nil && check.Warm == nil })
	wait := run.stages(ctx, checks, func(check modules.Check) {
		if check.Warm == nil {
			return
		}
		check.Warm(ctx, change.Tree)
		if baselines, _ := run.baselines(); len(check.Covers) > 0 && !check.Dependents && len(baselines) == 1 && r.Config.Coverage.Ratchet {
			run.warmBaseline(ctx, check, baselines[0])
		}
	})
	wait()
}

// warmBaseline compiles for the ratchet. The copy is gone afterwards, but the next one has the same path.
func (r *run) warmBaseline(ctx context.Context, check modules.Check, baseline tree.Tree) {
	key, cacheable := r.cacheKey(check, baseline)
	if _, measured := r.recallCoverage(check, baseline); measured || !cacheable || r.Store.Marked(key) {
		return
	}
	if copied, err := r.copyOf(ctx, 0, baseline); err == nil {
		if check.Warm(ctx, copied); ctx.Err() == nil {
			r.Store.Mark(key)
		}
	}
}

// Overtake ends the worktree's warm-up, whose work a gate or a later edit has made needless.
func (r *Runner) Overtake() {
	_ = safefile.Write(r.overtakenPath(), []byte(time.Now().String()), safefile.PrivateFile) // otherwise it only runs on
}

func (r *Runner) overtakenPath() string {
	return filepath.Join(r.Repo.GitDir, "guardrails", "overtaken")
}

func (r *Runner) cancelWhenOvertaken(ctx context.Context, cancel func()) {
	first, _ := os.ReadFile(r.overtakenPath())
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(10 * time.Millisecond):
		}
		if now, _ := os.ReadFile(r.overtakenPath()); string(now) != string(first) {
			cancel()
		}
	}
}
