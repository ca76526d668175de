package guards

import (
	"context"
	"path"
	"slices"
	"strings"

	"guardrails/internal/argv"
	"guardrails/internal/effects"
)

func gitHistory() Guard {
	return Guard{
		ID: "git-history", Family: Damage,
		Doc: "Asks before all history is rewritten, and before the reflog or unreachable commits, which are the means of recovery, are destroyed.",
		Examples: []Example{
			{"git filter-repo --path src --force", Ask, "it rewrites every commit"},
			{"git reflog expire --expire=now --all", Ask, "nothing could be recovered afterwards"},
			{"git gc", Pass, "it keeps what is recent"},
		},
		Judge: func(ctx context.Context, in *Input) []Verdict {
			for _, g := range in.gitRuns(ctx) {
				if harm := historyHarm(g); harm != "" && g.repo(in) != nil {
					return []Verdict{{Action: Ask, Reason: "git " + g.Sub + ": " + harm, Hint: "try it in a fresh clone in a temp folder"}}
				}
			}
			if slices.ContainsFunc(in.Effects.Runs, func(run effects.Run) bool {
				return rewritesHistory(run) && !isRehearsal(run) && in.zoneOf(run.Dir) != inScratch
			}) {
				return []Verdict{{Action: Ask, Reason: "this command rewrites every commit", Hint: "try it in a fresh clone in a temp folder"}}
			}
			return nil
		},
	}
}

func rewritesHistory(run effects.Run) bool {
	return argv.Listed("bfg git-filter-repo git_filter_repo", run.Program) ||
		run.Program == "java" && slices.ContainsFunc(run.Args, func(arg string) bool { return matchesName("bfg*.jar", path.Base(arg)) })
}

func historyHarm(g gitRun) string {
	const recovery = "this destroys the means of recovering lost commits"
	atOnce := func(options ...string) bool { return argv.Listed("now all 0", g.Value(options...)) }
	switch {
	case g.Has("--dry-run", "--analyze", "--version") || g.Has("-n") && g.Sub != "filter-branch":
	case g.Sub == "filter-branch" || g.Sub == "filter-repo" || g.Sub == "lfs" && g.Operand(0) == "migrate" && g.Has("--everything") && g.Operand(1) != "info":
		return "this rewrites every commit"
	case g.Sub == "reflog" && (g.Operand(0) == "expire" && atOnce("--expire", "--expire-unreachable") || argv.Listed("delete drop", g.Operand(0))),
		g.Sub == "gc" && (atOnce("--prune") || strings.Contains(strings.Join(g.Config, " "), "Expire=now")),
		g.Sub == "prune" && (!g.Has("--expire") || atOnce("--expire")):
		return recovery
	}
	return ""
}
