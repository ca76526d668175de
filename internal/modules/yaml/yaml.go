// Package yaml is the module for YAML: syntax and duplicate keys, yamllint where it is configured, and actionlint.
// It has no fix, since every formatter loses some comments or layout.
package yaml

import (
	"context"
	"path"
	"slices"

	"guardrails/internal/config"
	"guardrails/internal/modules"
	"guardrails/internal/toolmgr"
	"guardrails/internal/tree"
)

const name = "yaml"

// Module implements modules.Module.
type Module struct{}

// Name is the module's key in the config.
func (Module) Name() string { return name }

// Enabled reports whether the config leaves YAML on.
func (Module) Enabled(cfg config.Config) bool { return cfg.Languages[name].Enabled }

// Match accepts YAML files, apart from our own config, whose errors are told as it is loaded.
func (Module) Match(_ tree.Tree, file string) bool {
	return modules.HasExtension(file, ".yaml", ".yml") && file != config.FileName
}

// Tools lists what the module runs.
func (Module) Tools() []toolmgr.Tool { return []toolmgr.Tool{toolmgr.Yamllint, toolmgr.Actionlint} }

// Needs lists the linters that these files get.
func (Module) Needs(env modules.Env, files []string) (tools []toolmgr.Tool) {
	for _, linter := range linters(env, files) {
		tools = append(tools, linter.Tool)
	}
	return tools
}

// Standards tells the model what is asked of it.
func (Module) Standards(config.Config) string {
	return "YAML: each edit must parse and have no duplicate keys; workflows are checked with actionlint."
}

// Fix changes nothing.
func (Module) Fix(context.Context, modules.Env, []modules.Source) (modules.FixResult, error) {
	return nil, nil
}

// Check plans the syntax check and the linters.
func (Module) Check(_ context.Context, env modules.Env, files []string) []modules.Check {
	checks := []modules.Check{modules.BuiltIn("yaml", files, inspect)}
	for _, linter := range linters(env, files) {
		checks = append(checks, linter.Check(env))
	}
	return checks
}

// Gate plans the same checks as an edit.
func (m Module) Gate(ctx context.Context, env modules.Env, in modules.GateInput) (modules.GateResult, error) {
	if files := env.Matching(m, in.Files); len(files) > 0 {
		return modules.GateResult{Checks: m.Check(ctx, env, files)}, nil
	}
	return modules.GateResult{}, nil
}

// linters has yamllint only for a repository that configures it: its rules beyond our own check are all taste.
func linters(env modules.Env, files []string) (linters []modules.Linter) {
	if !env.Config.Languages[name].Lint {
		return nil
	}
	configs := []string{".yamllint", ".yamllint.yaml", ".yamllint.yml"}
	for _, group := range modules.GroupBy(files, func(dir string) string { return modules.NearestDir(env.Tree, dir, configs...) }) {
		if found := modules.In(env.Tree, group.Dir, configs...); len(found) > 0 {
			linters = append(linters, yamllint(group, found[0]))
		}
	}
	if slices.ContainsFunc(files, isWorkflow) {
		linters = append(linters, actionlint(env, modules.Keep(files, isWorkflow)))
	}
	return linters
}

func isWorkflow(file string) bool { return path.Dir(file) == ".github/workflows" }
