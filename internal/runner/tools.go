package runner

import (
	"context"
	"slices"

	"guardrails/internal/toolmgr"
	"guardrails/internal/tree"
)

// AllTools lists the tools of every module.
func (r *Runner) AllTools() (tools []toolmgr.Tool) {
	for _, module := range r.Modules {
		tools = withNew(tools, module.Tools())
	}
	return tools
}

// maxSampled bounds the files per language from which Needed works out the projects and their tools.
// A tool that the sample misses is installed when a check first asks for it.
const maxSampled = 200

// Needed lists the tools that checking these files takes, each as their project has it.
func (r *Runner) Needed(ctx context.Context, files []string) (tools []toolmgr.Tool) {
	files = r.included(files)
	env := r.envFor(ctx, tree.Tree{Root: r.Root}, files)
	for _, module := range r.Enabled() {
		own := env.Matching(module, files)
		var sample []string
		for chunk := range slices.Chunk(own, len(own)/maxSampled+1) {
			sample = append(sample, chunk[0])
		}
		if len(sample) > 0 {
			tools = append(tools, module.Needs(env, sample)...)
		}
	}
	return tools
}

// Missing lists those of the needed tools that are not here, and that we may install.
func (r *Runner) Missing(ctx context.Context, files []string) []toolmgr.Tool {
	if !r.Tools.AutoInstall {
		return nil
	}
	return withNew(nil, slices.DeleteFunc(r.Needed(ctx, files), func(tool toolmgr.Tool) bool {
		_, err := r.Tools.Find(tool)
		return err == nil || !tool.Pinned()
	}))
}

// Provision installs the missing tools ahead of a gate, so that the time does not come out of its budget.
func (r *Runner) Provision(ctx context.Context, files []string, starting func(toolmgr.Tool)) {
	for _, tool := range r.Missing(ctx, files) {
		starting(tool)
		_ = r.Tools.Install(ctx, tool) // the check that needs the tool reports the failure
	}
}

// ToolsHere is AllTools, with each that the project needs looked up in its own folders first.
func (r *Runner) ToolsHere(ctx context.Context, files []string) (needed, others []toolmgr.Tool) {
	needed = withNew(nil, r.Needed(ctx, files))
	return needed, withNew(slices.Clone(needed), r.AllTools())[len(needed):]
}

func withNew(tools, more []toolmgr.Tool) []toolmgr.Tool {
	for _, tool := range more {
		if !slices.ContainsFunc(tools, func(known toolmgr.Tool) bool { return known.Name == tool.Name }) {
			tools = append(tools, tool)
		}
	}
	return tools
}
