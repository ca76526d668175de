// Package shell is the module for shell scripts: shfmt's printer as the fix, and a syntax check and shellcheck.
package shell

import (
	"bytes"
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"guardrails/internal/config"
	"guardrails/internal/feedback"
	"guardrails/internal/modules"
	"guardrails/internal/toolmgr"
	"guardrails/internal/tree"
)

const name = "shell"

// Module implements modules.Module.
type Module struct{}

// Name is the module's key in the config.
func (Module) Name() string { return name }

// Enabled reports whether the config leaves shell scripts on.
func (Module) Enabled(cfg config.Config) bool { return cfg.Languages[name].Enabled }

// Match accepts scripts by their extension, or without one by their shebang. That of another shell rules a file out, as does being a template.
func (Module) Match(t tree.Tree, file string) bool {
	if !modules.HasExtension(file, "", ".sh", ".bash", ".ksh", ".bats") {
		return false
	}
	program := modules.Interpreter(t.Head(file))
	isScript := slices.Contains([]string{"sh", "bash", "dash", "ash", "ksh", "mksh", "bats"}, program) || program == "" && path.Ext(file) != ""
	return isScript && !isTemplate(file, modules.Text(t, file))
}

// Tools lists what the module runs.
func (Module) Tools() []toolmgr.Tool { return []toolmgr.Tool{toolmgr.Shellcheck} }

// Needs lists shellcheck, unless linting is off.
func (m Module) Needs(env modules.Env, _ []string) []toolmgr.Tool {
	if !env.Config.Languages[name].Lint {
		return nil
	}
	return m.Tools()
}

// Standards tells the model what is asked of it.
func (Module) Standards(cfg config.Config) string {
	if !cfg.Languages[name].Lint {
		return "Shell: each edit must parse."
	}
	return "Shell: each edit is checked with shellcheck (quote expansions, check cd)."
}

// Check plans the syntax check and shellcheck.
func (Module) Check(_ context.Context, env modules.Env, files []string) []modules.Check {
	checks := []modules.Check{modules.BuiltIn("shell syntax", files, func(ctx context.Context, _ tree.Tree, file string, content []byte) []feedback.Finding {
		return syntaxErrors(ctx, env, file, content)
	})}
	if env.Config.Languages[name].Lint {
		checks = append(checks, shellcheck(env, files))
	}
	return checks
}

// Gate plans the same checks as an edit.
func (m Module) Gate(ctx context.Context, env modules.Env, in modules.GateInput) (modules.GateResult, error) {
	if files := env.Matching(m, in.Files); len(files) > 0 {
		return modules.GateResult{Checks: m.Check(ctx, env, files)}, nil
	}
	return modules.GateResult{}, nil
}

// parse takes sh for bash, as most systems' sh accepts more than POSIX. What is not portable is for shellcheck to say.
func parse(file string, content []byte) (*syntax.File, error) {
	variant := syntax.LangBash
	if path.Ext(file) == ".bats" || modules.Interpreter(content) == "bats" {
		variant = syntax.LangBats
	}
	return syntax.NewParser(syntax.KeepComments(true), syntax.Variant(variant)).Parse(bytes.NewReader(content), "")
}

func syntaxErrors(ctx context.Context, env modules.Env, file string, content []byte) []feedback.Finding {
	_, err := parse(file, content)
	if err == nil || strings.HasSuffix(modules.Interpreter(content), "ksh") || path.Ext(file) == ".ksh" { // only shellcheck knows its grammar
		return nil
	}
	// The parser is stricter than bash, which leaves the insides of expansions until they are run.
	if bash, missing := env.Tools.Find(toolmgr.Tool{Name: "bash"}); missing == nil {
		out, failure := env.Tools.Run(ctx, toolmgr.Command{Path: bash, Args: []string{"-O", "extglob", "-n"}, Stdin: content})
		if failure == nil && out.ExitCode == 0 && len(out.Stderr) == 0 {
			return nil
		}
	}
	var at syntax.Pos
	if parsing, is := errors.AsType[syntax.ParseError](err); is {
		at = parsing.Pos
	} else if dialect, is := errors.AsType[syntax.LangError](err); is {
		at = dialect.Pos
	}
	return []feedback.Finding{modules.SyntaxError(file, int(at.Line()), strings.TrimPrefix(err.Error(), at.String()+": "))}
}
