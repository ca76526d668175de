package guards

import (
	"context"
	"path/filepath"
	"strings"

	"guardrails/internal/effects"
)

func secretOverwrite() Guard {
	return Guard{
		ID: "secret-overwrite", Family: Secrets,
		Doc: "Asks before a secret file is changed or deleted, since git has no copy of it, and before a key is added to authorized_keys. " +
			"Appending to a secret file, making a new one and changing one that is committed, such as a test key, pass.",
		Examples: []Example{
			{"cp .env.example .env", Ask, ".env exists"},
			{"rm ~/.ssh/id_ed25519", Ask, "the only copy of the key"},
			{"[ -f .env ] || cp .env.example .env", Pass, "the copy will not run"},
			{"echo LOG_LEVEL=info >> .env", Pass, "an append loses nothing"},
		},
		Judge: func(ctx context.Context, in *Input) []Verdict {
			var verdicts []Verdict
			object := func(file, reason string) {
				if len(verdicts) < 3 && !in.madeByAgent(file) && in.zoneOf(file) != inScratch && !in.committed(ctx, file) {
					verdicts = append(verdicts, Verdict{Action: Ask, Reason: in.show(file) + ": " + reason, Hint: "tell the user what to change, or append to the file", Path: file})
				}
			}
			for _, write := range in.Effects.Writes {
				if strings.HasSuffix(filepath.ToSlash(write.Path), "/.ssh/authorized_keys") {
					object(write.Path, "this changes who can log in to the machine")
				} else if in.holdsSecrets(write.Path) && !onlyAppends(write) {
					object(write.Path, "this overwrites secrets that git cannot restore")
				}
			}
			for _, del := range in.Effects.Deletes {
				if !holdsNothing(del.Path) && in.holdsSecrets(del.Path) && (del.MovedTo == "" || in.zoneOf(del.MovedTo) == inScratch) {
					object(del.Path, "this deletes secrets that git cannot restore")
				}
			}
			return verdicts
		},
	}
}

// committed reports whether git holds a file as it is.
func (in *Input) committed(ctx context.Context, file string) bool {
	repo := in.repoAt(filepath.Dir(file))
	if repo == nil || !onDisk(file) {
		return false
	}
	rel, _ := repo.Rel(file)
	tree := in.worktree(ctx, repo)
	_, unsaved := tree.entry(rel)
	return tree.err == nil && !unsaved && !strings.HasPrefix(rel, ".git/")
}

func onlyAppends(write effects.Write) bool {
	before, _ := effects.ReadText(write.Path)
	if after, known := predictedText(write); known {
		return strings.Contains(after, strings.TrimSpace(before))
	}
	return !write.Replaces && (write.By == ">" || write.By == "tee")
}
