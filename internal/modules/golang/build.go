package golang

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"guardrails/internal/feedback"
	"guardrails/internal/modules"
	"guardrails/internal/toolmgr"
	"guardrails/internal/tree"
)

// listed is a package as go list describes it.
type listed struct {
	Dir, ImportPath, Name, ForTest                       string
	GoFiles, CgoFiles                                    []string
	Imports, TestImports, XTestImports, Deps             []string
	EmbedPatterns, TestEmbedPatterns, XTestEmbedPatterns []string
	Error                                                *listError
	DepsErrors                                           []*listError
}

type listError struct{ Pos, Err string }

func decodeAll[T any](data []byte) ([]T, error) {
	var values []T
	for decoder := json.NewDecoder(bytes.NewReader(data)); ; {
		var value T
		if err := decoder.Decode(&value); errors.Is(err, io.EOF) {
			return values, nil
		} else if err != nil {
			return values, fmt.Errorf("go printed what is not JSON: %w", err)
		}
		values = append(values, value)
	}
}

func (u unit) buildCheck(dependents bool) modules.Check {
	return modules.Check{
		Name: "go build", Scope: u.scope(), Stage: modules.Build, Dependents: dependents,
		Inputs: func(t tree.Tree, key io.Writer) bool { return u.in(t).inputs(t, key, toolmgr.Go) },
		Run: func(ctx context.Context, target modules.Target) (modules.Result, error) {
			return u.in(target.Tree).build(ctx, target.Tree)
		},
	}
}

// build compiles the packages and their tests. It links nothing, which would take longer and is never cached.
func (u unit) build(ctx context.Context, t tree.Tree, flags ...string) (modules.Result, error) {
	if len(u.dirs) == 0 {
		return modules.Result{}, nil
	}
	out, err := u.goRun(ctx, t, "list", slices.Concat(
		[]string{"-e", "-test", "-export", "-json=Dir,ImportPath,Name,ForTest,GoFiles,CgoFiles,Error,DepsErrors"}, flags, u.patterns(t))...)
	if err != nil {
		return modules.Result{}, err
	}
	if out.ExitCode != 0 {
		return u.refusal(out)
	}
	packages, err := decodeAll[listed](out.Stdout)
	if err == nil && len(packages) == 0 {
		err = errors.New("go list printed nothing")
	}
	var findings []feedback.Finding
	seen := map[listError]bool{}
	for _, pkg := range packages {
		for _, problem := range append(pkg.DepsErrors, pkg.Error) {
			if problem != nil && !seen[*problem] {
				seen[*problem] = true
				findings = append(findings, out.buildErrors(strings.TrimPrefix(problem.Pos+": "+problem.Err, ": "), out.path(pkg.Dir))...)
			}
		}
		if finding, missing := missingMain(out, pkg); missing && pkg.Error == nil {
			findings = append(findings, finding)
		}
	}
	// The compiler stops at ten errors, behind which a new one could hide. Lifting that always would split the build cache.
	if len(flags) == 0 && slices.ContainsFunc(findings, func(f feedback.Finding) bool { return f.Message == "too many errors" }) {
		return u.build(ctx, t, "-gcflags=-e")
	}
	return u.buildResult(findings), err
}

func (u unit) buildResult(findings []feedback.Finding) modules.Result {
	if len(findings) == 0 {
		return modules.Result{}
	}
	result := modules.Result{Incomplete: "it does not compile: " + findings[0].String()}
	seen := map[string]bool{}
	for _, finding := range findings {
		// Without a go.mod, a folder is often a set of scripts whose imports nothing provides.
		excusable := u.module.loose && (strings.Contains(finding.Message, "cannot find package") || strings.Contains(finding.Message, " redeclared"))
		if key := finding.String(); !seen[key] && !excusable && finding.Message != "too many errors" {
			seen[key], result.Findings = true, append(result.Findings, finding)
		}
	}
	return result
}

