//go:build unix

package launcher_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAToolCallIsOneExecWithNoOtherProgram(t *testing.T) {
	p := builtPlugin(t)
	p.env = append(p.env, "PATH=")
	for _, event := range []string{"pre-tool-use", "pre-skill-shell-command", "post-tool-use", "post-tool-use-failure"} {
		out := p.run("{}", "hook", event)
		assert.Contains(t, out.stdout, fmt.Sprintf(`"pid":%d`, out.pid))
		assert.Empty(t, out.stderr)
	}
}

func TestItIsFoundThroughSymlinksAndRelativePaths(t *testing.T) {
	p := builtPlugin(t)
	launcher := p.launcher
	require.NoError(t, os.Symlink("../my plug-ín/bin/guardrails", p.home+"/path/relative"))
	require.NoError(t, os.Symlink(p.home+"/path/relative", p.home+"/chained"))
	for _, route := range [][2]string{
		{p.home, p.home + "/chained"},
		{p.home, "chained"},
		{p.root, "./bin/guardrails"},
		{p.root + "/bin", "guardrails"},
	} {
		p.dir, p.launcher = route[0], route[1]
		got := p.answer("", "explain", "a  b", "", "*")
		assert.Equal(t, []string{"explain", "a  b", "", "*"}, got.Args)
		assert.Equal(t, launcher, got.Launcher)
		assert.Equal(t, p.dir, got.Dir)
	}
	assert.Equal(t, 1, p.builds())
}

func TestWithNoGoAndNoBinaryCallsAskAndTurnsEnd(t *testing.T) {
	p := newPlugin(t)
	p.removeGo()

	asked := p.answer("{}", "hook", "pre-tool-use").HookSpecificOutput
	assert.Equal(t, "PreToolUse", asked.HookEventName)
	assert.Equal(t, "ask", asked.PermissionDecision)
	assert.Contains(t, asked.PermissionDecisionReason, "Install Go 1.27.0")
	assert.Equal(t, "PreSkillShellCommand", p.answer("{}", "hook", "pre-skill-shell-command").HookSpecificOutput.HookEventName)
	assert.Equal(t, "deny", p.answer("{}", "hook", "pre-tool-use", "--client", "codex").HookSpecificOutput.PermissionDecision)
	assert.Contains(t, p.answer("{}", "hook", "session-start").SystemMessage, "Install Go")
	assert.Contains(t, p.answer("{}", "hook", "stop").SystemMessage, "not verified")
	for _, event := range []string{"user-prompt-submit", "post-tool-use", "post-tool-batch", "subagent-stop", "config-change", "session-end"} {
		out := p.run("{}", "hook", event)
		assert.Zero(t, out.status, event)
		assert.Empty(t, out.stdout+out.stderr, event)
	}
	out := p.run("", "doctor")
	assert.Equal(t, 2, out.status)
	assert.Contains(t, out.stderr, "Install Go")
}

func TestACrashAtStopBlocksOnceAndIsThenNotVerified(t *testing.T) {
	p := builtPlugin(t)
	for behaviour, cause := range map[string]string{"panic": `status 2: panic: out of "luck" \ here`, "kill": "status 137"} {
		p.env = append(p.env, "STANDIN="+behaviour)
		for _, event := range []string{"stop", "subagent-stop"} {
			out := p.run(`{"stop_hook_active":false,"last_assistant_message":"\"stop_hook_active\":true"}`, "hook", event)
			assert.Equal(t, 2, out.status)
			assert.Contains(t, out.stderr, cause)
			assert.NotContains(t, out.stderr, "goroutine")

			for _, again := range []string{`{"stop_hook_active":true}`, "{\n  \"stop_hook_active\": true\n}"} {
				message := p.answer(again, "hook", event).SystemMessage
				assert.Contains(t, message, "not verified")
				assert.Contains(t, message, cause)
			}
		}
	}
}

func TestTheBinarysOwnAnswerAtStopPassesUnchanged(t *testing.T) {
	p := builtPlugin(t)
	event := `{"text":"%s \\n $(x) é"}`
	p.env = append(p.env, "STANDIN=noisy")
	assert.Equal(t, event, p.answer(event, "hook", "stop").Input)

	p.env = append(p.env, "STANDIN=refuse")
	out := p.run(`{"stop_hook_active":true,`, "hook", "stop")
	assert.Equal(t, 2, out.status)
	assert.Equal(t, "guardrails: the event is cut off\n", out.stderr)
}

func TestACrashDeniesAToolButNeverRejectsAPromptOrEndsATurn(t *testing.T) {
	p := builtPlugin(t)
	assert.Equal(t, "hello", p.answer("hello", "hook", "user-prompt-submit").Input)
	p.env = append(p.env, "STANDIN=panic")
	for event, status := range map[string]int{"pre-tool-use": 2, "user-prompt-submit": 1, "post-tool-batch": 1} {
		assert.Equal(t, status, p.run("{}", "hook", event).status, event)
	}
}
