package toolmgr

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"guardrails/internal/safefile"
)

// Python is the interpreter on PATH.
var Python = Tool{Name: "python3", Hint: "get it from https://www.python.org/downloads"}

// route is one way to install a tool.
type route struct {
	name string
	// install fills the folder into, which does not exist yet, and returns the path of the program in it.
	install func(ctx context.Context, tool Tool, into string) (program string, err error)
	// inPlace marks a program that needs the files around it.
	inPlace bool
}

func (m *Manager) routes(tool Tool) (routes []route) {
	if tool.Requirements != "" {
		routes = append(routes, route{"pip", m.pipInstall, true})
	}
	if tool.PackageLock != "" {
		routes = append(routes, route{"npm", m.npmInstall, true})
	}
	if tool.Conda != "" && m.condaClient() != "" {
		routes = append(routes, route{"conda-forge", m.condaInstall, true})
	}
	if _, pinned := tool.Archive.asset(); pinned {
		routes = append(routes, route{"its release archive", m.archiveInstall, false})
	}
	if tool.GoPackage != "" {
		routes = append(routes, route{"go install, which takes a few minutes", m.goInstall, false})
	}
	return routes
}

// step runs one command of an install, which must succeed.
func (m *Manager) step(ctx context.Context, dir string, env []string, program Tool, args ...string) (string, error) {
	path, err := m.Find(program)
	if err != nil {
		return "", err
	}
	out, err := m.Run(ctx, Command{Path: path, Args: args, Dir: dir, Env: append(m.registrySettings(), env...)})
	if err == nil && out.ExitCode != 0 {
		out.Stderr = withoutProgress(out.Stderr)
		err = fmt.Errorf("%s %w", program.Name, out.Failure())
	}
	return strings.TrimSpace(string(out.Stdout)), err
}

func withoutProgress(stderr []byte) (rest []byte) {
	for line := range strings.Lines(string(stderr)) {
		if !strings.HasPrefix(line, "go: downloading ") && !strings.HasPrefix(line, "WARNING: Retrying") {
			rest = append(rest, line...)
		}
	}
	return rest
}

// pipInstall makes a private environment of wheels, so that no package's own code runs during the install.
func (m *Manager) pipInstall(ctx context.Context, tool Tool, into string) (string, error) {
	home, bin, env := filepath.Dir(into), filepath.Join(into, "bin"), []string{"PYTHONPATH=", "VIRTUAL_ENV=" + into}
	if err := os.WriteFile(filepath.Join(home, "requirements.txt"), []byte(tool.Requirements), safefile.PrivateFile); err != nil {
		return "", err
	}
	verified := []string{"install", "--quiet", "--require-hashes", "--only-binary=:all:", "--requirement=requirements.txt"}
	// Whoever has uv may have no other Python.
	uv := Tool{Name: Uv.Name}
	_, err := m.Find(uv)
	if err == nil {
		if _, err = m.step(ctx, home, env, uv, "venv", "--quiet", "--no-project", "--python=>=3.10", into); err == nil {
			_, err = m.step(ctx, home, env, uv, slices.Concat([]string{"pip"}, verified, []string{"--compile-bytecode"})...)
		}
	} else if _, err = m.step(ctx, home, env, m.recentPython(ctx), "-m", "venv", into); err == nil {
		_, err = m.step(ctx, home, env, Tool{Name: "pip"}.In(bin), append(verified, "--retries=1", "--disable-pip-version-check", "--no-user")...)
	}
	return filepath.Join(bin, tool.Name), err
}

// recentPython looks past a system's old python3 for one that the locks support.
func (m *Manager) recentPython(ctx context.Context) Tool {
	for version := range strings.FieldsSeq("3 3.14 3.13 3.12 3.11 3.10") {
		python := Tool{Name: "python" + version}
		if _, err := m.step(ctx, m.Dir, nil, python, "-c", "import sys, ensurepip; sys.exit(sys.version_info < (3, 10))"); err == nil {
			return python
		}
	}
	return Python
}

func (m *Manager) npmInstall(ctx context.Context, tool Tool, into string) (string, error) {
	manifest, err := json.Marshal(map[string]any{"dependencies": map[string]string{tool.Name: tool.Version}})
	if err = errors.Join(err,
		safefile.Write(filepath.Join(into, "package.json"), manifest, safefile.PrivateFile),
		safefile.Write(filepath.Join(into, "package-lock.json"), []byte(tool.PackageLock), safefile.PrivateFile),
	); err == nil {
		_, err = m.step(ctx, into, nil, Tool{Name: "npm", Hint: "get it from https://nodejs.org"},
			"ci", "--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier", "--fetch-retries=0", "--loglevel=error")
	}
	return filepath.Join(into, "node_modules", ".bin", tool.Name), err
}

func (m *Manager) condaClient() string {
	for _, name := range []string{"micromamba", "mamba", "conda"} {
		if _, err := m.Find(Tool{Name: name}); err == nil {
			return name
		}
	}
	return ""
}

// condaInstall leaves verification to the client, which checks each package against the channel's SHA-256.
func (m *Manager) condaInstall(ctx context.Context, tool Tool, into string) (string, error) {
	_, err := m.step(ctx, m.Dir, []string{"CONDA_REGISTER_ENVS=false", "CONDA_ANACONDA_ANON_USAGE=false"}, Tool{Name: m.condaClient()},
		"create", "--yes", "--quiet", "--prefix", into, "--override-channels", "--channel", "conda-forge", tool.Conda+"=="+tool.Version)
	return filepath.Join(into, "bin", tool.Name), err
}

// goInstall builds the tool, verified against Go's checksum database.
func (m *Manager) goInstall(ctx context.Context, tool Tool, into string) (string, error) {
	// The user's settings for their own code must neither change this build nor exempt it from verification.
	// An empty value would fall back to the go env file, hence the harmless ones.
	env := []string{
		"GOBIN=" + into, "GOFLAGS=-buildvcs=false", "GOWORK=off", "GO111MODULE=on", "GOOS=", "GOARCH=", "CGO_ENABLED=0",
		"GONOSUMDB=none.invalid", "GOINSECURE=none.invalid",
	}
	database, err := m.step(ctx, m.Dir, env, Go, "env", "GOSUMDB")
	if database == "off" {
		err = fmt.Errorf("GOSUMDB is off, so the download cannot be verified; put %s on PATH yourself", tool.Name)
	}
	if err == nil {
		_, err = m.step(ctx, m.Dir, env, Go, "install", tool.GoPackage+"@"+tool.Version)
	}
	return filepath.Join(into, tool.Name), err
}
