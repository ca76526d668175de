package golang

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"

	"guardrails/internal/feedback"
	"guardrails/internal/modules"
	"guardrails/internal/modules/golang/protocol"
	"guardrails/internal/toolmgr"
	"guardrails/internal/tree"
)

const lintName = "golangci-lint"

func (u unit) lintCheck(dependents bool) modules.Check {
	return modules.Check{
		Name: lintName, Scope: u.scope(), Stage: modules.Analyse, Dependents: dependents, OnDisk: true,
		Inputs: func(t tree.Tree, key io.Writer) bool {
			return u.in(t).inputs(t, key, toolmgr.Go, toolmgr.GolangciLint)
		},
		Run: func(ctx context.Context, target modules.Target) (modules.Result, error) {
			return u.in(target.Tree).lint(ctx, target.Tree)
		},
	}
}

func (u unit) lint(ctx context.Context, t tree.Tree) (modules.Result, error) {
	if len(u.dirs) == 0 {
		return modules.Result{}, nil
	}
	binary, err := u.env.Tools.Resolve(ctx, toolmgr.GolangciLint)
	if err != nil {
		return modules.Result{}, err
	}
	scratch, err := os.MkdirTemp("", "guardrails-lint-")
	if err != nil {
		return modules.Result{}, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()

	// These override what a config may say to the same end: we must see every finding to tell new
	// from old, and nothing may be written into the user's tree.
	report := filepath.Join(scratch, "report.json")
	args := []string{
		"run", "--output.json.path=" + report, "--path-mode=abs", "--path-prefix=", "--show-stats=false", "--issues-exit-code=0",
		"--max-issues-per-linter=0", "--max-same-issues=0", "--uniq-by-line=false", "--allow-parallel-runners", "--timeout=0",
		"--fix=false", "--new=false", "--new-from-rev=", "--new-from-merge-base=", "--new-from-patch=",
	}
	for format := range strings.FieldsSeq("text tab html checkstyle code-climate junit-xml teamcity sarif") {
		args = append(args, "--output."+format+".path=")
	}
	if tags := u.variant.allTags(u.env); len(tags) > 0 {
		args = append(args, "--build-tags="+strings.Join(tags, ","))
	}
	cfg := readLintConfig(t, u.module.dir)
	switch {
	case cfg.path == "":
		args = append(args, "--no-config")
	case cfg.IsVersion1():
		migrated, err := u.migrate(ctx, binary, t, cfg.path, scratch)
		if err != nil {
			return modules.Result{}, err
		}
		args = append(args, "--config="+migrated)
	default:
		args = append(args, "--config="+t.Abs(cfg.path))
	}

	out := output{tree: t, dir: u.module.dir}
	out.Output, err = u.env.Tools.Run(ctx, toolmgr.Command{
		Path: binary, Args: append(args, u.patterns(t)...), Dir: t.Abs(u.module.dir), Env: append(u.module.env(t), u.variant.env()...),
	})
	if err != nil {
		return modules.Result{}, err
	}
	data, _ := os.ReadFile(report)
	result, err := readLintReport(out, data)
	if result.Findings = cfg.withoutTaste(t, result.Findings); out.ExitCode != 0 && result.Incomplete == "" {
		err = out.Failure()
	}
	return result, err
}

// migrate converts a version 1 config, which the pinned linter refuses, in a scratch folder.
func (u unit) migrate(ctx context.Context, binary string, t tree.Tree, config, scratch string) (string, error) {
	content, err := t.ReadFile(config)
	copied := filepath.Join(scratch, path.Base(config))
	if err = errors.Join(err, os.WriteFile(copied, content, 0o600)); err != nil {
		return "", err
	}
	out, err := u.env.Tools.Run(ctx, toolmgr.Command{
		Path: binary, Args: []string{"migrate", "--skip-validation", "--format=json", "--config=" + copied}, Dir: scratch,
	})
	if err == nil && out.ExitCode != 0 {
		err = fmt.Errorf("converting %s: %w", config, out.Failure())
	}
	if err != nil {
		return "", err
	}
	migrated := filepath.Join(scratch, ".golangci.json")
	var settings map[string]any
	if content, err = os.ReadFile(migrated); err == nil {
		err = json.Unmarshal(content, &settings)
	}
	if err != nil {
		return "", err
	}
	// Paths in the file were meant from the working folder, not from where the copy lies.
	run, _ := settings["run"].(map[string]any)
	if run == nil {
		run = map[string]any{}
	}
	run["relative-path-mode"], settings["run"] = "wd", run
	content, err = json.Marshal(settings)
	return migrated, errors.Join(err, os.WriteFile(migrated, content, 0o600))
}

func readLintReport(out output, data []byte) (modules.Result, error) {
	var report struct {
		Issues []struct {
			FromLinter, Text string
			Pos              struct {
				Filename string
				Line     int
			}
		}
		Report *struct{}
	}
	if err := json.Unmarshal(data, &report); err != nil || report.Report == nil {
		return modules.Result{}, errors.New("it wrote no report that we can read")
	}
	var result modules.Result
	for _, issue := range report.Issues {
		if issue.FromLinter == "typecheck" { // the build reports it better
			result.Incomplete = "it does not compile"
		} else if !strings.Contains(issue.Text, "(related information): ") { // a second place of another issue
			result.Findings = append(result.Findings, lintFinding(out.path(issue.Pos.Filename), issue.Pos.Line, issue.FromLinter, issue.Text))
		}
	}
	return result, nil
}

// lintFinding is the same for an issue whether golangci-lint, go vet or guardrails-go found it.
func lintFinding(file string, line int, linter, text string) feedback.Finding {
	if check, message, found := strings.Cut(text, ": "); found && !strings.Contains(check, " ") {
		if linter == protocol.Govet {
			return vetFinding(file, line, check, message)
		}
		linter, text = linter+" "+check, message
	}
	return feedback.Finding{
		Check: lintName, Rule: linter, Severity: feedback.Unclean, Path: file, Line: line, Message: text,
		Hint: "fix the cause; a suppression needs the user's approval",
	}
}
