package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"guardrails/e2e/testbed"
	"guardrails/internal/safefile"
)

var (
	replayClone   = flag.String("replay", "", "for replay: a spare clone with its dependencies installed; its worktree is overwritten")
	replayPaths   = flag.String("replay-paths", ".", "for replay: git pathspecs, with commas, that choose the commits")
	replayCommits = flag.String("replay-commits", "-50", "for replay: arguments of git log, with spaces")
)

// replay plays a repository's own commits as an agent's turns under the defaults, and prints all that the agent or the
// user would be told. Maintainers accepted these changes, so each message needs a reader's judgement.
func replay(r *rig) (_ []target, err error) {
	if *replayClone == "" {
		fmt.Println("name a clone with -replay")
		return nil, nil
	}
	if r.repo, err = filepath.Abs(*replayClone); err != nil {
		return nil, err
	}
	if dirty, err := r.git("status", "--porcelain"); err != nil || dirty != "" {
		return nil, errors.Join(err, fmt.Errorf("%s: the worktree must be clean\n%s", r.repo, dirty))
	}
	_, err = r.useLanguageTools()
	head, headErr := r.git("rev-parse", "HEAD")
	commits, logErr := r.git(slices.Concat([]string{"log", "--no-merges", "--reverse", "--format=%h %s"},
		strings.Fields(*replayCommits), []string{"--"}, strings.Split(*replayPaths, ","))...)
	if err = errors.Join(err, headErr, logErr, r.useGoTools()); err != nil {
		return nil, err
	}
	for commit := range strings.SplitSeq(commits, "\n") {
		fmt.Printf("\n# %s\n", commit)
		if err = r.replayCommit(strings.Fields(commit)[0]); err != nil {
			break
		}
	}
	return nil, errors.Join(err, r.resetTo(head))
}

func (r *rig) git(args ...string) (string, error) {
	return testbed.Output(r.repo, r.env, "git", args...)
}

func (r *rig) resetTo(commit string) error {
	_, err := testbed.Output(r.repo, r.env, "sh", "-ec", `git checkout -qf --detach "$1"; git clean -qfd`, "sh", commit)
	return err
}

func (r *rig) replayCommit(commit string) error {
	changes, err := r.git("diff", "--name-status", "--no-renames", commit+"^", commit)
	if err = errors.Join(err, r.resetTo(commit+"^")); err != nil {
		return err
	}
	for change := range strings.SplitSeq(changes, "\n") {
		status, name, _ := strings.Cut(change, "\t")
		if err := r.replayFile(commit, name, status == "D"); err != nil {
			return err
		}
	}
	for _, event := range []string{"stop", "session-end"} {
		if _, err := r.tell(event, r.hook(commit, event, nil)); err != nil {
			return err
		}
	}
	altered, err := testbed.Output(r.repo, r.env, "sh", "-ec", `git add -A; git diff --cached --stat "$1"`, "sh", commit)
	if altered != "" {
		fmt.Printf("differs from the commit:\n%s\n", altered)
	}
	return err
}

// replayFile makes one change between its two hooks. After a denial a person makes it, so that the rest can go on.
func (r *rig) replayFile(commit, name string, deleted bool) error {
	r.calls++
	path := filepath.Join(r.repo, name)
	call, change := bash("git rm -q '"+name+"'"), func() error { return os.Remove(path) }
	if !deleted {
		content, err := exec.Command("git", "-C", r.repo, "show", commit+":"+name).Output()
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		call = fields{"tool_name": "Write", "tool_input": fields{"file_path": path, "content": string(content)}}
		change = func() error { return safefile.WriteInTree(path, content) }
	}
	before, err := r.tell("before "+name, r.hook(commit, "pre-tool-use", call))
	if err = errors.Join(err, change()); err != nil || before == "deny" {
		return err
	}
	_, err = r.tell("after "+name, r.hook(commit, "post-tool-use", call))
	return err
}

// tell runs a hook, prints what it says, and returns its decision.
func (r *rig) tell(when string, p process) (decision string, err error) {
	cmd := exec.Command(p.argv[0], p.argv[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stderr = r.repo, r.env, strings.NewReader(p.input), os.Stderr
	out, err := cmd.Output()
	if err != nil || len(out) == 0 {
		return "", err
	}
	var answer struct {
		Decision, Reason, SystemMessage string
		HookSpecificOutput              struct{ PermissionDecision, PermissionDecisionReason, AdditionalContext string }
	}
	err = json.Unmarshal(out, &answer)
	own := answer.HookSpecificOutput
	decision = answer.Decision + own.PermissionDecision
	fmt.Printf("## %s: %s\n%s\n", when, decision, strings.TrimSpace(answer.Reason+own.PermissionDecisionReason+own.AdditionalContext+"\n"+answer.SystemMessage))
	return decision, err
}