// refusal reads a go command that gave up as a whole, which is a finding if it is about the module's files.
func (u unit) refusal(out output) (modules.Result, error) {
	text := string(withoutDownloads(out.Stderr))
	if !strings.Contains(text, "go.mod") && !strings.Contains(text, "go.sum") && !strings.Contains(text, "go.work") {
		return modules.Result{}, out.Failure()
	}
	return u.buildResult(out.buildErrors(text, path.Join(u.module.dir, "go.mod"))), nil
}

var positioned = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:vet: |[\d/: ]+cover: .*?\.go: )?(\S.*?\.(?:go|mod|work|sum|s|c|h|cc|cpp)):(\d+)(?::\d+)?: (.*)$`)
})

// buildErrors reads "file:line:column: message" lines. Text that has none is one finding, placed at fallback.
func (o output) buildErrors(text, fallback string) []feedback.Finding {
	blank := feedback.Finding{Check: "build", Severity: feedback.Broken, Hint: "make it compile first; tests and linters wait for that"}
	var findings []feedback.Finding
	var loose []string
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, "\r\n")
		match := positioned().FindStringSubmatch(line)
		switch {
		case match != nil:
			finding := blank
			finding.Path, finding.Message = o.path(match[1]), match[3]
			finding.Line, _ = strconv.Atoi(match[2])
			findings = append(findings, finding)
		case strings.HasPrefix(line, "#") || strings.TrimSpace(line) == "":
		case len(findings) > 0:
			last := &findings[len(findings)-1]
			last.Detail = append(last.Detail, strings.TrimSpace(line))
		default:
			loose = append(loose, strings.ReplaceAll(strings.TrimSpace(line), o.tree.Root, "."))
		}
	}
	if len(findings) == 0 && len(loose) > 0 {
		blank.Path, blank.Message, blank.Detail = fallback, loose[0], loose[1:]
		return []feedback.Finding{blank}
	}
	return findings
}

// missingMain finds the one error that only the linker would.
func missingMain(out output, pkg listed) (feedback.Finding, bool) {
	files := slices.Concat(pkg.GoFiles, pkg.CgoFiles)
	if pkg.Name != "main" || pkg.ForTest != "" || strings.HasSuffix(pkg.ImportPath, ".test") || len(files) == 0 {
		return feedback.Finding{}, false
	}
	dir := out.path(pkg.Dir)
	declared := slices.ContainsFunc(files, func(file string) bool {
		content, _ := out.tree.ReadFile(path.Join(dir, file))
		return strings.Contains(feedback.Squeeze(string(content)), "funcmain()")
	})
	return out.buildErrors("function main is undeclared in the main package", dir)[0], !declared
}

// loadCheck finds a go.mod or go.work that the go command refuses, which leaves no package to build.
func (u unit) loadCheck() modules.Check {
	return modules.Check{
		Name: "go list", Scope: []string{path.Join(u.module.dir, "go.mod")}, Stage: modules.Build,
		Run: func(ctx context.Context, target modules.Target) (modules.Result, error) {
			unit := u.in(target.Tree)
			out, err := unit.goRun(ctx, target.Tree, "list", "-e", "./...")
			if err != nil || out.ExitCode == 0 {
				return modules.Result{}, err
			}
			return unit.refusal(out)
		},
	}
}

// orphanCheck finds the Go files that a deleted go.mod has left in no module.
func orphanCheck(env modules.Env, dir string) modules.Check {
	return modules.Check{
		Name: "go list", Scope: []string{path.Join(dir, "go.mod")}, Stage: modules.Build,
		Run: func(_ context.Context, target modules.Target) (result modules.Result, _ error) {
			for _, file := range env.Files() {
				if isSource(file) && (dir == "." || strings.HasPrefix(file, dir+"/")) && target.Has(file) && moduleOf(env, target.Tree, path.Dir(file)).loose {
					result.Findings = output{tree: target.Tree}.buildErrors("it is gone, and "+file+" is in no module", path.Join(dir, "go.mod"))
					break
				}
			}
			return result, nil
		},
	}
}
