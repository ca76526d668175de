package precommit

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"guardrails/internal/console"
	"guardrails/internal/feedback"
	"guardrails/internal/gitrepo"
	"guardrails/internal/guardian/layout"
	"guardrails/internal/guardian/ledger"
	"guardrails/internal/guardian/page"
)

// DefaultMaxFiles is how many files a commit in shared mode may have without a claim on all of them.
const DefaultMaxFiles = 25

// Check prints the banner, and refuses a commit that would take in another actor's work.
func Check(ctx context.Context, l *ledger.Ledger, caller ledger.Caller, maxFiles int, out io.Writer) error {
	head, err := l.Repo.Commit(ctx, "HEAD")
	if err != nil {
		return err
	}
	// A rename is listed as its two ends.
	staged, err := l.Repo.Diff(ctx, head, gitrepo.Index)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "[guardian] branch=%s head=%.7s arquivos=%d\n", cmp.Or(l.Repo.CurrentBranch(ctx), "HEAD"), cmp.Or(head, "0000000"), len(staged))
	if staged, err = withoutMerged(ctx, l.Repo, staged); err != nil {
		return err
	}

	state := l.Glance(ctx)
	if faults := state.Faults(); len(faults) > 0 {
		return faults[0].Refusal()
	}
	who, err := state.Who(caller)
	if err != nil {
		return err
	}
	fence, blocked, count, unclaimed := l.Fence(state, who), map[*ledger.Claim][]string{}, 0, 0
	for _, rel := range staged {
		if l.Layout.IsRecord(rel) {
			continue
		}
		count++
		if own, blocker := fence.At(rel); blocker != nil {
			blocked[blocker] = append(blocked[blocker], rel)
		} else if len(own) == 0 {
			unclaimed++
		}
	}
	if len(blocked) > 0 {
		return refuseClaimed(state, who, blocked)
	}
	if mode, _, _ := l.Layout.Mode(l.Tree()); mode == layout.Shared && count > maxFiles && unclaimed > 0 {
		return console.Refusal{
			Reason: fmt.Sprintf("%d files are staged in a shared tree, which is more than %d, and you have no claim on %d of them", count, maxFiles, unclaimed),
			Hint:   "stage your own files by name, or claim them all first",
		}
	}
	return nil
}

// withoutMerged leaves out the files that an open merge brings in as they are.
func withoutMerged(ctx context.Context, repo *gitrepo.Repo, staged []string) ([]string, error) {
	sides, _ := repo.Integrating()
	for _, side := range sides {
		differing, err := repo.Diff(ctx, side, gitrepo.Index)
		if err != nil {
			return nil, err
		}
		slices.Sort(differing)
		staged = slices.DeleteFunc(staged, func(rel string) bool {
			_, differs := slices.BinarySearch(differing, rel)
			return !differs
		})
	}
	return staged, nil
}

func refuseClaimed(state *ledger.State, who ledger.Actor, blocked map[*ledger.Claim][]string) error {
	var lines []string
	for _, c := range state.Claims {
		if files := blocked[c]; len(files) > 0 {
			lines = append(lines, page.OneLine(feedback.List(files, 5))+": "+c.Describe(state.Now))
		}
	}
	hint := "take them out with git restore --staged FILE, or ask for a handoff"
	if who.Name == "" {
		hint += "; if the claim is yours, say so with " + ledger.ActorVariable + "=NAME git commit"
	}
	return console.Refusal{Reason: strings.Join(lines, "\n"), Hint: hint}
}
