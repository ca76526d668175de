package runner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"guardrails/internal/feedback"
	"guardrails/internal/modules"
	"guardrails/internal/provenance"
	"guardrails/internal/safefile"
	"guardrails/internal/tree"
)

// separate tells new findings from old, and runs the check on a baseline only if that can change the answer.
func (r *run) separate(check modules.Check, findings []feedback.Finding) (fresh, old []feedback.Finding) {
	if len(findings) == 0 {
		return nil, nil
	}
	baselines, _ := r.baselines() // one that cannot be had excuses nothing
	if fresh = findings; len(baselines) == 0 {
		fresh = r.withoutTimeouts(fresh)
	}
	for which, baseline := range baselines {
		written := r.writtenSince(baseline)
		if which == 0 {
			r.traceRenames(findings, baseline, written)
		}
		if !slices.ContainsFunc(fresh, func(f feedback.Finding) bool { return !written(f) }) {
			continue
		}
		result, _, err := r.execute(r.overtime, check, which, modules.Target{Tree: baseline, Suspects: fresh})
		// All findings take part, so that a copy of old debt is not excused by each side of a merge in turn.
		unmatched, _ := feedback.Split(findings, result.Findings)
		blind := err != nil || result.Incomplete != ""
		stillNew, movedIn := map[string]bool{}, r.movedIn(check, baseline)
		for _, finding := range unmatched {
			// Where the linter cannot see the baseline, as when the agent was asked to make it compile,
			// the package's whole debt would look new. Only the lines that the agent wrote count then.
			stillNew[place(finding)] = finding.Severity != feedback.Unclean || (!blind || written(finding)) && !movedIn(finding)
		}
		for _, finding := range fresh {
			// A secret file's earlier content is not kept, so the baseline has today's faults too.
			if finding.Severity == feedback.Broken && r.IsSecret(finding.Path) && slices.Contains(r.change.Files, finding.Path) {
				stillNew[place(finding)] = true
			}
		}
		if blind {
			fresh = r.withoutTimeouts(fresh)
		}
		fresh = slices.DeleteFunc(slices.Clone(fresh), func(f feedback.Finding) bool {
			if !stillNew[place(f)] {
				old = append(old, f)
			}
			return !stillNew[place(f)]
		})
	}
	return fresh, old
}

// traceRenames gives a finding its line's earlier text, if the line has only had a name replaced or a comment added.
func (r *run) traceRenames(findings []feedback.Finding, baseline tree.Tree, written func(feedback.Finding) bool) {
	for i, finding := range findings {
		if !written(finding) {
			continue
		}
		if origin, kept := r.origins()[0].Origin(provenance.Place{Path: finding.Path, Line: finding.Line}); kept {
			earlier := []feedback.Finding{{Path: origin.Path, Line: origin.Line}}
			addSource(baseline, earlier)
			findings[i].Source = earlier[0].Source
		}
	}
}

// movedIn returns a test for findings on a line of a deleted file that a linter of single files is not
// given, since it was in another project or was known by its content.
func (r *run) movedIn(check modules.Check, baseline tree.Tree) func(feedback.Finding) bool {
	lines := map[string]bool{}
	for path, file := range baseline.Overlay {
		if check.Reads != nil && !r.change.Tree.Has(path) && !slices.Contains(check.Reads, path) {
			for line := range strings.Lines(string(file.Data)) {
				lines[feedback.Squeeze(line)] = true
			}
		}
	}
	return func(f feedback.Finding) bool { return f.Source != "" && lines[f.Source] && !baseline.Has(f.Path) }
}

// withoutTimeouts is for when no baseline shows that the tests used to be quick. Unless they are stuck in new code, they may only be slow.
func (r *run) withoutTimeouts(findings []feedback.Finding) []feedback.Finding {
	return slices.DeleteFunc(slices.Clone(findings), func(f feedback.Finding) bool { return f.Rule == feedback.Timeout && !r.wrote(f) })
}

func place(f feedback.Finding) string {
	return f.Location() + " " + f.Rule + " " + f.Message
}

// writtenSince returns a test for findings on a line that no changed file has in the baseline.
func (r *run) writtenSince(baseline tree.Tree) func(feedback.Finding) bool {
	lines := map[string]bool{}
	for _, file := range baseline.Overlay {
		for line := range strings.Lines(string(file.Data)) {
			lines[feedback.Squeeze(line)] = true
		}
	}
	return func(f feedback.Finding) bool {
		_, changed := baseline.Overlay[f.Path]
		return changed && f.Source != "" && !lines[f.Source]
	}
}

// shadowOf makes a cheap copy of a tree for one check, and removes it at the end of the run.
func (r *run) shadowOf(t tree.Tree, plain []string) (tree.Tree, error) {
	dir, err := os.MkdirTemp("", "guardrails-shadow-")
	if err != nil {
		return tree.Tree{}, err
	}
	r.copyMu.Lock()
	r.cleanups = append(r.cleanups, func() { _ = os.RemoveAll(dir) })
	r.copyMu.Unlock()
	return t.Shadow(safefile.Resolve(dir), plain, r.IsSecret)
}

// maxScratchTrees is how many temporary trees one worktree's gates may hold at once.
const maxScratchTrees = 64

// copyOf writes a tree to disk once a run, and removes it at the end.
func (r *run) copyOf(ctx context.Context, which int, t tree.Tree) (tree.Tree, error) {
	r.copyMu.Lock()
	defer r.copyMu.Unlock()
	if copied, done := r.copies[which]; done {
		return copied, nil
	}
	for slot := range maxScratchTrees {
		dir := filepath.Join(r.Store.ScratchDir(t.Root), fmt.Sprint(slot))
		unlock, err := safefile.TryLock(dir + ".lock")
		if err != nil {
			return tree.Tree{}, err
		}
		if unlock == nil {
			continue
		}
		r.cleanups = append(r.cleanups, func() { _ = os.RemoveAll(dir) }, unlock)
		if os.RemoveAll(dir) != nil || os.Mkdir(dir, safefile.PrivateDir) != nil { // a test left something read-only
			continue
		}
		copied, err := t.Copy(ctx, r.Repo, safefile.Resolve(dir), r.IsSecret)
		if err == nil {
			r.copies[which] = copied
		}
		return copied, err
	}
	return tree.Tree{}, errors.New("no free folder for a temporary tree")
}
