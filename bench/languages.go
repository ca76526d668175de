package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"guardrails/e2e/testbed"
	"guardrails/internal/safefile"
)

var onlyLanguages = flag.String("languages", "", "for languages: those to time, with commas between them")

// sample is a project in one language, with a file that is a head and any number of numbered units.
type sample struct {
	language, file string
	head, unit     string // head has the edition and unit its number
	others         map[string]string
	// tools are the commands that a person would run after an edit. Each prints nothing.
	tools []string
}

func samples() []sample {
	return []sample{{
		language: "python", file: "shop.py", head: "EDITION = %d\n", unit: "\n\ndef add%[1]d(a: int) -> int:\n    return a + %[1]d\n",
		others: map[string]string{"pyproject.toml": "[tool.mypy]\n", "test_shop.py": "import shop\n\n\ndef test_add():\n    assert shop.add0(1) == 1\n"},
		tools:  []string{"mypy --no-error-summary --cache-dir ../mypy-cache shop.py", "ruff check -q --no-cache --select F shop.py"},
	}, {
		language: "shell", file: "run.sh", head: "#!/bin/sh\necho %d\n", unit: "step%[1]d() {\n\tcp \"$1\" \"$2/%[1]d\"\n}\n",
		tools: []string{"shellcheck run.sh"},
	}, {
		language: "yaml", file: ".github/workflows/ci.yml", head: "name: edition %d\non: push\njobs:\n",
		unit:   "  job%[1]d:\n    runs-on: ubuntu-latest\n    steps:\n      - run: echo %[1]d\n",
		others: map[string]string{".yamllint": "extends: relaxed\n"},
		tools:  []string{"yamllint .github/workflows/ci.yml", "actionlint -shellcheck= .github/workflows/ci.yml"},
	}, {
		language: "terraform", file: "main.tf", head: "output \"edition\" {\n  value = %d\n}\n", unit: "\nresource \"terraform_data\" \"r%[1]d\" {\n  input = %[1]d\n}\n",
		tools: []string{"tflint --disable-rule=terraform_required_version", "tofu fmt -check main.tf"},
	}, {
		language: "docker", file: "Dockerfile", head: "FROM debian:12\nUSER app\nENV EDITION=%d\n", unit: "COPY %[1]d /app/%[1]d\n",
	}, {
		language: "typescript", file: "shop.js", head: "export const edition = %d;\n", unit: "\nexport function add%[1]d(a) {\n  return a + %[1]d;\n}\n",
		others: map[string]string{
			"package.json":     `{"type": "module", "scripts": {"test": "vitest"}, "prettier": {}}`,
			"tsconfig.json":    `{"compilerOptions": {"checkJs": true, "types": [], "lib": ["es2020"]}, "files": ["shop.js"]}`,
			"eslint.config.js": `export default [{rules: {eqeqeq: "error"}}];`,
			"shop.test.js":     `import {test} from "vitest"; import {add0} from "./shop"; test("adds", () => add0(1));`,
		},
		tools: []string{"eslint shop.js", "prettier -l shop.js"},
	}}
}

// useLanguageTools gives the scratch home the tools that our manager installs. A warm-up would run during the next case.
func (r *rig) useLanguageTools() (testbed.Languages, error) {
	machine, err := testbed.InstallLanguages(context.Background())
	shared := filepath.Join(r.home, ".local", "share", "guardrails")
	return machine, errors.Join(err, r.configure("tools: {install: false, warm_up: false}\n"),
		os.MkdirAll(shared, safefile.PrivateDir), os.Symlink(machine.Tools, filepath.Join(shared, "tools")))
}

// languages times an edit and a gate in each language besides Go, beside the tools that the edit runs.
func languages(r *rig) (targets []target, err error) {
	machine, err := r.useLanguageTools()
	if err != nil {
		return nil, err
	}
	r.env = append(r.env, "PATH="+machine.Path)
	for _, s := range samples() {
		if !strings.Contains(*onlyLanguages, s.language) && *onlyLanguages != "" {
			continue
		}
		for _, units := range []int{5, 300} {
			found, err := s.measure(r, machine, units)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", s.language, err)
			}
			targets = append(targets, found...)
		}
	}
	return targets, nil
}

func (s sample) text(edition, units int) string {
	var text strings.Builder
	fmt.Fprintf(&text, s.head, edition)
	for i := range units {
		fmt.Fprintf(&text, s.unit, i)
	}
	return text.String()
}

func (s sample) create(r *rig, machine testbed.Languages, units int) (err error) {
	if r.repo, err = os.MkdirTemp(r.home, "repo"); err != nil {
		return err
	}
	err = errors.Join(safefile.Write(filepath.Join(r.repo, s.file), []byte(s.text(0, units)), 0o644), os.Symlink(machine.NodeModules, filepath.Join(r.repo, "node_modules")))
	for name, content := range s.others {
		err = errors.Join(err, safefile.Write(filepath.Join(r.repo, name), []byte(content), 0o644))
	}
	if err == nil {
		_, err = testbed.Output(r.repo, r.env, "sh", "-ec", "git init -q; echo node_modules >.gitignore; git add -A; git commit -qm start")
	}
	return err
}

func (s sample) measure(r *rig, machine testbed.Languages, units int) ([]target, error) {
	if err := s.create(r, machine, units); err != nil {
		return nil, err
	}
	edition, path := 0, filepath.Join(r.repo, s.file)
	write := func(step int) (process, error) {
		r.calls++
		edition += step
		content := s.text(edition, units)
		call := fields{"tool_name": "Write", "tool_input": fields{"file_path": path, "content": content}}
		_, err := r.time(r.hook("edit", "pre-tool-use", call), r.env)
		return r.hook("edit", "post-tool-use", call), errors.Join(err, os.WriteFile(path, []byte(content), 0o644))
	}
	var tools []*benchCase
	for _, command := range s.tools {
		argv := strings.Fields(command)
		found, _ := filepath.Glob(filepath.Join(machine.Tools, "*", argv[0]))
		argv[0] = append(found, filepath.Join(machine.NodeModules, ".bin", argv[0]))[0]
		tools = append(tools, &benchCase{name: command, next: func() (process, error) {
			// mypy would not see an edit that leaves the size and the second as they were.
			return process{argv: argv}, os.Chtimes(path, time.Time{}, time.Unix(int64(edition), 0))
		}})
	}
	edit := &benchCase{name: "edit", next: func() (process, error) { return write(2) }}
	seen := &benchCase{name: "edit back to content seen before", next: func() (process, error) {
		unseen, err := write(1)
		if err == nil {
			_, err = r.time(unseen, r.env)
		}
		back, errBack := write(-1)
		return back, errors.Join(err, errBack)
	}}
	gate := &benchCase{name: "gate", next: func() (process, error) {
		edited, err := write(2)
		if err == nil {
			_, err = r.time(edited, r.env)
		}
		stop := r.hook("edit", "stop", nil)
		stop.want = "Guardrails: passed"
		return stop, err
	}}
	cases := slices.Concat([]*benchCase{edit}, tools, []*benchCase{seen})
	if err := errors.Join(r.measure(cases, r.runs/15+1), r.measure([]*benchCase{gate}, r.runs/50+1)); err != nil {
		return nil, err
	}
	title := fmt.Sprintf("%s, %d lines", s.language, strings.Count(s.text(0, units), "\n"))
	printCases(title, append(cases, gate))
	slowest := 0.0
	for _, tool := range tools {
		slowest = max(slowest, tool.medianMs())
	}
	return []target{{title + ": ms of an edit", math.Round(min(1.2*slowest+20, 2000)), edit.medianMs(), false}}, nil
}
