// Package terraform is the module for Terraform and OpenTofu: fmt as the fix, tflint, and validate and trivy at the gate.
package terraform

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"guardrails/internal/config"
	"guardrails/internal/modules"
	"guardrails/internal/toolmgr"
	"guardrails/internal/tree"
)

const (
	name     = "terraform"
	lockFile = ".terraform.lock.hcl"
)

var terraformTool = toolmgr.Tool{Name: "terraform", Hint: "it is used if it is on PATH, and else tofu"}

// quiet keeps Terraform from asking its makers for news, and from prompting.
func quiet() []string { return []string{"CHECKPOINT_DISABLE=1", "TF_IN_AUTOMATION=1", "TF_INPUT=0"} }

// Module implements modules.Module.
type Module struct{}

// Name is the module's key in the config.
func (Module) Name() string { return name }

// Enabled reports whether the config leaves Terraform on.
func (Module) Enabled(cfg config.Config) bool { return cfg.Languages[name].Enabled }

// Match accepts configuration and variable files.
func (Module) Match(_ tree.Tree, file string) bool {
	return (isSource(file) || modules.HasExtension(file, ".tfvars")) && !modules.Within(file, ".terraform", ".terragrunt-cache")
}

func isSource(file string) bool {
	return modules.HasExtension(strings.TrimSuffix(file, ".json"), ".tf", ".tofu")
}

// Tools lists what the module runs.
func (Module) Tools() []toolmgr.Tool {
	return []toolmgr.Tool{terraformTool, toolmgr.Tofu, toolmgr.Tflint, toolmgr.Trivy}
}

// Needs lists the program for these files, and the linters unless they are off.
func (Module) Needs(env modules.Env, files []string) (tools []toolmgr.Tool) {
	for _, dir := range modules.Dirs(files) {
		tools = append(tools, program(env, dir))
	}
	if env.Config.Languages[name].Lint {
		tools = append(tools, toolmgr.Tflint, toolmgr.Trivy)
	}
	return tools
}

// program is Terraform if the user has it, unless the folder is written for OpenTofu.
func program(env modules.Env, dir string) toolmgr.Tool {
	_, missing := env.Tools.Find(terraformTool)
	if missing != nil || slices.ContainsFunc(env.Tree.FilesIn(dir), func(file string) bool { return path.Ext(file) == ".tofu" }) ||
		strings.Contains(modules.Text(env.Tree, path.Join(dir, lockFile)), "registry.opentofu.org") ||
		len(modules.Above(env.Tree, []string{dir}, ".opentofu-version")) > 0 {
		return toolmgr.Tofu
	}
	return terraformTool
}

// Standards tells the model what is done for it and what is asked of it.
func (Module) Standards(config.Config) string {
	return "Terraform: each edit is formatted and checked with tflint. At the end of a turn the changed modules and their callers must validate, with no new trivy finding."
}

// Fix runs fmt.
func (Module) Fix(ctx context.Context, env modules.Env, files []modules.Source) (modules.FixResult, error) {
	return modules.FixAll(files, func(file modules.Source) []modules.Format {
		if path.Ext(file.Path) == ".json" {
			return nil
		}
		dir := path.Dir(file.Path)
		return []modules.Format{modules.Filter{
			Tool: program(env, dir), Dir: dir, Args: []string{"fmt", "-no-color", "-"}, Vars: quiet(), Unparsable: "<stdin>",
		}.Format(ctx, env)}
	})
}

// Check plans tflint for the folders of the edited files.
func (Module) Check(_ context.Context, env modules.Env, files []string) (checks []modules.Check) {
	if env.Config.Languages[name].Lint {
		for _, folder := range folders(env.Tree, files) {
			checks = append(checks, tflint(env, folder))
		}
	}
	return checks
}

// Gate adds validate and trivy, and validate for the folders that call a changed one.
func (m Module) Gate(ctx context.Context, env modules.Env, in modules.GateInput) (modules.GateResult, error) {
	files := env.Matching(m, in.Files)
	if len(files) == 0 {
		return modules.GateResult{}, nil
	}
	checks, changed := m.Check(ctx, env, files), modules.Dirs(files)
	checks = append(checks, variableChecks(env, files)...)
	var sources, reads []string
	for _, folder := range folders(env.Tree, files) {
		checks, sources, reads = append(checks, validate(env, folder)), append(sources, folder.Files...), append(reads, folder.reads...)
	}
	if env.Config.Languages[name].Lint {
		checks = append(checks, modules.Trivy(env, "terraform", sources, reads, func(string, bool) bool { return false })...)
	}
	for _, folder := range folders(env.Tree, env.Matching(m, env.Files())) {
		if !slices.Contains(changed, folder.Dir) && slices.ContainsFunc(folder.calls, func(dir string) bool { return slices.Contains(changed, dir) }) {
			check := validate(env, folder)
			check.Dependents = true
			checks = append(checks, check)
		}
	}
	return modules.GateResult{Checks: checks}, nil
}

// folder is a Terraform module, whose files only make sense together.
type folder struct {
	modules.Group
	// calls are the local modules that it names, and reads their files and those of the ones that they call.
	calls, reads []string
}

// folders returns the whole of each module that has one of the files.
func folders(t tree.Tree, files []string) (found []folder) {
	source := regexp.MustCompile(`\bsource"?\s*[=:]\s*"(\.\.?/[^"]*)"`)
	callsOf := func(dir string) (calls []string) {
		for _, file := range modules.Keep(t.FilesIn(dir), isSource) {
			for _, match := range source.FindAllStringSubmatch(modules.Text(t, file), -1) {
				calls = append(calls, path.Join(dir, match[1]))
			}
		}
		return calls
	}
	for _, group := range modules.GroupBy(files, func(dir string) string { return dir }) {
		present := t.FilesIn(group.Dir)
		group.Files = slices.Compact(slices.Sorted(slices.Values(modules.Keep(slices.Concat(group.Files, present), isSource))))
		if len(group.Files) == 0 {
			continue
		}
		f := folder{Group: group, calls: callsOf(group.Dir), reads: modules.Keep(present, func(file string) bool { return path.Ext(file) == ".tfvars" })}
		seen := map[string]bool{group.Dir: true}
		for queue := f.calls; len(queue) > 0; queue = queue[1:] {
			if dir := queue[0]; !seen[dir] {
				seen[dir], f.reads = true, append(f.reads, modules.Keep(t.FilesIn(dir), isSource)...)
				queue = slices.Concat(queue, callsOf(dir))
			}
		}
		found = append(found, f)
	}
	return found
}
