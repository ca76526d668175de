// Package mcp serves the protocol to a coding agent, as six tools over the Model Context Protocol.
package mcp

import (
	"os"
	"path/filepath"
)

// ServerName is the server's name in every client's configuration.
const ServerName = "guardian"

// Command is how a client starts the server. It holds no token, since the server has no port.
type Command struct {
	Command string   `json:"command"`
	Args    []string `json:"args"`
}

// Config has the shape that most clients read.
type Config struct {
	Servers map[string]Command `json:"mcpServers"`
}

// ClientConfig starts this guardian in one worktree, or with an empty root wherever the client runs.
func ClientConfig(root string) (Config, error) {
	// The launcher builds when it must, and its binary may move.
	program := os.Getenv("GUARDRAILS_LAUNCHER")
	if filepath.Base(program) != ServerName {
		var err error
		if program, err = os.Executable(); err != nil {
			return Config{}, err
		}
	}
	args := []string{"mcp"}
	if root != "" {
		args = []string{"--root", root, "mcp"}
	}
	return Config{map[string]Command{ServerName: {program, args}}}, nil
}
