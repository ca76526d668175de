package guards

import (
	"cmp"
	"context"
	"fmt"
	"strings"
)

func gitPush() Guard {
	return Guard{
		ID: "git-push", Family: Damage,
		Doc: "Denies a forced or deleting push to a protected branch: the remote's default branch and those in `protected_branches`. " +
			"Asks before a push that can force or delete many refs at once.",
		Examples: []Example{
			{"git push --force origin main", Deny, "main is protected"},
			{"git push origin :main", Deny, "an empty source deletes the branch"},
			{"git push --mirror", Ask, "it forces and deletes every ref"},
			{"git push --force-with-lease origin feature/login", Pass, "the branch is not protected"},
		},
		Judge: func(ctx context.Context, in *Input) []Verdict {
			var verdicts []Verdict
			for _, g := range in.gitRuns(ctx) {
				if g.Sub == "push" && !g.Has("-n", "--dry-run") {
					verdicts = append(verdicts, judgePush(ctx, in, g)...)
				}
			}
			return verdicts
		},
	}
}

func judgePush(ctx context.Context, in *Input, g gitRun) []Verdict {
	forced, deletes := g.Has("-f", "--force", "--force-with-lease"), g.Has("-d", "--delete")
	wholesale := []Verdict{{Action: Ask, Reason: "git push: this can overwrite or delete any branch on the remote", Hint: "push the one branch that you mean, by name"}}
	if g.Has("--mirror", "--prune") || forced && g.Has("--all", "--branches") {
		return wholesale
	}
	refspecs := g.From(1)
	if len(refspecs) == 0 && !g.Has("--tags") {
		refspecs = []string{"HEAD"}
	}
	for _, refspec := range refspecs {
		refspec, plus := strings.CutPrefix(refspec, "+")
		source, target, mapped := strings.Cut(refspec, ":")
		removes := deletes || mapped && source == "" && target != ""
		if !forced && !plus && !removes {
			continue
		}
		repo := in.repoAt(g.run.Dir)
		branch := strings.TrimPrefix(strings.TrimPrefix(cmp.Or(target, source), "refs/"), "heads/")
		if branch == "HEAD" || branch == "@" || !g.run.Resolved(branch) && strings.HasPrefix(branch, "$(git ") {
			branch = g.branch(ctx, repo)
		}
		if refspec == ":" || strings.Contains(branch, "*") || !g.run.Resolved(branch) && strings.HasPrefix(branch, "$") {
			return wholesale
		}
		if matchesBranch(in.Config.ProtectedBranches, branch) || branch != "" && repo != nil && branch == repo.DefaultBranch(ctx, cmp.Or(g.Operand(0), "origin")) {
			return []Verdict{{
				Action: Deny, Reason: fmt.Sprintf("%s: git push would %s a protected branch", branch, map[bool]string{true: "delete", false: "rewrite"}[removes]),
				Hint: "push to a branch of your own, or undo a commit with git revert",
			}}
		}
	}
	return nil
}
