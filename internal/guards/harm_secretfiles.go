package guards

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"guardrails/internal/argv"
	"guardrails/internal/config"
	"guardrails/internal/effects"
	"guardrails/internal/secrets"
)

// maxScanned bounds the search for secret files below a folder. It goes level by level, and they lie near the top.
const maxScanned = 4000

// listedSecret reports whether the user's config names a file as secret.
func (in *Input) listedSecret(file string) bool {
	if len(in.Config.SecretPaths) == 0 {
		return false
	}
	s := in.around()
	rel, inProject := below(s.project, file)
	fromHome, inHome := below(s.home, file)
	return slices.ContainsFunc(in.Config.SecretPaths, func(pattern config.Pattern) bool {
		if rest, ok := strings.CutPrefix(string(pattern), "~/"); ok {
			return inHome && config.Pattern("/"+rest).Match(fromHome)
		}
		return inProject && pattern.Match(rel) || !inProject && pattern.Match(strings.TrimPrefix(filepath.ToSlash(file), "/"))
	})
}

// secretByName reports whether a file is one that may hold secrets, whether or not it exists.
func (in *Input) secretByName(file string) bool {
	return secrets.IsSecretPath(file) || in.listedSecret(file)
}

// holdsSecrets reports whether a file exists and is secret. Where the name leaves doubt, the content decides.
func (in *Input) holdsSecrets(file string) bool {
	kind, named := secrets.Classify(file)
	listed := in.listedSecret(file)
	if !named && !listed {
		return false
	}
	if info, err := os.Stat(file); err != nil || info.IsDir() {
		return false
	}
	if listed {
		return true
	}
	if rel, ok := below(in.around().project, file); ok && anyListed("testdata fixtures __fixtures__", strings.Split(path.Dir(rel), "/")) {
		return false
	}
	content, readable := effects.ReadText(file)
	return !kind.Mixed || !readable || secrets.Holds(content)
}

// secretsBelow returns the secret files in a folder, as slash-separated paths from it.
func (in *Input) secretsBelow(dir string) []string {
	found, known := in.around().secrets[dir]
	if known {
		return found
	}
	defer func() { in.around().secrets[dir] = found }()
	seen := 0
	for queue := []string{""}; len(queue) > 0 && seen < maxScanned; queue = queue[1:] {
		entries, _ := os.ReadDir(filepath.Join(dir, queue[0]))
		seen += len(entries) + 1
		for _, entry := range entries {
			rel := queue[0] + entry.Name()
			if !entry.IsDir() {
				if in.holdsSecrets(dir + string(filepath.Separator) + filepath.FromSlash(rel)) {
					found = append(found, rel)
				}
			} else if !argv.Listed(".git node_modules vendor .venv venv site-packages __pycache__ .cache", entry.Name()) {
				queue = append(queue, rel+"/")
			}
		}
	}
	return found
}

// likelySecrets stands in for a file or an environment that we cannot see.
const likelySecrets = "GITHUB_TOKEN=unseen-value\nAWS_SECRET_ACCESS_KEY=unseen-value\nDB_PASSWORD=unseen-value\nAPI_KEY=unseen-value\n"

// reveals reports whether any value of a secret text is left after a filter. Names alone are no secret.
func reveals(content string, filter func(string) (string, bool)) bool {
	if filter == nil {
		return true
	}
	left, _ := filter(content)
	if left == content || left == "" {
		return left != ""
	}
	var names []string
	for line := range strings.Lines(content) {
		if name, _ := secrets.SplitLine(line); len(name) > 2 && len(names) < 500 {
			names = append(names, name)
		}
	}
	slices.SortFunc(names, func(a, b string) int { return len(b) - len(a) })
	for _, name := range names {
		left = strings.ReplaceAll(left, name, "\n")
	}
	const telling = 8 // characters of a value
	return slices.ContainsFunc(secrets.Values(content), func(value string) bool {
		return len(value) > 3 && (strings.Contains(left, value[:min(telling, len(value))]) || strings.Contains(left, value[max(0, len(value)-telling):]))
	})
}
