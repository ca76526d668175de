package ledger

import (
	"os"
	"strings"
	"testing"
	"time"

	"guardrails/internal/gitrepo"
	"guardrails/internal/guardian/layout"
	"guardrails/internal/guardian/scope"
	"guardrails/internal/liveness"
	"guardrails/internal/safefile"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestBadRequestsAreRefusedByName(t *testing.T) {
	p := newPlace(t)
	ctx, ana, long := t.Context(), Caller{Name: " ana "}, strings.Repeat("x", maxTask)
	claim := func(caller Caller, task string, minutes float64) error {
		return errOf(p.Claim(ctx, caller, Request{Task: task, Scope: scope.Set{"a"}, Minutes: minutes}))
	}
	hand := func(caller Caller, to, item, summary string) error {
		return errOf(p.Hand(ctx, caller, Offer{To: to, WorkItem: item, Summary: summary}))
	}
	h := p.hand(ana, "bo")
	assert.NoError(t, claim(ana, long, MaxMinutes))
	for _, test := range []struct {
		err  error
		want string
	}{
		{claim(ana, long+"x", 1), "the task is longer"},
		{claim(ana, "\xff", 1), "not UTF-8"},
		{claim(ana, "", 0), "cannot last 0"},
		{claim(ana, "", MaxMinutes+1), "cannot last"},
		{claim(Caller{}, "", 1), "no actor is known"},
		{claim(Caller{Name: "-x"}, "", 1), "not a plain name"},
		{claim(Caller{Name: "a\nb", Session: "one"}, "", 1), "not a plain name"},
		{claim(Caller{Name: long}, "", 1), "the actor is longer"},
		{claim(Caller{Name: "bo"}, "", 1), `ask "ana" for a handoff`},
		{errOf(p.try(ana)), "needs a scope"},
		{errOf(p.Renew(ctx, ana, "c", -1)), "cannot last"},
		{errOf(p.Renew(ctx, ana, "c", 1)), `no claim "c"`},
		{hand(ana, " ", "w", "s"), "needs an addressee"},
		{hand(ana, "bo", " ", "s"), "needs an addressee"},
		{hand(ana, "bo", "w", " "), "needs an addressee"},
		{hand(ana, "-bo", "w", "s"), "not a plain name"},
		{hand(Caller{}, "bo", "w", "s"), "no actor is known"},
		{errOf(p.Accept(ctx, Caller{}, h.ID)), "no actor is known"},
		{errOf(p.Cancel(ctx, ana, "h")), `no handoff "h"`},
		{errOf(p.Cancel(ctx, Caller{Name: "cy"}, h.ID)), `is between "ana" and "bo"`},
	} {
		assert.ErrorContains(t, test.err, test.want)
	}
	assert.NoError(t, errOf(p.Cancel(ctx, ana, strings.ToUpper(h.ID))))
	assert.ErrorContains(t, errOf(p.Cancel(ctx, Caller{}, h.ID)), "was canceled")
	assert.NoError(t, errOf(p.Cancel(ctx, Caller{}, p.hand(ana, "bo").ID)))
}

func TestWhoMayEndOrTakeOverAClaim(t *testing.T) {
	p := newPlace(t)
	ctx, agent := t.Context(), Caller{Session: "one", Args: []string{"renew"}}
	require.NoError(t, p.visit(Agent{Session: "one"}).Record(ctx, Activity{}))
	c := p.claim("ana", "a")
	assert.ErrorContains(t, errOf(p.Release(ctx, Caller{Name: "bo"}, c.ID, false)), "release it with --force")
	assert.ErrorContains(t, errOf(p.Release(ctx, agent, c.ID, true)), "only the user can approve")
	kept, err := p.Renew(ctx, Caller{}, c.ID, 0)
	require.NoError(t, err)
	assert.Equal(t, "ana", kept.Actor)
	released, err := p.Release(ctx, Caller{Name: "bo"}, c.ID, true)
	require.NoError(t, err)
	assert.Equal(t, c.ID, released.ID)
	assert.ErrorContains(t, errOf(p.Release(ctx, Caller{}, c.ID, true)), "was released at")

	c = p.claim("ana", "a")
	require.NoError(t, p.visit(Agent{Session: "one"}).Record(ctx, Activity{Intents: []*Intent{{Sub: "sub", Name: "api", Args: agent.Args}}}))
	agent.Name = "api"
	taken, err := p.Renew(ctx, agent, c.ID, 5)
	require.NoError(t, err)
	assert.Equal(t, []any{"api", DefaultName("one"), "sub", 5.0, 2}, []any{taken.Actor, taken.Session, taken.Live.Sub, taken.Minutes, taken.Revision})
	assert.Equal(t, "api", p.visit(Agent{Session: "one", Sub: "sub"}).Me.Name)
	assert.True(t, p.Read(ctx).session("one").Intents[0].Used)

	require.NoError(t, p.visit(Agent{Session: "two"}).Record(ctx, Activity{}))
	assert.ErrorContains(t, errOf(p.try(Caller{Session: "two", Name: "api"}, "a")), "another agent goes by the same name")
}

func TestAnAcceptedClaimIsTheReceiversAlone(t *testing.T) {
	p := newPlace(t)
	ctx, sender := t.Context(), Caller{Session: "one", Name: "ana"}
	p.claim("bo", "mine")
	h := p.hand(sender, "cy", "a")
	assert.Equal(t, "ana", p.visit(Agent{Session: "one"}).Me.Name)
	c, err := p.try(sender, "a")
	require.NoError(t, err)

	taken, err := p.Accept(ctx, Caller{Session: "two", Sub: "sub", Name: "cy"}, h.ID)
	require.NoError(t, err)
	assert.Equal(t, []string{c.ID + "@2"}, taken.Handoff.Passed)
	assert.Contains(t, p.read(c.File), "actor: cy")
	assert.Equal(t, "cy", p.visit(Agent{Session: "two", Sub: "sub"}).Me.Name)
	for sub, others := range map[string]int{"sub": 1, "sibling": 2} {
		assert.Len(t, p.visit(Agent{Session: "two", Sub: sub}).Others(), others, sub)
	}
}

func TestWhichClaimsGoWithAHandoff(t *testing.T) {
	h := &Handoff{From: "ana", Files: scope.Set{"a/x"}, Created: hour(5)}
	for name, test := range map[string]struct {
		claim Claim
		moves bool
	}{
		"expired since":  {Claim{Expires: hour(6)}, true},
		"expired before": {Claim{Expires: hour(5)}, false},
		"lapsed since":   {Claim{Expires: hour(12), Live: Live{Lapsed: hour(5).UnixMilli()}}, true},
		"lapsed before":  {Claim{Expires: hour(12), Live: Live{Lapsed: hour(4).UnixMilli()}}, false},
		"released":       {Claim{Expires: hour(12), Released: hour(6)}, false},
	} {
		test.claim.Actor, test.claim.Scope = "ana", scope.Set{"a/**"}
		s := &State{Now: hour(10), Claims: []*Claim{&test.claim, {Actor: "bo", Scope: scope.Set{"a/y"}, Expires: hour(12)}}}
		moving, _ := s.claimsFor(h, Actor{Name: "bo"})
		assert.Equal(t, test.moves, len(moving) == 1, name)
	}

	s := &State{Claims: []*Claim{{ID: "c", Revision: 1}}}
	for _, idle := range []*Handoff{{Status: Pending, Passed: []string{"c@2"}}, {Status: Accepted, Passed: []string{"c@1", "c", "d@2"}}} {
		assert.Empty(t, s.passClaims(idle))
	}
}

func TestAPathIsGivenUpByALaterReleaseOrAnAcceptedHandoff(t *testing.T) {
	s := &State{
		Claims:   []*Claim{{Scope: scope.Set{"released"}, Released: hour(5)}, {Scope: scope.Set{"held"}}},
		Handoffs: []*Handoff{{Files: scope.Set{"taken"}, Created: hour(5), Status: Accepted}, {Files: scope.Set{"offered"}, Created: hour(5), Status: Pending}},
	}
	for rel, want := range map[string]bool{"released": true, "held": false, "taken": true, "offered": false} {
		assert.Equal(t, want, s.GaveUp(rel, hour(4)), rel)
		assert.False(t, s.GaveUp(rel, hour(6)), rel)
	}
}

func TestAlliesDoNotConflict(t *testing.T) {
	claim := func(actor, session, sub string) *Claim {
		return &Claim{Actor: actor, Session: session, Scope: scope.Set{"**"}, Expires: hour(12), Live: Live{Sub: sub}}
	}
	named := &Session{Key: "one", Name: "agent", Aliases: []Alias{{Name: "ana"}}}
	for name, test := range map[string]struct {
		a, b      *Claim
		conflicts int
	}{
		"one actor":                     {claim("ana", "", ""), claim("ANA", "", ""), 0},
		"siblings":                      {claim("ana", "two", "a"), claim("bo", "two", "b"), 0},
		"a session and its other name":  {claim("agent", "one", ""), claim("ana", "", ""), 0},
		"the same, the other way round": {claim("ana", "", ""), claim("agent", "one", ""), 0},
		"two sessions":                  {claim("bo", "two", ""), claim("agent", "one", ""), 1},
	} {
		s := &State{Now: hour(10), Claims: []*Claim{test.a, test.b}, Sessions: []*Session{named}}
		assert.Len(t, s.Conflicts(), test.conflicts, name)
	}
}

func TestAFenceLeavesOutRecordsAndKeepsSiblingsApart(t *testing.T) {
	p := newPlace(t)
	c := p.claim("ana", "**")
	assert.Empty(t, p.holder(c.File))

	s := &State{Now: hour(10)}
	for _, sub := range []string{"a", "b"} {
		s.Claims = append(s.Claims, &Claim{Session: "one", Scope: scope.Set{"x/**", "x/y"}, Expires: hour(12), Live: Live{Sub: sub}})
	}
	_, blocker := p.Fence(s, Actor{Session: "one", Sub: "a"}).At("x/y")
	assert.Same(t, s.Claims[1], blocker)
	own, _ := p.Fence(s, Actor{Session: "one"}).At("x/y")
	assert.Equal(t, s.Claims, own)
}

func TestTheOverviewAndWhatABrokenLayoutLeaves(t *testing.T) {
	p := newPlace(t)
	p.save(p.Layout.Board, "The board.\n")
	p.save("claims/"+safefile.TempPrefix+"1", "")
	p.save(".git/guardrails/protocol/"+safefile.TempPrefix+"1", "")
	p.save("handoffs/a.md", "from: ana\nto: bo\ncreated: 2021-01-01\n")
	p.save("handoffs/b.md", "from: ana\nto: bo\ncreated: 2020-01-01\n")
	_, err := p.try(Caller{Session: "unhooked"}, "a")
	require.NoError(t, err)
	assert.NoFileExists(t, p.Repo.Abs("claims/"+safefile.TempPrefix+"1"))
	assert.NoFileExists(t, Dir(p.Repo)+"/"+safefile.TempPrefix+"1")

	o := p.Overview(t.Context(), Caller{Name: "ana"})
	assert.Equal(t, []any{layout.Shared, "ana", "The board.\n", 0}, []any{o.Mode, o.Actor, o.Board, len(o.Sessions)})
	require.Len(t, o.Handoffs, 2)
	assert.Equal(t, "b", o.Handoffs[0].ID)

	p.save("guardian.json", "{")
	visit := p.visit(Agent{Session: "one"})
	assert.Error(t, visit.LayoutErr)
	assert.Len(t, visit.Others(), 1)

	require.NoError(t, os.Remove(p.Repo.Abs("guardian.json")))
	_, err = Open(gitrepo.Find(p.Repo.Root))
	assert.ErrorIs(t, err, layout.ErrNone)
	assert.Nil(t, p.visit(Agent{}))
	assert.Nil(t, (&Visitor{}).At(t.Context(), nil))
	assert.Nil(t, (*Visitor)(nil).At(t.Context(), p.Repo))
}

func TestALedgerThatCannotBeWrittenIsReadFromTheFiles(t *testing.T) {
	p := newPlace(t)
	side := p.worktree("side")
	side.save("claims/torn.md", "")
	p.hand(Caller{Name: "ana"}, "bo")
	p.sh("git worktree remove --force ../side")
	p.wait(time.Second)
	p.claim("ana", "a")

	p.loseLedger()
	require.NoError(t, os.WriteFile(Dir(p.Repo), nil, 0o600))
	assert.Len(t, p.Read(t.Context()).Pending(), 1)
	assert.Error(t, errOf(p.Prune(t.Context())))
	assert.Error(t, errOf(p.Arrive(t.Context(), Agent{Session: "one"}, false)))
	assert.Error(t, p.Leave(t.Context(), Agent{Session: "one"}, false))
	assert.Error(t, p.visit(Agent{Session: "one"}).Record(t.Context(), Activity{}))
	assert.Error(t, errOf(p.Supervise(t.Context(), Agent{Session: "one"}, liveness.Process{})))
	_, _, err := p.TakeIntent(t.Context(), "call")
	assert.Error(t, err)
}

func TestWhoMayAcceptUnderAName(t *testing.T) {
	p := newPlace(t)
	ctx, ana := t.Context(), Caller{Name: "ana"}
	require.NoError(t, p.visit(Agent{Session: "one"}).Record(ctx, Activity{}))
	require.NoError(t, errOf(p.Arrive(ctx, Agent{Session: "two", Client: "claude", Name: "bo"}, false)))

	h := p.hand(ana, "bo")
	assert.ErrorContains(t, errOf(p.Accept(ctx, Caller{Session: "one", Name: "bo"}, h.ID)), "another session's name")
	assert.NoError(t, errOf(p.Accept(ctx, Caller{Name: "bo"}, h.ID)), "a person is taken at their word")
	assert.NoError(t, errOf(p.Accept(ctx, Caller{Session: "one", Name: "cy"}, p.hand(ana, "cy").ID)), "the name is free")

	canceled, err := p.Cancel(ctx, ana, p.hand(ana, "bo").ID)
	require.NoError(t, err)
	assert.Equal(t, Canceled, canceled.Status)
}
