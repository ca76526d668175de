package typescript

import (
	"context"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"guardrails/internal/modules"
	"guardrails/internal/toolmgr"
	"guardrails/internal/tree"
)

const (
	vitest = "vitest"
	jest   = "jest"
)

func isTest(file string) bool {
	return isSource(file) && (strings.Contains(path.Base(file), ".test.") || strings.Contains(path.Base(file), ".spec.") || modules.Within(file, "__tests__"))
}

// isMeasured leaves out tests, and what only other tools load.
func isMeasured(file string) bool {
	return isSource(file) && !isTest(file) && !modules.Within(file, "test", "tests", "e2e", "__mocks__", "docs", "examples", "scripts", "benchmarks") && path.Base(file)[0] != '.' &&
		!slices.ContainsFunc([]string{".d.", ".config.", ".stories.", ".setup.", ".bench."}, func(part string) bool { return strings.Contains(path.Base(file), part) })
}

// runnerIn names the test runner that a package has set up, if we know it.
func runnerIn(t tree.Tree, dir string) string {
	m := manifestIn(t, dir)
	words := strings.FieldsFunc(m.Scripts["test"], func(r rune) bool { return strings.ContainsRune(" /.;&", r) })
	// These bring a set-up of their own, without which jest fails on sound code.
	if slices.ContainsFunc([]string{"react-scripts", "react-app-rewired", "craco", "vue-cli-service", "ng"}, func(wrapper string) bool { return slices.Contains(words, wrapper) }) {
		return ""
	}
	for _, test := range []func(runner string) bool{
		func(runner string) bool { return slices.Contains(words, runner) },
		func(runner string) bool {
			return len(modules.In(t, dir, runner+".config.*")) > 0 || runner == jest && m.Jest != nil
		},
		m.dependsOn,
	} {
		if at := slices.IndexFunc([]string{vitest, jest}, test); at >= 0 {
			return []string{vitest, jest}[at]
		}
	}
	return ""
}

// suite is a run of the tests that are related to some files.
type suite struct {
	project
	runner        string
	flags, covers []string
}

func testChecks(env modules.Env, files []string, measured bool) (checks []modules.Check, gaps []string) {
	for _, group := range modules.GroupBy(files, func(dir string) string {
		for _, above := range modules.Upwards(dir) {
			if runnerIn(env.Tree, above) != "" {
				return above
			}
		}
		return modules.NearestDir(env.Tree, dir, "package.json")
	}) {
		s := suite{project: project{group, env}, runner: runnerIn(env.Tree, group.Dir)}
		s.Files, s.flags = env.TestedFiles(group.Files)
		script := manifestIn(env.Tree, group.Dir).Scripts["test"]
		switch {
		case len(s.Files) == 0:
		case s.runner != "":
			if measured && env.Config.Coverage.Enabled {
				s.covers = modules.Dirs(modules.Keep(s.Files, isMeasured))
			}
			checks = append(checks, s.check())
		case script != "" && !strings.Contains(script, "no test specified"):
			gaps = append(gaps, fmt.Sprintf("the tests of %s were not run, as its test script calls neither vitest nor jest; give their command under tests in .guardrails.yaml",
				path.Join(group.Dir, "package.json")))
		}
	}
	return checks, gaps
}

func (s suite) check() modules.Check {
	return modules.Check{
		Name: s.runner, Scope: []string{s.Dir}, Stage: modules.Test, OnDisk: true, Covers: s.covers, Run: s.run,
		Inputs: func(t tree.Tree, key io.Writer) bool {
			// Which tests run hangs on the changed files, so the coverage of one change is no baseline for another.
			_, _ = fmt.Fprintln(key, t.Root, s.flags)
			modules.KeyFiles(t, key, s.Files...)
			return keyImports(t, key, s.Dir, s.Files)
		},
	}
}

// subjects are the files whose tests run. There are none, which means all tests, if imports cannot tell which.
// With coverage a folder counts whole, so that today's run and the baseline's can be compared.
func (s suite) subjects(target modules.Target, measured []string) (files []string, runnable bool) {
	for _, suspect := range target.Suspects {
		files = append(files, suspect.Path)
	}
	switch {
	case files != nil && !slices.Contains(files, ""):
		if !target.Again { // a test may have moved from another changed file
			files = append(files, modules.Keep(s.Files, isTest)...)
		}
	case slices.ContainsFunc(s.Files, func(file string) bool { return isSettings(file) || path.Ext(file) == ".snap" || !s.env.Tree.Has(file) }):
		return nil, true
	default:
		files = slices.Concat(s.Files, measured)
	}
	files = modules.Keep(slices.Compact(slices.Sorted(slices.Values(files))), target.Has)
	return files, len(files) > 0
}

