package goalposts

import (
	"maps"
	"slices"
	"strings"

	"guardrails/internal/goalposts/keys"
	"guardrails/internal/goalposts/source"
)

func claudePart(content []byte) keys.Values {
	return keys.JSON(content).Under("hooks", "disableAllHooks", "enabledPlugins", "extraKnownMarketplaces", "permissions",
		"sandbox", "env", "allowManaged*", "skipDangerousModePermissionPrompt")
}

func codexPart(content []byte) keys.Values {
	return keys.Tables(content).Under("hooks", "features.hooks", "features.codex_hooks", "approval_policy", "sandbox*",
		"projects", "permissions", "default_permissions")
}

func gitPart(content []byte) keys.Values {
	return keys.Tables([]byte(strings.ToLower(string(content)))).Under("core.hookspath", "hook*")
}

func cargoPart(content []byte) keys.Values {
	return keys.Tables(content).Under("lints", "workspace.lints")
}

func pyprojectPart(content []byte) keys.Values {
	all := keys.Tables(content)
	return withTestSelection(all.Under("tool.pytest"), all.Under("tool.ruff", "tool.mypy", "tool.pylint", "tool.pyright",
		"tool.basedpyright", "tool.ty", "tool.pyrefly", "tool.flake8", "tool.bandit", "tool.coverage"))
}

func iniPart(content []byte) keys.Values {
	all := keys.Tables(content)
	return withTestSelection(all.Under("pytest", "tool.pytest"), all.Under("flake8", "mypy*", "pylint*", "pycodestyle", "coverage"))
}

// withTestSelection adds those of pytest's options that leave tests out or set the coverage floor.
func withTestSelection(pytest, values keys.Values) keys.Values {
	for key, value := range pytest.Under("tool.pytest.ini_options.addopts", "tool.pytest.addopts", "pytest.addopts") {
		for _, option := range []string{"--ignore", "--deselect", "--cov-fail-under", "--no-cov", "--collect-only", "-k"} {
			for _, rest := range strings.Split(value, option)[1:] {
				argument, _, _ := strings.Cut(rest, "-")
				values[key] += option + strings.Trim(argument, `",]`)
			}
		}
	}
	return values
}

// cannotFail stands for the text of a script that passes whatever the code is.
const cannotFail = "cannot fail"

func packagePart(content []byte) keys.Values {
	all := keys.JSON(content)
	values := all.Under("eslintConfig", "eslintIgnore", "xo", "stylelint", "nyc", "c8", "husky", "lint-staged", "simple-git-hooks",
		"jest.coverageThreshold", "jest.coveragePathIgnorePatterns", "jest.testPathIgnorePatterns")
	for key, script := range all.Under("scripts.test", "scripts.lint", "scripts.typecheck") {
		script = strings.Trim(script, `"`)
		idle := strings.HasPrefix(script, "echo") && !strings.Contains(script, `\u0026`)
		if idle || slices.Contains([]string{"", ":", "true"}, script) || source.ContainsAny(source.Squash(script), "||true", "exit0") {
			values[key] = cannotFail
		}
	}
	return values
}

func runnerPart(content []byte) keys.Values {
	names := []string{"coverageThreshold", "thresholds", "coveragePathIgnorePatterns", "testPathIgnorePatterns"}
	values := keys.Script(content, names...)
	maps.Copy(values, keys.JSON(content).Under(names...))
	return values
}

// tsconfigPart keeps the strictness that is switched off, so that switching more on is no change.
func tsconfigPart(content []byte) keys.Values {
	values := keys.JSON(content).Under("compilerOptions.strict*", "compilerOptions.noImplicit*", "compilerOptions.noUnchecked*")
	maps.DeleteFunc(values, func(_, value string) bool { return value != "false" })
	return values
}
