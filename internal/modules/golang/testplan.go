package golang

import (
	"context"
	"fmt"
	"io"
	"maps"
	"runtime"
	"slices"
	"strings"

	"guardrails/internal/config"
	"guardrails/internal/modules"
	"guardrails/internal/toolmgr"
	"guardrails/internal/tree"
)

// racePlatforms are those on which the race detector runs, with cgo.
const racePlatforms = "linux/amd64 linux/arm64 linux/ppc64le linux/s390x darwin/amd64 darwin/arm64 freebsd/amd64 windows/amd64"

// suite is the tests of a unit, and how they are run.
type suite struct {
	unit
	flags  []string // from the config
	race   bool
	covers []string // folders
}

// racesDetected reports whether tests get the race detector. Go turns cgo off where it finds no C compiler.
func racesDetected(ctx context.Context, env modules.Env) bool {
	goPath, err := env.Tools.Find(toolmgr.Go)
	if err != nil || !env.Config.Languages[name].Race {
		return false
	}
	out, _ := env.Tools.Run(ctx, toolmgr.Command{Path: goPath, Args: []string{"env", "CGO_ENABLED", "GOOS", "GOARCH"}, Dir: env.Tree.Root})
	values := strings.Fields(string(out.Stdout))
	return len(values) == 3 && values[0] == "1" && values[1] == runtime.GOOS && slices.Contains(strings.Fields(racePlatforms), values[1]+"/"+values[2])
}

// ruleFor returns the index of the config's rule for a package's tests, or -1.
func ruleFor(env modules.Env, dir string) int {
	rule := env.Config.TestRuleFor(dir)
	for _, file := range env.Tree.FilesIn(dir) {
		if isSource(file) {
			rule = max(rule, env.Config.TestRuleFor(file))
		}
	}
	return rule
}

func runsAllTests(rule config.TestRule) bool {
	return !rule.Skip && rule.Command == "" && !slices.ContainsFunc(rule.Flags, func(flag string) bool {
		name, _, _ := strings.Cut(strings.TrimLeft(flag, "-"), "=")
		return strings.HasPrefix(flag, "-") && (name == "short" || name == "run" || name == "skip")
	})
}

// checks splits the suite by the config's rules for tests.
func (s suite) checks(dependents bool) []modules.Check {
	byRule := map[int][]string{}
	for _, dir := range s.dirs {
		rule := ruleFor(s.env, dir)
		byRule[rule] = append(byRule[rule], dir)
	}
	// A module's tests can reach only the modules that it builds from their folders.
	s.covers = slices.DeleteFunc(slices.Clone(s.covers), func(dir string) bool {
		return !slices.Contains(slices.Collect(maps.Values(s.module.local)), moduleOf(s.env, s.env.Tree, dir).dir)
	})
	var checks []modules.Check
	for _, at := range slices.Sorted(maps.Keys(byRule)) {
		part := s
		if part.unit = s.with(byRule[at]); at >= 0 {
			rule := s.env.Config.Tests[at]
			if part.flags = slices.Concat(s.flags, rule.Flags); rule.Skip {
				continue
			} else if rule.Command != "" {
				checks = append(checks, modules.CommandCheck(s.env, rule, dependents))
				continue
			}
		}
		checks = append(checks, modules.Check{
			Name: "go test", Scope: part.scope(), Stage: modules.Test, Dependents: dependents, OnDisk: true, Covers: part.covers,
			Inputs: func(t tree.Tree, key io.Writer) bool {
				_, _ = fmt.Fprintf(key, "%q %t\n", part.flags, part.race)
				return part.in(t).inputs(t, key, toolmgr.Go)
			},
			Warm: part.warm, Run: part.run,
		})
	}
	return checks
}

// buildFlags are those that change what is compiled.
func (s suite) buildFlags(t tree.Tree) (flags []string) {
	if s.race {
		flags = append(flags, "-race")
	}
	var packages []string
	for _, dir := range s.covers {
		if slices.ContainsFunc(t.FilesIn(dir), isSource) {
			packages = append(packages, moduleOf(s.env, t, dir).importPath(t, dir))
		}
	}
	if len(packages) > 0 {
		flags = append(flags, "-coverpkg="+strings.Join(packages, ","))
	}
	return flags
}

// warm has go test compile everything. A link is never cached, so the linker only prints its version, and nothing can run.
func (s suite) warm(ctx context.Context, t tree.Tree) {
	if s.unit = s.in(t); len(s.dirs) > 0 {
		_, _ = s.goRun(ctx, t, "test", slices.Concat([]string{"-vet=off", "-ldflags=-V", "-exec=true"}, s.buildFlags(t), s.patterns(t))...)
	}
}
