package terraform

import (
	"context"
	"path"
	"regexp"
	"strconv"

	"guardrails/internal/modules"
)

// variableChecks parses variable files with fmt, since validate reads none, and tflint only those that load by themselves.
func variableChecks(env modules.Env, changed []string) (checks []modules.Check) {
	files := modules.Keep(changed, func(file string) bool { return path.Ext(file) == ".tfvars" })
	for _, group := range modules.GroupBy(files, func(dir string) string { return dir }) {
		checks = append(checks, modules.Linter{Tool: program(env, group.Dir), Name: "tfvars", Dir: group.Dir, Files: group.Files, Run: parseVariables}.Check(env))
	}
	return checks
}

func parseVariables(ctx context.Context, call modules.Call) (result modules.Result, err error) {
	call.Vars = quiet()
	for _, file := range call.Files {
		out, err := call.Run(ctx, "fmt", "-no-color", "-write=false", call.Arg(file))
		if err != nil {
			return result, err
		}
		if out.ExitCode == 0 {
			continue
		}
		fault := regexp.MustCompile(`Error: (.*)\s+on .* line (\d+)`).FindStringSubmatch(string(out.Stderr))
		if fault == nil {
			return result, out.Failure()
		}
		line, _ := strconv.Atoi(fault[2])
		result.Findings = append(result.Findings, modules.SyntaxError(file, line, fault[1]))
	}
	return result, nil
}
