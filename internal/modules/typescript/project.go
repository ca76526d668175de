package typescript

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"guardrails/internal/feedback"
	"guardrails/internal/modules"
	"guardrails/internal/safefile"
	"guardrails/internal/toolmgr"
	"guardrails/internal/tree"
)

// project is some files and the folder of their nearest package.json.
type project struct {
	modules.Group
	env modules.Env
}

func projectsOf(env modules.Env, files []string) (projects []project) {
	for _, group := range modules.GroupBy(files, func(dir string) string { return modules.NearestDir(env.Tree, dir, "package.json") }) {
		projects = append(projects, project{group, env})
	}
	return projects
}

type manifest struct {
	Name                                            string
	Scripts                                         map[string]string
	Dependencies, DevDependencies, PeerDependencies map[string]string
	Prettier, EslintConfig, Jest                    json.RawMessage
}

// manifestIn reads a folder's package.json. One that is broken or missing declares nothing.
func manifestIn(t tree.Tree, dir string) (m manifest) {
	_ = json.Unmarshal([]byte(modules.Text(t, path.Join(dir, "package.json"))), &m)
	return m
}

// manifestFaults reports a package.json that does not parse. It would declare no tests, and so pass.
func manifestFaults(_ context.Context, _ tree.Tree, file string, content []byte) []feedback.Finding {
	fault, found := errors.AsType[*json.SyntaxError](json.Unmarshal(content, new(json.RawMessage)))
	if !found {
		return nil
	}
	return []feedback.Finding{modules.SyntaxError(file, 1+bytes.Count(content[:max(fault.Offset-1, 0)], []byte("\n")), fault.Error())}
}

func (m manifest) dependsOn(name string) bool { return m.versionOf(name) != "" }

func (m manifest) versionOf(name string) string {
	return cmp.Or(m.Dependencies[name], m.DevDependencies[name], m.PeerDependencies[name])
}

// declaring finds the nearest folder, from dir up, whose manifest passes a test.
func declaring(t tree.Tree, dir string, test func(manifest) bool) (found string, ok bool) {
	for _, above := range modules.Upwards(dir) {
		if test(manifestIn(t, above)) {
			return above, true
		}
	}
	return "", false
}

// own is a program as the packages in and above a folder have installed it.
func own(env modules.Env, dir string, tool toolmgr.Tool) toolmgr.Tool {
	var bins []string
	for _, above := range modules.Upwards(dir) {
		bins = append(bins, env.Tree.Abs(path.Join(above, "node_modules", ".bin")))
	}
	if !tool.Pinned() {
		tool.Hint = "install the project's dependencies"
	}
	return tool.In(bins...)
}

// manifests are the files that stand for a folder's dependencies.
func manifests(t tree.Tree, dir string) []string {
	return modules.Above(t, []string{dir}, "package.json")
}

// keyImports stands for all that files may import, which a compiler or a linter's plugin may look at.
func keyImports(t tree.Tree, key io.Writer, dir string, keyed []string) bool {
	for _, above := range modules.Upwards(dir) {
		for _, record := range []string{".package-lock.json", ".modules.yaml", ".yarn-integrity", ".yarn-state.yml", ".bin"} {
			modules.KeyStamp(key, t.Abs(path.Join(above, "node_modules", record)))
		}
	}
	return modules.KeyFolder(t, key, ".", keyed, append(extensions(), ".json", ".vue", ".svelte")...)
}

// dependentsOf returns the manifests of the packages that depend on a changed one, however indirectly.
func dependentsOf(env modules.Env, changed []project) (found []string) {
	var dirs []string
	for _, p := range changed {
		dirs = append(dirs, p.Dir)
	}
	if len(changed) == 0 {
		return nil
	}
	files := modules.Keep(env.Files(), func(file string) bool {
		return path.Base(file) == "package.json" && isSettings(file) && !slices.Contains(dirs, path.Dir(file))
	})
	others := map[string]manifest{}
	for _, file := range files {
		others[file] = manifestIn(env.Tree, path.Dir(file))
	}
	for ; len(dirs) > 0; dirs = dirs[1:] {
		name := manifestIn(env.Tree, dirs[0]).Name
		for _, file := range files {
			if other, waiting := others[file]; waiting && other.usesFolder(env.Tree, path.Dir(file), name, dirs[0]) {
				found, dirs = append(found, file), append(dirs, path.Dir(file))
				delete(others, file)
			}
		}
	}
	return found
}

// usesFolder reports whether the package in one folder depends on that in another, and not on its published release, as examples often do.
func (m manifest) usesFolder(t tree.Tree, from, name, to string) bool {
	if !m.dependsOn(name) {
		return false
	}
	if installed, found := installedAt(t, from, name); found {
		return installed == safefile.Resolve(t.Abs(to))
	}
	// With no link, a bundler's alias or tsconfig's paths may lead there.
	version := m.versionOf(name)
	return version == "*" || strings.Contains(version, ":") && !strings.HasPrefix(version, "npm:")
}

// installedAt returns the real folder of the package that a name stands for in dir.
func installedAt(t tree.Tree, dir, name string) (folder string, found bool) {
	for _, above := range modules.Upwards(dir) {
		if folder, err := filepath.EvalSymlinks(t.Abs(path.Join(above, "node_modules", name))); err == nil {
			return folder, true
		}
	}
	return "", false
}
