package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"

	"guardrails/e2e/testbed"
)

var goSubjects = flag.String("go", "github.com/tailscale/hujson,mvdan.cc/sh/v3:syntax",
	"packages for the Go benchmarks, as MODULE[@VERSION][:FOLDER]; with no version, the one in our go.mod")

// subject is a real package to work on.
type subject struct{ name, source, dir string }

func realPackages(specs string) (subjects []subject, err error) {
	for spec := range strings.SplitSeq(specs, ",") {
		module, dir, _ := strings.Cut(spec, ":")
		out, err := testbed.Output("", nil, "go", "mod", "download", "-json", module)
		var downloaded struct{ Dir string }
		if err = cmp.Or(err, json.Unmarshal([]byte(out), &downloaded)); err != nil {
			return nil, err
		}
		subjects = append(subjects, subject{spec, downloaded.Dir, cmp.Or(dir, ".")})
	}
	return subjects, nil
}

// checkOut makes a repository of a module. Its linter config asks for the standard set.
func (r *rig) checkOut(source string) (repo string, err error) {
	if repo, err = os.MkdirTemp(r.home, "module"); err == nil {
		err = os.CopyFS(repo, os.DirFS(source))
	}
	if err == nil {
		_, err = testbed.Output(repo, r.env, "sh", "-ec", `rm -f go.work .golangci.*; echo 'version: "2"' >.golangci.yml
go mod download; git init -q; git config gc.auto 0; git add -A; git commit -qm start`)
	}
	return repo, err
}

// useGoTools installs the programs of the usual recipe, and lets the linters use the user's caches.
func (r *rig) useGoTools() error {
	dir, err := testbed.CacheDir("go-tools")
	cache, cacheErr := os.UserCacheDir()
	r.env, err = append(r.env, "GOBIN="+dir, "XDG_CACHE_HOME="+cache), errors.Join(err, cacheErr)
	for module, program := range map[string]string{"golang.org/x/tools": "/cmd/goimports", "mvdan.cc/gofumpt": ""} {
		version, listErr := testbed.Output("", nil, "go", "list", "-m", "-f", "{{.Version}}", module)
		_, installErr := testbed.Output(r.home, r.env, "go", "install", module+program+"@"+version)
		err = errors.Join(err, listErr, installErr)
	}
	if _, lintErr := testbed.Output(r.home, r.env, "golangci-lint", "version"); lintErr != nil {
		err = errors.Join(err, fmt.Errorf("put golangci-lint on PATH: %w", lintErr))
	}
	return err
}
