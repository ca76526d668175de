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
	"strings"
)

// Tool is a program that a module runs, and its pin. Upgrading a tool changes only this data.
type Tool struct {
	Name string
	// GoPackage at Version is what go install builds. A tool without one is the user's to install.
	GoPackage string
	Version   string
	// Bundled tools are built with guardrails and lie beside it.
	Bundled bool
	// Hint says how to get a tool that we do not install.
	Hint string
}

// ErrInstalling means that a tool's install is still running in the background.
var ErrInstalling = errors.New("is still being installed in the background")

// Manager resolves tools: the one on PATH first, else the managed copy.
type Manager struct {
	Dir         string   // holds the managed copies
	Self        string   // the running guardrails binary
	Env         []string // see Environment
	AutoInstall bool
	AutoWarmUp  bool
}

// Find returns the path of a tool that is already present.
func (m *Manager) Find(tool Tool) (string, error) {
	var dirs []string
	if tool.Bundled {
		dirs = append(dirs, filepath.Dir(m.Self))
	}
	dirs = append(dirs, filepath.SplitList(m.Getenv("PATH"))...)
	if tool.GoPackage != "" {
		dirs = append(dirs, m.home(tool))
	}
	for _, dir := range dirs {
		// A relative entry would run a program out of the repository.
		if path, err := exec.LookPath(filepath.Join(dir, tool.Name)); err == nil && filepath.IsAbs(dir) && tool.compatible(path) {
			return path, nil
		}
	}
	hint := tool.Hint
	if tool.GoPackage != "" {
		hint = "run: guardrails tools install " + tool.Name
	}
	return "", fmt.Errorf("%s is not installed; %s", tool.Name, hint)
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
	if err == nil || tool.GoPackage == "" || !m.AutoInstall {
		return path, err
	}
	if err := m.awaitInstall(ctx, tool); err != nil {
		return "", err
	}
	return m.Find(tool)
}

func (m *Manager) home(tool Tool) string {
	return filepath.Join(m.Dir, tool.Name+"@"+tool.Version)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
