//go:build unix

package supervise

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"guardrails/internal/events"
	"guardrails/internal/gitrepo"
	"guardrails/internal/guardian/ledger"
	"guardrails/internal/guardian/messages"
	"guardrails/internal/safefile"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// relay lets a test play a client that misbehaves on cue. The real clients are in the e2e suite.
const relay = `#!/bin/sh
echo "$* session=$CLAUDE_CODE_SESSION_ID" >args
echo 'out of luck' >&2
exec 3<&0
cat <&3 >in 2>/dev/null &
exec cat out
`

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "")
	for _, name := range []string{"claude", "codex"} {
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, name), []byte(relay), 0o755)
		}
	}
	if err != nil || os.Setenv("PATH", dir+":"+os.Getenv("PATH")) != nil || os.Setenv("CLAUDE_CODE_SESSION_ID", "the starter's") != nil {
		panic(err)
	}
	status := m.Run()
	_ = os.RemoveAll(dir)
	os.Exit(status)
}

type session struct {
	t              *testing.T
	post           *messages.Post
	in             *bufio.Reader
	out            *os.File
	stdout, stderr strings.Builder
	interrupt      context.CancelFunc
	ended          chan error
}

func newPost(t *testing.T) *messages.Post {
	t.Helper()
	t.Parallel()
	root := safefile.Resolve(t.TempDir())
	require.NoError(t, exec.Command("git", "init", "-q", root).Run())
	require.NoError(t, os.WriteFile(root+"/guardian.json", []byte("{}"), 0o644))
	l, err := ledger.Open(gitrepo.Find(root))
	require.NoError(t, err)
	return messages.Open(l)
}

func run(t *testing.T, options Options) *session {
	t.Helper()
	s := &session{t: t, post: newPost(t), ended: make(chan error, 1)}
	options.Dir, options.Task, options.Actor, options.Stdout, options.Stderr = s.post.Ledger.Repo.Root, "\ufeffthe task", "worker", &s.stdout, &s.stderr
	require.NoError(t, syscall.Mkfifo(options.Dir+"/in", 0o600))
	require.NoError(t, syscall.Mkfifo(options.Dir+"/out", 0o600))
	ctx, interrupt := context.WithCancel(t.Context())
	go func() { s.ended <- Run(ctx, s.post, options) }()
	in, err := os.Open(options.Dir + "/in")
	require.NoError(t, err)
	s.out, err = os.OpenFile(options.Dir+"/out", os.O_WRONLY, 0)
	require.NoError(t, err)
	s.in, s.interrupt = bufio.NewReader(in), interrupt
	t.Cleanup(func() { _, _ = in.Close(), s.out.Close() })
	return s
}

// hear reads a line that must match, and returns the pattern's last group.
func (s *session) hear(pattern string) string {
	s.t.Helper()
	line, err := s.in.ReadString('\n')
	require.NoError(s.t, err)
	require.Regexp(s.t, pattern, line)
	groups := regexp.MustCompile(pattern).FindStringSubmatch(line)
	return groups[len(groups)-1]
}

func (s *session) say(format string, args ...any) { fmt.Fprintf(s.out, format+"\n", args...) }

func (s *session) args() string {
	args, err := os.ReadFile(s.post.Ledger.Repo.Abs("args"))
	require.NoError(s.t, err)
	return string(args)
}

func (s *session) send(from ledger.Caller, text string) string {
	s.t.Helper()
	sent, err := s.post.Send(s.t.Context(), from, messages.Draft{To: "worker", Text: text})
	require.NoError(s.t, err)
	return sent.ID
}

func (s *session) await(id string, want messages.State) {
	s.t.Helper()
	require.Eventually(s.t, func() bool {
		m, err := s.post.Get(s.t.Context(), ledger.Caller{}, id)
		return err == nil && m.State == want
	}, time.Minute, 10*time.Millisecond, want)
}

const pushed = `"isSynthetic":true.*not by your user.*"uuid":"(.*)"`

