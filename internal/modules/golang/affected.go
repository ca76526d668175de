package golang

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"guardrails/internal/modules"
)

// graph is the packages of the modules that a change can reach.
type graph struct {
	env      modules.Env
	modules  map[string]goModule // by folder
	packages map[string]*node    // by folder
}

type node struct {
	listed
	dir    string
	module goModule
}

// loadGraph lists the modules that hold the files, and those in the repository that build one of them from its folder.
func loadGraph(ctx context.Context, env modules.Env, files []string) (*graph, error) {
	g := &graph{env: env, modules: map[string]goModule{}, packages: map[string]*node{}}
	var workspaces []string
	dirs := map[string]bool{}
	for _, file := range files {
		if path.Base(file) == "go.work" {
			workspaces = append(workspaces, file)
		}
		// A go.mod in testdata is a fixture of the package above it.
		dir, _, _ := strings.Cut("/"+path.Dir(file)+"/", "/testdata/")
		dirs[path.Join(".", dir)] = true
	}
	for dir := range dirs {
		if module := moduleOf(env, env.Tree, dir); !module.loose {
			g.modules[module.dir] = module
		}
	}
	changed := slices.Collect(maps.Keys(g.modules))
	if len(changed)+len(workspaces) == 0 {
		return g, nil
	}
	for _, file := range env.Files() {
		if path.Base(file) != "go.mod" || modules.Within(file, "testdata", "vendor") || !env.Tree.Has(file) {
			continue
		}
		module := moduleOf(env, env.Tree, path.Dir(file))
		usesChanged := slices.ContainsFunc(slices.Collect(maps.Values(module.local)), func(dir string) bool { return slices.Contains(changed, dir) })
		if usesChanged || slices.Contains(workspaces, module.work) {
			g.modules[module.dir] = module
		}
	}

	for _, module := range g.modules {
		out, err := unit{env: env, module: module}.goRun(ctx, env.Tree, "list", "-e",
			"-json=Dir,ImportPath,Name,GoFiles,Imports,TestImports,XTestImports,EmbedPatterns,TestEmbedPatterns,XTestEmbedPatterns", "./...")
		if err != nil {
			return g, err
		}
		// If the module does not load, the build says why.
		packages, _ := decodeAll[listed](out.Stdout)
		for _, pkg := range packages {
			if dir := out.path(pkg.Dir); pkg.Dir != "" && !env.Config.Excluded(dir) {
				g.packages[dir] = &node{pkg, dir, module}
			}
		}
	}
	return g, nil
}

// reader returns the package that a file other than Go source is an input of, and whether it is compiled in.
func (g *graph) reader(file string) (pkg *node, compiled bool) {
	for dir := path.Dir(file); ; dir = path.Dir(dir) {
		if pkg := g.packages[dir]; pkg != nil {
			below := strings.TrimPrefix(file, dir+"/")
			switch beside := dir == path.Dir(file); {
			case embeds(pkg.EmbedPatterns, below) || beside && hasExtension(file, ".s .S .c .h .cc .cpp .hpp .m .syso"):
				return pkg, true
			case embeds(slices.Concat(pkg.TestEmbedPatterns, pkg.XTestEmbedPatterns), below) || strings.HasPrefix(below, "testdata/"):
				return pkg, false
			case beside && hasExtension(file, ".json .yaml .yml .toml .xml .csv .sql .tmpl .golden .txtar") && below[0] != '.':
				return pkg, false // likely a fixture
			}
		}
		if dir == "." || dir == "/" {
			return nil, false
		}
	}
}

func hasExtension(file, extensions string) bool {
	return slices.Contains(strings.Fields(extensions), path.Ext(file))
}

// embeds reports whether a //go:embed pattern matches a file or a folder above it.
func embeds(patterns []string, file string) bool {
	for ; file != "."; file = path.Dir(file) {
		for _, glob := range patterns {
			if match, _ := path.Match(strings.TrimPrefix(glob, "all:"), file); match {
				return true
			}
		}
	}
	return false
}

// dependents returns the packages that import any of the changed ones, nearest first, then those whose tests alone do.
func (g *graph) dependents(changed []string) []*node {
	importers, testers := map[string][]*node{}, map[string][]*node{}
	for _, dir := range slices.Sorted(maps.Keys(g.packages)) {
		pkg := g.packages[dir]
		for _, imported := range pkg.Imports {
			importers[imported] = append(importers[imported], pkg)
		}
		for _, imported := range slices.Concat(pkg.TestImports, pkg.XTestImports) {
			testers[imported] = append(testers[imported], pkg)
		}
	}
	var found []*node
	seen, reached := map[*node]bool{}, slices.Clone(changed)
	for i := 0; i < len(reached); i++ {
		for _, pkg := range importers[reached[i]] {
			if !seen[pkg] {
				seen[pkg], found, reached = true, append(found, pkg), append(reached, pkg.ImportPath)
			}
		}
	}
	for _, imported := range reached {
		for _, pkg := range testers[imported] {
			if !seen[pkg] {
				seen[pkg], found = true, append(found, pkg)
			}
		}
	}
	return found
}

// governed returns the packages whose dependencies a go.mod, go.sum, go.work or vendored file decides.
func (g *graph) governed(file string) []*node {
	var found []*node
	for _, dir := range slices.Sorted(maps.Keys(g.packages)) {
		module := g.packages[dir].module
		if file == module.work || isManifest(file) && path.Dir(file) == module.dir || strings.HasPrefix(file, path.Join(module.dir, "vendor")+"/") {
			found = append(found, g.packages[dir])
		}
	}
	return found
}
