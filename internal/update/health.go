package update

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"guardrails/internal/safefile"
	"guardrails/internal/toolmgr"
)

const healthTimeout = 2 * time.Minute

// checkHealth runs the plugin in a folder: every program must be of the version, and a hook must stop a leak.
// It works in a scratch home, where the user's config has no say and their state is not touched.
func checkHealth(ctx context.Context, root, version, home string) error {
	if got := versionAt(root); got != version {
		return fmt.Errorf("the manifest has the version %.40q", got)
	}
	var declared struct {
		Hooks struct{ PreToolUse, Stop []any }
	}
	content, _ := os.ReadFile(filepath.Join(root, "hooks", "hooks.json"))
	if json.Unmarshal(content, &declared) != nil || len(declared.Hooks.PreToolUse) == 0 || len(declared.Hooks.Stop) == 0 {
		return errors.New("hooks/hooks.json does not declare the hooks")
	}
	secret := filepath.Join(home, "project", ".env")
	if err := safefile.Write(secret, []byte("TOKEN=made-up\n"), safefile.PrivateFile); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(home) }()
	ctx, cancel := context.WithTimeout(ctx, healthTimeout)
	defer cancel()
	programs := toolmgr.Manager{Env: []string{"HOME=" + home, "PATH=" + os.Getenv("PATH")}}
	run := func(input []byte, program string, args ...string) (string, error) {
		out, err := programs.Run(ctx, toolmgr.Command{Path: filepath.Join(root, program), Args: args, Dir: filepath.Dir(secret), Stdin: input})
		if err == nil && out.ExitCode != 0 {
			err = out.Failure()
		}
		if err != nil {
			err = fmt.Errorf("%s: %w", program, err)
		}
		return strings.TrimSpace(string(out.Stdout)), err
	}

	for _, program := range []string{"dist/guardrails", "dist/guardrails-go", "dist/guardrails-audit", "dist/guardian", "bin/guardian"} {
		got, err := run(nil, program, "--version")
		if err != nil {
			return err
		}
		if got != version {
			return fmt.Errorf("%s has the version %.40q", program, got)
		}
	}
	event, _ := json.Marshal(map[string]any{ // strings always encode
		"hook_event_name": "PreToolUse", "session_id": "health", "cwd": filepath.Dir(secret),
		"tool_name": "Read", "tool_use_id": "health", "tool_input": map[string]string{"file_path": secret},
	})
	out, err := run(event, "bin/guardrails", "hook", "pre-tool-use")
	var answer struct {
		HookSpecificOutput struct{ PermissionDecision string }
	}
	if err == nil && (json.Unmarshal([]byte(out), &answer) != nil || answer.HookSpecificOutput.PermissionDecision != "deny") {
		err = fmt.Errorf("the hook did not deny a read of .env, and printed %.80q", out)
	}
	return err
}
