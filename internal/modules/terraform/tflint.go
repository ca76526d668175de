package terraform

import (
	"context"
	"errors"
	"slices"
	"strings"

	"guardrails/internal/modules"
	"guardrails/internal/toolmgr"
)

// place is where tflint and validate say that a fault is.
type place struct {
	Filename string
	Start    struct{ Line int }
}

func tflint(env modules.Env, f folder) modules.Check {
	configs := modules.Above(env.Tree, []string{f.Dir}, ".tflint.hcl")
	return modules.Linter{
		Tool: toolmgr.Tflint, Dir: f.Dir, Files: f.Files, Reads: slices.Concat(configs, f.reads),
		Run: func(ctx context.Context, call modules.Call) (result modules.Result, err error) {
			// Remote modules would need an init in the user's tree.
			args := []string{"--format=json", "--force", "--call-module-type=local"}
			if len(configs) > 0 {
				args = append(args, "--config="+call.Tree.Abs(configs[0]))
			} else {
				args = append(args, "--disable-rule=terraform_required_version", "--disable-rule=terraform_required_providers",
					"--disable-rule=terraform_typed_variables")
			}
			var report struct {
				Issues []struct {
					Rule    struct{ Name string }
					Message string
					Range   place
				}
				Errors []struct {
					Summary, Message string
					Range            *place
				}
			}
			if err := call.JSON(ctx, &report, args...); err != nil {
				return result, err
			}
			if report.Issues == nil {
				return result, modules.ErrNoReport
			}
			for _, issue := range report.Issues {
				finding := call.Finding(issue.Range.Filename, issue.Range.Start.Line, issue.Rule.Name, issue.Message)
				finding.Unfinished = strings.HasPrefix(issue.Rule.Name, "terraform_unused_")
				result.Findings = append(result.Findings, finding)
			}
			for _, fault := range report.Errors {
				if fault.Range == nil || !isSource(fault.Range.Filename) && !strings.HasSuffix(fault.Range.Filename, ".tfvars") {
					return result, errors.New(fault.Message) // as for a plugin that is not installed
				}
				finding := modules.SyntaxError(call.Path(fault.Range.Filename), fault.Range.Start.Line, fault.Summary+": "+fault.Message)
				// A name may be declared in the next edit.
				finding.Unfinished = strings.Contains(fault.Summary, "undeclared") || strings.Contains(fault.Summary, "module")
				result.Findings, result.Incomplete = append(result.Findings, finding), "the module does not load"
			}
			return result, nil
		},
	}.Check(env)
}
