package guards

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"guardrails/internal/argv"
	"guardrails/internal/gitrepo"
)

// edits are the touches, and those that a command does not spell out. What a merge or a pull brings in is no edit.
func (in *Input) edits(ctx context.Context) []touch {
	edits := in.touches()
	for _, g := range in.gitRuns(ctx) {
		if ranges, pathspecs := replayOf(g); len(ranges) > 0 {
			edits = append(edits, replayed(ctx, g, g.repo(in), ranges, pathspecs)...)
		}
	}
	for _, run := range in.Effects.Runs {
		var into string
		switch args := run.Parse(argv.Spec{Valued: "-C --directory -d"}); {
		case run.Remote != "" || len(run.Args) == 0:
		case run.Program == "unzip":
			into = args.Value("-d")
		case run.Program == "tar" && (args.Has("-x", "--extract") || strings.HasPrefix(run.Args[0], "x")):
			into = args.Value("-C", "--directory")
		}
		if into == "" {
			continue
		}
		if repo := in.repoAt(operandPath(run, into)); repo != nil {
			rel, _ := repo.Rel(operandPath(run, into))
			edits = append(edits, touch{repo: repo, rel: rel, by: run.Program, tree: true})
		}
	}
	return edits
}

// replayOf gives the pairs of commits whose difference a git command writes into the worktree.
func replayOf(g gitRun) (ranges [][2]string, pathspecs []string) {
	switch {
	case g.Sub == "revert" || g.Sub == "cherry-pick":
		for _, revision := range g.Operands {
			if from, to, isRange := strings.Cut(revision, ".."); isRange {
				ranges = append(ranges, [2]string{from, cmp.Or(to, "HEAD")})
			} else {
				ranges = append(ranges, [2]string{revision + "^", revision})
			}
		}
	case g.Sub == "stash" && argv.Listed("pop apply", g.Operand(0)):
		// A stash that the same call makes is not the one on top now.
		if !slices.ContainsFunc(g.earlier, func(before gitRun) bool { return before.Sub == "stash" && !argv.Listed("list show", before.Operand(0)) }) {
			stash := cmp.Or(g.Operand(1), "0")
			if strings.Trim(stash, "0123456789") == "" {
				stash = "stash@{" + stash + "}"
			}
			ranges = [][2]string{{stash + "^", stash}}
		}
	case g.Sub == "restore" && g.Has("-s", "--source") && (g.Has("-W", "--worktree") || !g.Has("-S", "--staged")):
		return [][2]string{{"HEAD", g.Value("-s", "--source")}}, g.Operands
	case g.Sub == "checkout" && len(g.paths()) > 0 && len(g.paths()) < len(g.Operands):
		return [][2]string{{"HEAD", g.Operand(0)}}, g.paths()
	}
	return ranges, nil
}

func replayed(ctx context.Context, g gitRun, repo *gitrepo.Repo, ranges [][2]string, pathspecs []string) (edits []touch) {
	if repo == nil || slices.ContainsFunc(pathspecs, func(spec string) bool { return !g.run.Resolved(spec) }) {
		return nil
	}
	for _, pair := range ranges[:min(len(ranges), maxReplays)] {
		from, fromErr := repo.Commit(ctx, pair[0])
		to, toErr := repo.Commit(ctx, pair[1])
		if fromErr != nil || toErr != nil {
			continue
		}
		files, _ := repo.Diff(ctx, from, to) // if git cannot tell, the journal still sees what changes
		for _, rel := range files {
			if g.selects(repo, pathspecs, rel) {
				edits = append(edits, touch{repo: repo, rel: rel, by: "git " + g.Sub})
			}
		}
	}
	return edits
}

// maxReplays bounds the git calls for one command.
const maxReplays = 20

// withoutLitter leaves out the ignored files that a clean-up such as find -delete comes across. They are nobody's work.
func withoutLitter(ctx context.Context, touches []touch) []touch {
	swept := map[string][]string{}
	for _, t := range touches {
		if t.swept {
			swept[t.repo.Root] = append(swept[t.repo.Root], t.rel)
		}
	}
	litter := map[[2]string]bool{}
	for root, files := range swept {
		ignored, _ := gitrepo.Find(root).Ignored(ctx, files) // if git cannot tell, they count as work
		for _, rel := range ignored {
			litter[[2]string{root, rel}] = true
		}
	}
	return slices.DeleteFunc(touches, func(t touch) bool { return t.swept && litter[[2]string{t.repo.Root, t.rel}] })
}
