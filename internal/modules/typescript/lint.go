package typescript

import (
	"context"
	"errors"
	"io"
	"net/url"
	"path"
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

func (p project) configs(names ...string) []string {
	return modules.Above(p.env.Tree, append([]string{p.Dir}, modules.Dirs(p.Files)...), names...)
}

// biome finds biome's configs, if they leave the formatter or the linter on.
func (p project) biome(part string) []string {
	configs := p.configs("biome.json", "biome.jsonc")
	if len(configs) == 0 || keys.JSON([]byte(modules.Text(p.env.Tree, configs[0])))[part+".enabled"] == "false" {
		return nil
	}
	return configs
}

func (p project) formatter(file string) (filter modules.Filter, found bool) {
	t := p.env.Tree
	reads := slices.Concat(p.configs(".editorconfig", ".prettierignore"), manifests(t, p.Dir))
	if configs := p.biome("formatter"); configs != nil {
		return modules.Filter{
			Tool: own(p.env, p.Dir, toolmgr.Tool{Name: "biome"}), Dir: path.Dir(configs[0]), Reads: append(configs, reads...),
			Args: []string{"format", "--stdin-file-path=" + t.Abs(file)}, Unparsable: "pars",
		}, true
	}
	configs := p.configs(".prettierrc*", "prettier.config.*")
	_, declared := declaring(t, p.Dir, func(m manifest) bool { return m.Prettier != nil || m.dependsOn("prettier") })
	return modules.Filter{
		// It reads its ignore file from where it runs.
		Tool: own(p.env, p.Dir, toolmgr.Tool{Name: "prettier"}), Dir: modules.NearestDir(t, p.Dir, ".prettierignore"), Reads: append(configs, reads...),
		Args: []string{"--stdin-filepath", t.Abs(file)}, Unparsable: "SyntaxError",
	}, declared || len(configs) > 0
}

// linters returns each that the project has set up. One with none gets oxlint, for likely bugs only.
func (p project) linters() (linters []modules.Linter) {
	if !p.env.Config.Languages[name].Lint {
		return nil
	}
	t := p.env.Tree
	add := func(tool toolmgr.Tool, dir string, configs []string, run func(context.Context, modules.Call) (modules.Result, error)) {
		linters = append(linters, modules.Linter{
			Tool: own(p.env, p.Dir, tool), Dir: dir, Files: p.Files, Run: run,
			Reads:  slices.Concat(configs, manifests(t, p.Dir), p.configs(".eslintignore", "eslint-suppressions.json", "tsconfig*")),
			Inputs: func(t tree.Tree, key io.Writer) bool { return keyImports(t, key, p.Dir, p.Files) },
		})
	}
	if configs := p.biome("linter"); configs != nil {
		add(toolmgr.Tool{Name: "biome"}, path.Dir(configs[0]), configs, biome)
	}
	dir, declared := declaring(t, p.Dir, func(m manifest) bool { return m.dependsOn("oxlint") })
	if configs := p.configs(".oxlintrc.json*", "oxlint.config.*"); len(configs) > 0 || declared {
		if len(configs) > 0 {
			dir = path.Dir(configs[0])
		}
		add(toolmgr.Oxlint, dir, configs, oxlint)
	}
	dir, declared = declaring(t, p.Dir, func(m manifest) bool { return m.EslintConfig != nil })
	if configs := p.configs("eslint.config.*", ".eslintrc*"); len(configs) > 0 || declared {
		if len(configs) > 0 {
			dir = path.Dir(configs[0])
		}
		add(toolmgr.Tool{Name: "eslint"}, dir, configs, eslint)
	}
	if len(linters) > 0 {
		return linters
	}
	return []modules.Linter{{Tool: own(p.env, p.Dir, toolmgr.Oxlint), Dir: p.Dir, Files: p.Files, Run: oxlintForBugs}}
}

// isUnfinished recognises the rules of all three linters for what has no use yet.
func isUnfinished(rule string) bool {
	return strings.Contains(strings.ToLower(rule), "unused") && !strings.Contains(strings.ToLower(rule), "expression") ||
		strings.HasSuffix(rule, "prefer-const") || strings.HasSuffix(rule, "useConst")
}

// note adds a finding. One with no rule is a syntax error, of which a file's first says it all.
func note(result *modules.Result, finding feedback.Finding) {
	if finding.Unfinished = isUnfinished(finding.Rule); finding.Rule == "" {
		if slices.ContainsFunc(result.Findings, func(f feedback.Finding) bool { return f.Path == finding.Path && f.Severity == feedback.Broken }) {
			return
		}
		finding, result.Incomplete = modules.SyntaxError(finding.Path, finding.Line, finding.Message), finding.Path+" does not parse"
	}
	result.Findings = append(result.Findings, finding)
}

// biome reads the reporter for GitHub, since the JSON one is experimental and changes between releases.
func biome(ctx context.Context, call modules.Call) (result modules.Result, err error) {
	out, err := call.Run(ctx, append([]string{"lint", "--reporter=github", "--max-diagnostics=none", "--no-errors-on-unmatched"}, call.Args()...)...)
	if err != nil {
		return result, err
	}
	problems := regexp.MustCompile(`(?m)^::(\w+) title=([^,]*),file=(.*?),line=(\d+),.*?::(.*)$`).FindAllStringSubmatch(string(out.Stdout), -1)
	if len(problems) == 0 && (out.ExitCode != 0 || strings.TrimSpace(string(out.Stdout)) != "") {
		return result, modules.Unreadable(out)
	}
	unescape := func(text string) string {
		if plain, err := url.PathUnescape(text); err == nil {
			return plain
		}
		return text
	}
	for _, problem := range problems {
		line, _ := strconv.Atoi(problem[4])
		rule, isLint := strings.CutPrefix(problem[2], "lint/")
		if problem[1] == "notice" || !isLint && rule != "parse" && problem[1] != "error" {
			continue
		}
		if rule == "parse" {
			rule = ""
		}
		note(&result, call.Finding(unescape(problem[3]), line, rule, unescape(problem[5])))
	}
	return result, nil
}

func oxlint(ctx context.Context, call modules.Call) (modules.Result, error) {
	return runOxlint(ctx, call)
}

// oxlintForBugs keeps to oxlint's default rules, less those that are about tidiness.
func oxlintForBugs(ctx context.Context, call modules.Call) (modules.Result, error) {
	args := []string{"--disable-unicorn-plugin"}
	for rule := range strings.FieldsSeq(`no-unused-vars no-unused-expressions no-useless-escape no-useless-catch no-useless-rename no-control-regex
		no-extra-boolean-cast no-empty-pattern no-irregular-whitespace no-eval no-this-alias prefer-as-const triple-slash-reference`) {
		args = append(args, "--allow="+rule)
	}
	result, err := runOxlint(ctx, call, args...)
	// Without a config nothing says that a script is not meant for Flow, a template engine or JSX in .js.
	result.Findings = slices.DeleteFunc(result.Findings, func(f feedback.Finding) bool {
		text := modules.Text(call.Tree, f.Path)
		return f.Severity == feedback.Broken && (strings.Contains(text, "@flow") || strings.Contains(text, "{%") || strings.Contains(text, "<%") ||
			modules.Within(f.Path, "templates") && strings.Contains(text, "{{"))
	})
	return result, err
}

func runOxlint(ctx context.Context, call modules.Call, args ...string) (result modules.Result, err error) {
	out, err := call.Run(ctx, slices.Concat([]string{"--format=json"}, args, call.Args())...)
	if err != nil {
		return result, err
	}
	var report struct {
		Diagnostics []struct {
			Message, Code, Filename string
			Labels                  []struct{ Span struct{ Line int } }
		}
	}
	if !modules.DecodeObject(out.Stdout, &report) || report.Diagnostics == nil { // it may say first that all files are ignored
		return result, modules.Unreadable(out)
	}
	for _, problem := range report.Diagnostics {
		rule := strings.NewReplacer("eslint(", "", "(", "/", ")", "").Replace(problem.Code)
		finding := call.Finding(problem.Filename, 0, rule, problem.Message)
		if len(problem.Labels) > 0 {
			finding.Line = problem.Labels[0].Span.Line
		}
		note(&result, finding)
	}
	return result, nil
}

// eslint reports errors only. A project sets a rule to warn so that it does not fail a build.
func eslint(ctx context.Context, call modules.Call) (result modules.Result, err error) {
	var report []struct {
		FilePath string
		Messages []struct {
			RuleID, Message string
			Severity, Line  int
			Fatal           bool
		}
	}
	if err = call.JSON(ctx, &report, append([]string{"--format=json", "--no-error-on-unmatched-pattern"}, call.Args()...)...); err != nil {
		return result, err
	}
	for _, file := range report {
		for _, problem := range file.Messages {
			finding := call.Finding(file.FilePath, problem.Line, problem.RuleID, problem.Message)
			switch {
			case problem.Fatal && problem.Line == 0: // its parser is set up for other files than this one
				err = errors.New(finding.String())
			case problem.Severity == 2:
				if finding.Rule == "" && !problem.Fatal {
					finding.Rule = "unused-directive"
				}
				note(&result, finding)
			}
		}
	}
	return result, err
}
