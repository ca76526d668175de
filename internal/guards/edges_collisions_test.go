package guards

import (
	"os"
	"testing"
	"time"

	"guardrails/internal/gitrepo"
	"guardrails/internal/guardian/ledger"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestActingAsAnotherNeedsApproval(t *testing.T) {
	f := newFixture(t)
	f.share()
	l, err := ledger.Open(gitrepo.Find(f.Repo))
	require.NoError(t, err)
	_, err = l.Arrive(t.Context(), ledger.Agent{Session: "theirs", Client: "claude", Name: "bo"}, false)
	require.NoError(t, err)
	f.write("claims/c-old.md", "actor: old\nscope: old/\nexpires: "+time.Now().Add(-time.Hour).Format(time.RFC3339)+"\n")
	f.write("claims/c-done.md", "actor: old\nscope: done/\nexpires: 2999-01-01\nstatus: released\n")
	f.write("handoffs/h-bo.md", "from: other\nto: bo\n")
	f.write("handoffs/h-cy.md", "from: other\nto: cy\n")
	f.write("handoffs/h-done.md", "from: other\nto: cy\nstatus: accepted\n")
	f.rows("claim-tamper", `
		ask guardian release c-app ⇒ and this releases it
		ask guardian claim renew c-old ⇒ and this takes over it
		pass guardian release c-old
		pass guardian claim renew c-done
		ask guardian claim list --actor other --task x ⇒ act under that name
		ask guardian handoff accept h-bo --actor bo ⇒ another session's name
		ask guardian handoff cancel h-bo --actor bo
		pass guardian handoff accept h-bo
		pass guardian handoff accept h-cy --actor cy
		pass guardian handoff accept h-none --actor bo
		pass ssh prod guardian --root {repo} release c-app
		pass guardian index --actor other
		ask guardian sessions stop theirs ⇒ is another session, and this revokes it
		pass guardian sessions stop `+ledger.DefaultName("ours")+`
		pass guardian sessions list
		pass guardian messages list --actor other
		pass rm handoffs/h-done.md claims/c-done.md
		ask rm handoffs/h-cy.md ⇒ a handoff that the agent did not create
		ask echo x >> handoffs/h-done.md
		ask echo x >> claims/c-done.md ⇒ changes a claim by hand
		ask echo x >> claims/c-app.md ⇒ is the file of src/
		ask rm -r {repo} ⇒ guardian.json: changes where
		pass rm -r app`)
	f.Env[ledger.ActorVariable] = "other"
	f.rows("claim-tamper", `
		ask guardian claim docs
		pass GUARDIAN_ACTOR=me guardian claim docs`)
}

func TestASweepNamesTheFilesOfOneClaim(t *testing.T) {
	f := newFixture(t)
	f.share()
	f.write("claims/c-web.md", "actor: third\nscope: web/\nexpires: 2999-01-01\n")
	f.write("src/new.go", "package app\n")
	f.write("web/new.js", "x\n")
	f.rows("shared-tree", `
		deny git add . ⇒ src/app.go, src/new.go: git add would stage
		deny git add -u ⇒ src/app.go: git add
		deny git stage web
		deny git stash ⇒ src/app.go: git stash would stash
		pass git stash push web
		pass git stash -- README.md
		deny git stash -- src
		pass git commit -m x web
		deny git clean -fd ⇒ src/new.go: git clean would discard
		deny git restore . ⇒ src/app.go: git restore would discard
		deny git stash save README.md
		pass git commit -a --dry-run
		deny git commit -an
		pass git add -A --pathspec-from-file=list
		pass git checkout -p feature/login
		pass git log --autostash
		deny git status && git add .
		deny git add README.md && git add .`)
	f.rows("claims", "pass git restore web")
	f.git("add", "src/app.go")
	f.rows("shared-tree", `
		pass git commit --amend --only
		deny git stash --staged
		deny git reset --soft && git commit
		deny git restore README.md && git commit
		deny git diff --staged && git commit
		deny git reset README.md && git commit
		pass git restore .`)
}

func TestEditsThatReachAClaimIndirectly(t *testing.T) {
	f := newFixture(t)
	f.share()
	f.write("claims/c-one.md", "actor: other\nscope: app/main.py\nexpires: 2999-01-01\n")
	require.NoError(t, os.Remove(f.path("app/main.py")))
	f.rows("claims", `
		pass rm -r app
		deny git restore app ⇒ app/main.py: claimed by "other"
		pass ruff format tests
		pass prettier --write .
		deny tar --extract -f a.tar -C src
		pass tar tf a.tar -C src
		pass ls -d src
		pass ssh prod unzip a.zip -d {repo}/src
		pass tar xf a.tar -C ~/Documents
		deny echo >> claims/c-one.md; echo >> src/app.go
		pass echo >> .git/src/a`)
}

func TestAClaimOrAHandoffOutranksAnUnfinishedTurn(t *testing.T) {
	f := newFixture(t)
	f.share()
	f.rows("unfinished-turn", `
		deny echo >> notes.txt; echo >> README.md ⇒ README.md: another session, "neighbor"
		pass prettier --write README.md
		pass cd ~/Documents && git stash
		pass git commit -a`)
	for _, actor := range []string{"third", ledger.DefaultName("ours")} {
		f.write("claims/c-readme.md", "actor: "+actor+"\nscope: README.md\nexpires: 2999-01-01\n")
		f.rows("unfinished-turn", "pass echo >> README.md")
	}
	assert.Empty(t, f.shell("echo >> README.md"))
}
