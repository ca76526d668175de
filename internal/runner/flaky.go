package runner

import (
	"context"
	"slices"

	"guardrails/internal/feedback"
	"guardrails/internal/modules"
	"guardrails/internal/provenance"
)

// How many more chances a failed test gets, and one that has been seen to fail by chance.
// What makes a test fail, such as a busy machine, often lasts for the first rerun too.
const (
	reruns           = 2
	knownFlakyReruns = 4
)

// withoutFlaky runs failed tests again, and sets aside those that pass then, unless the change wrote them.
func (r *run) withoutFlaky(ctx context.Context, check modules.Check, result modules.Result) modules.Result {
	suspects := slices.DeleteFunc(slices.Clone(result.Findings), func(f feedback.Finding) bool {
		return f.Severity != feedback.Failing || f.Path == "" || f.Rule == feedback.Timeout || r.wrote(f)
	})
	for rerun := 1; len(suspects) > 0 && rerun <= knownFlakyReruns; rerun++ {
		again, _, err := r.execute(ctx, check, today, modules.Target{Tree: r.change.Tree, Suspects: suspects, Again: true})
		if err != nil || again.Incomplete != "" {
			break
		}
		passed, failed := feedback.Split(suspects, again.Findings)
		result.Coverage = result.Coverage.With(again.Coverage)
		result.Findings, _ = feedback.Split(result.Findings, passed)
		r.mu.Lock()
		r.outcome.Flaky = append(r.outcome.Flaky, passed...)
		r.mu.Unlock()
		suspects = slices.DeleteFunc(failed, func(f feedback.Finding) bool { return rerun >= reruns && (r.KnownFlaky == nil || !r.KnownFlaky(f)) })
	}
	return result
}

// wrote reports whether the code behind a failure is the change's.
func (r *run) wrote(f feedback.Finding) bool {
	origins := r.origins()
	switch {
	case len(origins) == 0: // the race detector makes no false report, however seldom it speaks
		return f.Rule == feedback.Race
	case f.Code == nil:
		return slices.Contains(r.change.Files, f.Path)
	}
	return slices.ContainsFunc(f.Code, func(span feedback.Span) bool {
		return !slices.ContainsFunc(origins, func(m provenance.Map) bool { return !m.Wrote(span.Path, span.First, span.Last) })
	})
}
