// Package python is the Python module: ruff as the fix, ruff and mypy as the checks, and at the gate pytest and the lockfile too.
package python

import (
	"context"
	"path"
	"slices"
	"strings"

	"guardrails/internal/config"
	"guardrails/internal/modules"
	"guardrails/internal/toolmgr"
	"guardrails/internal/tree"
)

const name = "python"

// Module implements modules.Module.
type Module struct{}

// Name is the module's key in the config.
func (Module) Name() string { return name }

// Enabled reports whether the config leaves Python on.
func (Module) Enabled(cfg config.Config) bool { return cfg.Languages[name].Enabled }

// Match accepts source and stubs, and scripts without an extension by their shebang. Those only ruff sees.
func (Module) Match(t tree.Tree, file string) bool {
	if !modules.HasExtension(file, "") {
		return isSource(file)
	}
	program := modules.Interpreter(t.Head(file))
	return program == "python" || strings.HasPrefix(program, "python3")
}

func isSource(file string) bool { return modules.HasExtension(file, ".py", ".pyi") }

// Tools lists what the module runs.
func (Module) Tools() []toolmgr.Tool {
	return []toolmgr.Tool{toolmgr.Ruff, toolmgr.Mypy, toolmgr.Pytest, toolmgr.Uv}
}

// Needs lists the tools of the files' projects.
func (Module) Needs(env modules.Env, files []string) (tools []toolmgr.Tool) {
	settings := env.Config.Languages[name]
	for _, p := range projectsOf(env, files) {
		if settings.Lint || settings.Format {
			tools = append(tools, p.own(toolmgr.Ruff))
		}
		if settings.Lint && len(p.typed(p.Files)) > 0 {
			tools = append(tools, p.own(toolmgr.Mypy))
		}
		if _, hasTests := p.discovery(); hasTests && !p.hasTestPackages() {
			tools = append(tools, toolmgr.Pytest)
		}
		if len(modules.Above(env.Tree, []string{p.Dir}, "uv.lock")) > 0 {
			tools = append(tools, p.own(toolmgr.Uv))
		}
	}
	return tools
}

// Standards tells the model what is done for it and what is asked of it.
func (Module) Standards(config.Config) string {
	return "Python: each edit is formatted and checked with ruff and mypy, so don't run those yourself. " +
		"At the end of a turn pytest must pass, tests must cover what you changed, and the lockfile must match pyproject.toml."
}

// Check plans ruff and mypy for the edited files.
func (Module) Check(_ context.Context, env modules.Env, files []string) (checks []modules.Check) {
	if !env.Config.Languages[name].Lint {
		return nil
	}
	for _, p := range projectsOf(env, files) {
		checks = append(checks, p.ruffChecks()...)
		checks = append(checks, p.mypyChecks(p.Files)...)
	}
	return checks
}

// Gate adds the tests and the lockfile, and mypy and the tests for what imports a changed module.
func (m Module) Gate(ctx context.Context, env modules.Env, in modules.GateInput) (modules.GateResult, error) {
	sources := modules.Keep(in.Files, isSource)
	checks := append(m.Check(ctx, env, env.Matching(m, in.Files)), lockChecks(env, in.Files)...)
	checks = append(checks, modules.ManifestChecks("pyproject.toml", in.Files, manifestFaults)...)
	inputs := modules.Keep(in.Files, func(file string) bool { return isSource(file) || isTestInput(env.Tree, file) })
	if len(inputs) == 0 {
		return modules.GateResult{Checks: checks}, nil
	}
	changed := projectsOf(env, inputs)
	for _, whole := range projectsOf(env, modules.Keep(env.Files(), isSource)) {
		var own []string
		if at := slices.IndexFunc(changed, func(p project) bool { return p.Dir == whole.Dir }); at >= 0 {
			own = changed[at].Files
		}
		importers := whole.importers(sources, own)
		if env.Config.Languages[name].Lint && (own == nil || !whole.mypyListsFiles()) {
			checks = append(checks, modules.AsDependents(whole.mypyChecks(importers))...)
		}
		if env.Config.Languages[name].Lint {
			checks = append(checks, whole.importChecks(modules.Keep(own, isSource), slices.Concat(own, importers))...)
		}
		if own != nil {
			checks = append(checks, whole.testChecks(own, importers, slices.Concat(own, in.Exposed(env.Tree, modules.Keep(own, inTests), whole.Files)))...)
		} else {
			checks = append(checks, modules.AsDependents(whole.testChecks(importers, nil, nil))...)
		}
	}
	return modules.GateResult{Checks: checks}, nil
}

// isTestInput recognises what is no source and yet may change a test's outcome: settings, dependencies and data.
func isTestInput(t tree.Tree, file string) bool {
	if slices.Contains([]string{"pyproject.toml", "setup.cfg", "pytest.ini", "tox.ini", "uv.lock", "poetry.lock", "pdm.lock"}, path.Base(file)) {
		return true
	}
	return path.Ext(file) != ".md" && path.Ext(file) != ".rst" && len(modules.Above(t, []string{path.Dir(file)}, "__init__.py")) > 0 ||
		modules.Within(file, "tests") && len(modules.Above(t, []string{path.Dir(file)}, "conftest.py", "test_*")) > 0
}
