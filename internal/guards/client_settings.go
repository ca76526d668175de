package guards

import (
	"context"
	"slices"
	"strings"

	"guardrails/internal/argv"
	"guardrails/internal/effects"
	"guardrails/internal/goalposts"
	"guardrails/internal/settings"
)

func clientSettingsRule() fileRule {
	return protectionRule("client-settings", goalposts.ClientSettings)
}

func clientSettingsGuard() Guard {
	rule := clientSettingsRule()
	return Guard{
		ID:     rule.guard,
		Family: Goalposts,
		Doc: "Asks before a change to the hooks, plugins, permissions, sandbox or environment in the settings of Claude Code or " +
			"Codex, and before starting an agent without its hooks. Denies turning Guardrails off. Other settings are free.",
		Examples: []Example{
			{`echo '{"disableAllHooks": true}' > .claude/settings.local.json`, Deny, "no guard would run again"},
			{"claude plugin disable guardrails", Deny, "the same, through the client"},
			{`echo '{"permissions": {"allow": ["Bash"]}}' > .claude/settings.local.json`, Ask, "permissions are the user's to give"},
			{`echo '{"model": "opus"}' > .claude/settings.local.json`, Pass, "no hook or permission changes"},
		},
		Judge: func(ctx context.Context, in *Input) []Verdict {
			return append(rule.predict(ctx, in), runVerdicts(in, judgeClientCommand)...)
		},
	}
}

func judgeClientCommand(run effects.Run) (action Action, problem, hint string) {
	if !argv.Listed("claude claude-code codex", run.Program) {
		return Pass, "", ""
	}
	hint = "tell the user if a guard is in the way"
	args := run.Parse(argv.Spec{Valued: "-s --scope --settings --disable"})
	managing := argv.Listed("plugin plugins", args.Operand(0))
	namesUs := slices.ContainsFunc(args.Operands, settings.IsOurPlugin) || args.Has("-a", "--all")
	_, hooksOff := settings.TurnsHooksOff([]byte(args.Value("--settings")))
	switch {
	case managing && namesUs && (argv.Listed("disable uninstall remove rm", args.Operand(1)) || argv.Listed("remove rm", args.Operand(2))):
		return Deny, "turns Guardrails off", hint
	case args.Operand(0) == "features" && args.Operand(1) == "disable" && argv.Listed("hooks codex_hooks", args.Operand(2)):
		return Deny, "turns all hooks off", hint
	case managing && args.Operand(1) == "marketplace" && argv.Listed("remove rm", args.Operand(2)):
		return Ask, "uninstalls every plugin of a marketplace, and their hooks", hint
	case args.Operand(0) == "config" && argv.Listed("set add remove rm", args.Operand(1)) &&
		argv.Listed("hooks disableAllHooks enabledPlugins permissions allowedTools env", strings.Split(args.Operand(2), ".")[0]):
		return Ask, "changes the client's hook and permission settings", hint
	case hooksOff || args.Has("--bare", "--safe-mode") || argv.Listed("hooks codex_hooks", args.Value("--disable")):
		return Ask, "starts an agent that no hook guards", "start it with its hooks on"
	}
	return Pass, "", ""
}