func TestClaudeIsToldItsOptionsAndEndsOnce(t *testing.T) {
	s := run(t, Options{Provider: events.Claude, Once: true, Model: "m", Effort: "low", ReadOnly: true, ApproveTools: true, ClientArgs: []string{"--extra"}})
	s.hear(`"content":"the task"`)
	s.say(`not JSON`)
	s.say(`{"type":"system","subtype":"informational","content":"passed"}`)
	s.say(`{"type":"assistant","message":{"content":[{"text":"Done.\u001b"}]}}`)
	s.say(`{"type":"result","permission_denials":[{"tool_name":"Bash"}]}`)

	require.NoError(t, <-s.ended)
	assert.Regexp(t, `^--extra -p .*--model=m --effort=low --tools Read,Grep,Glob --strict-mcp-config --allowedTools( mcp__\w+){12} session=\n`, s.args())
	assert.Regexp(t, `^agent-\w{8}\nDone.\\u\{1b\}\n$`, s.stdout.String())
	assert.Regexp(t, `(?s)passed.*refused a call of Bash`, s.stderr.String())
	assert.Empty(t, s.post.Ledger.Read(t.Context()).Present())
}

func TestAClientThatDiesLeavesUncertainWhatItHadNotShown(t *testing.T) {
	s := run(t, Options{Provider: events.Claude})
	s.hear("the task")
	shown := s.send(ledger.Caller{}, "one")
	s.say(`{"type":"command_lifecycle","command_uuid":%q,"state":"started"}`, s.hear(pushed))
	canceled := s.send(ledger.Caller{}, "two")
	ref := s.hear(pushed)
	s.await(canceled, messages.Uncertain)
	s.say(`{"type":"command_lifecycle","command_uuid":%q,"state":"queued"}`, ref)
	s.await(canceled, messages.Submitted)
	s.say(`{"type":"command_lifecycle","command_uuid":%q,"state":"canceled"}`, ref)
	s.await(canceled, messages.Uncertain)

	_, err := s.post.Retry(t.Context(), ledger.Caller{}, canceled)
	require.NoError(t, err)
	s.say(`{"type":"command_lifecycle","command_uuid":%q,"state":"queued"}`, s.hear(`repeated=.*"uuid":"(.*)"`))
	s.await(canceled, messages.Submitted)
	require.NoError(t, s.out.Close())

	require.EqualError(t, <-s.ended, "claude: the client ended by itself (exit status 0; its last line on stderr: out of luck)")
	s.await(shown, messages.Submitted)
	s.await(canceled, messages.Uncertain)
}

func TestOtherAgentsCannotKeepASessionGoing(t *testing.T) {
	s, agent := run(t, Options{Provider: events.Claude, MaxWakes: 1}), ledger.Caller{Session: "another"}
	s.hear("the task")
	s.say(`{"type":"result"}`)
	time.Sleep(3 * mailEvery)
	s.send(agent, "ping")
	s.say(`{"type":"command_lifecycle","command_uuid":%q,"state":"started"}`, s.hear(pushed))
	s.say(`{"type":"result","is_error":true,"result":"overloaded"}`)
	time.Sleep(3 * mailEvery)
	s.send(agent, "ping again")
	time.Sleep(ledgerEvery + mailEvery)
	s.send(ledger.Caller{}, "go on")

	s.hear("ping again.*go on")
	s.interrupt()
	require.NoError(t, <-s.ended)
	assert.Regexp(t, `(?s)the turn failed: overloaded.*stay queued until a person writes`, s.stderr.String())
}

func (s *session) startCodex(threadParams string) {
	s.hear(`"method":"initialize"`)
	s.say(`{"id":"initialize","result":{}}`)
	s.hear("initialized")
	s.hear(threadParams)
	s.say(`{"id":"thread/start","result":{"thread":{"id":"T"}}}`)
	s.hear(`turn/start.*"text":"the task"`)
}

