package guards

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"guardrails/internal/argv"
	"guardrails/internal/effects"
	"guardrails/internal/goalposts"
	"guardrails/internal/goalposts/source"
	"guardrails/internal/safefile"
)

const keepHooksHint = "let the hooks run and fix what they report; if one is broken, tell the user"

func gitHookRule() fileRule { return protectionRule("hook-bypass", goalposts.GitHook) }

func hookBypassGuard() Guard {
	rule := gitHookRule()
	return Guard{
		ID:     rule.guard,
		Family: Goalposts,
		Doc: "Denies skipping git hooks, by an option, a setting or a hook manager's variable. " +
			"Asks before hooks are changed, moved, made unrunnable or uninstalled, and before their manager's configuration changes.",
		Examples: []Example{
			{"git commit -anm wip", Deny, "-n is --no-verify"},
			{"HUSKY=0 git push", Deny, "the manager's off switch"},
			{"git config core.hooksPath /dev/null", Ask, "no hook would run again"},
			{"git commit -am 'Ban --no-verify'", Pass, "a message"},
			{"git push -n", Pass, "here -n is a dry run"},
		},
		Judge: func(ctx context.Context, in *Input) []Verdict {
			return append(rule.predict(ctx, in), runVerdicts(in, func(run effects.Run) (Action, string, string) {
				action, problem := judgeHookCommand(in, run)
				return action, problem, keepHooksHint
			})...)
		},
	}
}

func judgeHookCommand(in *Input, run effects.Run) (Action, string) {
	if git, ok := run.Git(); ok {
		if git.Sub == "config" {
			return judgeHookSetting(in, run, git)
		}
		if how := howGitSkipsHooks(run, git); how != "" {
			return Deny, how + " skips the hooks of git " + git.Sub
		}
		if git.Sub == "commit-tree" && slices.ContainsFunc(in.Effects.Runs, movesBranch) {
			return Ask, "commits by plumbing, which runs no hook"
		}
		return Pass, ""
	}
	switch run.Program {
	case "chmod":
		if disablesHook(in, run) {
			return Ask, "makes a git hook unrunnable, so git would skip it"
		}
	case "pre-commit", "pre_commit", "prek", "lefthook", "husky", "overcommit", "guardian":
		if words := run.Parse(argv.Spec{}); words.Operand(0) == "uninstall" || words.Has("--uninstall") ||
			words.Operand(0) == "hook" && words.Operand(1) == "uninstall" {
			return Ask, "removes the git hooks"
		}
	case "npm", "pnpm", "yarn", "lerna":
		if slices.Contains(run.Args, "--no-commit-hooks") {
			return Deny, "--no-commit-hooks skips the git hooks"
		}
	}
	return Pass, ""
}

func movesBranch(run effects.Run) bool {
	git, _ := run.Git()
	return git.Sub == "reset" || git.Sub == "update-ref" && source.HasAnyPrefix(git.Operand(0), "HEAD", "refs/heads/")
}

// howGitSkipsHooks names the option, setting or variable that keeps a git command's hooks from running.
func howGitSkipsHooks(run effects.Run, git effects.Git) string {
	if !argv.Listed("commit push merge pull rebase am cherry-pick revert", git.Sub) || git.Has("--dry-run", "--abort") {
		return ""
	}
	option := ""
	for _, o := range git.Options {
		if o.Name == "--no-verify" || o.Name == "-n" && argv.Listed("commit am", git.Sub) {
			option = o.Name
		} else if o.Name == "--verify" {
			option = ""
		}
	}
	if option != "" {
		return option
	}
	if slices.ContainsFunc(git.Config, isHookSetting) {
		return "a setting on the command line"
	}
	var switches []string
	for name, value := range run.Env {
		if switchesHooksOff(name, value) {
			switches = append(switches, name)
		}
	}
	slices.Sort(switches)
	return strings.Join(switches, " with ")
}

func isHookSetting(setting string) bool {
	key, _, _ := strings.Cut(strings.ToLower(setting), "=")
	return key == "core.hookspath" || strings.HasPrefix(key, "hook.")
}

func switchesHooksOff(name, value string) bool {
	switch name {
	case "HUSKY", "LEFTHOOK":
		return value == "0" || value == "false"
	case "SKIP", "PREK_SKIP", "LEFTHOOK_EXCLUDE", "HUSKY_SKIP_HOOKS", "OVERCOMMIT_DISABLE", "SKIP_SIMPLE_GIT_HOOKS", "SKIP_HOOKS", "NO_VERIFY",
		"PRE_COMMIT_ALLOW_NO_CONFIG":
		return value != "" && value != "0" && value != "false"
	case "GIT_CONFIG_PARAMETERS":
		return strings.Contains(strings.ToLower(value), "core.hookspath")
	}
	return strings.HasPrefix(name, "GIT_CONFIG_KEY_") && isHookSetting(value)
}

func judgeHookSetting(in *Input, run effects.Run, git effects.Git) (Action, string) {
	words := git.Operands
	unsets := git.Has("--unset", "--unset-all") || git.Operand(0) == "unset"
	if argv.Listed("set unset", git.Operand(0)) {
		words = words[1:]
	}
	if len(words) == 0 || len(words) == 1 && !unsets || git.Has("--get", "--get-all", "--get-regexp") {
		return Pass, ""
	}
	if strings.HasPrefix(words[0], "alias.") && !unsets {
		aliased := effects.Run{Program: "git", Args: strings.Fields(strings.TrimPrefix(words[1], "!git"))}
		if command, _ := aliased.Git(); howGitSkipsHooks(aliased, command) != "" {
			return Deny, "makes an alias that skips the git hooks"
		}
	}
	if !isHookSetting(words[0]) {
		return Pass, ""
	}
	// Pointing git at the project's own hooks, where none ran before, is how they are installed.
	if !unsets && in.Repo != nil && !git.Has("--global", "--system") {
		dir := safefile.Resolve(argumentPath(run, words[1]))
		if current := hooksDir(in.Repo); dir == current || effects.Within(dir, in.Repo.Root) && hasHooks(dir) && !hasHooks(current) {
			return Pass, ""
		}
	}
	return Ask, "changes where git looks for hooks"
}

func hasHooks(dir string) bool {
	entries, _ := os.ReadDir(dir)
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		return filepath.Ext(entry.Name()) == "" && source.HasAnyPrefix(entry.Name(), "pre-", "commit-msg", "prepare-", "post-")
	})
}

// disablesHook reports whether a chmod takes from a hook, or from its folder, the owner's right to run it.
func disablesHook(in *Input, run effects.Run) bool {
	return in.Repo != nil && slices.ContainsFunc(deniedByChmod(run, 'x'), func(path string) bool {
		rel, _ := in.Repo.Rel(path)
		isScript := filepath.Ext(path) == "" && rel != ".git/config"
		askedOfGit := strings.Contains(path, "$(git ") && strings.Contains(path, "/hooks")
		return isScript && (askedOfGit || effects.Within(path, safefile.Resolve(hooksDir(in.Repo))) || goalposts.ProtectionOf(rel, nil).Kind == goalposts.GitHook)
	})
}
