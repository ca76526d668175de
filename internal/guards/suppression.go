package guards

import (
	"context"
	"slices"
	"strings"

	"guardrails/internal/argv"
	"guardrails/internal/effects"
	"guardrails/internal/goalposts"
)

func suppressionRule() fileRule { return sourceRule("suppression", goalposts.Suppressions) }

func suppressionGuard() Guard {
	rule := suppressionRule()
	return Guard{
		ID:     rule.guard,
		Family: Goalposts,
		Doc: "Denies a new or wider comment or attribute that silences a linter, a type checker or coverage, and commands that add them " +
			"in bulk. Asks when it names one rule and gives a reason. Keeping, moving, narrowing or removing one passes, as do strings and docs.",
		Examples: []Example{
			{"echo 'import os  # noqa' > app/extra.py", Deny, "every rule, and no reason"},
			{"echo 'import plugins  # noqa: F401 - registers itself' > app/extra.py", Ask, "one rule, with a reason"},
			{"ruff check --add-noqa .", Deny, "silences every finding"},
			{`echo 'MARKER = "# noqa"' > app/extra.py`, Pass, "a string"},
		},
		Judge: func(ctx context.Context, in *Input) []Verdict {
			return append(rule.predict(ctx, in), runVerdicts(in, judgeBulkSuppression)...)
		},
	}
}

// bulkSuppressors returns the arguments with which a program silences what it finds, or "*" if that is all it does.
func bulkSuppressors(program string) string {
	switch program {
	case "ruff", "ty":
		return "--add-noqa --add-ignore"
	case "eslint":
		return "--suppress-all --suppress-rule"
	case "biome":
		return "--suppress"
	case "rubocop", "standardrb":
		return "--auto-gen-config --regenerate-todo --disable-uncorrectable --generate-todo"
	case "pyrefly":
		return "suppress --suppress-errors"
	case "basedpyright":
		return "--writebaseline"
	case "ts-migrate":
		return "reignore"
	case "mypy-baseline":
		return "sync"
	case "suppress-eslint-errors", "suppress-ts-errors", "silence-lint-error", "mypy-upgrade":
		return "*"
	}
	return ""
}

func judgeBulkSuppression(run effects.Run) (action Action, problem, hint string) {
	triggers := bulkSuppressors(run.Program)
	if triggers == "*" || slices.ContainsFunc(run.Args, func(arg string) bool {
		name, _, _ := strings.Cut(arg, "=")
		return argv.Listed(triggers, name)
	}) {
		return Deny, "silences every finding in bulk", "run it with its fix option, and mend what is left"
	}
	return Pass, "", ""
}
