package guards

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"guardrails/internal/config"
	"guardrails/internal/effects"
)

func secretStage() Guard {
	return Guard{
		ID: "secret-stage", Family: Secrets,
		Doc: "Denies staging a secret file that git does not track yet, and asks before .gitignore stops covering one.",
		Examples: []Example{
			{"git add -f .env", Deny, "it forces an ignored secret file in"},
			{"sed -i '/^.env$/d' .gitignore", Ask, "the next git add would take .env"},
			{"git add -A", Pass, ".env is ignored"},
		},
		Judge: func(ctx context.Context, in *Input) []Verdict {
			for _, g := range in.gitRuns(ctx) {
				if staged := in.stagedSecrets(ctx, g); len(staged) > 0 {
					return []Verdict{{Action: Deny, Reason: someOf(staged) + ": git " + g.Sub + " would put secrets in the repository", Hint: "add the file to .gitignore, and commit a template without the values"}}
				}
			}
			for _, write := range in.Effects.Writes {
				if file := in.unignoredSecret(write); file != "" {
					return []Verdict{{Action: Ask, Reason: in.show(write.Path) + ": git would no longer ignore " + file + ", which holds secrets", Hint: "keep the line", Path: write.Path}}
				}
			}
			return nil
		},
	}
}

func (in *Input) stagedSecrets(ctx context.Context, g gitRun) []string {
	plumbing := g.Sub == "update-index" && g.Has("--add")
	if g.Sub != "add" && g.Sub != "stage" && !plumbing || g.Has("-n", "--dry-run", "-u", "--update") {
		return nil
	}
	repo := g.repo(in)
	// Named files that are not secret need no git call.
	if repo == nil || len(g.Operands) > 0 && !slices.ContainsFunc(g.Operands, func(name string) bool {
		_, isFile := effects.ReadText(operandPath(g.run, name))
		return !isFile || in.secretByName(operandPath(g.run, name))
	}) {
		return nil
	}
	forced := g.Has("-f", "--force") || plumbing
	var staged []string
	for _, file := range in.worktree(ctx, repo).unsaved {
		if (file.Untracked || file.Ignored && forced) && g.selects(repo, g.Operands, file.Path) && in.holdsSecrets(repo.Abs(file.Path)) {
			staged = append(staged, file.Path)
		}
	}
	// A copy that this same call makes is not on disk yet.
	for _, read := range in.Effects.Reads {
		rel, inside := repo.Rel(read.To)
		if read.Use == effects.Copied && inside && in.holdsSecrets(read.Path) && g.selects(repo, g.Operands, rel) && (forced || !in.ignored(ctx, read.To)) {
			staged = append(staged, rel)
		}
	}
	return slices.DeleteFunc(staged, func(rel string) bool { return !forced && in.ignoresInCall(repo.Root, rel) })
}

// ignoresInCall reports whether the call itself adds a file to .gitignore.
func (in *Input) ignoresInCall(root, rel string) bool {
	return slices.ContainsFunc(in.Effects.Writes, func(write effects.Write) bool {
		return write.Path == filepath.Join(root, ".gitignore") && ignoredBy(write.Added, rel)
	})
}

func ignoredBy(gitignore, rel string) (ignored bool) {
	for line := range strings.Lines(gitignore) {
		pattern, negated := strings.CutPrefix(strings.TrimSpace(line), "!")
		if pattern != "" && pattern[0] != '#' && config.Pattern(pattern).Match(rel) {
			ignored = !negated
		}
	}
	return ignored
}

func (in *Input) unignoredSecret(write effects.Write) string {
	if filepath.Base(write.Path) != ".gitignore" {
		return ""
	}
	before, _ := effects.ReadText(write.Path)
	after, known := predictedText(write)
	if !known || before == "" {
		return ""
	}
	for _, rel := range in.secretsBelow(filepath.Dir(write.Path)) {
		if ignoredBy(before, rel) && !ignoredBy(after, rel) {
			return rel
		}
	}
	return ""
}
