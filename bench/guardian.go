package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"guardrails/e2e/testbed"
	"guardrails/internal/safefile"
)

// protocol times what claims cost a tool call and a commit, and how the audit grows.
func protocol(r *rig) (targets []target, err error) {
	if err := r.buildGuardian(); err != nil {
		return nil, err
	}
	for _, part := range []func() ([]target, error){r.claimedCalls, r.preCommit, r.auditGrowth} {
		more, err := part()
		if err != nil {
			return nil, err
		}
		targets = append(targets, more...)
	}
	return targets, nil
}

func (r *rig) buildGuardian() error {
	_, err := testbed.Output(r.home, r.env, filepath.Join(filepath.Dir(r.launcher), "guardian"), "--version")
	return err
}

func (r *rig) guardian() string { return filepath.Join(filepath.Dir(r.binary), "guardian") }

// share turns the protocol on, with a claim for each of so many actors. A tenth of them can match in any folder.
func (r *rig) share(claims int) error {
	script := []string{`"$0" init`}
	for i := range claims {
		pattern := fmt.Sprintf("services/s%d/**/*.go", i)
		if i%10 == 0 {
			pattern = fmt.Sprintf("**/*.kind%d", i)
		}
		script = append(script, fmt.Sprintf(`"$0" claim --actor actor-%d --task 'one of many tasks' '%s'`, i, pattern))
	}
	_, err := testbed.Output(r.repo, r.env, "sh", "-ec", strings.Join(script, "\n"), r.guardian())
	return err
}

func fixedCase(name string, p process) *benchCase {
	return &benchCase{name: name, next: func() (process, error) { return p, nil }}
}

func (r *rig) claimedCalls() ([]target, error) {
	var cases []*benchCase
	edit := func(name, rel, want string) {
		call := r.hook("edit", "pre-tool-use", fields{"tool_name": "Write", "tool_input": fields{"file_path": filepath.Join(r.repo, rel), "content": "x"}})
		call.want = want
		cases = append(cases, fixedCase(name, call))
	}
	if err := errors.Join(r.configure("tools: {install: false}\n"), r.newRepo(100)); err != nil {
		return nil, err
	}
	edit("before an edit, no protocol", "NOTES.md", "")
	if err := errors.Join(r.newRepo(100), r.share(100)); err != nil {
		return nil, err
	}
	edit("before an edit, 100 claims", "NOTES.md", "")
	edit("before an edit that is denied, 100 claims", "services/s99/a.go", "actor-99")
	if err := r.measure(cases, r.runs); err != nil {
		return nil, err
	}
	printCases("claims", cases)
	return []target{{"ms that 100 claims add to a PreToolUse", 2, cases[1].medianMs() - cases[0].medianMs(), false}}, nil
}

func (r *rig) preCommit() ([]target, error) {
	if err := errors.Join(r.newRepo(0), r.share(100)); err != nil {
		return nil, err
	}
	// The paths are staged and need not be on disk. They all lie in the committer's claim, so each is looked up and passes.
	_, err := testbed.Output(r.repo, r.env, "sh", "-ec", `"$0" hook install
blob=$(git hash-object -w NOTES.md)
awk -v n="$1" -v blob="$blob" 'BEGIN { for (i = 0; i < n; i++) printf "100644 %s\tservices/s1/pkg%d/file%d.go\n", blob, i / 50, i }' | git update-index --index-info`,
		r.guardian(), fmt.Sprint(r.files))
	if err != nil {
		return nil, err
	}
	cases := []*benchCase{
		fixedCase("git diff --cached --name-only", process{argv: []string{"git", "diff", "--cached", "--name-only"}, want: "file0.go"}),
		fixedCase("the installed hook, 100 claims", process{
			argv: []string{"env", "GUARDIAN_ACTOR=actor-1", ".git/hooks/pre-commit"}, want: fmt.Sprint("arquivos=", r.files),
		}),
	}
	if err := r.measure(cases, r.runs/10+1); err != nil {
		return nil, err
	}
	printCases(fmt.Sprint(r.files, " staged paths"), cases)
	return []target{{"ms of pre-commit, against 3 × git diff + 20", float64(int(3*cases[0].medianMs()) + 20), cases[1].medianMs(), false}}, nil
}

func (r *rig) auditGrowth() ([]target, error) {
	sizes := []int{1000, 3000, 10_000}
	var cases []*benchCase
	for _, size := range sizes {
		if err := errors.Join(r.newRepo(0), r.share(0), r.writeWiki(size)); err != nil {
			return nil, err
		}
		cases = append(cases, fixedCase(fmt.Sprint(size, " pages"), process{
			argv: []string{r.guardian(), "--root", r.repo, "audit"}, want: fmt.Sprintf("0 errors and 0 warnings in %d pages", size+3),
		}))
	}
	if err := r.measure(cases, r.runs/30+1); err != nil {
		return nil, err
	}
	printCases("audit", cases)
	perPage := func(i int) float64 { return cases[i].medianMs() / float64(sizes[i]) }
	return []target{{"audit time for a page at 10,000, × that at 1,000", 1.25, perPage(2) / perPage(0), false}}, nil
}

// writeWiki makes pages of about 2 KB, each with five links to other pages and their headings.
func (r *rig) writeWiki(size int) error {
	for i := range size {
		text := fmt.Sprintf("# Page %d\n", i)
		for section := range 5 {
			other := (i*7 + section*131) % size
			link := fmt.Sprintf("[more](../%d/page-%d.md#section-%d)", other/100, other, section)
			if section%2 == 0 {
				link = fmt.Sprintf("[[page-%d#Section %d]]", other, section)
			}
			text += fmt.Sprintf("\n## Section %d\n\n%s See %s.\n\n```\n[not](a-link.md)\n```\n", section, strings.Repeat("Some *words* about `the topic`. ", 10), link)
		}
		if err := safefile.WriteInTree(filepath.Join(r.repo, "wiki", fmt.Sprint(i/100), fmt.Sprintf("page-%d.md", i)), []byte(text)); err != nil {
			return err
		}
	}
	return nil
}
