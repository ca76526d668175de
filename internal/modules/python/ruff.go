package python

import (
	"context"
	"path"
	"slices"
	"strings"

	"guardrails/internal/modules"
	"guardrails/internal/toolmgr"
)

// unfinishedRules are about what has no use yet. They are never fixed, since the use may come with the next edit.
const unfinishedRules = "F401,F841,F842,ARG,B007,RUF059"

// ruffSettings are the files that may configure ruff for a folder, and whether one does.
func (p project) ruffSettings(dir string) (files []string, configured bool) {
	for dir := dir; ; {
		file, found := p.env.Tree.Nearest(dir, ".ruff.toml", "ruff.toml", "pyproject.toml")
		if !found {
			return files, false
		}
		files, dir = append(files, file), path.Join(path.Dir(file), "..")
		settings := p.settings(file)
		if path.Base(file) != "pyproject.toml" || strings.Contains(modules.Text(p.env.Tree, file), "[tool.ruff") {
			if base := strings.Trim(settings["extend"]+settings["tool.ruff.extend"], `"`); base != "" {
				files = append(files, path.Join(path.Dir(file), base))
			}
			return files, true
		}
		if p.env.Tree.Abs(dir) == p.env.Tree.Abs(path.Dir(file)) {
			return files, false
		}
	}
}

// ruffArgs start a lint. With no config it looks for likely bugs: ruff's own default has much taste in it.
func ruffArgs(configured bool) []string {
	args := []string{"check", "--no-cache", "--force-exclude", "--quiet"}
	if configured {
		return args
	}
	return append(args, "--select=F,E9,PLE,B002,B006,B012,B015,B016,B020,B023,B025,B029,B030,B032,W605", "--ignore=F403,F405,F541",
		"--per-file-ignores=__init__.py:F401,conftest.py:F401,*.pyi:F401,test_*.py:F811,test_*.py:B015")
}

// Fix applies ruff's safe fixes, then formats.
func (Module) Fix(ctx context.Context, env modules.Env, files []modules.Source) (modules.FixResult, error) {
	return modules.FixAll(files, func(file modules.Source) (formats []modules.Format) {
		p := projectsOf(env, []string{file.Path})[0]
		reads, configured := p.ruffSettings(path.Dir(file.Path))
		fix := append(ruffArgs(configured), "--fix-only", "--no-unsafe-fixes", "--extend-unfixable=F401,F841")
		format := []string{"format", "--no-cache", "--force-exclude"}
		if !configured && len(reads) > 0 { // ruff formats as black does, if it is told the same
			black := p.settings(reads[0])
			if length := black["tool.black.line-length"]; length != "" {
				format = append(format, "--line-length="+length)
			}
			if black["tool.black.skip-string-normalization"] == "true" {
				format = append(format, `--config=format.quote-style="preserve"`)
			}
		}
		for _, args := range [][]string{fix, format} {
			formats = append(formats, modules.Filter{
				Tool: p.own(toolmgr.Ruff), Dir: p.Dir, Args: append(args, "--stdin-filename="+env.Tree.Abs(file.Path)), Reads: reads, Unparsable: "Failed to parse",
			}.Format(ctx, env))
		}
		return formats
	})
}

func (p project) ruffChecks() (checks []modules.Check) {
	for _, group := range modules.GroupBy(p.Files, func(dir string) string {
		files, _ := p.ruffSettings(dir)
		return strings.Join(files, "\n")
	}) {
		reads, configured := p.ruffSettings(path.Dir(group.Files[0]))
		checks = append(checks, modules.Linter{
			Tool: p.own(toolmgr.Ruff), Dir: p.Dir, Files: group.Files, Reads: reads,
			Run: func(ctx context.Context, call modules.Call) (modules.Result, error) {
				return ruff(ctx, call, configured)
			},
		}.Check(p.env))
	}
	return checks
}

func ruff(ctx context.Context, call modules.Call, configured bool) (result modules.Result, err error) {
	var report []struct {
		Code, Filename, Message string
		Location                struct{ Row int }
	}
	// A config may say to fix, which would write into the tree.
	err = call.JSON(ctx, &report, slices.Concat(ruffArgs(configured), []string{"--no-fix", "--no-fix-only", "--output-format=json"}, call.Args())...)
	if err == nil && report == nil {
		err = modules.ErrNoReport
	}
	broken := map[string]bool{}
	for _, problem := range report {
		finding := call.Finding(problem.Filename, problem.Location.Row, problem.Code, problem.Message)
		finding.Unfinished = slices.ContainsFunc(strings.Split(unfinishedRules, ","), func(rule string) bool { return strings.HasPrefix(problem.Code, rule) })
		if slices.Contains([]string{"", "invalid-syntax", "E999"}, problem.Code) { // as its versions have it
			if broken[finding.Path] {
				continue // the rest follow from the first
			}
			finding, broken[finding.Path] = modules.SyntaxError(finding.Path, finding.Line, finding.Message), true
			result.Incomplete = finding.Path + " does not parse"
		}
		result.Findings = append(result.Findings, finding)
	}
	return result, err
}
