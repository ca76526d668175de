package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"guardrails/e2e/testbed"
	"guardrails/internal/safefile"
)

// gitCounter stands in front of git for the one untimed run that counts its calls.
const gitCounter = `#!/bin/sh
echo >>"$HOME/git-calls"
PATH=${PATH#*:} exec git "$@"
`

// rig is a scratch home with the programs to time, and the repository in use.
type rig struct {
	home, repo              string
	env                     []string
	empty, binary, launcher string
	runs, files             int              // from the flags
	calls                   int              // numbers the tool calls
	last                    *os.ProcessState // of the process that was timed last
}

func newRig(dir string, runs, files int) (*rig, error) {
	root, err := testbed.Root()
	if err != nil {
		return nil, err
	}
	r := &rig{home: safefile.Resolve(dir), binary: filepath.Join(root, "dist", "guardrails"), launcher: filepath.Join(root, "bin", "guardrails")}
	r.empty, r.runs, r.files = filepath.Join(r.home, "empty"), runs, files
	if r.env, err = testbed.Env(r.home, os.Getenv("PATH")); err != nil {
		return nil, err
	}
	err = errors.Join(
		safefile.Write(r.empty+".go", []byte("package main\n\nfunc main() {}\n"), 0o644),
		safefile.Write(filepath.Join(r.home, "counter", "git"), []byte(gitCounter), 0o755),
	)
	if err != nil {
		return nil, err
	}
	_, err = testbed.Output(r.home, r.env, "sh", "-ec", `CGO_ENABLED=0 go build -ldflags='-s -w' -o empty empty.go; "$1" --help; "$1" --build-analysers`, "sh", r.launcher)
	return r, err
}

// configure writes the scratch home's global config.
func (r *rig) configure(text string) error {
	return safefile.Write(filepath.Join(r.home, ".config", "guardrails", "config.yaml"), []byte(text), 0o644)
}

func goSource(edition int) string {
	return fmt.Sprintf("// Package shop is what the benchmark edits.\npackage shop\n\nimport \"fmt\"\n\n// Label names the edition.\nfunc Label() string { return fmt.Sprint(%d) }\n", edition)
}

// newRepo makes a Go module among size text files, one of which a person has changed.
func (r *rig) newRepo(size int) (err error) {
	if r.repo, err = os.MkdirTemp(r.home, "repo"); err != nil {
		return err
	}
	files := map[string]string{
		".guardrails.yaml":  "version: 1\n",
		"NOTES.md":          "# Notes\n",
		"go.mod":            "module shop\n\ngo 1.27\n",
		"shop/shop.go":      goSource(0),
		"shop/shop_test.go": "package shop\n\nimport \"testing\"\n\nfunc TestLabel(t *testing.T) {\n\tif Label() == \"\" {\n\t\tt.Fail()\n\t}\n}\n",
	}
	for i := range size {
		files[fmt.Sprintf("pages/%d/%d.txt", i/50, i)] = fmt.Sprintln(i)
	}
	// Git reads a file again and again while it is as new as the index.
	old := time.Now().Add(-time.Hour)
	for name, content := range files {
		path := filepath.Join(r.repo, name)
		if err := errors.Join(safefile.Write(path, []byte(content), 0o644), os.Chtimes(path, old, old)); err != nil {
			return err
		}
	}
	_, err = testbed.Output(r.repo, r.env, "sh", "-ec", "git init -q; git config gc.auto 0; git add -A; git commit -qm start; echo more >>NOTES.md")
	return err
}

// process is one program run, and what its output must hold. With no want, it must print nothing.
type process struct {
	argv        []string
	input, want string
	// anyOutput and mayFail are for processes whose answer depends on the size. Exit code 1 stands for findings.
	anyOutput, mayFail bool
}

func (r *rig) time(p process, env []string) (time.Duration, error) {
	var out strings.Builder
	cmd := exec.Command(p.argv[0], p.argv[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = r.repo, env, strings.NewReader(p.input), &out, &out
	start := time.Now()
	err := cmd.Run()
	took := time.Since(start)
	r.last = cmd.ProcessState
	if p.mayFail && r.last.ExitCode() == 1 {
		err = nil
	}
	if err == nil && !p.anyOutput && (!strings.Contains(out.String(), p.want) || p.want == "" && out.Len() > 0) {
		err = fmt.Errorf("the output should be like %q", p.want)
	}
	if err != nil {
		return 0, fmt.Errorf("%s: %w\n%s", strings.Join(p.argv, " "), err, &out)
	}
	return took, nil
}

// benchCase is one row of the table.
type benchCase struct {
	name string
	// next does any untimed work, and returns the process to time.
	next     func() (process, error)
	times    []time.Duration
	cpu      []time.Duration
	gitCalls int
	peakMB   float64
}

func (c *benchCase) medianMs() float64 {
	return slices.Sorted(slices.Values(c.times))[len(c.times)/2].Seconds() * 1000
}

// measure runs the cases in turn: once to warm caches, once to count git calls, then for the times.
func (r *rig) measure(cases []*benchCase, runs int) error {
	const warming, counting = -2, -1
	calls := filepath.Join(r.home, "git-calls")
	for round := warming; round < runs; round++ {
		env := r.env
		if round == counting {
			env = append(slices.Clone(env), "PATH="+filepath.Join(r.home, "counter")+":"+os.Getenv("PATH"))
		}
		for _, c := range cases {
			p, err := c.next()
			if err != nil {
				return err
			}
			took, err := r.time(p, env)
			if err != nil {
				return fmt.Errorf("%s: %w", c.name, err)
			}
			if round == counting {
				log, _ := os.ReadFile(calls)
				c.gitCalls, err = len(log), os.RemoveAll(calls)
			} else if round >= 0 {
				c.cpu = append(c.cpu, r.last.UserTime()+r.last.SystemTime())
				c.times, c.peakMB = append(c.times, took), max(c.peakMB, peakMB(r.last))
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}
