package guards

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"guardrails/internal/argv"
	"guardrails/internal/config"
	"guardrails/internal/effects"
)

func commandRules() Guard {
	return Guard{
		ID: "command-rules", Family: Damage,
		Doc: "Applies the user's own rules under `commands` in the config. A rule matches the parsed program and its arguments, " +
			"in any order and behind any wrapper, and never text that only mentions them. The examples assume the rule " +
			"`{program: make, args: [\"deploy*\"], action: deny}`.",
		Examples: []Example{
			{"sudo sh -c 'make -j4 deploy-prod'", Deny, "the rule matches"},
			{"echo make deploy", Pass, "only text"},
		},
		Judge: func(_ context.Context, in *Input) []Verdict {
			var verdicts []Verdict
			for _, rule := range in.Config.Commands {
				if !slices.ContainsFunc(in.Effects.Runs, func(run effects.Run) bool { return ruleMatches(rule, run) }) {
					continue
				}
				verdict := Verdict{
					Action: Ask,
					Reason: strings.Join(append([]string{rule.Program}, rule.Args...), " ") + ": " + cmp.Or(rule.Reason, "a rule in the Guardrails config covers this command"),
				}
				if rule.Action == config.Deny {
					verdict.Action = Deny
				}
				verdicts = append(verdicts, verdict)
			}
			return verdicts
		},
	}
}

func ruleMatches(rule config.CommandRule, run effects.Run) bool {
	if !wildcard(strings.ToLower(path.Base(rule.Program)), run.Program) {
		return false
	}
	// -f also matches in -rf, and --env in --env=prod.
	words := slices.Clone(run.Args)
	for _, option := range run.Parse(argv.Spec{}).Options {
		words = append(words, option.Name, option.Value)
	}
	return !slices.ContainsFunc(rule.Args, func(pattern string) bool {
		return !slices.ContainsFunc(words, func(word string) bool { return wildcard(pattern, word) })
	})
}
