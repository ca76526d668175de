//go:build e2e

package e2e

import (
	"fmt"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// supervised is guardian sessions start, with the real client under it.
type supervised struct {
	*client
	id     string
	script *conversation
	onCall func(apiCall)
}

func (w *world) supervise(provider string, flags ...string) *supervised {
	w.t.Helper()
	var calls <-chan apiCall
	var env []string
	if provider == "codex" {
		calls = w.setUpCodex()
	} else {
		var url string
		url, calls = serveAPI(w.t, "/v1/messages")
		env = []string{"ANTHROPIC_BASE_URL=" + url}
		w.must("ln", "-s", suite.claude, w.home+"/bin/claude")
	}
	args := append([]string{"-c", `"$0" sessions start "$@" 2>~/notices; echo "exit $?"`, w.plugin + "/bin/guardian", "--provider", provider}, flags...)
	s := &supervised{client: w.startClient(calls, env, "sh", args...)}
	if provider == "codex" {
		model := &codexSession{client: s.client}
		s.script, s.onCall = &model.main, model.onCall
	} else {
		model := &claudeSession{client: s.client, steps: map[string]*step{}}
		s.script, s.onCall = &model.main, model.onCall
	}
	fmt.Fprint(s.stdin, "\ufeffDo the task.")
	require.NoError(w.t, s.stdin.Close())
	s.id = string(<-s.lines)
	require.Regexp(w.t, `^agent-`, s.id, w.read(w.home+"/notices"))
	return s
}

// until plays steps until the supervisor prints a line.
func (s *supervised) until(want string, steps ...*step) {
	s.w.t.Helper()
	*s.script = conversation{pending: steps}
	s.pump(s.onCall, func(line []byte) bool {
		require.False(s.w.t, strings.HasPrefix(string(line), "exit ") && string(line) != want, "%s: %s", line, s.w.read(s.w.home+"/notices"))
		return string(line) == want
	})
	require.Empty(s.w.t, s.script.pending)
}

func (s *supervised) write(text string) (id string) {
	return s.w.guardian("messages", "send", "--to", s.id, text)
}

func (s *supervised) awaitSubmitted(id string) {
	s.w.t.Helper()
	for start := time.Now(); s.w.stateOf(id) != "submitted"; time.Sleep(50 * time.Millisecond) {
		require.Less(s.w.t, time.Since(start), time.Minute, "%s was never submitted", id)
	}
}

// newProtocolWorld uses the protocol with no hooks at all.
func newProtocolWorld(t *testing.T) *world {
	t.Helper()
	w := newBareWorld(t)
	w.guardian("init")
	return w
}

func TestASupervisedSessionGetsMessagesUntilItIsRevoked(t *testing.T) {
	for provider, notTheUsers := range map[string]string{"claude": "NOT USER INPUT", "codex": "guardian_messages"} {
		t.Run(provider, func(t *testing.T) {
			w := newProtocolWorld(t)
			s := w.supervise(provider, "--approve-guardian-tools", "--read-only", "--effort", "low")
			var first string
			look := serverTool("peers", object{}).after(func() {
				first = s.write("in mid-turn, see @go.mod")
				s.awaitSubmitted(first)
			})
			change := bash("touch changed")
			if provider == "codex" {
				change = patch("*** Add File: changed\n+x")
			}
			ack := serverTool("inbox", object{}).with("ack", func() any { return []string{first} })
			s.until("Done.", look, change, ack, say("Done."))

			assert.Contains(t, look.sent, "Do the task.")
			assert.Contains(t, look.reply, `"you":{"id":"`+s.id)
			assert.Regexp(t, `(?s)`+notTheUsers+`.*in mid-turn, see &#64;go.mod`, look.reply)
			assert.NoFileExists(t, w.abs("changed"))
			assert.Equal(t, "acknowledged", w.stateOf(first))

			long, woken := strings.Repeat("16 KiB. ", 2048), say("Awake.")
			second := s.write(long)
			s.until("Awake.", woken)
			assert.Contains(t, woken.sent, long)
			assert.Equal(t, "submitted", w.stateOf(second))

			w.guardian("sessions", "stop", s.id)
			s.until("exit 0")
			assert.Equal(t, "discarded", w.stateOf(second))
			assert.Empty(t, w.peers())
			assert.Contains(t, w.read(w.home+"/notices"), "was revoked")
		})
	}
}

func TestAClientThatIsKilledLeavesItsMessageUncertain(t *testing.T) {
	for _, provider := range []string{"claude", "codex"} {
		t.Run(provider, func(t *testing.T) {
			w := newProtocolWorld(t)
			s := w.supervise(provider, map[string][]string{"codex": {"--", "-c", "sandbox_mode=workspace-write"}}[provider]...)
			var id string
			s.until("exit 2", say("Never heard.").after(func() {
				id = s.write("too late")
				s.awaitSubmitted(id)
				client, err := strconv.Atoi(w.sh(fmt.Sprintf("pgrep -P $(pgrep -P %d)", s.pid)))
				require.NoError(t, err)
				require.NoError(t, syscall.Kill(client, syscall.SIGKILL))
			}))

			assert.Contains(t, w.read(w.home+"/notices"), provider+": the client ended by itself (signal: killed")
			assert.Equal(t, "uncertain", w.stateOf(id))
		})
	}
}

func TestASupervisorThatIsKilledLeavesItsMessageUncertain(t *testing.T) {
	w := newProtocolWorld(t)
	s := w.supervise("claude")
	var id string
	s.until("exit 137", say("Never heard.").after(func() {
		id = s.write("too late")
		s.awaitSubmitted(id)
		w.sh(fmt.Sprintf("supervisor=$(pgrep -P %d); kill -9 $supervisor $(pgrep -P $supervisor)", s.pid))
	}))

	assert.Equal(t, "uncertain", w.stateOf(id))
}

func TestASupervisedSessionWithThePluginIsOnePeer(t *testing.T) {
	w := newSharedWorld(t)
	s := w.supervise("claude", "--once", "--approve-guardian-tools", "--", "--permission-mode", "acceptEdits")
	claim := serverTool("claim", object{"paths": []string{"notes"}})
	work := w.write("notes/new.txt", "new\n").after(func() {
		assert.Equal(t, []listedPeer{{s.id, "claude"}}, w.peers())
		s.awaitSubmitted(s.write("just once"))
	})
	last := say("Done.")

	s.until("exit 0", claim, work, last)

	assert.Contains(t, claim.reply, `"session":"`+s.id)
	assert.Equal(t, 1, strings.Count(last.sent, "just once"))
	assert.Equal(t, "new\n", w.read("notes/new.txt"))
	assert.Equal(t, "No claims.", w.guardian("claim", "list"))
}
