package runner

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"guardrails/internal/feedback"
	"guardrails/internal/modules"
	"guardrails/internal/secrets"
	"guardrails/internal/state"
	"guardrails/internal/toolmgr"
	"guardrails/internal/tree"
)

// together performs checks side by side.
func (r *run) together(ctx context.Context, checks []modules.Check) {
	var running sync.WaitGroup
	for _, check := range checks {
		running.Go(func() {
			if check.Stage != modules.Build { // the tests wait for builds, which so must not queue
				r.analysing <- struct{}{}
				defer func() { <-r.analysing }()
			}
			r.perform(ctx, check)
		})
	}
	running.Wait()
}

// perform runs one check and adds what is new to the outcome.
func (r *run) perform(ctx context.Context, check modules.Check) {
	record, label := r.begin(check), check.Name+" ("+feedback.List(check.Scope, 3)+")"
	var result modules.Result
	var problems []Problem
	var err error
	if err = ctx.Err(); err != nil {
		problems = append(problems, Problem{Text: label + " did not fit in the time budget"})
	} else if result, record.Cached, err = r.execute(ctx, check, today, modules.Target{Tree: r.change.Tree}); err != nil {
		problems = append(problems, checkProblem(check, label, err))
	} else if check.Stage == modules.Test {
		result = r.withoutFlaky(ctx, check, result)
	}
	fresh, old := r.separate(check, result.Findings)
	if slices.ContainsFunc(fresh, func(f feedback.Finding) bool { return f.Rule == feedback.Timeout }) {
		problems = nil // the finding says it better
	}
	// Code that was already broken and only depends on the change takes nothing from the verdict.
	incomplete := result.Incomplete != "" && !check.Dependents
	record.partial = err != nil || incomplete
	if incomplete && len(fresh) == 0 {
		problems = append(problems, Problem{Text: label + ": " + secrets.Mask(result.Incomplete), incomplete: true})
	}
	fresh = slices.DeleteFunc(fresh, func(f feedback.Finding) bool {
		if f.Elsewhere {
			problems = append(problems, Problem{Text: f.String(), Key: f.Fingerprint(), Blocks: true})
		}
		return f.Elsewhere
	})
	if len(check.Covers) > 0 {
		if r.undercounted = r.undercounted || err != nil || incomplete; result.Coverage != nil {
			r.measured = append(r.measured, measurement{check, result.Coverage, time.Since(record.started)})
			r.untested = append(r.untested, result.Untested...)
		}
	}
	r.conclude(record, fresh, old, problems, result.Notes...)
}

func (r *run) begin(check modules.Check) CheckRun {
	record := CheckRun{Name: check.Name, Scope: check.Scope, Dependents: check.Dependents, Status: Running, started: time.Now()}
	r.report(record)
	return record
}

func (r *run) conclude(record CheckRun, fresh, old []feedback.Finding, problems []Problem, notes ...string) {
	for _, problem := range problems {
		r.addProblem(problem)
	}
	record.New, record.Old, record.Milliseconds = len(fresh), len(old), time.Since(record.started).Milliseconds()
	record.Status = string(Outcome{Findings: fresh, Problems: problems}.Verdict())
	r.report(record)
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, finding := range fresh {
		finding.Via = r.change.Via[finding.Path]
		r.outcome.Findings = append(r.outcome.Findings, r.explainWithheld(finding))
	}
	r.outcome.Old = append(r.outcome.Old, old...)
	r.outcome.Notes = append(r.outcome.Notes, notes...)
	r.outcome.Checks = append(r.outcome.Checks, record)
}

func (r *run) report(record CheckRun) {
	if r.Progress != nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.Progress(record)
	}
}

func checkProblem(check modules.Check, label string, err error) Problem {
	if check.Dependents && errors.Is(err, toolmgr.ErrTimeout) {
		return Problem{Text: "dependents: " + label + " did not fit in the time budget"}
	}
	problem := toolProblem(check.Name, err)
	if errors.Is(err, toolmgr.ErrTimeout) {
		problem.Text, problem.Hung = label+" "+err.Error(), true
	}
	return problem
}

func toolProblem(name string, err error) Problem {
	text := secrets.Mask(err.Error())
	if !strings.HasPrefix(text, name) {
		text = name + ": " + text
	}
	key := feedback.Finding{Check: name, Message: text, Subject: name}.Fingerprint()
	return Problem{Text: text, Key: key, Blocks: !toolmgr.Excusable(err)}
}

// today numbers the tree under test among the baselines, which count from 0.
const today = -1

// execute gets a check's result for a tree, from the cache if it can.
func (r *run) execute(ctx context.Context, check modules.Check, which int, target modules.Target) (
	result modules.Result, cached bool, err error,
) {
	original := target.Tree
	key, cacheable := r.cacheKey(check, original)
	if check.Stage == modules.Test {
		// A run for some suspects has only part of the coverage.
		cacheable = cacheable && len(check.Covers) > 0 && target.Suspects == nil
	} else if cacheable {
		if result, cached = state.Recall[modules.Result](r.Store, key); !cached && !r.editing {
			defer r.claim(ctx, key)()
			result, cached = state.Recall[modules.Result](r.Store, key)
		}
	}
	if !cached {
		switch swapped := len(original.Overlay) > 0; {
		case check.Reads != nil && (swapped || check.Apart):
			target.Tree, err = r.shadowOf(original, check.Reads)
		case swapped && (check.OnDisk || !original.FitsOnDisk()):
			target.Tree, err = r.copyOf(ctx, which, original)
		}
		if err != nil {
			return result, false, fmt.Errorf("copying the tree: %w", err)
		}
		result, err = check.Run(ctx, target)
		for i, finding := range result.Findings {
			result.Findings[i] = finding.Masked()
		}
		// What is incomplete may hang on the network or the module cache, and a file may have been saved meanwhile.
		if cacheable && err == nil && result.Incomplete == "" && !result.Draft {
			if after, _ := r.cacheKey(check, original); after == key {
				state.Remember(r.Store, key, result)
			}
		}
	}
	result.Findings = slices.DeleteFunc(result.Findings, func(f feedback.Finding) bool {
		return r.Config.Excluded(f.Path) || f.Unfinished && r.editing
	})
	addSource(original, result.Findings)
	return result, cached, err
}

func (r *run) cacheKey(check modules.Check, t tree.Tree) (key string, cacheable bool) {
	self, err := os.Stat(r.Tools.Self)
	if check.Inputs == nil || err != nil {
		return "", false
	}
	hash := sha256.New()
	_, _ = fmt.Fprintf(hash, "%d %d %q %q %q %q\n", self.Size(), self.ModTime().UnixNano(),
		check.Name, check.Scope, check.Covers, slices.Sorted(slices.Values(r.Tools.Env)))
	cacheable = check.Inputs(t, hash)
	return hex.EncodeToString(hash.Sum(nil)), cacheable
}

// addSource gives findings the text by which they are recognised in another tree.
func addSource(t tree.Tree, findings []feedback.Finding) {
	files := map[string][]string{}
	for i, finding := range findings {
		if finding.Line < 1 || finding.Subject != "" {
			continue
		}
		if _, read := files[finding.Path]; !read {
			content, _ := t.ReadFile(finding.Path)
			files[finding.Path] = strings.Split(string(content), "\n")
		}
		if lines := files[finding.Path]; finding.Line <= len(lines) {
			findings[i].Source = feedback.Squeeze(lines[finding.Line-1])
			findings[i].Around = feedback.Squeeze(strings.Join(lines[max(finding.Line-3, 0):min(finding.Line+1, len(lines))], ""))
		}
	}
}
