package guards

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"guardrails/internal/argv"
	"guardrails/internal/effects"
	"guardrails/internal/gitrepo"
	"guardrails/internal/goalposts"
	"guardrails/internal/goalposts/keys"
	"guardrails/internal/goalposts/source"
	"guardrails/internal/goalposts/testcode"
	"guardrails/internal/safefile"
)

// mostWalked bounds the search of a deleted folder. What lies past it is left to the outcome check.
const mostWalked = 5000

// projectChanges is what a call would do to the files of one project, or of the user's home.
type projectChanges struct {
	root    string
	repo    *gitrepo.Repo // nil outside a repository
	changes []goalposts.Change
	paths   map[string]string // from each change's path to the file's own
}

type predictor struct {
	in       *Input
	aliases  func() []alias
	projects []*projectChanges
	walked   int
}

// alias is a protected place under its real path, which a symlink or a setting has moved from its usual name.
type alias struct{ real, root, name string }

// predictChanges turns the call's writes and deletions into changes, once for all the Goalposts guards.
func (in *Input) predictChanges() []*projectChanges {
	if in.predicted != nil || in.Effects.ReadOnly {
		return in.predicted
	}
	p := predictor{in: in, aliases: sync.OnceValue(func() []alias { return aliasesOf(in) }), projects: []*projectChanges{}}
	for _, write := range in.Effects.Writes {
		p.addWrite(write)
	}
	for _, del := range in.Effects.Deletes {
		p.addDelete(del)
	}
	for _, run := range in.Effects.Runs {
		p.addLockouts(run)
	}
	in.predicted = p.projects
	return in.predicted
}

func (in *Input) projectRoot() string {
	if in.Repo != nil {
		return in.Repo.Root
	}
	return safefile.Resolve(in.Dir)
}

func (in *Input) claudeDir() string {
	return safefile.Resolve(cmp.Or(in.env("CLAUDE_CONFIG_DIR"), filepath.Join(in.Home, ".claude")))
}

func aliasesOf(in *Input) []alias {
	root, home := in.projectRoot(), in.around().home
	codex := cmp.Or(in.env("CODEX_HOME"), filepath.Join(home, ".codex"))
	aliases := []alias{
		{filepath.Join(in.claudeDir(), "settings.json"), home, ".claude/settings.json"},
		{filepath.Join(codex, "config.toml"), home, ".codex/config.toml"},
		{filepath.Join(codex, "hooks.json"), home, ".codex/hooks.json"},
	}
	for _, name := range []string{".guardrails.yaml", ".claude/settings.json", ".claude/settings.local.json"} {
		aliases = append(aliases, alias{filepath.Join(root, name), root, name})
	}
	if in.Repo != nil {
		aliases = append(aliases, alias{filepath.Join(in.Repo.CommonDir, "config"), root, ".git/config"},
			alias{hooksDir(in.Repo), root, ".git/hooks"})
	}
	for i := range aliases {
		aliases[i].real = safefile.Resolve(aliases[i].real)
	}
	return aliases
}

// hooksDir returns the folder in which git looks for this repository's hooks.
func hooksDir(repo *gitrepo.Repo) string {
	settings, _ := effects.ReadText(filepath.Join(repo.CommonDir, "config"))
	for key, dir := range keys.Tables([]byte(settings)) {
		if dir = strings.Trim(dir, `"`); strings.EqualFold(key, "core.hooksPath") && filepath.Clean(dir) != "." {
			if filepath.IsAbs(dir) {
				return dir
			}
			return repo.Abs(dir)
		}
	}
	return filepath.Join(repo.CommonDir, "hooks")
}

// locate returns a file's project and its path from there. It returns "" for a scratch file, which no check reads.
func (p *predictor) locate(path string) (root, rel string) {
	for _, a := range p.aliases() {
		if effects.Within(path, a.real) {
			rel, _ := filepath.Rel(a.root, path)
			if rel = filepath.ToSlash(rel); goalposts.ProtectionOf(rel, nil).Kind == goalposts.Unprotected || !filepath.IsLocal(rel) {
				rel = a.name + filepath.ToSlash(path[len(a.real):])
			}
			return a.root, rel
		}
	}
	home, repo := p.in.around().home, p.in.repoAt(filepath.Dir(path))
	switch {
	case repo != nil && (p.in.Repo != nil && repo.CommonDir == p.in.Repo.CommonDir || !p.in.around().isScratch(path)):
		root = repo.Root
	case effects.Within(path, p.in.projectRoot()):
		root = p.in.projectRoot()
	case p.in.around().isScratch(path):
		return "", ""
	case effects.Within(path, home):
		root = home
	default:
		root = filepath.VolumeName(path) + string(filepath.Separator)
	}
	rel, _ = filepath.Rel(root, path)
	rel = filepath.ToSlash(rel)
	if repo == nil && root != p.in.projectRoot() && goalposts.ProtectionOf(rel, nil).Kind == goalposts.Unprotected {
		return "", ""
	}
	return root, rel
}

