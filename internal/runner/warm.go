package runner

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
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
	run, ctx := r.start(ctx, change, config.MaxBudget)
	compiling, stopCompiling := context.WithCancel(ctx)
	defer stopCompiling()
	go r.cancelWhenOvertaken(ctx, stopCompiling, cancel)
	defer run.finish()
	checks := slices.DeleteFunc(run.plan(ctx), func(check modules.Check) bool { return check.Inputs == nil && check.Warm == nil })
	wait := run.stages(ctx, checks, func(check modules.Check) {
		if check.Warm == nil {
			return
		}
		check.Warm(compiling, change.Tree)
		if baselines, _ := run.baselines(); len(check.Covers) > 0 && !check.Dependents && len(baselines) == 1 && r.Config.Coverage.Ratchet {
			run.warmBaseline(compiling, check, baselines[0])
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

// Overtake ends the worktree's warm-up, whose work a later edit or a finished gate has made needless.
func (r *Runner) Overtake() { r.tellWarmUp("") }

// gateRuns tells a warm-up to leave the compiling to the gate, which waits for the analyses that are under way.
const gateRuns = "gate "

func (r *Runner) tellWarmUp(news string) {
	_ = safefile.Write(r.overtakenPath(), []byte(news+time.Now().String()), safefile.PrivateFile) // otherwise it only runs on
}

func (r *Runner) overtakenPath() string {
	return filepath.Join(r.Repo.GitDir, "guardrails", "overtaken")
}

func (r *Runner) cancelWhenOvertaken(ctx context.Context, compiling, all func()) {
	first, _ := os.ReadFile(r.overtakenPath())
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(10 * time.Millisecond):
		}
		switch now, _ := os.ReadFile(r.overtakenPath()); {
		case string(now) == string(first):
		case strings.HasPrefix(string(now), gateRuns):
			compiling()
		default:
			all()
		}
	}
}

// maxSharedWait bounds the wait for another process, which at low priority may get no time on a busy machine.
const maxSharedWait = 10 * time.Second

// claim waits for whoever is working out the same result, and keeps others waiting until release.
func (r *run) claim(ctx context.Context, key string) (release func()) {
	ctx, cancel := context.WithTimeout(ctx, maxSharedWait)
	defer cancel()
	release, err := r.Store.LockResult(ctx, key)
	if err != nil {
		return func() {}
	}
	return release
}
