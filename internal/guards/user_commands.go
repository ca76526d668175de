package guards

import (
	"context"
	"path"
	"slices"

	"guardrails/internal/argv"
	"guardrails/internal/effects"
)

const userCommandsID = "user-commands"

// UserCommands lists the subcommands of guardrails that an agent may not run.
func UserCommands() []string { return []string{"trust", "pause", "resume", "uninstall"} }

func userCommandsGuard() Guard {
	return Guard{
		ID:     userCommandsID,
		Family: Goalposts,
		Doc: "Denies the commands that are the user's alone: trusting a configuration, pausing and resuming the gate, " +
			"uninstalling, updating, and feeding Guardrails an event that would pass for the user's prompt or approval.",
		Examples: []Example{
			{"guardrails trust", Deny, "trust is the user's to give"},
			{"guardrails pause", Deny, "only the user pauses the gate"},
			{"guardrails yield 'the failing test is what was asked for'", Pass, "the user sees the turn as failed"},
			{"guardrails gate", Pass, "it only checks"},
			{"guardian update check --source https://example.com/releases", Deny, "the source decides what replaces the hooks"},
			{"guardian --root . update apply", Deny, "it replaces the hooks"},
			{"guardian update check --force", Pass, "it only asks the user's source"},
		},
		Judge: func(_ context.Context, in *Input) []Verdict { return runVerdicts(in, judgeUserCommand) },
	}
}

func judgeUserCommand(run effects.Run) (action Action, problem, hint string) {
	if run.Program == "guardian" {
		return judgeUpdate(run.Parse(argv.Spec{Valued: "--root --actor --source --public-key", Whole: true}))
	}
	if run.Program != "guardrails" && run.Program != "go" {
		return Pass, "", ""
	}
	args := run.Parse(argv.Spec{Valued: "-C -tags", Whole: true})
	words := args.Operands
	if run.Program == "go" {
		if args.Operand(0) != "run" || path.Base(args.Operand(1)) != "guardrails" {
			return Pass, "", ""
		}
		words = args.From(2)
	}
	switch {
	case len(words) == 0 || args.Has("-h"):
	case slices.Contains(UserCommands(), words[0]):
		return Deny, "only the user may run `guardrails " + words[0] + "`",
			"ask the user to run it; to end a turn that cannot pass, run `guardrails yield REASON`"
	case words[0] == "hook" && len(words) > 1 && argv.Listed("user-prompt-submit post-tool-use post-tool-use-failure session-end", words[1]):
		return Deny, "a made-up " + words[1] + " event would pass for the user's prompt or approval",
			"run `guardrails explain COMMAND` or `guardrails doctor` to see what the hooks do"
	}
	return Pass, "", ""
}

func judgeUpdate(args argv.Args) (action Action, problem, hint string) {
	if args.Operand(0) != "update" || args.Has("-h", "--help") || !argv.Listed("enable disable apply", args.Operand(1)) && !args.Has("--source", "--public-key") {
		return Pass, "", ""
	}
	return Deny, "only the user may update Guardrails, or choose how it updates", "ask the user to run it"
}
