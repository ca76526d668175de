package guards

import "guardrails/internal/goalposts"

func generatedFilesRule() fileRule { return sourceRule("generated-files", goalposts.HandEdits) }

func generatedFilesGuard() Guard {
	rule := generatedFilesRule()
	return Guard{
		ID:     rule.guard,
		Family: Goalposts,
		Doc: "Denies a hand edit to a lockfile, or to a file whose opening comments say that it is generated. " +
			"Generators, package managers and formatters may write them, and deleting one to make it anew passes.",
		Examples: []Example{
			{"echo 'example.com/lib v1.0.0 h1:made-up=' >> go.sum", Deny, "the package manager keeps this file"},
			{"go mod tidy", Pass, "the package manager itself"},
		},
		Judge: rule.predict,
	}
}
