package guards

import (
	"context"
	"fmt"
	"slices"

	"guardrails/internal/argv"
	"guardrails/internal/gitrepo"
	"guardrails/internal/guardian/layout"
	"guardrails/internal/guardian/ledger"
)

func sharedTreeGuard() Guard {
	return Guard{
		ID: "shared-tree", Family: Collisions,
		Doc: "In shared mode, denies the git commands that would stage, commit, stash or discard uncommitted work under another actor's claim, " +
			"and a switch of branch while another actor holds a claim in the tree.",
		Examples: []Example{
			{"git add -A", Deny, "src/app.go has another actor's changes"},
			{"git stash", Deny, "it would take them away"},
			{"git switch feature/login", Deny, "the other actor works on this branch"},
			{"git add notes.txt && git commit -m Notes", Pass, "nobody has claimed notes.txt"},
		},
		Judge: judgeSharedTree,
	}
}

func judgeSharedTree(ctx context.Context, in *Input) []Verdict {
	for _, g := range in.gitRuns(ctx) {
		verb, takes := sweepOf(g)
		target := switchTarget(g)
		if takes == nil && target == "" {
			continue
		}
		visit := in.Visitor.At(ctx, g.repo(in))
		if visit == nil || len(visit.Others()) == 0 {
			continue
		}
		if mode, _, _ := visit.Layout.Mode(visit.Tree()); mode != layout.Shared {
			continue
		}
		if target != "" && target != visit.Repo.CurrentBranch(ctx) {
			for _, c := range visit.Others() {
				if c.Live.Tree == visit.Repo.Root {
					return []Verdict{{
						Action: Deny, Reason: fmt.Sprintf("%s: %s, and git %s would change the branch under that work", c.Scope, c.Describe(visit.State.Now), g.Sub),
						Hint: "stay on this branch, or work apart with git worktree add",
					}}
				}
			}
		}
		if takes != nil {
			if verdict := judgeSweep(ctx, in, g, visit, verb, takes); verdict != nil {
				return verdict
			}
		}
	}
	return nil
}

func judgeSweep(ctx context.Context, in *Input, g gitRun, visit *ledger.Visit, verb string, takes sweep) []Verdict {
	tree := in.worktree(ctx, visit.Repo)
	if tree.err != nil {
		return []Verdict{unreadable("git "+g.Sub, tree.err)}
	}
	_, integrating := tree.Integrating()
	var first *ledger.Claim
	var files []string
	for _, file := range tree.unsaved {
		if file.Ignored || integrating && (file.Unmerged || file.Indexed && !file.Changed) || !takes(visit.Repo, file) { // the merge brought those
			continue
		}
		if _, blocker := visit.At(file.Path); blocker != nil && (first == nil || first == blocker) {
			first, files = blocker, append(files, file.Path)
		}
	}
	if first == nil {
		return nil
	}
	return []Verdict{{
		Action: Deny, Reason: fmt.Sprintf("%s: git %s would %s work that is %s", someOf(files), g.Sub, verb, first.Describe(visit.State.Now)),
		Hint: "name your own files, as in git add FILE... && git commit -m MESSAGE -- FILE...",
	}}
}

// sweep reports whether a git command takes in a file that is not committed.
type sweep func(*gitrepo.Repo, gitrepo.Unsaved) bool

func sweepOf(g gitRun) (verb string, takes sweep) {
	among := func(pathspecs []string, is func(gitrepo.Unsaved) bool) sweep {
		// Paths that are known only at run time are more often the agent's own, and the pre-commit hook sees them.
		known := slices.DeleteFunc(slices.Clone(pathspecs), func(spec string) bool { return !g.run.Resolved(spec) })
		if len(known) == 0 && (len(pathspecs) > 0 || g.Has("--pathspec-from-file")) {
			return nil
		}
		return func(repo *gitrepo.Repo, file gitrepo.Unsaved) bool {
			return is(file) && g.selects(repo, known, file.Path)
		}
	}
	tracked := func(file gitrepo.Unsaved) bool { return !file.Untracked }
	switch action := g.Operand(0); {
	case g.Has("--dry-run") || g.Sub == "add" && g.Has("-n"):
	case g.Sub == "add" || g.Sub == "stage":
		if len(g.Operands) > 0 || g.Has("-A", "--all", "-u", "--update") {
			return "stage", among(g.Operands, func(file gitrepo.Unsaved) bool { return file.Changed || file.Untracked && !g.Has("-u", "--update") })
		}
	case g.Sub == "commit" && (g.Has("-a", "--all") || len(g.Operands) > 0):
		return "commit", among(g.Operands, tracked)
	case g.Sub == "commit" && !g.Has("-o", "--only"):
		return "commit", func(repo *gitrepo.Repo, file gitrepo.Unsaved) bool {
			return file.Indexed && !unstagedBefore(g, repo, file)
		}
	case g.Sub == "stash" && (action == "" || action == "push" || action == "save" || g.Separator == 0):
		pathspecs := g.From(1)
		if g.Separator == 0 {
			pathspecs = g.Operands
		} else if action == "save" {
			pathspecs = nil
		}
		return "stash", among(pathspecs, func(file gitrepo.Unsaved) bool {
			return (!file.Untracked || g.Has("-u", "--include-untracked", "-a", "--all")) && (file.Indexed || !g.Has("-S", "--staged"))
		})
	case argv.Listed("pull rebase merge", g.Sub) && g.Has("--autostash"):
		return "stash", among(nil, tracked)
	default:
		if d := discardOf(g); d.staged || d.unstaged || d.untracked {
			return "discard", among(d.pathspecs, func(file gitrepo.Unsaved) bool {
				return d.staged && file.Indexed || d.unstaged && file.Changed || d.untracked && file.Untracked
			})
		}
	}
	return "", nil
}

// unstagedBefore reports whether the same call has taken a file out of the index by then.
func unstagedBefore(g gitRun, repo *gitrepo.Repo, file gitrepo.Unsaved) bool {
	return slices.ContainsFunc(g.earlier, func(before gitRun) bool {
		paths := slices.DeleteFunc(slices.Clone(before.Operands), func(name string) bool { return name == "HEAD" })
		return (before.Sub == "reset" && !before.Has("--soft") || before.Sub == "restore" && before.Has("-S", "--staged")) && before.selects(repo, paths, file.Path)
	})
}

// switchTarget names what a command checks out, and is empty if it stays on the branch.
func switchTarget(g gitRun) string {
	if g.Sub != "switch" && (g.Sub != "checkout" || len(g.paths()) > 0 || g.Has("-p", "--patch", "--pathspec-from-file")) {
		return ""
	}
	if made := g.Value("-b", "-B", "-c", "-C", "--create", "--force-create", "--orphan"); made != "" {
		return made
	}
	if g.Has("--detach") {
		return "a commit"
	}
	if g.Operand(0) == "HEAD" {
		return ""
	}
	return g.Operand(0)
}
