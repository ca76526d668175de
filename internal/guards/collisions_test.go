package guards

import (
	"os"
	"slices"
	"testing"

	"guardrails/internal/effects"
	"guardrails/internal/gitrepo"
	"guardrails/internal/guardian/hold"
	"guardrails/internal/guardian/ledger"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// share turns the protocol on. The actor "other" has claimed src/, and another session is changing README.md.
func (f *fixture) share() {
	f.write("guardian.json", "{}")
	f.write("claims/c-app.md", "actor: other\ntask: Mul\nscope: src/\nexpires: 2999-01-01\n")
	require.NoError(f.t, hold.Take(f.t.Context(), gitrepo.Find(f.Repo), ledger.Agent{Session: "theirs"}, "neighbor", []string{"README.md"}))
}

func collisionsIn(verdicts []Verdict) []Verdict {
	return slices.DeleteFunc(verdicts, func(v Verdict) bool {
		return !slices.ContainsFunc(collisionGuards(), func(g Guard) bool { return g.ID == v.Guard })
	})
}

func (f *fixture) expectCollisions(want Action, commands ...string) {
	f.t.Helper()
	for _, command := range commands {
		assert.Equal(f.t, want, strictest(collisionsIn(f.shell(command))), command)
	}
}

func TestEveryRouteIntoAClaimIsDenied(t *testing.T) {
	f := newFixture(t)
	f.share()
	require.NoError(t, os.Symlink("src", f.path("shortcut")))
	f.expectCollisions(Deny,
		"echo x >> src/app.go", "tee src/new.go </dev/null", "cd src && rm app.go", "rm -r src", "mv src lib", "mv notes.txt src/",
		"cp notes.txt SRC/notes.txt", "echo x > shortcut/app.go", "git rm -f src/app.go", "git mv src/app.go app.go", "git restore .",
		`python3 -c "open('src/app.go','w').write('')"`, "find . -name '*.go' -delete", "bash -c 'truncate -s0 src/app.go'",
		"go fmt ./...", "rm -rf {repo}", "perl -pi -e s/a/b/ src/app.go")
	f.expectCollisions(Pass,
		"cat src/app.go", "echo x > srcs.go", "go test ./...", "rm -rf build", "ruff format .", "echo x > {home}/src/app.go", "tar xf a.tar")
	for _, call := range []effects.Call{
		{Kind: effects.WriteFile, Path: "src/deep/new.go"},
		{Kind: effects.EditNotebook, Path: "src/a.ipynb"},
		{Kind: effects.Patch, Text: "*** Begin Patch\n*** Delete File: src/app.go\n*** End Patch\n"},
		{Kind: effects.PowerShell, Text: "Remove-Item src/app.go"},
	} {
		verdicts := collisionsIn(f.judge(call))
		require.Len(t, verdicts, 1, "%v", call)
		assert.Regexp(t, `^src/.*: claimed by "other" for "Mul" until 2999-01-0\d \d\d:\d\d UTC \(c-app\)$`, verdicts[0].Reason)
	}
}

func TestGitSweepsAreDeniedOnlyWhereTheyTakeClaimedWork(t *testing.T) {
	f := newFixture(t)
	f.share()
	sweeps := []string{
		"git add .", "git add -u", "git add src", "git add '*.go'", "git commit -am x", "git commit -m x src/app.go", "git stash -u",
		"git stash push -- src", "git stash -- src", "git stash save work", "git reset --hard", "git pull --rebase --autostash", "git -C src add .",
	}
	switches := []string{"git checkout feature/login", "git switch -c new", "git checkout -b new", "git switch -", "git switch --detach"}
	f.expectCollisions(Deny, slices.Concat(sweeps, switches)...)
	f.expectCollisions(Pass,
		"git add -n .", "git add . ':!src'", "git add $FILES", "git commit -m x", "git stash push notes.txt", "git stash list",
		"git checkout main", "git checkout HEAD", "git worktree add ../side", "git reset", "git pull", "git stash --staged", "git add")

	f.git("add", "src")
	f.expectCollisions(Deny, "git commit -m x", "git add notes.txt && git commit --amend")
	f.expectCollisions(Pass, "git commit -m x -- notes.txt", "git restore --staged src && git commit -m x", "git reset HEAD && git commit -m x")

	f.commit("Add Mul")
	f.expectCollisions(Pass, sweeps...)
	f.expectCollisions(Deny, switches...)

	require.NoError(t, os.Remove(f.path("src/app.go")))
	f.expectCollisions(Deny, "git add -A", "git commit -am x", "git reset --hard")

	f.write("router.md", "Mode: branches\n")
	f.expectCollisions(Pass, slices.Concat(sweeps, switches)...)
}

func TestRecordsChangeByHandOnlyWithApproval(t *testing.T) {
	f := newFixture(t)
	f.share()
	me := ledger.DefaultName("ours")
	f.write("claims/c-mine.md", "actor: "+me+"\nscope: docs/\nexpires: 2999-01-01\n")
	f.write("claims/c-old.md", "actor: other\nscope: old/\nexpires: 2020-01-01\n")
	f.write("handoffs/h-mine.md", "from: "+me+"\nto: other\n")
	f.write("handoffs/h-theirs.md", "from: other\nto: "+me+"\n")
	f.expectCollisions(Ask,
		"sed -i s/2999/2020/ claims/c-app.md", "rm -r claims", "mv claims/c-app.md /tmp", "echo x > claims/forged.md", "rm guardian.json",
		"echo x >> handoffs/h-theirs.md", "echo x > handoffs/forged.md", "guardian release C-APP", "guardian --actor other release c-app",
		"GUARDIAN_ACTOR=other guardian handoff create --to me", "guardian claim renew c-app", "cd / && guardian --root {repo} release c-app")
	f.expectCollisions(Pass,
		"echo note >> claims/c-mine.md", "rm claims/c-old.md", "echo x > claims/README.md", "echo x >> handoffs/h-mine.md",
		"guardian release c-mine", "guardian claim --actor other list", "guardian release --help", "guardian handoff accept h-theirs", "guardian status")
}

func TestAnUnreadableClaimIsNotNoClaim(t *testing.T) {
	f := newFixture(t)
	f.share()
	f.write("claims/c-torn.md", "actor: a\n<<<<<<< HEAD\n")

	verdicts := collisionsIn(f.shell("echo x >> notes.txt"))

	require.Len(t, verdicts, 1)
	assert.Equal(t, Deny, verdicts[0].Action)
	assert.Contains(t, verdicts[0].Reason, "claims/c-torn.md:2: it holds the markers of a merge conflict")
	f.expectCollisions(Ask, "rm claims/c-torn.md")
	f.expectCollisions(Pass, "cat notes.txt", "git status")
}
