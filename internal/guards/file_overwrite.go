package guards

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"guardrails/internal/argv"
	"guardrails/internal/effects"
)

func fileOverwrite() Guard {
	return Guard{
		ID: "file-overwrite", Family: Damage,
		Doc: "Asks before a command empties or replaces a file that holds uncommitted work or lies outside the project. " +
			"A write that keeps at least half of the file's lines is an edit, and passes.",
		Examples: []Example{
			{"git show HEAD:src/app.go > src/app.go", Ask, "src/app.go has uncommitted changes"},
			{"echo 'export A=1' > ~/.bashrc", Ask, "the file is outside the project"},
			{"echo 'export A=1' >> ~/.bashrc", Pass, "an append loses nothing"},
			{"echo '# Demo' > README.md", Pass, "git can restore it"},
		},
		Judge: func(ctx context.Context, in *Input) []Verdict {
			var verdicts []Verdict
			for _, write := range in.Effects.Writes {
				if verdict := judgeOverwrite(ctx, in, write); verdict.Action != Pass && len(verdicts) < 3 {
					verdict.Path = write.Path
					verdicts = append(verdicts, verdict)
				}
			}
			return verdicts
		},
	}
}

func judgeOverwrite(ctx context.Context, in *Input, write effects.Write) Verdict {
	if info, err := os.Lstat(write.Path); err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return Verdict{}
	}
	zone, name := in.zoneOf(write.Path), in.show(write.Path)
	if zone == inScratch || !wipes(write, zone) || in.madeByAgent(write.Path) || in.holdsSecrets(write.Path) || in.isFiltered(write) {
		return Verdict{}
	}
	repo := in.repoAt(filepath.Dir(write.Path))
	if repo == nil {
		// Installing a program over its last build is how one is updated.
		installs := argv.Listed("install cp mv curl wget", write.By) && filepath.Base(filepath.Dir(write.Path)) == "bin" && depth(write.Path) > 3
		if zone == inProject || installs {
			return Verdict{}
		}
		return Verdict{Action: Ask, Reason: name + ": this replaces the content of a file outside the project", Hint: "append with >>, or change only the lines that must change"}
	}
	rel, _ := repo.Rel(write.Path)
	if strings.HasPrefix(rel, ".git/") {
		if (&deletion{Input: in}).vital(effects.Delete{Path: write.Path}) == "" {
			return Verdict{}
		}
		return Verdict{Action: Ask, Reason: name + ": this replaces part of the repository itself", Hint: "use the git command for it"}
	}
	tree := in.worktree(ctx, repo)
	if tree.err != nil {
		return unreadable(name, tree.err)
	}
	if len(in.work(ctx, tree, tree.under(rel, false))) == 0 {
		return Verdict{}
	}
	return Verdict{Action: Ask, Reason: name + ": this replaces work that is in no commit", Hint: "edit the file, or write to another name"}
}

// isFiltered recognises tool file > tmp && mv tmp file, which is an edit by a tool whose output we cannot predict.
func (in *Input) isFiltered(write effects.Write) bool {
	_, known := predictedText(write)
	return !known && argv.Listed("mv cp sponge", write.By) && slices.ContainsFunc(in.Effects.Runs, func(run effects.Run) bool {
		return run.Saved && run.Program != "git" && slices.ContainsFunc(run.Args, func(arg string) bool { return argumentPath(run, arg) == write.Path })
	})
}

// wipes reports whether a write drops most of a file. In the project, an edit tool does so only by emptying it,
// since the client has made the agent read the file first.
func wipes(write effects.Write, where zone) bool {
	after, known := predictedText(write)
	if !known {
		return write.Replaces
	}
	if !write.Replaces || write.By == "" && where == inProject {
		return strings.TrimSpace(after) == ""
	}
	before, _ := effects.ReadText(write.Path)
	kept, all := keptLines(before, after)
	return kept*2 < all
}

func predictedText(write effects.Write) (string, bool) {
	if write.Content == nil {
		return "", false
	}
	after, known := write.Content()
	return string(after), known
}

func keptLines(before, after string) (kept, all int) {
	remaining := map[string]bool{}
	for line := range strings.Lines(after) {
		remaining[strings.TrimSpace(line)] = true
	}
	for line := range strings.Lines(before) {
		if line = strings.TrimSpace(line); line != "" {
			if all++; remaining[line] {
				kept++
			}
		}
	}
	return kept, all
}
