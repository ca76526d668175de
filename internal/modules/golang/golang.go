// Package golang is the Go module: gofumpt and goimports as the fix, the standard linters as the check, and
// the build, the tests and golangci-lint at the gate.
package golang

import (
	"context"
	"path"
	"slices"
	"strings"

	"guardrails/internal/config"
	"guardrails/internal/modules"
	"guardrails/internal/toolmgr"
	"guardrails/internal/tree"
)

const name = "go"

// Module implements modules.Module.
type Module struct{}

// Name is the module's key in the config.
func (Module) Name() string { return name }

// Enabled reports whether the config leaves Go on.
func (Module) Enabled(cfg config.Config) bool { return cfg.Languages[name].Enabled }

// Match accepts Go source and module files, outside testdata.
func (Module) Match(_ tree.Tree, file string) bool {
	return (isSource(file) || isManifest(file)) && !modules.Within(file, "testdata")
}

// Tools lists what the module runs.
func (Module) Tools() []toolmgr.Tool {
	return []toolmgr.Tool{toolmgr.Go, toolmgr.GoFormatter, toolmgr.GolangciLint, toolmgr.Govulncheck}
}

// Needs has only the linters that the config leaves on.
func (Module) Needs(env modules.Env, _ []string) []toolmgr.Tool {
	tools := []toolmgr.Tool{toolmgr.Go, toolmgr.GoFormatter}
	if env.Config.Languages[name].Lint {
		tools = append(tools, toolmgr.GolangciLint)
	}
	if env.Config.Languages[name].Vulncheck {
		tools = append(tools, toolmgr.Govulncheck)
	}
	return tools
}

// Standards tells the model what is done for it and what is asked of it.
func (Module) Standards(cfg config.Config) string {
	checker := "go vet"
	if cfg.Languages[name].Lint {
		checker = "go vet, staticcheck, errcheck and ineffassign"
	}
	text := "Go: each edit is checked with " + checker + "."
	if cfg.Languages[name].Format {
		text = "Go: each edit is formatted, gets its missing imports and is checked with " + checker + ", so don't run those yourself."
	}
	text += " At the end of a turn the changed packages and their dependents must build and pass their tests"
	if cfg.Languages[name].Lint {
		text += ", with no new golangci-lint finding (handle every error, leave nothing unused)"
	}
	return text + "."
}

// Check type-checks and lints the packages of edited files.
func (Module) Check(_ context.Context, env modules.Env, files []string) []modules.Check {
	var checks []modules.Check
	for _, unit := range unitsOf(env, files) {
		checks = append(checks, unit.editCheck())
	}
	return checks
}

func isSource(file string) bool { return strings.HasSuffix(file, ".go") }

func isTest(file string) bool { return strings.HasSuffix(file, "_test.go") }

func isManifest(file string) bool {
	return slices.Contains([]string{"go.mod", "go.sum", "go.work"}, path.Base(file))
}
