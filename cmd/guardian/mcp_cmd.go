package main

import (
	"io"
	"os"
	"strconv"

	"guardrails/internal/console"
	"guardrails/internal/guardian/mcp"
	"guardrails/internal/liveness"
)

type mcpCmd struct {
	Config bool `help:"Print a client's configuration for this repository instead. It holds no token."`
	// Begun is for the launcher; see bin/lib/mcp.sh.
	Begun *os.File `hidden:""`
}

func (c mcpCmd) Run(a *app) error {
	if c.Config {
		root := ""
		if a.repo != nil {
			root = a.repo.Root
		}
		config, err := mcp.ClientConfig(root)
		if err != nil {
			return err
		}
		if command := config.Servers[mcp.ServerName]; a.caller.Name != "" {
			command.Args = append([]string{"--actor", a.caller.Name}, command.Args...)
			config.Servers[mcp.ServerName] = command
		}
		return console.JSON(a.stdout, config)
	}
	var begun io.Reader
	if c.Begun != nil {
		begun = c.Begun
	}
	server := mcp.Server{
		Dir: a.dir, Repo: a.repo, Actor: a.caller.Name, ClaudeSession: os.Getenv("CLAUDE_CODE_SESSION_ID"),
		Self: liveness.Parse(strconv.Itoa(os.Getpid())), Parent: liveness.Parse(strconv.Itoa(os.Getppid())),
	}
	return server.Serve(a.ctx, begun, os.Stdin, a.stdout)
}
