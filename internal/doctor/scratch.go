package doctor

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"guardrails/internal/config"
	"guardrails/internal/safefile"
	"guardrails/internal/toolmgr"
)

// hookTimeout leaves room for Go to compile its standard library into an empty cache.
const hookTimeout = 6 * time.Minute

// scratch is a throwaway home with a repository in it, and the client's side of the hook protocol.
type scratch struct {
	program string
	repo    string
	env     []string
	hasGo   bool
	calls   int
}

// newScratch keeps the user's config and state out of the session, and Go's cache in it.
func newScratch(ctx context.Context, program, home string) (*scratch, error) {
	s := &scratch{program: program, repo: filepath.Join(home, "shop"), env: toolmgr.Environment(os.Environ(), nil)}
	if out, err := s.run(ctx, home, "go", "env", "GOROOT", "GOCACHE"); err == nil {
		root, cache, _ := strings.Cut(strings.TrimSpace(out), "\n")
		// A version manager's shim would not work in another home.
		s.env = append(s.env, "GOCACHE="+cache, "PATH="+filepath.Join(root, "bin")+string(filepath.ListSeparator)+os.Getenv("PATH"))
		s.hasGo = true
	}
	if userHome, err := os.UserHomeDir(); err == nil && os.Getenv("XDG_CACHE_HOME") == "" {
		// The launcher of a read-only plugin keeps its build there.
		s.env = append(s.env, "XDG_CACHE_HOME="+filepath.Join(userHome, ".cache"))
	}
	s.env = append(s.env, "HOME="+home, "USERPROFILE="+home, "XDG_CONFIG_HOME=", "XDG_DATA_HOME=", "XDG_STATE_HOME=",
		"GIT_CONFIG_NOSYSTEM=1", "GOWORK=off", "GOFLAGS=", "GOOS=", "GOARCH=")
	if s.hasGo {
		// Go's telemetry would go on writing into the home folder after it is removed.
		_, _ = s.run(ctx, home, "go", "telemetry", "off")
	}

	err := safefile.Write(config.GlobalPath(home, func(string) string { return "" }), []byte(scratchConfig), safefile.PrivateFile)
	for path, content := range scratchFiles() {
		err = errors.Join(err, s.save(path, content))
	}
	for _, args := range []string{"init -q", "add -A", "-c user.name=doctor -c user.email=doctor@localhost commit -qm start"} {
		if err == nil {
			_, err = s.run(ctx, s.repo, "git", strings.Fields(args)...)
		}
	}
	return s, err
}

func (s *scratch) run(ctx context.Context, dir, name string, args ...string) (string, error) {
	return s.runWithInput(ctx, nil, dir, name, args...)
}

func (s *scratch) runWithInput(ctx context.Context, input []byte, dir, name string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, hookTimeout)
	defer cancel()
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stderr, cmd.WaitDelay = dir, s.env, bytes.NewReader(input), &stderr, time.Second
	out, err := cmd.Output()
	if err != nil {
		cause, _, _ := strings.Cut(stderr.String(), "\n")
		return "", fmt.Errorf("%s %s: %w: %s", filepath.Base(name), strings.Join(args, " "), err, cause)
	}
	return string(out), nil
}

func (s *scratch) save(path, content string) error {
	return safefile.Write(filepath.Join(s.repo, path), []byte(content), 0o644)
}

type fields = map[string]any

// answer is a hook's decision, in a word, and what goes with it.
type answer struct{ decision, text string }

// Decisions beyond the client's own deny, ask and block. The model is told, and the user is shown.
const (
	pass  = "pass"
	tell  = "tell"
	show  = "show"
	fixed = "fix"
)

// hook sends one event, named in kebab case, as Claude Code would.
func (s *scratch) hook(ctx context.Context, name string, extra fields) (answer, error) {
	clientName := ""
	for word := range strings.SplitSeq(name, "-") {
		clientName += strings.ToUpper(word[:1]) + word[1:]
	}
	event := fields{"session_id": "doctor", "cwd": s.repo, "permission_mode": "default", "hook_event_name": clientName}
	maps.Copy(event, extra)
	input, _ := json.Marshal(event) // strings always encode
	out, err := s.runWithInput(ctx, input, s.repo, s.program, "hook", name)
	if err != nil || out == "" {
		return answer{decision: pass}, err
	}
	var parsed struct {
		Decision, Reason, SystemMessage string
		HookSpecificOutput              struct{ PermissionDecision, PermissionDecisionReason, AdditionalContext string }
	}
	if err := json.Unmarshal([]byte(out), &parsed); err != nil {
		return answer{}, fmt.Errorf("hook %s printed %.80q, which is not one JSON object", name, out)
	}
	switch specific := parsed.HookSpecificOutput; {
	case specific.PermissionDecision != "":
		return answer{specific.PermissionDecision, specific.PermissionDecisionReason}, nil
	case parsed.Decision != "":
		return answer{parsed.Decision, parsed.Reason}, nil
	case specific.AdditionalContext != "":
		return answer{tell, specific.AdditionalContext}, nil
	case parsed.SystemMessage != "":
		return answer{show, parsed.SystemMessage}, nil
	}
	return answer{decision: pass}, nil
}

func (s *scratch) call(tool string, input fields) fields {
	s.calls++
	return fields{"tool_name": tool, "tool_input": input, "tool_use_id": fmt.Sprint("call-", s.calls)}
}

// bash asks about a command and never runs it.
func (s *scratch) bash(ctx context.Context, command string) (answer, error) {
	return s.hook(ctx, "pre-tool-use", s.call("Bash", fields{"command": command}))
}

// edit makes a replacement between its two hooks, unless the first one objects.
func (s *scratch) edit(ctx context.Context, path, old, replacement string) (answer, error) {
	file := filepath.Join(s.repo, path)
	call := s.call("Edit", fields{"file_path": file, "old_string": old, "new_string": replacement})
	if got, err := s.hook(ctx, "pre-tool-use", call); err != nil || got.decision != pass {
		return got, err
	}
	before, err := os.ReadFile(file)
	if err != nil {
		return answer{}, err
	}
	edited := strings.Replace(string(before), old, replacement, 1)
	if err := s.save(path, edited); err != nil {
		return answer{}, err
	}
	call["tool_response"] = fields{"filePath": file, "originalFile": string(before)}
	got, err := s.hook(ctx, "post-tool-use", call)
	if after, _ := os.ReadFile(file); got.decision == pass && string(after) != edited {
		got = answer{fixed, "formatted in place, with no word to the model"}
	}
	return got, err
}
