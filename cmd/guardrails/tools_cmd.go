package main

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"guardrails/internal/console"
	"guardrails/internal/toolmgr"
)

type toolsCmd struct {
	List    toolsListCmd    `cmd:"" default:"withargs" help:"Show where each tool is found."`
	Install toolsInstallCmd `cmd:"" help:"Install the pinned version of tools that are missing."`
	Path    toolsPathCmd    `cmd:"" help:"Print the path of the tool that the checks would run here."`
	WarmUp  toolsWarmUpCmd  `cmd:"" hidden:""`
}

type toolsWarmUpCmd struct {
	Job string `arg:""`
}

func (c toolsWarmUpCmd) Run(a *app) error {
	// The hook has filtered the environment already, by the config of the project that the job is for.
	return (&toolmgr.Manager{Env: os.Environ()}).RunWarmUp(a.ctx, c.Job)
}

// tools returns those that this project needs, and the rest.
func (a *app) tools() (needed, others []toolmgr.Tool) {
	return a.project.Runner().ToolsHere(a.ctx, a.project.Files(a.ctx))
}

func toolNamed(tools []toolmgr.Tool, name string) (toolmgr.Tool, error) {
	if at := slices.IndexFunc(tools, func(tool toolmgr.Tool) bool { return tool.Name == name }); at >= 0 {
		return tools[at], nil
	}
	return toolmgr.Tool{}, fmt.Errorf("unknown tool %q\nhint: see guardrails tools list", name)
}

type toolsListCmd struct {
	JSON bool `help:"Print the tools as JSON."`
}

func (c toolsListCmd) Run(a *app) error {
	type listed struct {
		Name    string `json:"name"`
		Pin     string `json:"pin,omitempty"`
		Needed  bool   `json:"needed"`
		Path    string `json:"path,omitempty"`
		Missing string `json:"missing,omitempty"`
	}
	var tools []listed
	needed, others := a.tools()
	for i, tool := range slices.Concat(needed, others) {
		path, err := a.project.Tools().Find(tool)
		if tools = append(tools, listed{Name: tool.Name, Pin: tool.Version, Needed: i < len(needed), Path: path}); err != nil {
			tools[i].Missing = err.Error()
		}
	}
	if c.JSON {
		return a.printJSON(orEmpty(tools))
	}
	table := a.table()
	for _, tool := range tools {
		if tool.Path == "" && !tool.Needed {
			tool.Missing = "not needed here"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\n", tool.Name, tool.Pin, tool.Path+tool.Missing)
	}
	return table.Flush()
}

type toolsPathCmd struct {
	Name string `arg:"" help:"The tool."`
}

func (c toolsPathCmd) Run(a *app) error {
	tool, err := toolNamed(slices.Concat(a.tools()), c.Name)
	if err != nil {
		return err
	}
	path, err := a.project.Tools().Find(tool)
	if err != nil {
		return console.Refusal{Reason: err.Error()}
	}
	fmt.Fprintln(a.stdout, path)
	return nil
}

type toolsInstallCmd struct {
	Names []string `arg:"" optional:"" help:"The tools to install. The default is those that this project needs."`
	All   bool     `help:"Install every tool that has a pin."`
}

func (c toolsInstallCmd) Run(a *app) error {
	needed, others := a.tools()
	tools := slices.Concat(needed, others)
	var chosen []toolmgr.Tool
	for _, name := range c.Names {
		tool, err := toolNamed(tools, name)
		if err != nil {
			return err
		}
		chosen = append(chosen, tool)
	}
	for i, tool := range tools {
		if tool.Pinned() && (c.All || len(c.Names) == 0 && i < len(needed)) {
			chosen = append(chosen, tool)
		}
	}
	manager := a.project.Tools()
	var failures []error
	for i, tool := range chosen {
		manager.Progress = func(step string) { fmt.Fprintf(a.stderr, "[%d/%d] %s\n", i+1, len(chosen), step) }
		path, err := manager.Find(tool)
		if err != nil && tool.Pinned() {
			if err = manager.Install(a.ctx, tool); err == nil {
				path, err = manager.Find(tool)
			}
		}
		if failures = append(failures, err); err == nil {
			fmt.Fprintln(a.stdout, path)
		}
	}
	return errors.Join(failures...)
}
