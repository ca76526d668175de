package main

import (
	"fmt"
	"os"
	"slices"

	"guardrails/internal/toolmgr"
)

type toolsCmd struct {
	List    toolsListCmd    `cmd:"" default:"withargs" help:"Show where each tool is found."`
	Install toolsInstallCmd `cmd:"" help:"Install the pinned version of tools that are missing."`
	WarmUp  toolsWarmUpCmd  `cmd:"" hidden:""`
}

type toolsWarmUpCmd struct {
	Job string `arg:""`
}

func (c toolsWarmUpCmd) Run(a *app) error {
	// The hook has filtered the environment already, by the config of the project that the job is for.
	return (&toolmgr.Manager{Env: os.Environ()}).RunWarmUp(a.ctx, c.Job)
}

type toolsListCmd struct {
	JSON bool `help:"Print the tools as JSON."`
}

func (c toolsListCmd) Run(a *app) error {
	type listed struct {
		Name    string `json:"name"`
		Pin     string `json:"pin,omitempty"`
		Path    string `json:"path,omitempty"`
		Missing string `json:"missing,omitempty"`
	}
	var tools []listed
	for _, tool := range a.project.Runner().AllTools() {
		path, err := a.project.Tools().Find(tool)
		if tools = append(tools, listed{Name: tool.Name, Pin: tool.Version, Path: path}); err != nil {
			tools[len(tools)-1].Missing = err.Error()
		}
	}
	if c.JSON {
		return a.printJSON(orEmpty(tools))
	}
	table := a.table()
	for _, tool := range tools {
		fmt.Fprintf(table, "%s\t%s\n", tool.Name, tool.Path+tool.Missing)
	}
	return table.Flush()
}

type toolsInstallCmd struct {
	Names []string `arg:"" optional:"" help:"The tools to install. The default is all."`
}

func (c toolsInstallCmd) Run(a *app) error {
	manager, tools := a.project.Tools(), a.project.Runner().AllTools()
	for _, name := range c.Names {
		if !slices.ContainsFunc(tools, func(tool toolmgr.Tool) bool { return tool.Name == name }) {
			return fmt.Errorf("unknown tool %q\nhint: see guardrails tools list", name)
		}
	}
	for _, tool := range tools {
		if len(c.Names) > 0 && !slices.Contains(c.Names, tool.Name) {
			continue
		}
		path, err := manager.Find(tool)
		if err != nil && tool.GoPackage != "" {
			fmt.Fprintf(a.stderr, "installing %s %s, which takes a few minutes\n", tool.Name, tool.Version)
			if err = manager.Install(a.ctx, tool); err == nil {
				path, err = manager.Find(tool)
			}
		}
		if err != nil {
			return err
		}
		fmt.Fprintln(a.stdout, path)
	}
	return nil
}
