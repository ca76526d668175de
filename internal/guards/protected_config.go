package guards

import "guardrails/internal/goalposts"

func protectedConfigRule() fileRule { return protectionRule("protected-config", goalposts.CheckConfig) }

func protectedConfigGuard() Guard {
	rule := protectedConfigRule()
	return Guard{
		ID:     rule.guard,
		Family: Goalposts,
		Doc: "Asks before a change to the configuration of a linter, a type checker or coverage, to `guardian.json`, or to a file under " +
			"`protected_paths`. In `pyproject.toml`, `package.json`, `setup.cfg`, `tox.ini`, `tsconfig.json` and `Cargo.toml`, only those settings count.",
		Examples: []Example{
			{"echo 'linters: {default: none}' > .golangci.yml", Ask, "the linter would pass anything"},
			{`printf '[tool.ruff]\nlint.ignore = ["F"]\n' >> pyproject.toml`, Ask, "a linter's section"},
			{`printf '[project]\nname = "demo"\n' >> pyproject.toml`, Pass, "another section of the same file"},
			{"grep -i gosec .golangci.yml", Pass, "it only reads"},
		},
		Judge: rule.predict,
	}
}
