package messages

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"guardrails/internal/gitrepo"
	"guardrails/internal/guardian/ledger"
	"guardrails/internal/safefile"

	"github.com/stretchr/testify/require"
)

// office is a real worktree that uses the protocol, and a clock that the test moves.
type office struct {
	*Post
	t     *testing.T
	ahead *time.Duration
}

var thePerson ledger.Caller

func newOffice(t *testing.T) office {
	t.Helper()
	t.Parallel()
	root := filepath.Join(safefile.Resolve(t.TempDir()), "main")
	require.NoError(t, safefile.WriteInTree(root+"/guardian.json", []byte("{}")))
	o := office{t: t, ahead: new(time.Duration)}
	o.sh(root, "git init -q -b main && git add -A && git commit -qm start")
	return o.at(root)
}

func (o office) sh(dir, script string) {
	o.t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "GIT_CONFIG_NOSYSTEM=1", "EMAIL=test@example.invalid", "GIT_AUTHOR_NAME=test", "GIT_COMMITTER_NAME=test"}
	out, err := cmd.CombinedOutput()
	require.NoError(o.t, err, "%s", out)
}

func (o office) at(root string) office {
	l, err := ledger.Open(gitrepo.Find(root))
	require.NoError(o.t, err)
	l.Now = func() time.Time { return time.Now().Add(*o.ahead) }
	o.Post = Open(l)
	return o
}

// sibling runs a git command that makes ../side.
func (o office) sibling(command string) office {
	o.sh(o.Ledger.Repo.Root, command+" ../side")
	return o.at(filepath.Join(o.Ledger.Repo.Root, "..", "side"))
}

// session starts one whose id and name are both name.
func (o office) session(name string) (caller ledger.Caller, id string) {
	o.t.Helper()
	arrival, err := o.Ledger.Arrive(o.t.Context(), ledger.Agent{Session: name, Name: name, Client: "claude"}, false)
	require.NoError(o.t, err)
	return ledger.Caller{Session: name}, arrival.Me.Session
}

func (o office) write(from ledger.Caller, to, text string) *Message {
	o.t.Helper()
	sent, err := o.Send(o.t.Context(), from, Draft{To: to, Text: text})
	require.NoError(o.t, err)
	return sent.Message
}

func (o office) texts(reader ledger.Caller) (texts []string) {
	o.t.Helper()
	box, err := o.Inbox(o.t.Context(), reader, 0)
	require.NoError(o.t, err)
	for _, m := range box.Messages {
		texts = append(texts, m.Text)
	}
	return texts
}

func (o office) now(m *Message) *Message {
	o.t.Helper()
	m, err := o.Get(o.t.Context(), thePerson, m.ID)
	require.NoError(o.t, err)
	return m
}

func (o office) take(peer string, choice Choice) []*Message {
	o.t.Helper()
	taken, _, err := o.Take(o.t.Context(), peer, func(*Message) Choice { return choice })
	require.NoError(o.t, err)
	return taken
}
