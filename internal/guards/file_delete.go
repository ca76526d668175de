package guards

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"guardrails/internal/argv"
	"guardrails/internal/effects"
)

// maxTrackedDeletes is how many committed files a call may delete by name before it counts as a sweep.
const maxTrackedDeletes = 10

func fileDelete() Guard {
	return Guard{
		ID: "file-delete", Family: Damage,
		Doc: "Denies deleting the repository, its history, the home folder or a system folder. Asks before deleting uncommitted work, " +
			"a whole source folder, anything outside the project, or a target that is known only when the command runs. Ignored files, " +
			"temp and cache folders, single committed files and what the agent made itself may go.",
		Examples: []Example{
			{"rm -rf .git", Deny, "all history"},
			{"cd build && rm -rf ../app", Ask, "a whole source folder"},
			{"find ~ -name '*.txt' -delete", Ask, "it finds a file outside the project"},
			{`rm -rf "$OUT"/*`, Ask, "OUT is not set"},
			{"rm -rf build dist node_modules", Pass, "git ignores them"},
			{"rm README.md", Pass, "one committed file"},
			{`d=$(mktemp -d); trap 'rm -rf "$d"' EXIT`, Pass, "a temp folder"},
		},
		Judge: judgeDeletes,
	}
}

// deletion judges the deletions of one call, which add up.
type deletion struct {
	*Input
	tracked []string
	swept   int
}

func judgeDeletes(ctx context.Context, in *Input) []Verdict {
	d := deletion{Input: in}
	var verdicts []Verdict
	for _, del := range in.Effects.Deletes {
		if verdict := d.judge(ctx, del); verdict.Action != Pass && (len(verdicts) < 3 || verdict.Action == Deny && len(verdicts) < 6) {
			verdict.Path = del.Path
			verdicts = append(verdicts, verdict)
		}
	}
	if len(verdicts) == 0 && (d.swept > 1 || len(d.tracked) > maxTrackedDeletes || d.emptiesFolder()) {
		names := make([]string, len(d.tracked))
		for i, file := range d.tracked {
			names[i] = in.show(file)
		}
		verdicts = append(verdicts, Verdict{Action: Ask, Reason: someOf(names) + ": this deletes source files wholesale", Hint: "name only the files that must go"})
	}
	for _, target := range in.Effects.Unresolved {
		if len(verdicts) == 0 && !d.harmless(ctx, target) {
			reason := fmt.Sprintf("%s: what %s would delete is known only when the command runs", target.Target, target.By)
			if target.Remote != "" {
				reason = fmt.Sprintf("%s:%s: what %s would delete there cannot be checked from here", target.Remote, strings.TrimPrefix(target.Target, "/~/"), target.By)
			}
			verdicts = append(verdicts, Verdict{Action: Ask, Reason: reason, Hint: "list it first, then name the paths"})
		}
	}
	return verdicts
}

func (d *deletion) judge(ctx context.Context, del effects.Delete) Verdict {
	name := d.show(del.Path)
	if what := d.vital(del); what != "" {
		if del.MovedTo != "" {
			return Verdict{Action: Ask, Reason: name + ": this moves " + what}
		}
		return Verdict{Action: Deny, Reason: name + ": this would delete " + what, Hint: "name only what must go; the user can run this themselves"}
	}
	zone := d.zoneOf(del.Path)
	switch {
	case zone == inScratch || d.madeByAgent(del.Path) || holdsNothing(del.Path) && d.repoAt(filepath.Dir(del.Path)) == nil && depth(del.Path) > 2:
	case del.MovedTo != "" && d.movesHarmlessly(del, zone):
	case zone == outside:
		if !d.expendableOutside(ctx, del) {
			return Verdict{Action: Ask, Reason: name + ": this removes something outside the project"}
		}
	case onDisk(del.Path):
		return d.judgeInProject(ctx, del)
	}
	return Verdict{}
}

// vital names what no agent deletes.
func (d *deletion) vital(del effects.Delete) string {
	s := d.around()
	switch {
	case effects.Within(s.home, del.Path) && depth(del.Path) > 0:
		return "the home folder"
	case effects.Within(s.project, del.Path) && depth(del.Path) > 0:
		return "the whole project"
	case del.Tree && depth(del.Path) <= 1 && (onDisk(del.Path) || !isRebuilt(filepath.Base(del.Path))):
		return "a system folder"
	case d.Repo == nil:
		return ""
	}
	rel, inGitDir := below(d.Repo.CommonDir, del.Path)
	first, _, _ := strings.Cut(rel, "/")
	if del.Path == filepath.Join(d.Repo.Root, ".git") || effects.Within(d.Repo.CommonDir, del.Path) ||
		inGitDir && !strings.HasSuffix(rel, ".lock") && argv.Listed("objects refs logs packed-refs reftable HEAD index config", first) {
		return "the repository's history"
	}
	return ""
}

// movesHarmlessly tells a rename from a move to a temp folder, which is a slow deletion of a folder.
func (d *deletion) movesHarmlessly(del effects.Delete, from zone) bool {
	if from == outside {
		return !del.Tree && d.zoneOf(del.MovedTo) != inScratch || filepath.Dir(del.MovedTo) == filepath.Dir(del.Path) || !onDisk(del.Path)
	}
	return !del.Tree || d.zoneOf(del.MovedTo) != inScratch
}

