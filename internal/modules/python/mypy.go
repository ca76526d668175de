package python

import (
	"context"
	"hash/crc32"
	"io"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"guardrails/internal/goalposts/keys"
	"guardrails/internal/modules"
	"guardrails/internal/safefile"
	"guardrails/internal/toolmgr"
	"guardrails/internal/tree"
)

// mypyConfig finds the nearest file that configures mypy, and its global settings.
func (p project) mypyConfig() (file string, settings keys.Values) {
	for _, file := range modules.Above(p.env.Tree, []string{p.Dir}, "mypy.ini", ".mypy.ini", "pyproject.toml", "setup.cfg") {
		section := "mypy"
		if path.Base(file) == "pyproject.toml" {
			section = "tool.mypy"
		}
		if !strings.Contains(modules.Text(p.env.Tree, file), "["+section) {
			continue
		}
		settings = keys.Values{}
		for key, value := range p.settings(file).Under(section) {
			settings[strings.TrimPrefix(key, section+".")] = value
		}
		return file, settings
	}
	return "", nil
}

// mypyListsFiles reports whether the config says what is checked. mypy then runs on that, as it does for the user.
func (p project) mypyListsFiles() bool {
	_, settings := p.mypyConfig()
	return settings["files"]+settings["packages"]+settings["modules"] != ""
}

// typed keeps the files that mypy should see: with no config, and among tests, only those that have annotations.
func (p project) typed(files []string) []string {
	if files = modules.Keep(files, isSource); len(files) == 0 || p.mypyListsFiles() {
		return files
	}
	config, settings := p.mypyConfig()
	annotation := regexp.MustCompile(`(?m)\) *-> *[\w"']|^\s*(async )?def \w+\([^)]*\w: *[\w"']|^\s*[\w.]+: *[\w.]+(\[.*\])?( \| .+)? = `)
	excluded := exclusions(settings["exclude"])
	return modules.Keep(files, func(file string) bool {
		below := strings.TrimPrefix(file, path.Dir(config)+"/")
		if slices.ContainsFunc(excluded, func(pattern *regexp.Regexp) bool { return pattern.MatchString(below) }) {
			return false
		}
		return config != "" && !inTests(file) || !p.env.Tree.Has(file) || annotation.MatchString(modules.Text(p.env.Tree, file))
	})
}

