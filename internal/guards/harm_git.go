package guards

import (
	"cmp"
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"guardrails/internal/argv"
	"guardrails/internal/effects"
	"guardrails/internal/gitrepo"

	"github.com/bmatcuk/doublestar/v4"
)

// gitRun is a git command on this machine.
type gitRun struct {
	effects.Git
	run effects.Run
	// earlier holds the git commands that the same call runs before it in the same folder.
	earlier []gitRun
}

// gitCommands are git's own, which no alias can replace.
const gitCommands = "status log diff show add commit push pull fetch checkout switch restore reset clean branch tag stash merge rebase " +
	"cherry-pick revert rev-parse rev-list ls-files ls-tree ls-remote cat-file grep blame describe config remote clone init mv rm apply am " +
	"worktree submodule reflog gc shortlog merge-base for-each-ref show-ref symbolic-ref update-ref update-index diff-tree diff-index diff-files " +
	"check-ignore check-attr archive bisect format-patch notes lfs help version var name-rev count-objects cherry range-diff show-branch"

func (in *Input) gitRuns(ctx context.Context) []gitRun {
	if !slices.ContainsFunc(in.Effects.Runs, func(run effects.Run) bool { return run.Program == "git" }) || in.Effects.ReadOnly {
		return nil
	}
	s := in.around()
	if s.gitParsed {
		return s.git
	}
	s.gitParsed = true
	byDir, aliases := map[string][]gitRun{}, map[string][]effects.Run{}
	for _, typed := range in.Effects.Runs {
		for _, run := range in.unalias(ctx, typed, aliases) {
			if git, ok := run.Git(); ok && run.Remote == "" && !git.Has("--help", "-h") {
				earlier := byDir[run.Dir]
				parsed := gitRun{git, run, earlier[max(0, len(earlier)-64):]}
				s.git, byDir[run.Dir] = append(s.git, parsed), append(earlier, parsed)
			}
		}
	}
	return s.git
}

func (in *Input) unalias(ctx context.Context, run effects.Run, known map[string][]effects.Run) []effects.Run {
	git, ok := run.Git()
	if !ok || git.Sub == "" || argv.Listed(gitCommands, git.Sub) || in.Repo == nil || len(known) > 8 {
		return []effects.Run{run}
	}
	key := run.Dir + strings.Join(run.Args, "\x00")
	if _, seen := known[key]; !seen {
		switch alias := cmp.Or(in.aliasSetInCall(git.Sub), in.Repo.Alias(ctx, git.Sub)); {
		case strings.HasPrefix(alias, "!"):
			known[key] = effects.Of(effects.Call{Kind: effects.Shell, Dir: run.Dir, Text: alias[1:]}, effects.Env{Home: in.Home, Getenv: in.Getenv}).Runs
		case alias != "":
			run.Args = append([]string{"-c", "alias." + git.Sub + "=" + alias}, run.Args...)
			fallthrough
		default:
			known[key] = []effects.Run{run}
		}
	}
	return known[key]
}

func (in *Input) aliasSetInCall(name string) string {
	for _, run := range in.Effects.Runs {
		if git, _ := run.Git(); git.Sub == "config" && git.Operand(len(git.Operands)-2) == "alias."+name {
			return git.Operand(len(git.Operands) - 1)
		}
	}
	return ""
}

// repo returns the repository that the command works on. It is nil for a scratch one, or one not cloned yet.
func (g gitRun) repo(in *Input) *gitrepo.Repo {
	dir := g.run.Dir
	if tree := cmp.Or(g.Global.Value("--work-tree"), g.run.Env["GIT_WORK_TREE"]); tree != "" {
		dir = operandPath(g.run, tree)
	} else if gitDir := cmp.Or(g.Global.Value("--git-dir"), g.run.Env["GIT_DIR"]); gitDir != "" {
		dir = filepath.Dir(operandPath(g.run, gitDir))
	}
	if !onDisk(dir) || in.zoneOf(dir) == inScratch {
		return nil
	}
	return gitrepo.Find(dir)
}

// branch is the one checked out when the command runs.
func (g gitRun) branch(ctx context.Context, repo *gitrepo.Repo) string {
	for _, before := range slices.Backward(g.earlier) {
		if before.Sub == "branch" && before.Has("-m", "-M", "--move") && len(before.Operands) == 1 {
			return before.Operand(0)
		}
		if before.Sub != "checkout" && before.Sub != "switch" {
			continue
		}
		if made := before.Value("-b", "-B", "-c", "-C", "--create", "--orphan"); made != "" {
			return made
		}
		if len(before.Operands) == 1 && (before.Sub == "switch" || len(before.paths()) == 0) {
			return before.Operand(0)
		}
	}
	if repo == nil {
		return ""
	}
	return repo.CurrentBranch(ctx)
}

func (g gitRun) paths() []string {
	return g.Paths(func(name string) bool {
		// The output of a command that lists files is paths, where a variable is more often a branch.
		return onDisk(operandPath(g.run, name)) || strings.HasPrefix(name, "$(") && !g.run.Resolved(name) && g.listedFiles()
	})
}

func (g gitRun) listedFiles() bool {
	return slices.ContainsFunc(g.earlier, func(before gitRun) bool { return argv.Listed("diff ls-files status grep", before.Sub) })
}

// selects reports whether pathspecs cover a path from the root. None at all cover everything.
func (g gitRun) selects(repo *gitrepo.Repo, pathspecs []string, rel string) bool {
	included, positive := false, false
	for _, spec := range pathspecs {
		base, excludes := g.run.Dir, false
		for _, magic := range []string{":!", ":^", ":(exclude)"} {
			if rest, ok := strings.CutPrefix(spec, magic); ok {
				spec, excludes = rest, true
			}
		}
		for _, magic := range []string{":/", ":(top)"} {
			if rest, ok := strings.CutPrefix(spec, magic); ok {
				spec, base = rest, repo.Root
			}
		}
		if !filepath.IsAbs(spec) {
			spec = filepath.Join(base, spec)
		}
		pattern, _ := repo.Rel(spec)
		matches := covers(pattern, strings.TrimSuffix(rel, "/"))
		if excludes && matches {
			return false
		}
		positive = positive || !excludes
		included = included || !excludes && (matches || !g.run.Resolved(spec) || strings.Contains(spec, ":("))
	}
	return included || !positive
}

// covers matches as a pathspec does, where * also crosses folders.
func covers(pattern, rel string) bool {
	return pattern == "." || pattern == rel || strings.HasPrefix(rel, pattern+"/") || wildcard(pattern, rel)
}

// wildcard matches a pattern in which * and ? stand for any character, slashes included.
func wildcard(pattern, text string) bool {
	flatten := func(text string) string { return strings.ReplaceAll(text, "/", "\x00") }
	matched, _ := path.Match(flatten(pattern), flatten(text))
	return matched
}

func matchesBranch[P ~string](patterns []P, branch string) bool {
	return slices.ContainsFunc(patterns, func(pattern P) bool { return doublestar.MatchUnvalidated(string(pattern), branch) })
}
