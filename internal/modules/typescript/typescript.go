// Package typescript is the module for TypeScript and JavaScript. It runs the project's own formatter and
// linters, and at the gate tsc and the related vitest or jest tests.
package typescript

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

const name = "typescript"

// Module implements modules.Module.
type Module struct{}

// Name is the module's key in the config.
func (Module) Name() string { return name }

// Enabled reports whether the config leaves TypeScript and JavaScript on.
func (Module) Enabled(cfg config.Config) bool { return cfg.Languages[name].Enabled }

func extensions() []string {
	return []string{".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs"}
}

// Match accepts source, and not what a bundler gives.
func (Module) Match(_ tree.Tree, file string) bool { return isSource(file) }

func isSource(file string) bool {
	return modules.HasExtension(file, extensions()...) && !strings.HasSuffix(file, ".min.js") && !modules.Within(file, "dist", ".next")
}

// isSettings recognises the files that change how a whole project is compiled or tested.
func isSettings(file string) bool {
	base := path.Base(file)
	return !modules.Within(file, "node_modules", "testdata", "fixtures") && (slices.Contains(lockfiles(), base) || base == "package.json" ||
		slices.ContainsFunc([]string{"tsconfig", "vite.config.", "vitest.config.", "jest.config."}, func(prefix string) bool { return strings.HasPrefix(base, prefix) }))
}

// isImportedData recognises what is not linted and yet may be imported: JSON and fixtures among the source and the tests.
func isImportedData(file string) bool {
	return slices.Contains(append(extensions(), ".json"), path.Ext(file)) &&
		modules.Within(file, "src", "lib", "app", "test", "tests", "__tests__") && !modules.Within(file, "node_modules", "vendor", "dist")
}

func lockfiles() []string {
	return []string{"package-lock.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock"}
}

// Tools lists the one tool that need not be the project's own.
func (Module) Tools() []toolmgr.Tool { return []toolmgr.Tool{toolmgr.Oxlint} }

// Needs lists the linters of the files' projects.
func (Module) Needs(env modules.Env, files []string) (tools []toolmgr.Tool) {
	for _, p := range projectsOf(env, files) {
		for _, linter := range p.linters() {
			tools = append(tools, linter.Tool)
		}
	}
	return tools
}

// Standards tells the model what is done for it and what is asked of it.
func (Module) Standards(config.Config) string {
	return "TypeScript and JavaScript: each edit is formatted and linted with the project's own tools, so don't run those yourself. " +
		"At the end of a turn tsc and the related tests must pass, and tests must cover what you changed."
}

// Fix formats with the project's biome or prettier.
func (Module) Fix(ctx context.Context, env modules.Env, files []modules.Source) (modules.FixResult, error) {
	return modules.FixAll(files, func(file modules.Source) []modules.Format {
		filter, found := projectsOf(env, []string{file.Path})[0].formatter(file.Path)
		if _, missing := env.Tools.Find(filter.Tool); !found || missing != nil { // the gate tells of missing dependencies
			return nil
		}
		return []modules.Format{filter.Format(ctx, env)}
	})
}

// Check plans the linters.
func (Module) Check(_ context.Context, env modules.Env, files []string) (checks []modules.Check) {
	for _, p := range projectsOf(env, files) {
		for _, linter := range p.linters() {
			checks = append(checks, linter.Check(env))
		}
	}
	return checks
}

// Gate adds tsc and the tests, also for the workspace's packages that depend on a changed one.
func (m Module) Gate(ctx context.Context, env modules.Env, in modules.GateInput) (modules.GateResult, error) {
	plan := modules.GateResult{Checks: m.Check(ctx, env, modules.Keep(in.Files, isSource))}
	inputs := modules.Keep(in.Files, func(file string) bool {
		return isSource(file) || isSettings(file) || isImportedData(file) || modules.HasExtension(file, ".vue", ".svelte", ".snap")
	})
	changed := projectsOf(env, inputs)
	plan.Checks = append(plan.Checks, modules.ManifestChecks("package.json", in.Files, manifestFaults)...)
	plan.Checks = append(plan.Checks, typeChecks(env, inputs)...)
	var exposed []string
	if slices.ContainsFunc(inputs, isTest) {
		exposed = in.Exposed(env.Tree, modules.Keep(inputs, isTest), modules.Keep(env.Files(), isMeasured))
		exposed = modules.Keep(exposed, func(file string) bool {
			return slices.ContainsFunc(changed, func(p project) bool { return p.Dir == modules.NearestDir(env.Tree, path.Dir(file), "package.json") })
		})
	}
	tests, gaps := testChecks(env, slices.Concat(inputs, exposed), true)
	plan.Checks, plan.Gaps = append(plan.Checks, tests...), gaps

	dependents := dependentsOf(env, changed)
	tests, _ = testChecks(env, dependents, false)
	plan.Checks = append(plan.Checks, modules.AsDependents(append(typeChecks(env, dependents), tests...))...)
	return plan, nil
}