// coverageProvider is the package with which vitest can measure, if the project has one.
func (s suite) coverageProvider() string {
	for _, provider := range []string{"v8", "istanbul"} {
		if len(modules.Above(s.env.Tree, []string{s.Dir}, "node_modules/@vitest/coverage-"+provider+"/package.json")) > 0 {
			return provider
		}
	}
	return ""
}

func (s suite) run(ctx context.Context, target modules.Target) (result modules.Result, err error) {
	var measured, notes []string
	if s.runner == vitest && len(s.covers) > 0 && s.coverageProvider() == "" {
		notes = []string{"coverage is not checked in " + path.Join(s.Dir, "package.json") + "; for that, add @vitest/coverage-v8 to it"}
	} else if target.Suspects == nil || target.Again {
		for _, dir := range s.covers {
			measured = append(measured, modules.HandWritten(target.Tree, modules.Keep(target.FilesIn(dir), isMeasured))...)
		}
	}
	// With CI set, neither runner writes a snapshot.
	call := modules.Call{Env: s.env, Tree: target.Tree, Dir: s.Dir, Vars: []string{"CI=true"}}
	var runnable bool
	if call.Files, runnable = s.subjects(target, measured); !runnable {
		return result, nil
	}
	if call.Program, err = s.env.Tools.Find(own(s.env, s.Dir, toolmgr.Tool{Name: s.runner})); err != nil {
		return result, err
	}
	scratch, err := os.MkdirTemp("", "guardrails-tests-")
	if err != nil {
		return result, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	script := manifestIn(s.env.Tree, s.Dir).Scripts["test"]
	if strings.Contains(script, "--experimental-vm-modules") {
		call.Vars = append(call.Vars, "NODE_OPTIONS=--experimental-vm-modules "+s.env.Tools.Getenv("NODE_OPTIONS"))
	}
	flags := slices.Clone(s.flags)
	if config := regexp.MustCompile(s.runner + `[^&;|]* (?:--config|-c)[= ](\S+)`).FindStringSubmatch(script); config != nil {
		flags = append(flags, "--config="+config[1])
	}
	out, err := call.Run(ctx, s.arguments(call, scratch, measured, flags)...)
	if err != nil {
		return result, err
	}
	result, err = readTests(call, s.runner, filepath.Join(scratch, "report.json"), out)
	if result.Notes = notes; len(measured) > 0 && err == nil {
		result.Coverage, err = readCoverage(call, filepath.Join(scratch, "coverage", "coverage-final.json"), measured)
		if result.Untested = modules.Unreached(result.Coverage); len(result.Findings) > 0 { // not every version measures a failed run
			err = nil
		}
	}
	return result, err
}

// arguments override what a config may say about reports, thresholds and early exits.
func (s suite) arguments(call modules.Call, scratch string, measured, flags []string) []string {
	report, coverage := filepath.Join(scratch, "report.json"), filepath.Join(scratch, "coverage")
	literal := strings.NewReplacer("[", `\[`, "]", `\]`, "(", `\(`, ")", `\)`, "{", `\{`, "}", `\}`)
	var args []string
	include, related := "--collectCoverageFrom=", "--findRelatedTests"
	if s.runner == jest {
		args = []string{
			"--ci", "--json", "--outputFile=" + report, "--reporters=default", "--testLocationInResults", "--passWithNoTests", "--forceExit", "--bail=0", "--watchman=false",
			fmt.Sprint("--coverage=", len(measured) > 0), "--coverageReporters=json", "--coverageDirectory=" + coverage, "--coverageThreshold={}",
		}
	} else {
		include, args = "--coverage.include=", []string{
			"--run", "--reporter=json", "--reporter=dot", "--outputFile=" + report, "--passWithNoTests", "--no-cache", "--bail=0",
			fmt.Sprint("--coverage.enabled=", len(measured) > 0),
		}
		if len(measured) > 0 {
			args = append(args, "--coverage.provider="+s.coverageProvider(), "--coverage.reporter=json", "--coverage.reportsDirectory="+coverage,
				"--coverage.reportOnFailure", "--coverage.thresholds.autoUpdate=false")
		}
		related = "related"
	}
	for _, file := range measured {
		args = append(args, include+literal.Replace(call.Arg(file)))
	}
	if len(call.Files) == 0 {
		return append(args, flags...)
	}
	return slices.Concat([]string{related}, call.Args(), args, flags)
}
