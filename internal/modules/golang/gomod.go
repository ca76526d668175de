package golang

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"guardrails/internal/modules"
	"guardrails/internal/tree"

	"golang.org/x/mod/modfile"
)

// goModule is a go.mod file and the workspace around it, or a folder of Go files that has neither.
type goModule struct {
	dir       string
	loose     bool
	path      string
	goVersion string
	requires  []string
	// local maps the modules that are built from folders, this one included, to those folders.
	local map[string]string
	// work is the go.work file that lists the module. strayWork is set if there is one that does not.
	work      string
	strayWork bool
}

// moduleOf finds the module of a folder as the tree has it.
func moduleOf(env modules.Env, t tree.Tree, dir string) goModule {
	manifest, found := t.Nearest(dir, "go.mod")
	if !found {
		return goModule{dir: dir, loose: true}
	}
	module := goModule{dir: path.Dir(manifest), local: map[string]string{}}
	content, _ := t.ReadFile(manifest)
	// The go command says what is wrong with a file that does not parse.
	if parsed, err := modfile.Parse(manifest, content, nil); err == nil {
		for _, required := range parsed.Require {
			module.requires = append(module.requires, required.Mod.Path)
		}
		if parsed.Go != nil {
			module.goVersion = "go" + parsed.Go.Version
		}
		module.addReplacements(t, module.dir, parsed.Replace)
	}
	module.joinWorkspace(t, env.Tools.Getenv("GOWORK"), env.Tree)
	module.path = modfile.ModulePath(content)
	module.local[module.path] = module.dir
	return module
}

func (m *goModule) joinWorkspace(t tree.Tree, setting string, worktree tree.Tree) {
	work, found := t.Nearest(m.dir, "go.work")
	if filepath.IsAbs(setting) {
		work, found = worktree.Rel(setting), true
	}
	if !found || setting == "off" {
		return
	}
	content, _ := t.ReadFile(work)
	parsed, err := modfile.ParseWork(work, content, nil)
	if err != nil {
		m.work = work
		return
	}
	var members []string
	for _, use := range parsed.Use {
		members = append(members, folderNamed(t, path.Dir(work), use.Path))
	}
	if m.strayWork = !slices.Contains(members, m.dir); m.strayWork {
		return
	}
	m.work = work
	for _, member := range members {
		manifest, _ := t.ReadFile(path.Join(member, "go.mod"))
		m.local[modfile.ModulePath(manifest)] = member
	}
	m.addReplacements(t, path.Dir(work), parsed.Replace)
}

func (m *goModule) addReplacements(t tree.Tree, from string, replacements []*modfile.Replace) {
	for _, replace := range replacements {
		if replace.New.Version == "" {
			m.local[replace.Old.Path] = folderNamed(t, from, replace.New.Path)
		}
	}
}

// folderNamed resolves a folder that a file in from refers to.
func folderNamed(t tree.Tree, from, written string) string {
	if !filepath.IsAbs(written) {
		written = filepath.Join(t.Abs(from), written)
	}
	return t.Rel(written)
}

func (m goModule) manifest() string { return path.Join(m.dir, "go.mod") }

// below returns a path from the root as one from the module's folder.
func (m goModule) below(t tree.Tree, rel string) string {
	return tree.Tree{Root: t.Abs(m.dir)}.Rel(t.Abs(rel))
}

// importPath names the package in a folder, which need not exist any more.
func (m goModule) importPath(t tree.Tree, dir string) string {
	return path.Join(m.path, m.below(t, dir))
}

// folderOf finds the folder of an imported package that is built from one.
func (m goModule) folderOf(importPath string) (dir string, isLocal bool) {
	for prefix := importPath; prefix != "." && prefix != "/"; prefix = path.Dir(prefix) {
		if root, found := m.local[prefix]; found {
			return path.Join(root, strings.TrimPrefix(importPath, prefix)), true
		}
	}
	return "", false
}

// builds reports whether the go command's ./... takes in a file. It passes over vendor, testdata, _x and .x.
func (m goModule) builds(t tree.Tree, file string) bool {
	return !slices.ContainsFunc(strings.Split(m.below(t, file), "/"), func(part string) bool {
		return part == "vendor" || part == "testdata" || strings.HasPrefix(part, "_") || strings.HasPrefix(part, ".")
	})
}

// env is what the go command needs to be told to work on the module in t.
func (m goModule) env(t tree.Tree) []string {
	switch {
	case m.loose:
		return []string{"GO111MODULE=off"}
	case m.strayWork:
		return []string{"GOWORK=off"}
	case m.work != "":
		return []string{"GOWORK=" + t.Abs(m.work)}
	default:
		return nil
	}
}
