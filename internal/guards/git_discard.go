package guards

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"guardrails/internal/argv"
	"guardrails/internal/config"
	"guardrails/internal/effects"
	"guardrails/internal/gitrepo"
)

func gitDiscard() Guard {
	return Guard{
		ID: "git-discard", Family: Damage,
		Doc: "Asks before git throws away uncommitted work: a hard reset, a checkout or restore of changed files, a forced switch, " +
			"a clean, or a forced worktree removal. It passes when there is nothing to lose, when the same command saves the work first, " +
			"and when the work is wholly the agent's own.",
		Examples: []Example{
			{"git reset --hard", Ask, "src/app.go has uncommitted changes"},
			{"git clean -fd", Ask, "notes.txt is untracked"},
			{"git checkout -- README.md", Pass, "README.md has no changes"},
			{"git stash && git reset --hard origin/main", Pass, "the changes are stashed first"},
		},
		Judge: judgeDiscard,
	}
}

// discard is what a git command throws away.
type discard struct {
	staged, unstaged, untracked, ignored bool
	pathspecs                            []string
}

func discardOf(g gitRun) discard {
	tracked := discard{staged: true, unstaged: true}
	switch g.Sub {
	case "reset":
		if g.Has("--hard") {
			return tracked
		}
	case "read-tree":
		if g.Has("--reset") && g.Has("-u") {
			return tracked
		}
	case "switch":
		if g.Has("-f", "--force", "--discard-changes") {
			return tracked
		}
	case "checkout-index":
		return discard{unstaged: g.Has("-f", "--force"), pathspecs: g.Operands}
	case "checkout":
		if paths := g.paths(); len(paths) > 0 || g.Has("--pathspec-from-file") {
			return discard{staged: len(paths) < len(g.Operands), unstaged: true, pathspecs: paths}
		}
		if g.Has("-f", "--force") {
			return tracked
		}
	case "restore":
		if staged := g.Has("-S", "--staged"); !staged || g.Has("-W", "--worktree") {
			return discard{staged: staged, unstaged: true, pathspecs: g.Operands}
		}
	case "clean":
		if !g.Has("-n", "--dry-run") && (g.Has("-f", "--force", "-i") || len(g.Config) > 0) {
			paths := g.Operands
			if len(paths) == 0 {
				paths = []string{"."}
			}
			return discard{untracked: !g.Has("-X"), ignored: g.Has("-x", "-X"), pathspecs: paths}
		}
	}
	return discard{}
}

func (d discard) takes(file gitrepo.Unsaved) bool {
	return d.staged && file.Staged || d.unstaged && file.Unstaged || d.untracked && file.Untracked || d.ignored && file.Ignored
}

func judgeDiscard(ctx context.Context, in *Input) []Verdict {
	for _, g := range in.gitRuns(ctx) {
		d, repo := discardOf(g), (*gitrepo.Repo)(nil)
		switch {
		case g.Sub == "worktree" && g.Operand(0) == "remove" && g.Has("-f", "--force"):
			d = discard{staged: true, unstaged: true, untracked: true}
			dir := operandPath(g.run, g.Operand(1))
			if repo = gitrepo.Find(dir); repo != nil && repo.Root != dir {
				repo = nil
			}
		case g.Sub == "diff" && !g.run.Shown && slices.ContainsFunc(in.Effects.Runs, reversesPatch):
			d, repo = discard{unstaged: true, pathspecs: slices.DeleteFunc(slices.Clone(g.Operands), func(name string) bool { return name == "HEAD" })}, g.repo(in)
			g.Sub = "diff, applied in reverse,"
		case g.Sub == "archive" && !g.run.Shown && !g.Has("-o", "--output", "--prefix") && slices.ContainsFunc(in.Effects.Runs, g.unpacksHere):
			d, repo = discard{staged: true, unstaged: true, pathspecs: g.From(1)}, g.repo(in)
			g.Sub = "archive, unpacked in place,"
		case !d.staged && !d.unstaged && !d.untracked && !d.ignored:
		case !g.run.Resolved(g.run.Dir):
			return []Verdict{{Action: Ask, Reason: fmt.Sprintf("%s: git %s discards uncommitted work in a folder that is known only when the command runs", g.run.Dir, g.Sub), Hint: "name the folder"}}
		default:
			repo = g.repo(in)
		}
		if repo == nil {
			continue
		}
		tree := in.worktree(ctx, repo)
		if tree.err != nil {
			return []Verdict{unreadable("git "+g.Sub, tree.err)}
		}
		if lost := in.discarded(ctx, g, d, tree); len(lost) > 0 {
			return []Verdict{{
				Action: Ask, Reason: fmt.Sprintf("%s: git %s would discard work that is in no commit", someOf(lost), g.Sub),
				Hint: "keep it with git stash -u or a commit, or name only the files that you changed",
			}}
		}
	}
	return nil
}