// exclusions reads mypy's exclude, which it does not apply to files that it is given by name.
func exclusions(setting string) (patterns []*regexp.Regexp) {
	setting = strings.NewReplacer("(?x)", "", `\\`, `\`).Replace(setting)
	if strings.HasPrefix(setting, `["`) {
		setting = strings.Trim(setting, "[]")
	}
	for text := range strings.SplitSeq(setting, `","`) {
		text = strings.Trim(text, `"`)
		if pattern, err := regexp.Compile(text); err == nil && text != "" {
			patterns = append(patterns, pattern)
		}
	}
	return patterns
}

func (p project) mypyChecks(files []string) []modules.Check {
	if files = p.typed(files); !slices.ContainsFunc(files, p.env.Tree.Has) {
		return nil
	}
	config, _ := p.mypyConfig()
	linter := modules.Linter{Tool: p.own(toolmgr.Mypy), Dir: p.Dir, Files: files}
	args := []string{"--no-pretty", "--no-color-output", "--no-error-summary", "--show-error-codes", "--hide-error-context"}
	if config != "" {
		linter.Dir, linter.Reads, args = path.Dir(config), []string{config}, append(args, "--config-file="+path.Base(config))
	} else {
		// Code that was never checked has many variables whose type only an annotation could tell.
		args = append(args, "--config-file=", "--disable-error-code=var-annotated", "--disable-error-code=no-redef")
	}
	if config == "" || p.venv == "" {
		args = append(args, "--ignore-missing-imports")
	}
	if config != "" && p.venv == "" { // a library that is not installed is of type Any, which a strict config would blame on the code
		args = append(args, "--allow-subclassing-any", "--allow-untyped-decorators", "--no-warn-return-any", "--no-warn-unused-ignores",
			"--disable-error-code=no-any-unimported")
	}
	if p.venv != "" {
		args = append(args, "--python-executable="+filepath.Join(p.venv, "bin", "python"))
	}
	args = append(args, "--cache-dir="+filepath.Join(p.env.Cache, "mypy", linter.Dir))
	linter.Inputs = func(t tree.Tree, key io.Writer) bool {
		modules.KeyStamp(key, sitePackages(p.venv))
		return modules.KeyFolder(t, key, ".", files, ".py", ".pyi")
	}
	whole := p.mypyListsFiles()
	linter.Run = func(ctx context.Context, call modules.Call) (modules.Result, error) {
		shadows, cleanup, err := shadowFresh(call)
		if err != nil {
			return modules.Result{}, err
		}
		defer cleanup()
		args := slices.Concat(args, shadows)
		if whole {
			return mypy(ctx, call, args, nil)
		}
		return mypy(ctx, call, append(args, "--follow-imports=silent"), call.Args())
	}
	check := linter.Check(p.env)
	if whole { // so that it runs once for all the projects below that config
		check.Scope = []string{config}
	}
	return []modules.Check{check}
}

// shadowFresh gives mypy copies of the files that were just saved, each with a time that follows from its content.
// Its cache goes by size and whole seconds, so it would miss a second edit, or take a baseline for today's code.
func shadowFresh(call modules.Call) (args []string, cleanup func(), err error) {
	dir, err := os.MkdirTemp("", "guardrails-mypy-")
	if err != nil {
		return nil, nil, err
	}
	for i, file := range call.Files {
		if info, err := os.Stat(call.Tree.Abs(file)); err != nil || time.Since(info.ModTime()) > 2*time.Second {
			continue
		}
		content, copied := []byte(modules.Text(call.Tree, file)), filepath.Join(dir, strconv.Itoa(i)+path.Ext(file))
		if os.WriteFile(copied, content, safefile.PrivateFile) == nil && os.Chtimes(copied, time.Time{}, time.Unix(int64(crc32.ChecksumIEEE(content)>>2), 0)) == nil {
			args = append(args, "--shadow-file", call.Arg(file), copied)
		}
	}
	return args, func() { _ = os.RemoveAll(dir) }, nil
}

// mypy reads the text output, since the JSON one is new, and leaves out what stops a run.
func mypy(ctx context.Context, call modules.Call, args, files []string) (result modules.Result, err error) {
	call.Vars = []string{"PYTHONDONTWRITEBYTECODE=1"} // for the project's own plugins
	out, err := call.Run(ctx, slices.Concat(args, files)...)
	if err != nil {
		return result, err
	}
	if half := len(files) / 2; out.ExitCode == 2 && half > 0 && strings.Contains(string(out.Stdout), "Duplicate module") {
		result, err = mypy(ctx, call, args, files[:half])
		if err != nil {
			return result, err
		}
		rest, err := mypy(ctx, call, args, files[half:])
		return modules.Result{Findings: append(result.Findings, rest.Findings...), Incomplete: result.Incomplete + rest.Incomplete}, err
	}
	line := regexp.MustCompile(`(?m)^(.+?\.pyi?):(\d+)(?::\d+)*: (error|note): (.*?)(?:  \[([\w-]+)\])?$`)
	problems := line.FindAllStringSubmatch(string(out.Stdout), -1)
	for _, problem := range problems {
		number, _ := strconv.Atoi(problem[2])
		// Its cache repeats the errors of a module that has moved with the path from before.
		if at := slices.IndexFunc(files, func(file string) bool { return path.Base(file) == path.Base(problem[1]) }); at >= 0 && !slices.Contains(files, problem[1]) {
			problem[1] = files[at]
		}
		switch finding := call.Finding(problem[1], number, problem[5], problem[4]); {
		case finding.Rule == "syntax":
			result.Incomplete = finding.Path + " does not parse"
		case problem[3] == "error" && finding.Rule != "name-defined": // ruff has said that
			result.Findings = append(result.Findings, finding)
		}
	}
	// A clean run may still remark on the config, or name the reports that it asks for.
	unexplained := regexp.MustCompile(`(?m)^(.*: (note|warning): |Generated ).*\n`).ReplaceAll(out.Stdout, nil)
	if out.ExitCode > 1 && result.Incomplete == "" || len(problems) == 0 && (out.ExitCode != 0 || len(unexplained) > 0) {
		return result, modules.Unreadable(out)
	}
	return result, nil
}
