package runner

import (
	"context"
	"slices"

	"guardrails/internal/toolmgr"
)

// AllTools lists the tools of every module.
func (r *Runner) AllTools() []toolmgr.Tool {
	var tools []toolmgr.Tool
	for _, module := range r.Modules {
		tools = append(tools, module.Tools()...)
	}
	return tools
}

// Missing lists the tools that checking these files takes, that are not here, and that we may install.
func (r *Runner) Missing(files []string) []toolmgr.Tool {
	var missing []toolmgr.Tool
	for _, module := range r.Enabled() {
		if !r.Config.Languages[module.Name()].Lint || !slices.ContainsFunc(r.included(files), module.Match) {
			continue
		}
		for _, tool := range module.Tools() {
			if _, err := r.Tools.Find(tool); err != nil && tool.GoPackage != "" && r.Tools.AutoInstall {
				missing = append(missing, tool)
			}
		}
	}
	return missing
}

// Provision installs the missing tools ahead of a gate, so that the time does not come out of its budget.
func (r *Runner) Provision(ctx context.Context, files []string, starting func(toolmgr.Tool)) {
	for _, tool := range r.Missing(files) {
		starting(tool)
		_ = r.Tools.Install(ctx, tool) // the check that needs the tool reports the failure
	}
}
