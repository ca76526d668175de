// Package testbed provides what the e2e suite and the benchmark share: pinned programs and a clean environment.
package testbed

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"guardrails/internal/safefile"
)

// Output runs a command in dir and returns what it printed. A nil env is the caller's own.
func Output(dir string, env []string, name string, args ...string) (string, error) {
	cmd := exec.Command(name, args...)
	cmd.Dir, cmd.Env = dir, env
	return Run(cmd)
}

// Run is Output for a command that is set up.
func Run(cmd *exec.Cmd) (string, error) {
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s%s", strings.Join(cmd.Args, " "), err, out, &stderr)
	}
	return strings.TrimSpace(string(out)), err
}

// Root returns the root of the Guardrails checkout that holds the working directory.
func Root() (string, error) {
	return Output("", nil, "go", "list", "-m", "-f", "{{.Dir}}", "guardrails")
}

// CacheDir returns a folder that outlives the run. It is not under the temp folder, which Codex and the guards treat differently.
func CacheDir(name string) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "guardrails-dev", name)
	return dir, os.MkdirAll(dir, safefile.PrivateDir)
}

// installOnce returns the cache's folder of a name, which install fills unless it has succeeded before.
func installOnce(name string, install func(dir string) error) (string, error) {
	dir, err := CacheDir(strings.ReplaceAll(name, "/", "+"))
	if err != nil {
		return "", err
	}
	unlock, err := safefile.Lock(context.Background(), filepath.Join(dir, "lock"))
	if err != nil {
		return "", err
	}
	defer unlock()
	done := filepath.Join(dir, "installed")
	if _, err := os.Stat(done); err != nil {
		if err := install(dir); err != nil {
			return "", err
		}
	}
	return dir, os.WriteFile(done, nil, safefile.PrivateFile)
}

// Npm installs NAME@VERSION once, without its scripts, and returns the one file under node_modules that matches glob.
func Npm(spec, glob string) (string, error) {
	dir, err := installOnce(spec, func(dir string) error {
		_, err := Output(dir, nil, "npm", "install", "--ignore-scripts", "--no-audit", "--no-fund", "--prefix", dir, spec)
		return err
	})
	if err != nil {
		return "", err
	}
	found, _ := filepath.Glob(filepath.Join(dir, "node_modules", glob))
	if len(found) == 0 {
		return "", fmt.Errorf("%s: npm installed no %s for this platform", dir, glob)
	}
	return found[0], nil
}

// Conda installs packages from conda-forge once, and returns the folder of their programs.
func Conda(specs ...string) (string, error) {
	dir, err := installOnce(strings.ReplaceAll(strings.Join(specs, "+"), "=", "-"), func(dir string) error {
		_, err := Output(dir, nil, "micromamba", append([]string{"create", "-qy", "-p", filepath.Join(dir, "env"), "-c", "conda-forge"}, specs...)...)
		return err
	})
	return filepath.Join(dir, "env", "bin"), err
}

// Env builds an environment from nothing around a scratch home. Of the caller's it keeps only what
// lets Go reuse its caches and reach its modules.
func Env(home, path string) ([]string, error) {
	env := []string{"HOME=" + home, "PATH=" + path, "SHELL=/bin/bash", "LANG=C.UTF-8", "GIT_CONFIG_NOSYSTEM=1"}
	for _, role := range []string{"AUTHOR", "COMMITTER"} {
		env = append(env, "GIT_"+role+"_NAME=test", "GIT_"+role+"_EMAIL=test@example.invalid")
	}
	for _, name := range []string{"SSL_CERT_FILE", "SSL_CERT_DIR", "GOGC"} {
		if value := os.Getenv(name); value != "" {
			env = append(env, name+"="+value)
		}
	}
	names := []string{"GOCACHE", "GOMODCACHE", "GOPROXY", "GOSUMDB", "GOTOOLCHAIN", "CGO_CFLAGS"}
	values, err := Output("", nil, "go", append([]string{"env"}, names...)...)
	if err != nil {
		return nil, err
	}
	for i, value := range strings.Split(values, "\n") {
		env = append(env, names[i]+"="+value)
	}
	// Go's telemetry would go on writing into the home folder while it is being removed.
	_, err = Output(home, env, "go", "telemetry", "off")
	return env, err
}
