// Package docker is the module for Dockerfiles: built-in checks, hadolint if it is there, and trivy at the gate.
package docker

import (
	"context"
	"path"
	"slices"
	"strings"

	"guardrails/internal/config"
	"guardrails/internal/feedback"
	"guardrails/internal/modules"
	"guardrails/internal/toolmgr"
	"guardrails/internal/tree"
)

const name = "docker"

var hadolintTool = toolmgr.Tool{Name: "hadolint", Hint: "it is optional, and runs if it is on PATH"}

// Module implements modules.Module.
type Module struct{}

// Name is the module's key in the config.
func (Module) Name() string { return name }

// Enabled reports whether the config leaves Dockerfiles on.
func (Module) Enabled(cfg config.Config) bool { return cfg.Languages[name].Enabled }

// Match accepts Dockerfile, Dockerfile.NAME and NAME.Dockerfile, and the same for Containerfile.
func (Module) Match(_ tree.Tree, file string) bool {
	base := path.Base(file)
	if modules.HasExtension(file, ".dockerfile", ".containerfile") {
		return true
	}
	stem, _, _ := strings.Cut(base, ".")
	// dockerfile.go is about Dockerfiles, and Dockerfile.j2 gives one.
	named := stem == "Dockerfile" || stem == "Containerfile" || base == "dockerfile"
	extension := strings.ToLower(path.Ext(file))
	return named && modules.HasExtension(file, extension) && !slices.Contains(strings.Fields(`.dockerignore .containerignore .md .txt .rst .html
		.j2 .jinja .jinja2 .template .tmpl .tpl .in .erb .ejs .hbs .mustache .m4 .bak .orig .patch .diff
		.go .py .js .ts .tsx .java .kt .cs .rb .php .json .yaml .yml .sh`), extension)
}

// Tools lists what the module runs.
func (Module) Tools() []toolmgr.Tool { return []toolmgr.Tool{toolmgr.Trivy, hadolintTool} }

// Needs lists trivy, unless linting is off.
func (Module) Needs(env modules.Env, _ []string) []toolmgr.Tool {
	if !env.Config.Languages[name].Lint {
		return nil
	}
	return []toolmgr.Tool{toolmgr.Trivy}
}

// Standards tells the model what is asked of it.
func (Module) Standards(config.Config) string {
	return "Docker: give base images a version, run the final image as a user other than root, and keep secrets out of ENV and ARG."
}

// Fix changes nothing.
func (Module) Fix(context.Context, modules.Env, []modules.Source) (modules.FixResult, error) {
	return nil, nil
}

// Check plans the built-in checks, and hadolint if it is on PATH.
func (Module) Check(_ context.Context, env modules.Env, files []string) []modules.Check {
	lint := env.Config.Languages[name].Lint
	checks := []modules.Check{modules.BuiltIn("dockerfile", files, func(_ context.Context, t tree.Tree, file string, content []byte) []feedback.Finding {
		instructions, findings := parse(string(content))
		if len(findings) > 0 || !lint {
			return findings
		}
		return practices(instructions, file, ignoredRules(t, file))
	})}
	if _, err := env.Tools.Find(hadolintTool); err == nil && lint {
		for _, group := range modules.GroupBy(files, func(dir string) string { return modules.NearestDir(env.Tree, dir, hadolintConfigs()...) }) {
			checks = append(checks, hadolint(env, group))
		}
	}
	return checks
}

// Gate adds trivy to the checks of an edit.
func (m Module) Gate(ctx context.Context, env modules.Env, in modules.GateInput) (modules.GateResult, error) {
	files := env.Matching(m, in.Files)
	if len(files) == 0 {
		return modules.GateResult{}, nil
	}
	checks := m.Check(ctx, env, files)
	if env.Config.Languages[name].Lint {
		checks = append(checks, modules.Trivy(env, "dockerfile", files, nil, skipInTrivy)...)
	}
	return modules.GateResult{Checks: checks}, nil
}

// skipInTrivy leaves out what the built-in checks judge, and with no config the rules that only make images smaller.
func skipInTrivy(rule string, configured bool) bool {
	number := strings.TrimLeft(rule, "AVDS-0")
	return slices.Contains([]string{"1", "2", "31"}, number) || !configured && slices.Contains([]string{"15", "19", "20", "25", "27", "29"}, number)
}

func hadolintConfigs() []string { return []string{".hadolint.yaml", ".hadolint.yml"} }

func hadolint(env modules.Env, group modules.Group) modules.Check {
	configs := modules.In(env.Tree, group.Dir, hadolintConfigs()...)
	return modules.Linter{
		Tool: hadolintTool, Dir: group.Dir, Files: group.Files, Reads: configs,
		Run: func(ctx context.Context, call modules.Call) (result modules.Result, err error) {
			var report []struct {
				Code, File, Level, Message string
				Line                       int
			}
			err = call.JSON(ctx, &report, append([]string{"--format=json", "--no-fail"}, call.Args()...)...)
			for _, problem := range report {
				builtIn := slices.Contains([]string{"DL1000", "DL3002", "DL3006", "DL3007"}, problem.Code)
				likelyBug := problem.Level == "error" || problem.Level == "warning" && strings.HasPrefix(problem.Code, "SC")
				if !builtIn && (likelyBug || len(configs) > 0 && problem.Level != "style") {
					result.Findings = append(result.Findings, call.Finding(problem.File, problem.Line, problem.Code, problem.Message))
				}
			}
			return result, err
		},
	}.Check(env)
}