func TestCodexIsServedUntilItIsRevoked(t *testing.T) {
	s := run(t, Options{Provider: events.Codex, Model: "m", Effort: "low", ReadOnly: true, ApproveTools: true})
	s.startCodex(`"approvalPolicy":"never".*"send":\{"approval_mode":"approve"\}.*"model_reasoning_effort":"low".*"model":"m","sandbox":"read-only"`)
	s.say(`{"method":"turn/started","params":{"threadId":"T"}}`)
	for method, answer := range map[string]string{"item/fileChange/requestApproval": `"decision":"decline"`, "mcpServer/elicitation/request": `"action":"decline"`, "new": "-32601"} {
		s.say(`{"id":0,"method":%q}`, method)
		s.hear(answer)
	}
	require.NoError(t, os.RemoveAll(ledger.Dir(s.post.Ledger.Repo)))
	require.Eventually(t, func() bool { return s.post.Peers(t.Context())[0].Supervised }, time.Minute, 10*time.Millisecond, "a lost ledger is told again")

	short := s.send(ledger.Caller{}, "short")
	s.say(`{"id":%q,"result":{}}`, s.hear(`^\{"id":"(.*?)".*"input":\[\].*"toolOutput"`))
	s.say(`{"method":"item/completed","params":{"threadId":"T","item":{"type":"functionCallOutput","output":"<peer-message id=\"%s\""}}}`, short)
	s.say(`{"method":"item/completed","params":{"threadId":"a subagent's","item":{"type":"agentMessage","text":"Hidden."}}}`)
	s.say(`{"method":"item/completed","params":{"threadId":"T","item":{"type":"agentMessage","text":"Done."}}}`)
	s.say(`{"method":"turn/completed","params":{"threadId":"T","turn":{"status":"completed"}}}`)
	long := s.send(ledger.Caller{}, strings.Repeat("x", messages.MaxText))
	s.say(`{"id":%q,"error":{"message":"compacting"}}`, s.hear(`^\{"id":"(.*?)".*"input":\[\{"text"`))
	s.await(long, messages.Queued)
	s.await(short, messages.Submitted)

	_, _, err := s.post.Revoke(t.Context(), ledger.Caller{}, "worker")
	require.NoError(t, err)
	require.NoError(t, <-s.ended)
	s.await(long, messages.Discarded)
	assert.Equal(t, ledger.DefaultName("T")+"\nDone.\n", s.stdout.String())
	assert.Regexp(t, `(?s)declined.*`+short+`.* is submitted.*was revoked`, s.stderr.String())
}

func TestWhatAnIdleClientNeverShowsIsUncertain(t *testing.T) {
	s := run(t, Options{Provider: events.Codex, Once: true, idlePatience: time.Nanosecond})
	s.startCodex("thread/start")
	id := s.send(ledger.Caller{}, "not understood")
	s.say(`{"id":%q,"result":{}}`, s.hear(`^\{"id":"(.*?)"`))
	s.await(id, messages.Submitted)
	s.say(`{"method":"turn/completed","params":{"threadId":"T","turn":{"status":"completed"}}}`)

	require.NoError(t, <-s.ended)
	s.await(id, messages.Uncertain)
	assert.Contains(t, s.stderr.String(), "is idle, and has not said")
}

func TestAFailedTaskIsAnError(t *testing.T) {
	s := run(t, Options{Provider: events.Codex})
	s.startCodex("thread/start")
	s.say(`{"method":"turn/completed","params":{"threadId":"T","turn":{"status":"failed","error":{"message":"not signed in"}}}}`)
	require.EqualError(t, <-s.ended, "codex: the turn failed: not signed in")
}

func TestARefusedStartIsAnError(t *testing.T) {
	s := run(t, Options{Provider: events.Codex})
	s.say(`{"id":"initialize","error":{"message":"too old"}}`)
	require.EqualError(t, <-s.ended, "codex: initialize: too old")
}

func TestNothingStartsWithoutAClientOrATask(t *testing.T) {
	post := newPost(t)
	require.ErrorContains(t, Run(t.Context(), post, Options{Provider: "no-such-client", Task: "x"}), "not found on PATH")
	require.ErrorContains(t, Run(t.Context(), post, Options{Provider: events.Claude, Task: strings.Repeat("x", messages.MaxTask+1)}), "the task is longer than 64 KiB")
	assert.Empty(t, post.Ledger.Read(t.Context()).Sessions)
}
