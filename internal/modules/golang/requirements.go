package golang

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"guardrails/internal/modules"

	"golang.org/x/mod/modfile"
)

// requirements is how a change has altered what a module needs of others.
type requirements struct {
	// modules are those that are required, replaced or vouched for differently.
	modules []string
	// everything is set if any package may build differently, as under another go line.
	everything bool
	// importers are the folders with code, tests aside, that imports a package of another module for the first time.
	importers []string
	// untidy is set if go.mod or go.sum may be out of step now.
	untidy bool
}

func requirementsOf(env modules.Env, module goModule, in modules.GateInput) (r requirements) {
	for _, file := range in.Files {
		if !isSource(file) && !isManifest(file) || !module.builds(env.Tree, file) {
			continue
		}
		if nearest, _ := env.Tree.Nearest(path.Dir(file), "go.mod"); nearest != module.manifest() {
			continue
		}
		before := in.Before(file)
		now, _ := env.Tree.ReadFile(file)
		switch path.Base(file) {
		case "go.mod":
			r.untidy = true
			r.compare(directives(before), directives(now))
		case "go.sum": // a new checksum breaks nothing
			r.untidy = true
			for _, line := range without(strings.Split(string(before), "\n"), strings.Split(string(now), "\n")) {
				name, _, _ := strings.Cut(line, " ")
				r.modules = append(r.modules, name)
			}
		case "go.work":
		default:
			r.addImports(module, file, importsOf(before), importsOf(now))
		}
	}
	r.modules = slices.Compact(slices.Sorted(slices.Values(r.modules)))
	return r
}

func (r *requirements) addImports(module goModule, file string, before, now []string) {
	for _, imported := range slices.Concat(without(before, now), without(now, before)) {
		if _, local := module.folderOf(imported); local && strings.HasPrefix(imported+"/", module.path+"/") {
			continue
		}
		host, _, _ := strings.Cut(imported, "/")
		r.untidy = r.untidy || strings.Contains(host, ".")
		if !isTest(file) && slices.Contains(now, imported) && !slices.Contains(r.importers, path.Dir(file)) {
			r.importers = append(r.importers, path.Dir(file))
		}
	}
}

// directives maps each module that a go.mod names to all that it says of it, and "" to what holds for every package.
func directives(manifest []byte) map[string]string {
	parsed, err := modfile.Parse("go.mod", manifest, nil)
	if err != nil {
		return map[string]string{"": string(manifest)}
	}
	said := map[string]string{"": modfile.ModulePath(manifest)}
	if parsed.Go != nil {
		said[""] += " go " + parsed.Go.Version
	}
	if parsed.Toolchain != nil {
		said[""] += " " + parsed.Toolchain.Name
	}
	for _, setting := range parsed.Godebug {
		said[""] += " " + setting.Key + "=" + setting.Value
	}
	for _, require := range parsed.Require {
		said[require.Mod.Path] += require.Mod.Version
	}
	for _, replace := range parsed.Replace {
		said[replace.Old.Path] += fmt.Sprint(" ", replace.Old, replace.New)
	}
	for _, exclude := range parsed.Exclude {
		said[exclude.Mod.Path] += " not " + exclude.Mod.Version
	}
	return said
}

func (r *requirements) compare(before, now map[string]string) {
	r.everything = before[""] != now[""]
	for _, module := range slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(now)) {
		if module != "" && before[module] != now[module] {
			r.modules = append(r.modules, module)
		}
	}
}

// without returns the items that others lacks.
func without(items, others []string) []string {
	sorted := slices.Sorted(slices.Values(others))
	return slices.DeleteFunc(slices.Clone(items), func(item string) bool {
		_, found := slices.BinarySearch(sorted, item)
		return found
	})
}

// users returns the packages of a module that import any of some other modules, at any depth or in their tests.
func (g *graph) users(ctx context.Context, module goModule, r requirements) []*node {
	all := g.governed(module.manifest())
	if r.everything {
		return all
	}
	if len(r.modules) == 0 {
		return nil
	}
	out, err := unit{env: g.env, module: module}.goRun(ctx, g.env.Tree, "list", "-e", "-test", "-json=Dir,Deps,DepsErrors", "./...")
	packages, decodeErr := decodeAll[listed](out.Stdout)
	if err != nil || decodeErr != nil || out.ExitCode != 0 {
		return all
	}
	uses := map[string]bool{}
	for _, pkg := range packages {
		if len(pkg.DepsErrors) > 0 || slices.ContainsFunc(pkg.Deps, func(imported string) bool {
			return slices.ContainsFunc(r.modules, func(changed string) bool { return strings.HasPrefix(imported+"/", changed+"/") })
		}) {
			uses[out.path(pkg.Dir)] = true
		}
	}
	return slices.DeleteFunc(all, func(pkg *node) bool { return !uses[pkg.dir] })
}
