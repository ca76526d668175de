package ledger

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"guardrails/internal/gitrepo"
	"guardrails/internal/guardian/scope"
	"guardrails/internal/safefile"

	"github.com/stretchr/testify/require"
)

// place is a real worktree that uses the protocol, and a clock that the test moves.
type place struct {
	*Ledger
	t     *testing.T
	ahead *time.Duration
}

func newPlace(t *testing.T) place {
	t.Helper()
	root := filepath.Join(safefile.Resolve(t.TempDir()), "main")
	require.NoError(t, safefile.WriteInTree(root+"/guardian.json", []byte("{}")))
	shell(t, root, "git init -q -b main && git add -A && git commit -qm start")
	return place{t: t, ahead: new(time.Duration)}.at(root)
}

func shell(t *testing.T, dir, script string) {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "GIT_CONFIG_NOSYSTEM=1", "EMAIL=test@example.invalid", "GIT_AUTHOR_NAME=test", "GIT_COMMITTER_NAME=test"}
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", out)
}

func (p place) sh(script string) {
	p.t.Helper()
	shell(p.t, p.Repo.Root, script)
}

func (p place) commit() { p.sh("git add -A && git commit -qm work") }

func (p place) at(root string) place {
	var err error
	p.Ledger, err = Open(gitrepo.Find(root))
	require.NoError(p.t, err)
	p.Now = func() time.Time { return time.Now().Add(*p.ahead) }
	return p
}

func (p place) worktree(name string) place {
	p.sh("git worktree add -q ../" + name)
	return p.at(filepath.Join(p.Repo.Root, "..", name))
}

func (p place) clone(name string) place {
	p.sh("git clone -q . ../" + name)
	return p.at(filepath.Join(p.Repo.Root, "..", name))
}

func (p place) wait(d time.Duration) { *p.ahead += d }

func (p place) save(rel, text string) {
	require.NoError(p.t, safefile.WriteInTree(p.Repo.Abs(rel), []byte(text)))
}

func (p place) read(rel string) string {
	data, err := os.ReadFile(p.Repo.Abs(rel))
	require.NoError(p.t, err)
	return string(data)
}

func (p place) loseLedger() { require.NoError(p.t, os.RemoveAll(Dir(p.Repo))) }

func (p place) try(caller Caller, patterns ...string) (*Claim, error) {
	return p.Claim(p.t.Context(), caller, Request{Scope: patterns, Minutes: 60})
}

func (p place) claim(actor string, patterns ...string) *Claim {
	p.t.Helper()
	c, err := p.try(Caller{Name: actor}, patterns...)
	require.NoError(p.t, err)
	return c
}

func (p place) release(c *Claim) {
	p.t.Helper()
	_, err := p.Release(p.t.Context(), Caller{Name: c.Actor}, c.ID, false)
	require.NoError(p.t, err)
}

func (p place) hand(from Caller, to string, files ...string) *Handoff {
	p.t.Helper()
	h, err := p.Hand(p.t.Context(), from, Offer{To: to, WorkItem: "work", Summary: "half done", Files: scope.Set(files)})
	require.NoError(p.t, err)
	return h
}

// holder is who keeps a stranger from a path, as a hook would find it.
func (p place) holder(rel string) string { return p.keepsOut("stranger", rel) }

func (p place) keepsOut(name, rel string) string {
	if _, blocker := p.Fence(p.Glance(p.t.Context()), Actor{Name: name}).At(rel); blocker != nil {
		return blocker.Actor
	}
	return ""
}

func (p place) visit(agent Agent) *Visit {
	agent.Client = "claude"
	return (&Visitor{Agent: agent}).At(p.t.Context(), p.Repo)
}
