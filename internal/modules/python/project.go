package python

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"guardrails/internal/goalposts/keys"
	"guardrails/internal/modules"
	"guardrails/internal/toolmgr"
)

// project is some files, their nearest project root and its environment.
type project struct {
	modules.Group
	env  modules.Env
	venv string // absolute, and empty if there is none
}

func projectsOf(env modules.Env, files []string) (projects []project) {
	for _, group := range modules.GroupBy(files, func(dir string) string {
		return modules.NearestDir(env.Tree, dir, "pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini", "Pipfile")
	}) {
		projects = append(projects, project{group, env, environmentOf(env, group.Dir)})
	}
	return projects
}

// environmentOf looks in the project and the workspace around it, then at Poetry's, then at the one that is active.
func environmentOf(env modules.Env, dir string) string {
	var candidates []string
	for _, above := range modules.Upwards(dir) {
		for _, folder := range []string{cmp.Or(env.Tools.Getenv("UV_PROJECT_ENVIRONMENT"), ".venv"), "venv", "env", ".pixi/envs/default"} {
			if !filepath.IsAbs(folder) {
				folder = env.Tree.Abs(path.Join(above, folder))
			}
			candidates = append(candidates, folder)
		}
	}
	if env.Tree.Has(path.Join(dir, "poetry.lock")) {
		candidates = append(candidates, poetryEnvironments(env, dir)...)
	}
	for _, venv := range append(candidates, env.Tools.Getenv("VIRTUAL_ENV"), env.Tools.Getenv("CONDA_PREFIX")) {
		if _, err := os.Stat(filepath.Join(venv, "bin", "python")); err == nil && venv != "" {
			return venv
		}
	}
	return ""
}

// poetryEnvironments finds them by the hash of the project's path in their name. Asking Poetry takes most of a second.
func poetryEnvironments(env modules.Env, dir string) []string {
	getenv := env.Tools.Getenv
	cache := cmp.Or(getenv("XDG_CACHE_HOME"), filepath.Join(getenv("HOME"), ".cache"))
	if runtime.GOOS == "darwin" {
		cache = filepath.Join(getenv("HOME"), "Library", "Caches")
	}
	folder := cmp.Or(getenv("POETRY_VIRTUALENVS_PATH"), filepath.Join(cmp.Or(getenv("POETRY_CACHE_DIR"), filepath.Join(cache, "pypoetry")), "virtualenvs"))
	hash := sha256.Sum256([]byte(env.Tree.Abs(dir)))
	found, _ := filepath.Glob(filepath.Join(folder, "*-"+base64.URLEncoding.EncodeToString(hash[:])[:8]+"-py*"))
	slices.Reverse(found) // the latest Python first
	return found
}

// own prefers the environment's copy of a tool.
func (p project) own(tool toolmgr.Tool) toolmgr.Tool {
	if p.venv == "" {
		return tool
	}
	return tool.In(filepath.Join(p.venv, "bin"))
}

// sitePackages finds the folder of an environment's libraries.
func sitePackages(venv string) string {
	found, _ := filepath.Glob(filepath.Join(venv, "lib", "p*[0-9t]", "site-packages"))
	if venv == "" || len(found) == 0 {
		return ""
	}
	return found[0]
}

func (p project) settings(file string) keys.Values {
	return keys.Tables([]byte(modules.Text(p.env.Tree, file)))
}

// importers lists the project's files that import one of the changed modules, apart from own, which are those changed here.
// A name stands for the module within its project, and the top package's name for it in any other.
func (p project) importers(changed, own []string) []string {
	var names []string
	for _, file := range changed {
		module := strings.TrimSuffix(strings.TrimSuffix(file, path.Ext(file)), "/__init__")
		for !slices.Contains(own, file) && path.Dir(module) != "." && p.env.Tree.Has(path.Join(path.Dir(module), "__init__.py")) {
			module = path.Dir(module)
		}
		if !isTest(file) {
			names = append(names, regexp.QuoteMeta(path.Base(module)))
		}
	}
	if len(names) == 0 {
		return nil
	}
	imports := regexp.MustCompile(`\b(` + strings.Join(slices.Compact(slices.Sorted(slices.Values(names))), "|") + `)\b`)
	return modules.Keep(p.Files, func(file string) bool {
		if slices.Contains(own, file) {
			return false
		}
		listing := false // within the brackets of a long import
		for line := range strings.Lines(modules.Text(p.env.Tree, file)) {
			if line = strings.TrimSpace(line); listing || strings.HasPrefix(line, "import ") || strings.HasPrefix(line, "from ") {
				if imports.MatchString(line) {
					return true
				}
				listing = (listing || strings.Contains(line, "(")) && !strings.Contains(line, ")")
			}
		}
		return false
	})
}
