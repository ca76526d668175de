package modules

import (
	"context"
	"fmt"

	"guardrails/internal/config"
	"guardrails/internal/feedback"
	"guardrails/internal/toolmgr"
)

// tailLines is how much of a failed command's output is kept. The cause is usually at the end.
const tailLines = 40

// CommandCheck runs the test command of a rule from the config.
func CommandCheck(env Env, rule config.TestRule, dependents bool) Check {
	return Check{
		Name: "test command", Scope: []string{rule.Command}, Stage: Test, Dependents: dependents, OnDisk: true,
		Run: func(ctx context.Context, target Target) (Result, error) {
			shell, err := env.Tools.Find(toolmgr.Tool{Name: "sh", Hint: "test commands need a POSIX shell"})
			if err != nil {
				return Result{}, err
			}
			out, err := env.Tools.Run(ctx, toolmgr.Command{Path: shell, Args: []string{"-c", rule.Command}, Dir: target.Root})
			if err != nil || out.ExitCode == 0 {
				return Result{}, err
			}
			if out.ExitCode == 126 || out.ExitCode == 127 { // the shell could not start it
				return Result{}, out.Failure()
			}
			return Result{
				Findings: []feedback.Finding{{
					Check: "test command", Severity: feedback.Failing, Subject: rule.Command,
					Message: fmt.Sprintf("`%s` exited with status %d", rule.Command, out.ExitCode),
					Detail:  Tail(out),
					Hint:    "run the command yourself and fix the cause",
				}},
				Incomplete: "it fails as a whole, so a new failure could hide behind an old one",
			}, nil
		},
	}
}
