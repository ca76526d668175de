package yaml

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"guardrails/internal/feedback"
	"guardrails/internal/modules"
	"guardrails/internal/toolmgr"
	"guardrails/internal/tree"
)

// parsable leaves to the built-in check the files that it finds broken.
func parsable(t tree.Tree, files []string) (kept []string, incomplete string) {
	kept = modules.Keep(files, func(file string) bool {
		if isTemplate(t, file) && !isWorkflow(file) {
			return false
		}
		broken := slices.ContainsFunc(faults([]byte(modules.Text(t, file))), func(f feedback.Finding) bool { return f.Severity == feedback.Broken })
		if broken {
			incomplete = file + " does not parse"
		}
		return !broken
	})
	return kept, incomplete
}

func yamllint(group modules.Group, config string) modules.Linter {
	return modules.Linter{
		Tool: toolmgr.Yamllint, Dir: group.Dir, Files: group.Files, Reads: []string{config},
		Run: func(ctx context.Context, call modules.Call) (result modules.Result, err error) {
			if call.Files, result.Incomplete = parsable(call.Tree, call.Files); len(call.Files) == 0 {
				return result, nil
			}
			// Warnings do not fail yamllint, so they do not fail a turn.
			out, err := call.Run(ctx, append([]string{"--format=parsable", "--no-warnings", "--config-file=" + call.Arg(config)}, call.Args()...)...)
			if err != nil {
				return result, err
			}
			problems := regexp.MustCompile(`(?m)^(.+):(\d+):\d+: \[error\] (.*) \(([\w-]+)\)$`).FindAllStringSubmatch(string(out.Stdout), -1)
			if len(problems) == 0 && (out.ExitCode != 0 || len(out.Stdout) > 0) {
				return result, modules.Unreadable(out)
			}
			for _, problem := range problems {
				line, _ := strconv.Atoi(problem[2])
				finding := call.Finding(problem[1], line, problem[4], problem[3])
				if finding.Rule == "new-lines" || finding.Rule == "document-start" || finding.Rule == "new-line-at-end-of-file" {
					finding.Subject = finding.Path // whatever line happens to be first or last
				}
				if finding.Rule != "key-duplicates" { // the built-in check has those
					result.Findings = append(result.Findings, finding)
				}
			}
			return result, nil
		},
	}
}

func actionlint(env modules.Env, workflows []string) modules.Linter {
	configs := modules.In(env.Tree, ".github", "actionlint.yaml", "actionlint.yml")
	reads := slices.Clone(configs)
	local := regexp.MustCompile(`uses:\s*["']?\./([^\s"']*)`)
	for _, workflow := range workflows {
		for _, use := range local.FindAllStringSubmatch(modules.Text(env.Tree, workflow), -1) {
			reads = append(reads, modules.Keep([]string{path.Clean(use[1]), path.Join(use[1], "action.yml"), path.Join(use[1], "action.yaml")}, env.Tree.Has)...)
		}
	}
	return modules.Linter{
		Tool: toolmgr.Actionlint, Dir: ".", Files: workflows, Reads: reads,
		Run: func(ctx context.Context, call modules.Call) (result modules.Result, err error) {
			if call.Files, result.Incomplete = parsable(call.Tree, call.Files); len(call.Files) == 0 {
				return result, nil
			}
			var report []struct {
				Message, Filepath, Kind string
				Line                    int
			}
			// Its checks of run: scripts would come and go with what is on PATH.
			err = call.JSON(ctx, &report, append([]string{"-format={{json .}}", "-shellcheck=", "-pyflakes="}, call.Args()...)...)
			for _, problem := range report {
				// Without a list of the repository's own runners, any label may be right.
				ownRunner := problem.Kind == "runner-label" && len(configs) == 0
				if !ownRunner && !strings.Contains(problem.Message, "is duplicated in") {
					result.Findings = append(result.Findings, call.Finding(problem.Filepath, problem.Line, problem.Kind, problem.Message))
				}
			}
			return result, err
		},
	}
}
