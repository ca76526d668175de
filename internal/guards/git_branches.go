package guards

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"guardrails/internal/argv"
	"guardrails/internal/gitrepo"
)

func gitBranches() Guard {
	return Guard{
		ID: "git-branches", Family: Damage,
		Doc: "Asks before a branch is deleted or moved so that commits are left on no branch, tag or remote, and before a stash is dropped " +
			"whose changes are not in the worktree. Rebasing and amending pass.",
		Examples: []Example{
			{"git branch -D feature/login", Ask, "its commit exists nowhere else"},
			{"git stash drop", Ask, "the stash is the only copy"},
			{"git branch -D chore/done", Pass, "it is merged"},
		},
		Judge: func(ctx context.Context, in *Input) []Verdict {
			var verdicts []Verdict
			for _, g := range in.gitRuns(ctx) {
				switch {
				case g.Sub == "update-ref" && g.Has("--stdin"):
					verdicts = append(verdicts, judgeRefUpdates(ctx, in, g)...)
				case g.Sub == "stash" || g.Sub == "update-ref" && g.Operand(0) == "refs/stash":
					verdicts = append(verdicts, judgeStash(ctx, in, g)...)
				case len(verdicts) == 0:
					verdicts = judgeBranchMove(ctx, in, g)
				}
			}
			return verdicts
		},
	}
}

// movedBranches returns the branches that a command deletes or moves, with "" for the current one, and where they move to.
func movedBranches(g gitRun) (branches []string, to string) {
	forced := g.Has("-f", "--force")
	switch g.Sub {
	case "branch":
		switch {
		case g.Has("-r", "--remotes"):
		case g.Has("-D") || forced && g.Has("-d", "--delete"):
			return g.Operands, ""
		case len(g.Operands) > 0 && (g.Has("-M", "-C") || forced && g.Has("-m", "--move", "-c", "--copy")):
			return g.From(len(g.Operands) - 1), cmp.Or(g.Operand(len(g.Operands)-2), "HEAD")
		case forced && len(g.Operands) > 0:
			return g.Operands[:1], cmp.Or(g.Operand(1), "HEAD")
		}
	case "checkout", "switch":
		return g.Values("-B", "-C", "--force-create"), cmp.Or(g.Operand(0), "HEAD")
	case "fetch", "push":
		for _, refspec := range g.From(1) {
			source, target, _ := strings.Cut(refspec, ":")
			if target = strings.TrimPrefix(target, "refs/heads/"); (g.Sub == "fetch" || g.Operand(0) == ".") && (forced || strings.HasPrefix(source, "+")) &&
				target != "" && !strings.HasPrefix(target, "refs/") && !strings.Contains(target, "*") {
				branches = append(branches, target)
			}
		}
		return branches, ""
	case "update-ref":
		if name, ok := strings.CutPrefix(g.Operand(0), "refs/heads/"); ok {
			if g.Has("-d") {
				return []string{name}, ""
			}
			return []string{name}, g.Operand(1)
		}
	case "reset":
		if g.Has("--hard", "--keep", "--merge") && g.Operand(0) != "HEAD" && g.Operand(0) != "" {
			return []string{""}, g.Operand(0)
		}
	}
	return nil, ""
}

func judgeBranchMove(ctx context.Context, in *Input, g gitRun) []Verdict {
	branches, to := movedBranches(g)
	if len(branches) == 0 {
		return nil
	}
	repo := g.repo(in)
	if repo == nil {
		return nil
	}
	if branches[0] == "" {
		branches = []string{g.branch(ctx, repo)}
	}
	tips, gone, kept := branchTips(g, branches), slices.Clone(branches), keptBefore(g, branches)
	if to != "" && g.run.Resolved(to) {
		kept = append(kept, to)
	}
	if g.Sub == "reset" && commitsUnkept(g) {
		return []Verdict{{Action: Ask, Reason: "git reset would drop the commit that this same command makes", Hint: keepCommitsHint}}
	}
	if !g.run.Resolved(strings.Join(branches, " ")) {
		if slices.ContainsFunc(g.earlier, func(before gitRun) bool {
			return before.Has("--merged") || len(branches) == 1 && before.Value("-b", "-c") == branches[0]
		}) {
			return nil
		}
		return []Verdict{{Action: Ask, Reason: fmt.Sprintf("%s: git %s is forced on branches that are known only when the command runs", someOf(branches), g.Sub), Hint: "name the branches, or use git branch -d, which refuses to lose commits"}}
	}
	count, err := in.commitsLost(ctx, repo, tips, gone, kept)
	switch {
	case err != nil:
		return []Verdict{unreadable("git "+g.Sub, err)}
	case count == 0:
		return nil
	}
	return []Verdict{{
		Action: Ask, Reason: fmt.Sprintf("%s: git %s would leave %d commit(s) on no branch, tag or remote", cmp.Or(someOf(branches), "HEAD"), g.Sub, count),
		Hint: keepCommitsHint,
	}}
}

