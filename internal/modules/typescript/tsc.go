package typescript

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"guardrails/internal/feedback"
	"guardrails/internal/goalposts/keys"
	"guardrails/internal/modules"
	"guardrails/internal/toolmgr"
	"guardrails/internal/tree"
)

// typeChecks plans tsc for the nearest tsconfig.json of each file.
func typeChecks(env modules.Env, files []string) (checks []modules.Check) {
	for _, group := range modules.GroupBy(files, func(dir string) string { return modules.NearestDir(env.Tree, dir, "tsconfig.json") }) {
		for _, config := range compiled(env.Tree, path.Join(group.Dir, "tsconfig.json")) {
			checks = append(checks, tsc(env, config, group.Files))
		}
	}
	return checks
}

// compiled returns the configs that hold files. One that only lists others would pass without a look at anything.
func compiled(t tree.Tree, config string) (configs []string) {
	if !t.Has(config) {
		return nil
	}
	settings := keys.JSON([]byte(modules.Text(t, config)))
	var references []struct{ Path string }
	if json.Unmarshal([]byte(settings["references"]), &references) != nil || settings["files"]+settings["include"] != "" {
		configs = append(configs, config)
	}
	for _, reference := range references {
		other := path.Join(path.Dir(config), reference.Path)
		if path.Ext(other) != ".json" {
			other = path.Join(other, "tsconfig.json")
		}
		if t.Has(other) && (path.Dir(other) == path.Dir(config) || !slices.Contains(configs, config)) {
			configs = append(configs, other)
		}
	}
	return configs
}

func tsc(env modules.Env, config string, changed []string) modules.Check {
	dir, tool := path.Dir(config), toolmgr.Tool{Name: "tsc"}
	if _, declared := declaring(env.Tree, dir, func(m manifest) bool { return m.dependsOn("vue-tsc") }); declared {
		tool.Name = "vue-tsc"
	}
	tool = own(env, dir, tool)
	return modules.Check{
		Name: tool.Name, Scope: []string{config}, Stage: modules.Analyse, OnDisk: true,
		Inputs: func(t tree.Tree, key io.Writer) bool {
			_, _ = fmt.Fprintln(key, t.Root)
			modules.KeyFiles(t, key, changed...)
			return env.KeyTool(key, tool) && keyImports(t, key, dir, changed)
		},
		Run: func(ctx context.Context, target modules.Target) (result modules.Result, err error) {
			call := modules.Call{Env: env, Tree: target.Tree, Dir: dir}
			if call.Program, err = env.Tools.Find(tool); err != nil {
				return result, err
			}
			state := filepath.Join(env.Cache, fmt.Sprintf("%.8x.tsbuildinfo", sha256.Sum256([]byte(target.Abs(config)))))
			args := []string{"--project", path.Base(config), "--noEmit", "--incremental", "--tsBuildInfoFile", state}
			// A project's settings must not add anything to the errors.
			for off := range strings.FieldsSeq("pretty emitDeclarationOnly diagnostics extendedDiagnostics listFiles listEmittedFiles explainFiles traceResolution") {
				args = append(args, "--"+off, "false")
			}
			out, err := call.Run(ctx, args...)
			if err != nil {
				return result, err
			}
			return readTsc(call, config, out)
		},
	}
}

func readTsc(call modules.Call, config string, out toolmgr.Output) (result modules.Result, err error) {
	problem := regexp.MustCompile(`^(?:(.+)\((\d+),\d+\): )?error (TS\d+): (.*)`)
	for line := range strings.Lines(string(out.Stdout)) {
		match := problem.FindStringSubmatch(strings.TrimRight(line, "\r\n"))
		if last := len(result.Findings) - 1; match == nil {
			if last >= 0 && strings.HasPrefix(line, " ") && result.Incomplete == "" {
				result.Findings[last].Detail = append(result.Findings[last].Detail, strings.TrimSpace(line))
			}
			continue
		}
		number, _ := strconv.Atoi(match[2])
		finding := feedback.Finding{Check: "tsc", Rule: match[3], Severity: feedback.Broken, Path: config, Line: number, Message: match[4]}
		if match[1] != "" {
			finding.Path = call.Path(match[1])
		}
		switch {
		case finding.Rule == "TS6305":
			result.Incomplete = "a project that it refers to has not been built"
			continue
		case path.Ext(finding.Path) == ".json": // such errors end the run before any type is checked
			result.Incomplete = finding.String()
		}
		result.Findings = append(result.Findings, finding)
	}
	if len(result.Findings) == 0 && result.Incomplete == "" && (out.ExitCode != 0 || len(out.Stdout) > 0) {
		return result, modules.Unreadable(out)
	}
	if dir, missing := neverInstalled(call, result.Findings); missing != "" {
		result.Incomplete = "it cannot find " + missing + "; install the dependencies of " + path.Join(dir, "package.json")
		// Without their types, right code gets errors too. Those of syntax are numbered from 1000, and still hold.
		result.Findings = slices.DeleteFunc(result.Findings, func(f feedback.Finding) bool {
			return len(f.Rule) != len("TS1000") || !strings.HasPrefix(f.Rule, "TS1")
		})
	}
	return result, nil
}

// neverInstalled finds a dependency that tsc misses in a package with no node_modules, such as an example beside a library.
func neverInstalled(call modules.Call, findings []feedback.Finding) (dir, missing string) {
	t := call.Env.Tree
	dir = modules.NearestDir(t, call.Dir, "package.json")
	if _, err := os.Stat(t.Abs(path.Join(dir, "node_modules"))); err == nil {
		return dir, ""
	}
	declared, imported := manifestIn(t, dir), regexp.MustCompile(`'((?:@[^/']+/)?[^/']+)`)
	for _, finding := range findings {
		if match := imported.FindStringSubmatch(finding.Message); finding.Rule == "TS2307" && match != nil && declared.dependsOn(match[1]) {
			if _, found := installedAt(t, dir, match[1]); !found {
				return dir, match[1]
			}
		}
	}
	return dir, ""
}
