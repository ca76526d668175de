package project

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"strings"

	"guardrails/internal/changes"
	"guardrails/internal/config"
	"guardrails/internal/gitrepo"
	"guardrails/internal/guardian/ledger"
	"guardrails/internal/guards"
	"guardrails/internal/runner"
	"guardrails/internal/safefile"
	"guardrails/internal/secrets"
	"guardrails/internal/state"
	"guardrails/internal/toolmgr"
	"guardrails/internal/tree"
)

// Project is a worktree, or a folder outside any.
type Project struct {
	Host
	Root string
	// Repo is nil where there is no scan and no gate: outside a repository, in one rooted at the
	// home folder, and when git is not installed.
	Repo   *gitrepo.Repo
	Config config.Loaded
	// ConfigErr says what is wrong with a config file. Config then has that file's last good text in its place.
	ConfigErr error
}

// Locate returns the root and repository of the project that holds a folder.
func (h Host) Locate(dir string) (root string, repo *gitrepo.Repo) {
	if repo := gitrepo.Find(dir); repo != nil && repo.Root != h.Home && gitrepo.Installed() {
		return repo.Root, repo
	}
	folder := tree.Tree{Root: safefile.Resolve(dir)}
	if file, found := folder.Nearest(".", config.FileName); found {
		return folder.Abs(path.Dir(file)), nil
	}
	return folder.Root, nil
}

// Project opens the project that holds a folder. held replaces config files that an agent changed unasked.
func (h Host) Project(dir string, held map[string]state.Held) *Project {
	p := &Project{Host: h}
	p.Root, p.Repo = h.Locate(dir)
	catalog := Catalog()
	files := make([]config.File, 2)
	for i, path := range []string{h.GlobalConfig(), p.ConfigPath()} {
		file, err := config.ReadFile(path)
		if hold, found := held[path]; found && hold.While == state.Digest(file.Data) {
			file.Data = []byte(hold.Text)
		}
		lastGood := h.Store.LastGoodConfig(path)
		if err == nil && string(file.Data) != string(lastGood) {
			if err = config.Check(file, catalog); err == nil {
				_ = h.Store.KeepGoodConfig(path, file.Data) // without it, a broken file gives the defaults
			}
		}
		if err != nil {
			p.ConfigErr, file.Data = errors.Join(p.ConfigErr, err), lastGood
		}
		files[i] = file
	}
	var err error
	p.Config, err = config.Load(files[0], files[1], catalog, func(digest string) bool { return h.Store.Trusts(p.TrustKey(), digest) })
	if p.ConfigErr == nil {
		p.ConfigErr = err
	}
	return p
}

// ConfigPath is where the project's config file is, or would be.
func (p *Project) ConfigPath() string { return filepath.Join(p.Root, config.FileName) }

// TrustKey is the same for all worktrees of a repository.
func (p *Project) TrustKey() string {
	if p.Repo != nil {
		return p.Repo.CommonDir
	}
	return p.Root
}

// Tree is the project as it is on disk.
func (p *Project) Tree() tree.Tree { return tree.Tree{Root: p.Root} }

// Files lists a repository's files, and outside one only those at the top. If git cannot tell, there are none.
func (p *Project) Files(ctx context.Context) []string {
	if p.Repo == nil {
		return p.Tree().FilesIn(".")
	}
	files, _ := p.Repo.Files(ctx)
	return files
}

func (p *Project) isSecret(rel string) bool {
	return secrets.IsSecretPath(p.Tree().Abs(rel)) || config.MatchAny(p.Config.SecretPaths, rel)
}

// Journal opens the change journal. Outside a repository each session has its own.
func (p *Project) Journal(session string) *changes.Journal {
	if p.Repo != nil {
		return changes.ForRepo(p.Repo, p.isSecret)
	}
	return changes.ForFolder(p.Root, p.Store.LooseJournalDir(session, p.Root), p.isSecret)
}

// Tools returns the tool manager, with the environment that the config allows.
func (p *Project) Tools() *toolmgr.Manager {
	return &toolmgr.Manager{
		Dir: p.Store.ToolsDir(), Self: p.Self,
		Env: toolmgr.Environment(os.Environ(), p.Config.Env), AutoInstall: p.Config.Tools.Install, AutoWarmUp: p.Config.Tools.WarmUp,
	}
}

// Runner returns the runner of fixes and checks.
func (p *Project) Runner() *runner.Runner {
	return &runner.Runner{
		Root: p.Root, Repo: p.Repo, Config: p.Config.Config, Tools: p.Tools(), Store: p.Store, Modules: runner.Modules(), IsSecret: p.isSecret,
		KnownFlaky: p.knownFlaky,
	}
}

// GuardInput is what the guards need to judge a call that a session makes in dir. Its Effects are the caller's to set.
func (p *Project) GuardInput(session, dir string) *guards.Input {
	glimpses := map[string]changes.Glimpse{}
	return &guards.Input{
		Dir: dir, Repo: p.Repo, Home: p.Home, Getenv: os.Getenv, Config: p.Config.Config, Own: p.Own,
		Visitor: &ledger.Visitor{Session: session, Name: os.Getenv(ledger.ActorVariable)},
		Original: func(path string) (content []byte, existed, known bool) {
			owner := &Project{Host: p.Host, Config: p.Config}
			owner.Root, owner.Repo = p.Locate(filepath.Dir(path))
			if _, read := glimpses[owner.Root]; !read {
				glimpses[owner.Root] = owner.Journal(session).Glimpse()
			}
			file, known := glimpses[owner.Root].Original(session, owner.Tree().Rel(path))
			return file.Data, known && !file.Absent, known
		},
	}
}

// UntrustedNotice tells the user which of the repository's settings wait for their trust.
func (p *Project) UntrustedNotice() string {
	var keys []string
	for _, value := range p.Config.Sensitive {
		keys = append(keys, value.Key)
	}
	return p.ConfigPath() + " has settings that apply in full only after you run `guardrails trust`: " + strings.Join(keys, ", ")
}