func (g gitRun) unpacksHere(run effects.Run) bool {
	if run.Program != "tar" || len(run.Args) == 0 {
		return false
	}
	into := run.Parse(argv.Spec{Valued: "-C -f --directory"}).Value("-C", "--directory")
	return strings.Contains(run.Args[0], "x") && argumentPath(run, into) == g.run.Dir
}

func reversesPatch(run effects.Run) bool {
	const reverse, rehearsal = "-R --reverse", "--check --cached --dry-run"
	return usage{programs: "git", words: "apply", with: reverse, unless: rehearsal}.matches(run) ||
		usage{programs: "patch", with: reverse, unless: rehearsal}.matches(run)
}

func (in *Input) discarded(ctx context.Context, g gitRun, d discard, tree *worktree) []string {
	_, integrating := tree.Integrating()
	var files []gitrepo.Unsaved
	var secret []string
	for _, file := range tree.unsaved {
		switch {
		case !d.takes(file) || !g.selects(tree.Repo, d.pathspecs, file.Path) || savedBefore(g, tree.Repo, file):
		case integrating && file.Staged && !file.Unstaged: // it came with the merge
		case g.Sub == "clean" && slices.ContainsFunc(g.Values("-e", "--exclude"), func(p string) bool { return config.Pattern(p).Match(strings.TrimSuffix(file.Path, "/")) }) && !g.Has("-X"):
		case file.Ignored:
			if abs := tree.Abs(file.Path); in.holdsSecrets(abs) && !in.madeByAgent(abs) {
				secret = append(secret, file.Path)
			}
		default:
			files = append(files, file)
		}
	}
	return append(in.work(ctx, tree, files), secret...)
}

// savedBefore reports whether the same call has stashed or committed a file by then, or saved its diff.
func savedBefore(g gitRun, repo *gitrepo.Repo, file gitrepo.Unsaved) bool {
	saved, stashed, staged := false, false, file.Staged && !file.Unstaged
	tracked := !file.Untracked && !file.Ignored
	for _, before := range g.earlier {
		switch verb := before.Operand(0); {
		case before.Sub == "add":
			staged = staged || !file.Ignored && (tracked || !before.Has("-u")) && before.selects(repo, before.Operands, file.Path)
		case before.Sub == "commit" && !before.Has("--dry-run"):
			saved = saved || (staged || tracked && (before.Has("-a", "--all") || len(before.Operands) > 0)) && before.selects(repo, before.Operands, file.Path)
		case before.Sub == "diff" && before.run.Saved && (len(before.Options) == 0 || len(before.Options) == 1 && before.Has("--binary")):
			paths := slices.DeleteFunc(slices.Clone(before.Operands), func(name string) bool { return name == "HEAD" })
			saved = saved || tracked && (!file.Staged || len(paths) < len(before.Operands)) && before.selects(repo, paths, file.Path)
		case before.Sub != "stash":
		case verb == "pop" || verb == "drop" || verb == "clear":
			stashed = false
		case verb == "" || verb == "save" || verb == "push":
			stashed = stashed || (verb != "push" || before.selects(repo, before.From(1), file.Path)) &&
				(tracked || staged || before.Has("-a", "--all") || file.Untracked && before.Has("-u", "--include-untracked"))
		}
	}
	return saved || stashed
}
