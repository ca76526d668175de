package python

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"guardrails/internal/feedback"
	"guardrails/internal/modules"
)

// mentions reports whether one of the files has one of the words.
func (p project) mentions(files []string, words ...string) bool {
	return slices.ContainsFunc(files, func(file string) bool {
		text := modules.Text(p.env.Tree, file)
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
	})
}

func (p project) pytestSettings() []string {
	return modules.Above(p.env.Tree, []string{p.Dir}, "pytest.ini", "pytest.toml", "pyproject.toml", "setup.cfg", "tox.ini")
}

// unittestFiles are the tests under names that pytest does not look for, such as tests.py.
func (p project) unittestFiles() []string {
	named, testCase := regexp.MustCompile(`^(test\w*|\w+_tests)\.py$`), regexp.MustCompile(`(?m)^class \w+\(.*TestCase\b(?s:.*)\bdef test`)
	return modules.Keep(p.Files, func(file string) bool {
		return !isTest(file) && named.MatchString(path.Base(file)) && testCase.MatchString(modules.Text(p.env.Tree, file))
	})
}

// discovery reports whether the project has tests, and gives the flags with which pytest finds them.
func (p project) discovery() (flags []string, found bool) {
	if slices.ContainsFunc(p.Files, isTest) || p.mentions(p.pytestSettings(), "python_files") {
		return nil, true
	}
	var names []string
	for _, file := range p.unittestFiles() {
		names = append(names, path.Base(file))
	}
	if names == nil {
		return nil, false
	}
	return []string{"-o", "python_files=" + strings.Join(names, " ")}, true
}

// needsDjangoRunner reports whether the tests run only through manage.py. Under pytest they would all fail, sound or not.
func (s suite) needsDjangoRunner() bool {
	named := func(name string) []string {
		return modules.Keep(s.Files, func(file string) bool { return path.Base(file) == name })
	}
	const variable = "DJANGO_SETTINGS_MODULE"
	return s.mentions(named("manage.py"), variable) && s.env.Tools.Getenv(variable) == "" &&
		!slices.ContainsFunc(s.flags, func(flag string) bool { return strings.HasPrefix(flag, "--ds") }) &&
		!s.mentions(append(s.pytestSettings(), named("conftest.py")...), variable, "--ds", "django.setup", "settings.configure") &&
		s.mentions(append(modules.Keep(s.Files, isTest), s.unittestFiles()...), "django", "rest_framework")
}

// withoutUninstalled drops the failures to import a declared dependency in a project that has no environment. They are no fault of the code.
func (s suite) withoutUninstalled(result modules.Result) modules.Result {
	if s.venv != "" {
		return result
	}
	manifests := modules.Above(s.env.Tree, []string{s.Dir}, "pyproject.toml", "setup.py", "setup.cfg", "Pipfile", "requirements*")
	missing := regexp.MustCompile(`No module named '(\w+)'`)
	result.Findings = slices.DeleteFunc(result.Findings, func(f feedback.Finding) bool {
		match := missing.FindStringSubmatch(f.Message)
		if match == nil || slices.ContainsFunc(s.Files, func(file string) bool { return modules.Within(strings.TrimSuffix(file, ".py")+"/", match[1]) }) {
			return false
		}
		// A distribution's name is mostly that of its module, at times after "py" or "python-".
		declared := regexp.MustCompile(`(?im)(^|["'\s])(py|python-)?` + strings.ReplaceAll(match[1], "_", "[-_]") + `\s*($|["'<>=~!;\[])`)
		if !slices.ContainsFunc(manifests, func(file string) bool { return declared.MatchString(modules.Text(s.env.Tree, file)) }) {
			return false
		}
		result.Incomplete = match[1] + " is not installed; install the project's dependencies, in .venv for instance"
		return true
	})
	return result
}
