package golang

import (
	"context"
	"slices"

	"guardrails/internal/config"
	"guardrails/internal/modules"
	"guardrails/internal/toolmgr"
	"guardrails/internal/tree"
)

// Package is a folder as the usual build sees it, for commands that build and test it in their own way.
type Package struct {
	Dir  string
	unit unit
}

// PackageAt finds the module and workspace of a folder.
func PackageAt(env modules.Env, dir string) Package {
	return Package{dir, unit{env: env, module: moduleOf(env, env.Tree, dir), dirs: []string{dir}}}
}

// ModuleDir is the folder of the package's go.mod, if it has one.
func (p Package) ModuleDir() (dir string, found bool) { return p.unit.module.dir, !p.unit.module.loose }

// ImportPath is the package's own.
func (p Package) ImportPath() string { return p.unit.module.importPath(p.unit.env.Tree, p.Dir) }

// FolderOf finds the folder of an import that is built from one.
func (p Package) FolderOf(importPath string) (dir string, isLocal bool) {
	return p.unit.module.folderOf(importPath)
}

// Files lists the source and test files that this machine builds, with the config's tags.
func (p Package) Files() []string {
	env := p.unit.env
	return slices.DeleteFunc(env.Tree.FilesIn(p.Dir), func(file string) bool {
		return !isSource(file) || !p.unit.module.builds(env.Tree, file) || !(variant{}).includes(env, env.Tree, file)
	})
}

// Ignores reports whether the go command's ./... passes over a file, whatever the platform and tags.
func (p Package) Ignores(file string) bool { return !p.unit.module.builds(p.unit.env.Tree, file) }

// TestRule is the config's rule for the package's tests, or the zero rule.
func (p Package) TestRule() config.TestRule {
	if at := ruleFor(p.unit.env, p.Dir); at >= 0 {
		return p.unit.env.Config.Tests[at]
	}
	return config.TestRule{}
}

// Go runs a go subcommand in the package's module, with the config's tags and some files swapped.
func (p Package) Go(ctx context.Context, overlay map[string]tree.File, subcommand string, args ...string) (toolmgr.Output, error) {
	out, err := p.unit.goRun(ctx, p.unit.env.Tree.With(overlay), subcommand, args...)
	return out.Output, err
}
