package golang

import (
	"context"
	"encoding/json"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"guardrails/internal/modules"
	"guardrails/internal/safefile"
	"guardrails/internal/toolmgr"
	"guardrails/internal/tree"
)

// unit is some packages of one module, built one way: what one run of the go command covers.
type unit struct {
	env     modules.Env
	module  goModule
	variant variant
	dirs    []string
}

// unitsOf groups the packages of Go files. A deleted file's package is included, as the baseline has it.
func unitsOf(env modules.Env, files []string) []unit {
	var units []unit
	moduleIn := map[string]goModule{}
	for _, file := range files {
		dir := path.Dir(file)
		if !isSource(file) {
			continue
		}
		if _, known := moduleIn[dir]; !known {
			moduleIn[dir] = moduleOf(env, env.Tree, dir)
		}
		if variant, ok := variantOf(env, env.Tree, file); ok && moduleIn[dir].builds(env.Tree, file) {
			units = addTo(units, unit{env, moduleIn[dir], variant, nil}, dir)
		}
	}
	return units
}

// addTo puts a package into the unit that is like the given one.
func addTo(units []unit, like unit, dir string) []unit {
	at := slices.IndexFunc(units, func(u unit) bool { return u.module.dir == like.module.dir && u.variant == like.variant })
	if at < 0 {
		at, units = len(units), append(units, like)
	}
	if !slices.Contains(units[at].dirs, dir) {
		units[at].dirs = append(units[at].dirs, dir)
	}
	return units
}

func (u unit) with(dirs []string) unit {
	u.dirs = dirs
	return u
}

func (u unit) scope() []string {
	if u.variant.file != "" {
		return []string{u.variant.file}
	}
	scope := make([]string, len(u.dirs))
	for i, dir := range u.dirs {
		if scope[i] = pattern(dir); u.variant != (variant{}) {
			scope[i] += " [" + u.variant.String() + "]"
		}
	}
	return scope
}

// pattern keeps a folder from being read as an import path or a flag.
func pattern(dir string) string {
	if dir == "." {
		return dir
	}
	return "./" + dir
}

// in returns the unit as another tree has it: with that tree's go.mod, and only the packages that are there.
func (u unit) in(t tree.Tree) unit {
	u.module = moduleOf(u.env, t, u.module.dir)
	return u.with(slices.DeleteFunc(slices.Clone(u.dirs), func(dir string) bool {
		manifest, _ := t.Nearest(dir, "go.mod")
		return !u.module.loose && path.Dir(manifest) != u.module.dir ||
			!slices.ContainsFunc(t.FilesIn(dir), func(file string) bool { return u.variant.includes(u.env, t, file) })
	}))
}

func (u unit) patterns(t tree.Tree) []string {
	if u.variant.file != "" {
		return []string{pattern(u.module.below(t, u.variant.file))}
	}
	patterns := make([]string, len(u.dirs))
	for i, dir := range u.dirs {
		patterns[i] = pattern(u.module.below(t, dir))
	}
	return patterns
}

// output is what a tool printed about a tree.
type output struct {
	toolmgr.Output
	tree tree.Tree
	dir  string // where it ran, from the root
}

// path turns a path that the tool printed into one from the root.
func (o output) path(printed string) string {
	if _, rel, found := strings.Cut(filepath.ToSlash(printed), "/"+standInFolder+"/"); found {
		return rel
	}
	if !filepath.IsAbs(printed) {
		printed = filepath.Join(o.tree.Abs(o.dir), printed)
	}
	return o.tree.Rel(printed)
}

// goRun runs a go subcommand in the unit's module.
func (u unit) goRun(ctx context.Context, t tree.Tree, subcommand string, args ...string) (output, error) {
	out := output{tree: t, dir: u.module.dir}
	goPath, err := u.env.Tools.Find(toolmgr.Go)
	if err != nil {
		return out, err
	}
	flags := []string{subcommand, "-buildvcs=false"}
	if tags := u.variant.allTags(u.env); len(tags) > 0 {
		flags = append(flags, "-tags="+strings.Join(tags, ","))
	}
	if len(t.Overlay) > 0 {
		dir, err := os.MkdirTemp("", "guardrails-overlay-")
		if err != nil {
			return out, err
		}
		defer func() { _ = os.RemoveAll(dir) }()
		if err := writeOverlay(t, dir); err != nil {
			return out, err
		}
		flags = append(flags, "-overlay="+filepath.Join(dir, "overlay.json"))
	}
	// A program under the race detector would sleep for a second as it ends.
	race := "GORACE=" + strings.TrimSpace("atexit_sleep_ms=0 "+u.env.Tools.Getenv("GORACE"))
	out.Output, err = u.env.Tools.Run(ctx, toolmgr.Command{
		Path: goPath, Args: append(flags, args...), Dir: t.Abs(u.module.dir), Env: slices.Concat(u.module.env(t), u.variant.env(), []string{race}),
		QuitFirst: subcommand == "test",
	})
	return out, err
}

// go vet caches what it printed by the content of the files, paths included, and may replay that in any
// later run. So a stand-in's path must tell which file it stood for, and its content must differ from
// the real file's, or the user's own go vet would name our temporary folder.
const (
	standInFolder = "guardrails-stand-ins"
	standInMark   = "\n// stand-in\n"
)

// writeOverlay writes what go's -overlay flag reads, which spares a copy of the tree and keeps the build cache warm.
func writeOverlay(t tree.Tree, dir string) error {
	replace := map[string]string{}
	for rel, file := range t.Overlay {
		if replace[t.Abs(rel)] = ""; file.Absent {
			continue
		}
		standIn, content := filepath.Join(dir, standInFolder, filepath.FromSlash(rel)), file.Data
		if isSource(rel) {
			content = slices.Concat(content, []byte(standInMark))
		}
		if err := safefile.Write(standIn, content, safefile.PrivateFile); err != nil {
			return err
		}
		replace[t.Abs(rel)] = standIn
	}
	data, err := json.Marshal(struct{ Replace map[string]string }{replace})
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, "overlay.json"), data, safefile.PrivateFile)
}
