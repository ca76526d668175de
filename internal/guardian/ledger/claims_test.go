package ledger

import (
	"os"
	"strings"
	"testing"
	"time"

	"guardrails/internal/guardian/scope"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAllWorktreesAgreeAtOnce(t *testing.T) {
	main := newPlace(t)
	early := main.worktree("early")
	c := main.claim("ana", "api/**")
	assert.Equal(t, "ana", early.holder("api/a.go"))

	main.commit()
	side := main.worktree("side")
	early.release(c)
	assert.Contains(t, side.read(c.File), "status: active")
	assert.NoFileExists(t, early.Repo.Abs(c.File), "no second copy, to collide in a merge")
	for _, p := range []place{main, early, side} {
		assert.Empty(t, p.holder("api/a.go"))
	}
	side.loseLedger()
	assert.Empty(t, side.holder("api/a.go"), "the file that says released wins")
}

func TestAStashOrCheckoutNeitherErasesNorRevives(t *testing.T) {
	p := newPlace(t)
	c := p.claim("ana", "api/**")
	p.sh("git stash -qu")
	assert.Equal(t, "ana", p.holder("api/a.go"))
	p.sh("git stash pop -q")
	p.commit()

	_, err := p.Renew(t.Context(), Caller{Name: "ana"}, c.ID, 600)
	require.NoError(t, err)
	p.sh("git checkout -q .")
	p.wait(2 * time.Hour)
	assert.Equal(t, "ana", p.holder("api/a.go"))

	p.release(c)
	p.sh("git checkout -q .")
	assert.Empty(t, p.holder("api/a.go"))
}

func TestALostOrCorruptLedgerIsRebuilt(t *testing.T) {
	main := newPlace(t)
	side := main.worktree("side")
	_, err := side.try(Caller{Name: "ana", Session: "one"}, "api/**")
	require.NoError(t, err)

	require.NoError(t, os.WriteFile(Dir(main.Repo)+"/ledger.json", []byte("{"), 0o600))
	assert.Equal(t, "ana", main.holder("api/a.go"))
	main.loseLedger()
	own, _ := main.visit(Agent{Session: "one"}).At("api/a.go")
	assert.Len(t, own, 1, "and the claim is still its session's")

	main.loseLedger()
	require.NoError(t, os.WriteFile(Dir(main.Repo), nil, 0o600)) // so that no ledger can be written
	assert.Equal(t, "ana", main.holder("api/a.go"))
	assert.Len(t, main.Read(t.Context()).Active(), 1)
}

func TestClaimsThatMeetInAMerge(t *testing.T) {
	ours := newPlace(t)
	theirs := ours.clone("theirs")
	first := theirs.claim("ana", "api/**")
	theirs.commit()
	ours.wait(time.Second)
	second := ours.claim("bo", "**/*.py")
	ours.commit()

	ours.sh("git pull -q --no-rebase --no-edit ../theirs main")

	conflicts := ours.Read(t.Context()).Conflicts()
	require.Len(t, conflicts, 1)
	assert.Equal(t, []string{first.ID, second.ID}, []string{conflicts[0].Earlier.ID, conflicts[0].Later.ID})
	assert.Equal(t, "ana", ours.keepsOut("bo", "api/a.py"))
	assert.Empty(t, ours.keepsOut("ana", "api/a.py"))
	assert.Equal(t, "bo", ours.keepsOut("ana", "web/a.py"))

	theirs.release(first)
	theirs.commit()
	ours.sh("git pull -q --no-rebase --no-edit ../theirs main")
	assert.Empty(t, ours.keepsOut("bo", "api/a.py"))
}

func TestWorkInScopeRenews(t *testing.T) {
	p := newPlace(t)
	c, err := p.try(Caller{Session: "one"}, "api/**")
	require.NoError(t, err)
	before := p.read(c.File)
	work := func(session, rel string) {
		visit := p.visit(Agent{Session: session})
		visit.Now, visit.State = p.Now, p.Glance(t.Context())
		require.NoError(t, visit.Record(t.Context(), Activity{Paths: []string{rel}}))
	}

	p.wait(50 * time.Minute)
	work("one", "api/a.go")
	p.wait(50 * time.Minute)
	assert.NotEmpty(t, p.holder("api/a.go"))
	assert.Equal(t, before, p.read(c.File))

	work("one", "web/a.go")
	work("two", "api/a.go")
	p.wait(11 * time.Minute)
	assert.Empty(t, p.holder("api/a.go"))
}

func TestAClaimThatHasEndedIsRenewedOnlyIfFree(t *testing.T) {
	p := newPlace(t)
	c := p.claim("ana", "api/**")
	p.wait(72 * time.Hour)
	other := p.claim("bo", "api/a.go")
	_, err := p.Renew(t.Context(), Caller{Name: "ana"}, c.ID, 0)
	require.ErrorContains(t, err, `claimed by "bo"`)
	p.release(other)
	_, err = p.Renew(t.Context(), Caller{Name: "ana"}, c.ID, 0)
	require.NoError(t, err)
	assert.Equal(t, "ana", p.holder("api/a.go"))
}

func TestPrune(t *testing.T) {
	p := newPlace(t)
	old := p.claim("ana", "old/**")
	p.wait(2 * time.Hour)
	live, done := p.claim("ana", "live/**"), p.claim("ana", "done/**")
	h := p.hand(Caller{Name: "ana"}, "bo")
	p.commit()
	p.release(done)
	_, err := p.Cancel(t.Context(), Caller{Name: "bo"}, h.ID)
	require.NoError(t, err)
	p.sh("git checkout -q .")

	pruned, err := p.Prune(t.Context())

	require.NoError(t, err)
	assert.Equal(t, Pruned{Removed: []string{old.File}, Updated: []string{done.File, h.File}}, pruned)
	assert.Contains(t, p.read(done.File), "status: released")
	assert.Contains(t, p.read(live.File), "status: active")
}

func TestHandTypedClaimsReadLikeCleanOnes(t *testing.T) {
	const clean = "---\nactor: José\ntask: ação\nscope:\n  - api/**\n  - '*.go'\nstatus: active\ncreated: 2030-01-20T10:00:00Z\nexpires: 2030-01-20T11:00:00Z\n---\n"
	root := t.TempDir()
	parse := func(text string) *Claim {
		c, fault := parseClaim(File{Source{Tree: root}, "claims/c.md", []byte(text)})
		require.Nil(t, fault, text)
		return c
	}
	for _, text := range []string{
		"\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		strings.ReplaceAll(clean, "\n", " \n\n"),
		strings.ReplaceAll(clean, "\n", "\r"),
		"---\nACTOR: José\nTask: ação\nSCOPE: api/, *.go\nStatus: ACTIVE\nCreated At: 20/01/2030 10:00 UTC\nExpires_At: Jan 20, 2030 8:00 AM -03:00\n---",
		"Ator: José\nTarefa: ação\nEscopo: api\\** *.go\nSituação: Ativo\nCriado em: 2030-01-20 10:00Z\nMinutos: 60\n",
		"# Claim\n\n- **Actor:** José\n- **Task:** ação\n- **Scope:** [api, *.go]\n- **Date:** 2030-01-20T10:00Z\n- **Until:** 20.1.2030 11:00 GMT\n",
	} {
		assert.Equal(t, parse(clean), parse(text), text)
	}

	p := newPlace(t)
	p.save("claims/Mine.MD", strings.ReplaceAll(clean, "2030-01-20T11", "2999-01-20T11"))
	assert.Equal(t, "José", p.holder("API/a.go"))
	assert.Empty(t, p.keepsOut("JOSE\u0301", "api/a.go"))
}

func TestAPersonEditsAClaimByHand(t *testing.T) {
	p := newPlace(t)
	p.save("claims/mine.md", "---\nactor: ana\nscope: api\nexpires: 2998-01-01\nticket: 7\n---\nMy notes.\n")
	assert.Equal(t, "ana", p.holder("api/a.go"))
	p.sh("sed s/api/website/ claims/mine.md >t && cat t >claims/mine.md")
	assert.Empty(t, p.holder("api/a.go"))
	assert.Equal(t, "ana", p.holder("website/a.go"))

	p.release(&Claim{ID: "MINE", Actor: "ana"})
	assert.Regexp(t, `(?s)ticket: 7\n.*status: released\n.*---\nMy notes.\n$`, p.read("claims/mine.md"))
	p.save("claims/mine.md", "actor: ana\nscope: next\nexpires: 2999-01-01\n")
	assert.Equal(t, "ana", p.holder("next/a.go"), "the file is used again")
	p.save("claims/mine.md", "actor: ana\nscope: next\nexpires: 2020-1-1\n")
	assert.Empty(t, p.holder("next/a.go"))
}

func TestAnUnreadableClaimRefusesEveryOther(t *testing.T) {
	p := newPlace(t)
	side := p.worktree("side")
	for text, want := range map[string]string{
		"actor: a\nscope: x\n<<<<<<< HEAD\n":                       "3: it holds the markers of a merge conflict",
		"actor: a\nexpires: 2999-01-01":                            "1: it has no scope",
		"actor: a\nscope: x":                                       "1: it has no expires",
		"actor: a\nscope: ../x\nexpires: 2999-01-01":               "2: the scope \"../x\" leads out",
		"actor: a\nscope: x\nexpires: 01/02/2999":                  "3: expires: \"01/02/2999\" could have the day or the month first",
		"actor: a\nscope: x\nexpires: 2999-01-01\nstatus: perhaps": "4: the status",
		"version: 2":                     "1: it has format version 2",
		"\xff\xfea\x00":                  "1: it is not UTF-8",
		strings.Repeat("x", 2<<20) + "x": "1: it is not a plain file",
	} {
		p.save("claims/bad.md", text)
		_, err := side.try(Caller{Name: "bo"}, "y")
		assert.ErrorContains(t, err, p.Repo.Abs("claims/bad.md")+":"+want)
		assert.ErrorContains(t, err, FaultHint)
	}
	_, err := p.Release(t.Context(), Caller{}, "bad", true)
	assert.ErrorContains(t, err, "claims/bad.md:")

	p.sh("rm -r claims && mkdir ../outside && ln -s ../outside claims")
	_, err = p.try(Caller{Name: "bo"}, "y")
	assert.ErrorContains(t, err, "leads out of the repository")
}

func TestAHandoffPassesTheSendersClaimsOnItsFiles(t *testing.T) {
	p := newPlace(t)
	side := p.worktree("side")
	ana := Caller{Name: "ana", Session: "one"}
	for _, pattern := range []string{"api/**", "api/v2/**", "web/**"} {
		_, err := p.try(ana, pattern)
		require.NoError(t, err)
	}
	p.claim("cy", "db/**")
	h := p.hand(ana, "bo", "api/a.go", "db/a.go")
	require.NoError(t, p.Leave(t.Context(), Agent{Session: "one"}, false))
	p.wait(3 * time.Hour)

	_, err := side.Accept(t.Context(), Caller{Name: "cy"}, h.ID)
	require.ErrorContains(t, err, `is addressed to "bo", not to "cy"`)
	taken, err := side.Accept(t.Context(), Caller{Name: "BO"}, h.ID)
	require.NoError(t, err)

	require.Len(t, taken.Passed, 2)
	p.loseLedger()
	assert.Equal(t, []string{"bo", "bo", "", ""}, []string{p.holder("api/a.go"), p.holder("api/v2/a.go"), p.holder("web/a.go"), p.holder("db/a.go")})
	_, err = p.Accept(t.Context(), Caller{Name: "bo"}, h.ID)
	assert.ErrorContains(t, err, "already accepted")
	assert.True(t, p.Read(t.Context()).GaveUp("db/a.go", time.Time{}))
}

func TestAHandoffPassesNoClaimThatAThirdHasTakenSince(t *testing.T) {
	p := newPlace(t)
	p.claim("ana", "api/**")
	h := p.hand(Caller{Name: "ana"}, "bo", "api/a.go")
	p.wait(2 * time.Hour)
	p.claim("cy", "api/b.go")

	taken, err := p.Accept(t.Context(), Caller{Name: "bo"}, h.ID)

	require.NoError(t, err)
	assert.Empty(t, taken.Passed)
	require.Len(t, taken.Withheld, 1)
	assert.Equal(t, scope.Set{"api/**"}, taken.Withheld[0].Scope)
}

func TestAnAcceptThatWasKilledAfterItsFileIsFinished(t *testing.T) {
	p := newPlace(t)
	c := p.claim("ana", "api/**")
	h := p.hand(Caller{Name: "ana"}, "bo", "api/a.go")
	p.sh("cp -R .git/guardrails claims ..")
	_, err := p.Accept(t.Context(), Caller{Name: "bo"}, h.ID)
	require.NoError(t, err)
	p.sh("cp -R ../guardrails .git && cp -R ../claims .")

	state := p.Read(t.Context())

	assert.Equal(t, Accepted, state.Handoff(h.ID).Status)
	assert.Equal(t, "bo", state.Claim(c.ID).Actor)
}

func TestAnAgentCannotTakeANameUnasked(t *testing.T) {
	p := newPlace(t)
	p.claim("person", "api/**")
	for _, agent := range []Agent{{Session: "one"}, {Session: "two", Name: "codex"}} {
		require.NoError(t, p.visit(agent).Record(t.Context(), Activity{}))
	}
	h := p.hand(Caller{Name: "person"}, "codex")

	_, err := p.Accept(t.Context(), Caller{Name: "codex", Session: "one"}, h.ID)
	require.ErrorContains(t, err, "another session's name")
	_, err = p.try(Caller{Name: "person", Session: "one"}, "web/**")
	require.ErrorContains(t, err, "is someone else's")

	// The hook has asked, and the client has told the shell of no session.
	args := []string{"claim", "web"}
	require.NoError(t, p.visit(Agent{Session: "one"}).Record(t.Context(), Activity{Intents: []*Intent{{Name: "person", Args: args}}}))
	_, err = p.try(Caller{Name: "person", Args: args}, "web/**")
	require.NoError(t, err)
	own, _ := p.visit(Agent{Session: "one"}).At("api/a.go")
	assert.Len(t, own, 1)
}

func TestSessionsThatCannotBeWatchedDropOutInTime(t *testing.T) {
	p := newPlace(t)
	for _, id := range []string{"idle", "holding", "cleared"} {
		_, err := p.Arrive(t.Context(), Agent{Session: id, Name: id, Client: "codex"}, false)
		require.NoError(t, err)
		if id != "idle" {
			_, err = p.Claim(t.Context(), Caller{Session: id}, Request{Scope: scope.Set{id}, Minutes: 600})
			require.NoError(t, err)
		}
	}
	require.NoError(t, p.Leave(t.Context(), Agent{Session: "cleared"}, true))
	p.wait(2 * time.Hour)

	overview := p.Overview(t.Context(), Caller{})

	require.Len(t, overview.Sessions, 1)
	assert.Equal(t, "holding", overview.Sessions[0].Actor)
	require.Len(t, overview.Claims, 1)
}

func FuzzRecords(f *testing.F) {
	f.Add("---\nactor: a\nto: b\nscope: [x, '*.go']\nexpires: 2030-01-01 10:00\npassed: [c@2]\n---\nbody")
	root := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		file := File{Source{Tree: root}, "claims/c.md", []byte(text)}
		ParseHandoff(file)
		c, fault := parseClaim(file)
		if fault != nil {
			return
		}
		require.NotEmpty(t, c.Scope)
		h := file.header()
		c.fill(h)
		file.Data = h.Bytes()
		again, fault := parseClaim(file)
		require.Nil(t, fault, "%s", file.Data)
		require.Equal(t, c.Actor, again.Actor)
	})
}
