package guards

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"guardrails/internal/argv"
	"guardrails/internal/effects"
	"guardrails/internal/gitrepo"
	"guardrails/internal/safefile"
)

// zone is where a path lies, as far as its worth goes.
type zone int

const (
	inProject zone = iota // the repository and its other worktrees, or without git the working folder
	inScratch             // temp and cache folders
	outside
)

// Names of what tools make again on demand.
const (
	toolFolders = "node_modules __pycache__ .pytest_cache .mypy_cache .ruff_cache .tox .nox .venv .eggs *.egg-info htmlcov " +
		".nyc_output .next .nuxt .turbo .parcel-cache .terraform .ipynb_checkpoints"
	// These are output by custom only, and could be anything in a place that we cannot see.
	rebuiltFolders = toolFolders + " venv coverage .cache .gradle build _build dist target out obj tmp .tmp temp"
	rebuiltFiles   = "*.pyc *.pyo *.o *.a *.so *.dylib *.class *.exe *.test *.out *.prof *.coverprofile .coverage .coverage.* coverage.* *.tsbuildinfo " +
		"*.log *.tmp *.temp *.bak *.orig *.rej *.swp *~ *.pid .DS_Store Thumbs.db .eslintcache"
	homeCaches = ".cache Library/Caches Library/Developer/Xcode/DerivedData .npm/_cacache .npm/_npx go/pkg/mod .gradle/caches .m2/repository " +
		".cargo/registry .cargo/git AppData/Local/Temp .npm/_logs .pnpm-store .local/share/pnpm/store Library/pnpm/store .yarn/cache .yarn/berry/cache " +
		".bun/install/cache .nuget/packages .ivy2/cache .composer/cache .node-gyp .ccache"
	systemCaches = "/var/cache /var/lib/apt/lists"
)

func matchesName(globs, name string) bool {
	for glob := range strings.FieldsSeq(globs) {
		if matched, _ := path.Match(glob, name); matched {
			return true
		}
	}
	return false
}

// isRebuilt judges a slash-separated path by name alone, for files that git does not track.
func isRebuilt(rel string) bool {
	parts := strings.Split(strings.TrimSuffix(rel, "/"), "/")
	return matchesName(rebuiltFiles, parts[len(parts)-1]) || slices.ContainsFunc(parts, func(part string) bool { return matchesName(rebuiltFolders, part) })
}

// surroundings is what the damage and secret guards have looked up for one call.
type surroundings struct {
	home, project string
	temps         []string
	repos         map[string]*gitrepo.Repo
	trees         map[string]*worktree
	git           []gitRun
	secrets       map[string][]string // by folder
	gitParsed     bool
	lostCommits   map[string]int // by question
}

func (in *Input) around() *surroundings {
	if in.seen != nil {
		return in.seen
	}
	in.seen = &surroundings{repos: map[string]*gitrepo.Repo{}, trees: map[string]*worktree{}, secrets: map[string][]string{}, lostCommits: map[string]int{}}
	s := in.seen
	if in.Home != "" {
		s.home = safefile.Resolve(in.Home)
	}
	for _, dir := range []string{"/tmp", "/var/tmp", "/var/folders", "/dev/shm", in.env("TMPDIR"), in.env("TEMP"), in.env("RUNNER_TEMP")} {
		if filepath.IsAbs(dir) && filepath.Dir(dir) != dir {
			s.temps = append(s.temps, safefile.Resolve(filepath.Clean(dir)))
		}
	}
	if dir := safefile.Resolve(in.Dir); in.Repo != nil && in.Repo.Root != s.home {
		s.project = in.Repo.Root
	} else if !effects.Within(s.home, dir) && !s.isScratch(dir) && (effects.Within(dir, s.home) || depth(dir) > 1) {
		s.project = dir
	}
	return s
}

func (in *Input) env(name string) string {
	if in.Getenv == nil {
		return ""
	}
	return in.Getenv(name)
}

func depth(path string) int {
	return len(strings.FieldsFunc(filepath.ToSlash(path), func(r rune) bool { return r == '/' }))
}

func (s *surroundings) isScratch(path string) bool {
	if rel, ok := below(s.home, path); ok {
		for cache := range strings.FieldsSeq(homeCaches) {
			if rel == cache || strings.HasPrefix(rel, cache+"/") {
				return true
			}
		}
	}
	for cache := range strings.FieldsSeq(systemCaches) {
		if path != cache && effects.Within(path, cache) {
			return true
		}
	}
	// A home folder that lies in a temp folder is still a home folder.
	return slices.ContainsFunc(s.temps, func(temp string) bool {
		return path != temp && effects.Within(path, temp) && (!effects.Within(path, s.home) || temp != s.home && effects.Within(temp, s.home))
	})
}

// below returns a path from a folder, with slashes, if it lies in that folder.
func below(dir, path string) (string, bool) {
	if !effects.Within(path, dir) {
		return "", false
	}
	return strings.TrimPrefix(filepath.ToSlash(path[len(dir):]), "/"), true
}

// repoAt returns the repository that holds a folder. One rooted at the home folder is no project.
func (in *Input) repoAt(dir string) *gitrepo.Repo {
	s := in.around()
	repo, seen := s.repos[dir]
	if !seen {
		if repo = gitrepo.Find(dir); repo != nil && repo.Root == s.home {
			repo = nil
		}
		s.repos[dir] = repo
	}
	return repo
}

func (in *Input) zoneOf(path string) zone {
	s := in.around()
	if effects.Within(path, s.project) {
		return inProject
	}
	if repo := in.repoAt(path); repo != nil && in.Repo != nil && repo.CommonDir == in.Repo.CommonDir {
		return inProject
	}
	if s.isScratch(path) {
		return inScratch
	}
	return outside
}

// show names a path as briefly as the reader can still place it.
func (in *Input) show(path string) string {
	s := in.around()
	if rel, ok := below(s.project, path); ok && rel != "" {
		return rel
	}
	if rel, ok := below(s.home, path); ok {
		return strings.TrimSuffix("~/"+rel, "/")
	}
	return path
}

// operandPath resolves a run's argument as a path.
func operandPath(run effects.Run, name string) string {
	if !filepath.IsAbs(name) {
		name = filepath.Join(run.Dir, name)
	}
	return safefile.Resolve(filepath.Clean(name))
}

func onDisk(path string) bool {
	_, err := os.Lstat(path)
	return err == nil || errors.Is(err, fs.ErrPermission) // sudo sees what we cannot
}

// madeByAgent reports whether this session created a file.
func (in *Input) madeByAgent(path string) bool {
	if in.Original == nil {
		return false
	}
	_, existed, known := in.Original(path)
	return known && !existed
}

// anyListed reports whether any of the words is in a list.
func anyListed(list string, words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return argv.Listed(list, word) })
}
