package guards

import (
	"testing"

	"guardrails/internal/gitrepo"
	"guardrails/internal/guardian/hold"
	"guardrails/internal/guardian/ledger"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFilesThatACommandDoesNotNameAreEditsToo(t *testing.T) {
	f := newFixture(t)
	f.share()
	f.expectCollisions(Deny,
		"git ls-files '*.go' | xargs perl -pi -e s/a/b/", "git grep -lz Mul | xargs -0 sed -i s/Mul/Times/", "gofmt -w $(git diff --name-only)",
		"for f in $(git -C src ls-files); do echo >> src/$f; done", "rg -l -t go Mul | xargs sed -i s/Mul/Times/",
		"tar xzf a.tgz -C src", "unzip -o a.zip -d src/gen")
	f.expectCollisions(Pass,
		"git ls-files | xargs wc -l", "git grep -l Nowhere | xargs sed -i s/a/b/", "rg -l Nowhere | xargs sed -i s/a/b/",
		"rg -l -g '!src' 'func Mul' | xargs sed -i s/a/b/", "tar czf /tmp/a.tgz -C src .", "unzip a.zip -d docs")

	f.git("stash", "push", "src")
	f.expectCollisions(Deny, "git stash pop", "git stash apply 0")
	f.expectCollisions(Pass, "git stash push notes.txt && git stash pop")

	f.git("stash", "pop")
	f.git("commit", "-m", "Add Mul", "src")
	f.expectCollisions(Deny, "git revert HEAD", "git cherry-pick HEAD~1..HEAD", "git checkout HEAD~1 -- .", "git restore -s HEAD~1 .")
	f.expectCollisions(Pass, "git revert HEAD~1", "git revert nowhere", "git checkout HEAD~1 -- docs", "git restore --staged -s HEAD~1 .",
		"git restore -s HEAD~1 docs")
}

func TestACleanUpMayDeleteIgnoredFilesInAClaim(t *testing.T) {
	f := newFixture(t)
	f.share()
	f.extend(".gitignore", "*.pyc\n")
	f.write("src/a.pyc", "")

	f.expectCollisions(Pass, "find . -name '*.pyc' -delete")
	f.expectCollisions(Deny, "rm src/a.pyc")
}

func TestADenialSaysHowToGetTheClaim(t *testing.T) {
	f := newFixture(t)
	f.share()
	hint := func(command string) string { return collisionsIn(f.shell(command))[0].Hint }
	f.write("handoffs/h-1.md", "from: other\nto: bo\nfiles: src/app.go\n")

	assert.Contains(t, hint("echo >> src/app.go"), "guardian claim renew")
	assert.Contains(t, hint("guardian handoff accept h-1 --actor bo && echo >> src/app.go"), "in a call of its own")
}

func TestAStashLeavesAnUnfinishedTurnAlone(t *testing.T) {
	f := newFixture(t)
	require.NoError(t, hold.Take(t.Context(), gitrepo.Find(f.Repo), ledger.Agent{Session: "theirs"}, "neighbor", []string{"src/app.go"}))

	f.expectCollisions(Deny, "git stash && go test ./... ; git stash pop", "git pull --rebase --autostash")
	f.expectCollisions(Pass, "git stash push -u notes.txt", "git stash list")
}