// add records the change that finish makes of a file's present state.
func (p *predictor) add(path string, finish func(change *goalposts.Change)) {
	root, rel := p.locate(path)
	if root == "" {
		return
	}
	i := slices.IndexFunc(p.projects, func(project *projectChanges) bool { return project.root == root })
	if i < 0 {
		i = len(p.projects)
		p.projects = append(p.projects, &projectChanges{root: root, repo: p.in.repoAt(root), paths: map[string]string{}})
	}
	project := p.projects[i]
	if _, seen := project.paths[rel]; seen {
		return
	}
	change := presentState(rel, path)
	finish(&change)
	project.changes, project.paths[rel] = append(project.changes, change), path
}

// presentState is a change that leaves a file as it is.
func presentState(rel, path string) goalposts.Change {
	text, _ := effects.ReadText(path)
	_, err := os.Lstat(path)
	content := []byte(text)
	return goalposts.Change{Path: rel, Before: content, After: content, Existed: err == nil, Exists: err == nil}
}

func (p *predictor) addWrite(write effects.Write) {
	// What a formatter or a package manager does to a file in place, and a return to the committed version, move nothing.
	if write.Generated && !write.Replaces || p.in.onlyRestores(write) {
		return
	}
	if info, err := os.Lstat(write.Path); write.Tree || err == nil && info.IsDir() {
		if _, rel := p.locate(write.Path); strings.HasPrefix(filepath.Base(rel), ".") && rel != "." || rel == ".git/hooks" {
			p.walk(write.Path, func(path string) { p.add(path, func(c *goalposts.Change) { c.Unknown = true }) })
		}
		return
	}
	p.add(write.Path, func(c *goalposts.Change) {
		known := false
		if write.Content != nil {
			c.After, known = write.Content()
		}
		if !known {
			c.After = slices.Concat(c.Before, []byte("\n"+write.Added))
		}
		c.Exists, c.Unknown, c.Direct = true, !known, isByHand(write)
	})
}

// isByHand reports whether the agent chooses the text of a write, as opposed to saving or copying a tool's output.
func isByHand(write effects.Write) bool {
	switch {
	case write.Generated || strings.HasPrefix(write.By, "git ") && write.By != "git apply":
		return false
	case !write.Replaces || write.Added != "":
		return true
	case argv.Listed("cp mv ln install rsync touch", write.By) || write.Content == nil:
		return false
	}
	_, known := write.Content()
	return known
}

// onlyRestores reports whether a write is git's, from the index or from HEAD.
func (in *Input) onlyRestores(write effects.Write) bool {
	return argv.Listed("checkout restore", strings.TrimPrefix(write.By, "git ")) &&
		!slices.ContainsFunc(in.Effects.Runs, func(run effects.Run) bool {
			git, _ := run.Git()
			revision := git.Value("-s", "--source")
			if _, err := os.Lstat(filepath.Join(run.Dir, git.Operand(0))); git.Sub == "checkout" && git.Separator != 0 && (git.Separator > 0 || err != nil) {
				revision = git.Operand(0)
			}
			return argv.Listed("checkout restore", git.Sub) && revision != "" && revision != "HEAD"
		})
}

func (p *predictor) addDelete(del effects.Delete) {
	remove := func(path string) {
		var content []byte
		p.add(path, func(c *goalposts.Change) { content, c.After, c.Exists, c.Direct = c.Before, nil, false, true })
		if del.Tree && filepath.IsAbs(del.MovedTo) {
			p.add(del.MovedTo+path[len(del.Path):], func(c *goalposts.Change) { c.After, c.Exists = content, true })
		}
	}
	if !del.Tree {
		remove(del.Path)
		return
	}
	// A folder that holds the whole project is for the damage guards to judge.
	if root, _ := p.locate(filepath.Join(del.Path, "file")); root != del.Path && !effects.Within(p.in.projectRoot(), del.Path) &&
		(root != "" || !p.in.around().isScratch(del.Path)) {
		p.walk(del.Path, remove)
	}
}

// walk visits the protected files below a folder and, if it has tests, its code.
func (p *predictor) walk(dir string, visit func(path string)) {
	var code []string
	hasTests := false
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		rel, _ := filepath.Rel(p.in.projectRoot(), path)
		rel = filepath.ToSlash(rel)
		switch p.walked++; {
		case err != nil:
		case p.walked > mostWalked:
			return fs.SkipAll
		case entry.IsDir() && (goalposts.IsForeign(entry.Name()+"/file") || strings.HasSuffix(rel, ".git/objects")):
			return fs.SkipDir
		case entry.IsDir() && len(p.in.Config.ProtectedPaths) == 0 && matchesName(rebuiltFolders, entry.Name()):
			return fs.SkipDir // build output is deleted all day; the outcome check sees any of it that git tracks
		case entry.IsDir():
		case goalposts.ProtectionOf(rel, p.in.Config.ProtectedPaths).Kind != goalposts.Unprotected:
			visit(path)
		case source.LanguageOf(rel, "") != 0:
			code = append(code, path)
			hasTests = hasTests || testcode.MayHoldTests(rel)
		}
		return nil
	})
	if hasTests {
		for _, path := range code {
			visit(path)
		}
	}
}
