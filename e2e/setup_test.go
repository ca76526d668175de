//go:build e2e

// Package e2e drives the real Claude Code and Codex, from npm, against scripted model APIs on loopback.
// Every test has a scratch home and an environment built from nothing. Run it with: go test -tags e2e ./e2e
package e2e

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"guardrails/e2e/testbed"
)

const (
	claudePackage = "@anthropic-ai/claude-code@2.1.361"
	codexPackage  = "@openai/codex@0.182.0"
)

// suite is what all tests share.
var suite struct {
	dir       string // removed at the end
	checkout  string // a repository that holds the working tree's files, with dist/ built
	pluginURL string // serves checkout
	path      string // the system's programs, Go and its linters, and no client
	lintCache string
	claude    string
	codex     string
}

func TestMain(m *testing.M) {
	status, err := runSuite(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, "e2e:", err)
		status = 1
	}
	os.Exit(status)
}

func runSuite(m *testing.M) (status int, err error) {
	runs, err := testbed.CacheDir("runs")
	if err != nil {
		return 0, err
	}
	if suite.dir, err = os.MkdirTemp(runs, ""); err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(suite.dir)) }()
	if suite.dir, err = filepath.EvalSymlinks(suite.dir); err != nil {
		return 0, err
	}
	if suite.lintCache, err = testbed.CacheDir("golangci-lint"); err != nil {
		return 0, err
	}
	if suite.claude, err = testbed.Npm(claudePackage, "@anthropic-ai/claude-code-*/claude"); err != nil {
		return 0, err
	}
	if suite.codex, err = testbed.Npm(codexPackage, "@openai/codex-*/vendor/*/bin/codex"); err != nil {
		return 0, err
	}
	if err := errors.Join(linkPrograms(), snapshotWorkingTree()); err != nil {
		return 0, err
	}
	server := httptest.NewServer(&cgi.Handler{
		Path: filepath.Join(suite.path, "git"),
		Args: []string{"http-backend"},
		Env:  []string{"GIT_PROJECT_ROOT=" + suite.dir, "GIT_HTTP_EXPORT_ALL=1"},
	})
	defer server.Close()
	suite.pluginURL = server.URL + "/guardrails/.git"
	return m.Run(), nil
}

// linkPrograms fills the one folder on the tests' PATH, so that no client of the machine's can be found.
func linkPrograms() error {
	suite.path = filepath.Join(suite.dir, "path")
	if err := os.Mkdir(suite.path, 0o755); err != nil {
		return err
	}
	var programs []string
	for _, name := range []string{"go", "gofmt", "gcc", "git", "golangci-lint", "govulncheck"} {
		program, err := exec.LookPath(name)
		if err != nil {
			return fmt.Errorf("the suite needs %s: %w", name, err)
		}
		programs = append(programs, program)
	}
	usrBin, _ := filepath.Glob("/usr/bin/*")
	bin, _ := filepath.Glob("/bin/*")
	for _, program := range slices.Concat(programs, usrBin, bin) {
		name := filepath.Base(program)
		if slices.Contains([]string{"claude", "codex", "guardrails", "guardian"}, name) {
			continue
		}
		if err := os.Symlink(program, filepath.Join(suite.path, name)); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return nil
}

// snapshotWorkingTree commits the files as they are now, committed or not, and builds them once for all tests.
func snapshotWorkingTree() error {
	root, err := testbed.Root()
	if err != nil {
		return err
	}
	env, err := testbed.Env(suite.dir, suite.path)
	if err != nil {
		return err
	}
	suite.checkout = filepath.Join(suite.dir, "guardrails")
	_, err = testbed.Output(suite.dir, env, "sh", "-ec", strings.Join([]string{
		`git init -q -b main "$2"`,
		`cd "$2"`,
		`git --work-tree="$1" add -A`,
		`git commit -qm snapshot`,
		`git reset -q --hard`,
		`bin/guardrails --help`,
		`bin/guardian --version`,
	}, "\n"), "sh", root, suite.checkout)
	return err
}