const (
	keepCommitsHint = "merge or push them first, or keep them with git tag; git reset --soft and git revert lose nothing"
	maxBranchMoves  = 200 // in one call, since each costs a git call
)

func (in *Input) commitsLost(ctx context.Context, repo *gitrepo.Repo, tips, gone, kept []string) (int, error) {
	answers, question := in.around().lostCommits, fmt.Sprint(repo.Root, tips, gone, kept)
	if count, asked := answers[question]; asked {
		return count, nil
	}
	if len(answers) >= maxBranchMoves {
		return 0, fmt.Errorf("the command moves more than %d branches", maxBranchMoves)
	}
	count, err := repo.CommitsLost(ctx, tips, gone, kept)
	answers[question] = count
	return count, err
}

// commitsUnkept reports whether the same call has just committed work, which git cannot know of yet.
func commitsUnkept(g gitRun) bool {
	for _, before := range slices.Backward(g.earlier) {
		if argv.Listed("commit branch tag push checkout switch", before.Sub) {
			return before.Sub == "commit" && !before.Has("--dry-run", "--allow-empty")
		}
	}
	return false
}

func branchTips(g gitRun, branches []string) []string {
	var tips []string
	for _, branch := range branches {
		if branch == "" && g.Sub == "reset" {
			tips = append(tips, "HEAD")
		} else {
			tips = append(tips, "refs/heads/"+branch)
		}
	}
	return tips
}

// keptBefore returns the revisions that the same call has merged, pushed or named by then.
func keptBefore(g gitRun, moved []string) []string {
	var kept []string
	for _, before := range g.earlier {
		switch {
		case before.Sub == "merge":
			kept = append(kept, before.Operands...)
		case before.Sub == "push" && !before.Has("-d", "--delete"):
			kept = append(kept, slices.DeleteFunc(slices.Clone(before.From(1)), func(ref string) bool { return strings.Contains(ref, ":") })...)
		case argv.Listed("branch tag", before.Sub) && len(before.Options) == 0 && len(before.Operands) > 0 && !slices.Contains(moved, before.Operand(0)):
			kept = append(kept, cmp.Or(before.Operand(1), "HEAD"))
		}
	}
	return kept
}

func judgeStash(ctx context.Context, in *Input, g gitRun) []Verdict {
	verb := g.Operand(0)
	if g.Sub == "stash" && verb != "drop" && verb != "clear" {
		return nil
	}
	repo := g.repo(in)
	if repo == nil || verb == "drop" && !dropLoses(ctx, repo, g) || verb != "drop" && !repo.HasStash(ctx) {
		return nil
	}
	return []Verdict{{
		Action: Ask, Reason: fmt.Sprintf("git %s %s: the stashed changes exist nowhere else", g.Sub, verb),
		Hint: "leave the stash, or apply it first; git stash show -p shows what it holds",
	}}
}

func dropLoses(ctx context.Context, repo *gitrepo.Repo, g gitRun) bool {
	stash := cmp.Or(g.Operand(1), "0")
	if strings.Trim(stash, "0123456789") == "" {
		stash = "stash@{" + stash + "}"
	}
	for _, before := range slices.Backward(g.earlier) {
		if before.Sub == "stash" && !argv.Listed("list show", before.Operand(0)) {
			return before.Operand(0) != "apply" || before.Operand(1) != g.Operand(1)
		}
	}
	return !g.run.Resolved(stash) || repo.StashIsUnique(ctx, stash)
}
