// Package project puts together what the hooks and the commands both work with: the user's
// machine, and a folder's repository, config, journal and runner.
package project

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"guardrails/internal/config"
	"guardrails/internal/guards"
	"guardrails/internal/runner"
	"guardrails/internal/safefile"
	"guardrails/internal/state"
)

// Host is the user's machine, as this process sees it.
type Host struct {
	Home  string
	Self  string // the running binary
	Store state.Store
}

// NewHost reads the process's environment.
func NewHost() (Host, error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return Host{}, fmt.Errorf("finding the home folder: %w", err)
	}
	self, err := os.Executable()
	if err != nil {
		return Host{}, fmt.Errorf("finding the guardrails binary: %w", err)
	}
	home = safefile.Resolve(home)
	return Host{Home: home, Self: safefile.Resolve(self), Store: state.Open(home, os.Getenv)}, nil
}

// GlobalConfig is the path of the user's own config.
func (h Host) GlobalConfig() string { return config.GlobalPath(h.Home, os.Getenv) }

// Own lists the files and folders that are Guardrails' own: the global config, the state and the installed plugin.
func (h Host) Own() []string {
	own := append(h.Store.Dirs(), h.GlobalConfig(), h.Self)
	if root := os.Getenv("CLAUDE_PLUGIN_ROOT"); root != "" {
		own = append(own, root)
	} else if launcher := os.Getenv("GUARDRAILS_LAUNCHER"); launcher != "" {
		own = append(own, filepath.Dir(filepath.Dir(launcher)))
	}
	for i, path := range own {
		own[i] = safefile.Resolve(path)
	}
	return slices.Compact(own)
}

// Catalog names the guards and languages of this build.
func Catalog() config.Catalog {
	catalog := config.Catalog{Guards: guards.Catalog()}
	for _, module := range runner.Modules() {
		catalog.Languages = append(catalog.Languages, module.Name())
	}
	return catalog
}

const claudeSession = "CLAUDE_CODE_SESSION_ID"

// ShellSession is the client session that a command was started from, if any.
func ShellSession() string {
	for _, name := range []string{claudeSession, "CODEX_SESSION_ID"} {
		if id := os.Getenv(name); id != "" {
			return id
		}
	}
	return ""
}