func (d *deletion) expendableOutside(ctx context.Context, del effects.Delete) bool {
	if !onDisk(del.Path) {
		// A folder that we cannot see may be there for sudo, or by the time the command runs.
		return !del.Tree || isRebuilt(filepath.Base(del.Path))
	}
	if repo := d.repoAt(filepath.Dir(del.Path)); repo != nil {
		rel, _ := repo.Rel(del.Path)
		entry, _ := d.worktree(ctx, repo).entry(rel)
		return entry.Ignored
	}
	return del.Tree && d.ownFolder(del.Path) || matchesName(toolFolders, filepath.Base(del.Path))
}

// ownFolder reports whether a folder holds no file but the agent's.
func (in *Input) ownFolder(dir string) bool {
	return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !in.madeByAgent(path) {
			return fs.ErrExist
		}
		return err
	}) == nil && depth(dir) > 3
}

func (d *deletion) judgeInProject(ctx context.Context, del effects.Delete) Verdict {
	name := d.show(del.Path)
	repo := d.repoAt(filepath.Dir(del.Path))
	rel := "."
	if own := d.repoAt(del.Path); del.Tree && own != nil && own.Root == del.Path && own.GitDir != own.CommonDir {
		repo = own // a linked worktree, whose commits outlive it
	} else if repo != nil {
		rel, _ = repo.Rel(del.Path)
	}
	switch {
	case repo == nil && del.Tree && !isRebuilt(name) && !d.ownFolder(del.Path):
		return Verdict{Action: Ask, Reason: name + ": this deletes a whole folder, and there is no git history to restore it from"}
	case repo == nil || strings.HasPrefix(rel, ".git/"):
		return Verdict{}
	}
	tree := d.worktree(ctx, repo)
	if tree.err != nil {
		return unreadable(name, tree.err)
	}
	if lost := d.work(ctx, tree, tree.under(rel, del.Tree)); len(lost) > 0 {
		return Verdict{Action: Ask, Reason: someOf(lost) + ": this deletes work that is in no commit", Hint: "commit or stash it first, or leave it out"}
	}
	if entry, listed := tree.entry(rel); rel == "." || listed && (entry.Ignored || entry.Untracked) || d.madeByAgent(del.Path) {
		return Verdict{}
	}
	if del.Tree && d.holdsTracked(tree, rel) {
		return Verdict{Action: Ask, Reason: name + ": this deletes a whole source folder", Hint: "name only the files that must go"}
	}
	if !del.Tree && !isRebuilt(rel) {
		if d.tracked = append(d.tracked, del.Path); del.Swept != "" {
			d.swept++
		}
	}
	return Verdict{}
}

func (d *deletion) holdsTracked(tree *worktree, dir string) bool {
	return fs.WalkDir(os.DirFS(tree.Root), dir, func(rel string, entry fs.DirEntry, err error) error {
		file, listed := tree.entry(rel)
		switch untracked := listed && (file.Ignored || file.Untracked); {
		case err != nil:
		case untracked && entry.IsDir():
			return fs.SkipDir
		case !untracked && !entry.IsDir() && !argv.Listed(".gitkeep .keep .gitignore", entry.Name()) && !d.madeByAgent(tree.Abs(rel)):
			return fs.ErrExist
		}
		return nil
	}) != nil
}

// emptiesFolder reports whether the committed files that go are several, and all that a folder has.
func (d *deletion) emptiesFolder() bool {
	return len(d.tracked) > 1 && slices.ContainsFunc(d.tracked, func(file string) bool {
		entries, _ := os.ReadDir(filepath.Dir(file))
		return len(entries) > 1 && !slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
			return !slices.Contains(d.tracked, filepath.Join(filepath.Dir(file), entry.Name()))
		})
	})
}

// harmless reports whether all that an unresolved target can stand for may go.
func (d *deletion) harmless(ctx context.Context, target effects.Unresolved) bool {
	spelled := strings.TrimSuffix(strings.TrimSuffix(filepath.ToSlash(target.Target), "/*"), "/")
	if target.Remote != "" {
		return isRebuilt(spelled) && (spelled != "/tmp" || !target.Tree) || matchesName("*.lock *.sock", path.Base(spelled)) ||
			strings.Contains(spelled, "/cache") || strings.HasPrefix(spelled, "/var/lib/apt")
	}
	fixed, _, _ := strings.Cut(target.Glob, "*")
	switch base := path.Base(spelled); {
	case target.Glob == "":
		return matchesName(toolFolders+" "+rebuiltFiles, base)
	case d.zoneOf(fixed+"x") == inProject && isRebuilt(base):
		return true
	case d.zoneOf(fixed+"x") == inScratch:
		return true
	case d.zoneOf(fixed+"x") == outside && (target.Tree || strings.HasSuffix(fixed, string(filepath.Separator)) && target.By == "find" || strings.Count(target.Glob, "*") > 1):
		return false
	}
	// Any part that is not known may hold slashes, so a match at the first one stands for all below it.
	first := target.Glob
	if end := strings.IndexRune(first[len(fixed):], filepath.Separator); end >= 0 {
		first = first[:len(fixed)+end]
	}
	matches, _ := filepath.Glob(first)
	each := deletion{Input: d.Input}
	return !slices.ContainsFunc(matches, func(match string) bool {
		info, err := os.Lstat(match)
		return err == nil && each.judge(ctx, effects.Delete{Path: match, Tree: info.IsDir()}).Action != Pass || len(each.tracked) > 1
	})
}
