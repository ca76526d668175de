// Package toolmgr finds, installs and runs the tools behind the checks.
package toolmgr

import (
	"context"
	"debug/buildinfo"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Tool is a program that a module runs, and its pin. Upgrading a tool changes only this data.
type Tool struct {
	Name    string
	Version string

	// These are the routes by which it can be installed. A tool with none is the user's to install.
	Requirements string // for pip, each with its hashes
	PackageLock  string // for npm
	Conda        string // the package on conda-forge
	Archive      Archive
	GoPackage    string

	// Bundled tools are built with guardrails and lie beside it.
	Bundled bool
	// Library marks a tool that is imported and not run, for which a program on PATH is no stand-in.
	Library bool
	// Optional marks a linter whose absence only the user hears of. The turn is not verified all the same.
	Optional bool
	// Hint says how to get the tool where we cannot install it.
	Hint string

	own []string
}

// In returns the tool as a project has it, whose own programs lie in these folders.
func (t Tool) In(dirs ...string) Tool {
	t.own = dirs
	return t
}

// Pinned reports whether the tool has a route by which we install it.
func (t Tool) Pinned() bool {
	return t.Requirements+t.PackageLock+t.Conda+t.Archive.URL+t.GoPackage != ""
}

// ErrInstalling means that a tool's install is still running in the background.
var ErrInstalling = errors.New("is still being installed in the background")

// absent is the error for an optional tool that could not be had.
type absent struct{ error }

func (a absent) Unwrap() error { return a.error }

// Excusable reports whether an error says only that a tool is on its way, or that an optional one is missing.
func Excusable(err error) bool {
	_, optional := errors.AsType[absent](err)
	return optional || errors.Is(err, ErrInstalling)
}

// Manager resolves tools: the project's own first, then the one on PATH, then the managed copy.
type Manager struct {
	Dir         string   // holds the managed copies
	Self        string   // the running guardrails binary
	Env         []string // see Environment
	AutoInstall bool
	AutoWarmUp  bool
	// Impatient keeps Resolve from waiting for the install that it starts.
	Impatient bool
	// Progress, if set, is told of each step of an install.
	Progress func(step string)
}

// Find returns the path of a tool that is already present.
func (m *Manager) Find(tool Tool) (string, error) {
	dirs := slices.Clone(tool.own)
	if tool.Bundled {
		dirs = append(dirs, filepath.Dir(m.Self))
	}
	if !tool.Library {
		dirs = append(dirs, filepath.SplitList(m.Getenv("PATH"))...)
	}
	for _, dir := range dirs {
		// A relative entry would run a program out of the repository.
		if path, err := exec.LookPath(filepath.Join(dir, tool.Name)); err == nil && filepath.IsAbs(dir) && tool.compatible(path) {
			return path, nil
		}
	}
	if !tool.Pinned() {
		return "", fmt.Errorf("%s is not installed; %s", tool.Name, tool.Hint)
	}
	if path, found := m.managed(tool); found {
		return path, nil
	}
	return "", fmt.Errorf("%s is not installed; run: guardrails tools install %s", tool.Name, tool.Name)
}

// managed finds our own copy. A Python environment dies with the interpreter that it was made from.
func (m *Manager) managed(tool Tool) (path string, found bool) {
	path, err := exec.LookPath(filepath.Join(m.home(tool), tool.Name))
	return path, err == nil && (tool.Requirements == "" || exists(filepath.Join(m.Files(tool), "bin", "python")))
}

// compatible refuses a build of an earlier major version, whose flags differ. Scripts and shims pass.
func (t Tool) compatible(path string) bool {
	if t.GoPackage == "" {
		return true
	}
	info, err := buildinfo.ReadFile(path)
	if err != nil {
		return true
	}
	major, _, _ := strings.Cut(t.Version, ".")
	return info.Path != strings.Replace(t.GoPackage, "/"+major+"/", "/", 1) || info.Path == t.GoPackage
}

// Resolve is Find, followed by an install in the background, and a short wait for it, where that is allowed.
func (m *Manager) Resolve(ctx context.Context, tool Tool) (string, error) {
	path, err := m.Find(tool)
	if err != nil && tool.Pinned() && m.AutoInstall {
		if err = m.awaitInstall(ctx, tool); err == nil {
			path, err = m.Find(tool)
		}
	}
	if err != nil && tool.Optional {
		err = absent{err}
	}
	return path, err
}

func (m *Manager) home(tool Tool) string {
	return filepath.Join(m.Dir, tool.Name+"@"+tool.Version)
}

// Files is the folder that a managed tool's install has filled.
func (m *Manager) Files(tool Tool) string {
	return filepath.Join(m.home(tool), "files")
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
