package testbed

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"guardrails/internal/safefile"
	"guardrails/internal/toolmgr"
)

// jsTools are what a TypeScript project would bring itself.
const jsTools = "typescript@7.1.2 vitest@5.1.2 @vitest/coverage-v8@5.1.2 jest@30.5.2 prettier@3.10.3 eslint@10.17.0 @biomejs/biome@2.6.13"

// Languages is a machine on which the only linters are those that our tool manager has installed.
type Languages struct {
	Path        string // a folder with interpreters and basic programs
	Tools       string // the manager's folder
	NodeModules string // with jsTools
}

// InstallLanguages fills the shared cache once.
func InstallLanguages(ctx context.Context) (l Languages, err error) {
	dir, err := CacheDir("languages")
	if err != nil {
		return l, err
	}
	unlock, err := safefile.Lock(ctx, filepath.Join(dir, "lock"))
	if err != nil {
		return l, err
	}
	defer unlock()
	l = Languages{Path: filepath.Join(dir, "bin"), Tools: filepath.Join(dir, "tools"), NodeModules: filepath.Join(dir, "js", "node_modules")}
	manager := &toolmgr.Manager{Dir: l.Tools, Env: toolmgr.Environment(os.Environ(), nil)}
	install := func(tools ...toolmgr.Tool) (err error) {
		for _, tool := range tools {
			err = errors.Join(err, manager.Install(ctx, tool))
		}
		return err
	}
	failures := make([]error, 3)
	var installs sync.WaitGroup
	installs.Go(func() {
		failures[0] = install(toolmgr.Ruff, toolmgr.Mypy, toolmgr.Pytest, toolmgr.Uv, toolmgr.Yamllint)
	})
	installs.Go(func() {
		failures[1] = install(toolmgr.Shellcheck, toolmgr.Actionlint, toolmgr.Tofu, toolmgr.Tflint, toolmgr.Trivy, toolmgr.Oxlint)
	})
	installs.Go(func() { failures[2] = installJS(filepath.Dir(l.NodeModules)) })
	installs.Wait()
	return l, errors.Join(append(failures, linkPrograms(l.Path))...)
}

func installJS(dir string) error {
	done := filepath.Join(dir, "installed")
	if installed, _ := os.ReadFile(done); string(installed) == jsTools {
		return nil
	}
	if err := errors.Join(os.RemoveAll(dir), safefile.Write(filepath.Join(dir, "package.json"), []byte("{}"), safefile.PrivateFile)); err != nil {
		return err
	}
	if _, err := Output(dir, nil, "npm", append([]string{"install", "--ignore-scripts", "--no-audit", "--no-fund"}, strings.Fields(jsTools)...)...); err != nil {
		return err
	}
	return os.WriteFile(done, []byte(jsTools), safefile.PrivateFile)
}

func linkPrograms(dir string) error {
	// A version manager's shim would not work without the rest of PATH.
	python, err := Output("", nil, "python3", "-c", "import os, sys; print(os.path.realpath(sys.executable))")
	if err = errors.Join(err, os.MkdirAll(dir, safefile.PrivateDir)); err != nil {
		return err
	}
	for _, name := range append(strings.Fields("git sh bash node env cat cp ln mkdir mv rm sed chmod sleep dirname uname"), "python3") {
		program := python
		if name != "python3" {
			if program, err = exec.LookPath(name); err != nil {
				return fmt.Errorf("the language tests need it: %w", err)
			}
		}
		if link := filepath.Join(dir, name); safefile.Resolve(link) != safefile.Resolve(program) {
			if err := errors.Join(os.RemoveAll(link), os.Symlink(program, link)); err != nil {
				return err
			}
		}
	}
	return nil
}
