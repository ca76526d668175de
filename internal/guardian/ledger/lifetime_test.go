package ledger

import (
	"os"
	"os/exec"
	"strconv"
	"testing"
	"time"

	"guardrails/internal/liveness"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheNamesThatAnAgentGoesBy(t *testing.T) {
	session := &Session{Key: "key", Name: "standing", Client: "claude", Aliases: []Alias{{"old", ""}, {"parent", ""}, {"of-a", "a"}, {"of-b", "b"}}}
	names := func(a Actor) (all []string) {
		for _, name := range []string{"key", "standing", "old", "parent", "of-a", "of-b", "typed"} {
			if a.GoesBy(name) {
				all = append(all, name)
			}
		}
		return all
	}
	assert.Equal(t, []string{"key", "standing", "old", "parent", "of-a", "of-b"}, names(session.Actor()))
	assert.Equal(t, []string{"key", "standing", "old", "parent", "of-a"}, names(session.actor("a").Typing("standing")))
	assert.Equal(t, []string{"key", "standing", "typed"}, names(session.Actor().Typing("typed")))
	assert.Equal(t, "parent", session.Actor().Name)
	unnamed := session.actor("c")
	assert.Regexp(t, `^standing/\w{4}$`, unnamed.Name)
	assert.True(t, unnamed.Typing("standing").GoesBy(unnamed.Name))

	own := &Claim{Actor: "parent", Session: "key"}
	assert.True(t, session.Actor().Typing("parent").Owns(own))
	assert.False(t, session.Actor().Typing("typed").Owns(own), "one session can play several actors")
	assert.True(t, session.Actor().Owns(&Claim{Actor: "standing", Session: "earlier"}))

	other := &Session{Key: "other", Name: "standing", Aliases: []Alias{{Name: "theirs"}}}
	s := &State{Sessions: []*Session{session, other}}
	assert.True(t, s.Taken(session.Actor().Typing("theirs"), "theirs"))
	for _, name := range []string{"standing", "of-b", "free"} {
		assert.False(t, s.Taken(session.actor("a"), name), name)
	}
	s.bind(session.Actor().Typing("old"))
	s.bind(session.actor("b"))
	assert.Equal(t, []Alias{{"parent", ""}, {"of-a", "a"}, {"of-b", "b"}, {"old", ""}}, session.Aliases)
	assert.Len(t, other.Aliases, 1)
}

func TestACommandIsMatchedWithTheCallThatRunsIt(t *testing.T) {
	x, y := []string{"x"}, []string{"y"}
	s := &State{Sessions: []*Session{
		{ID: "one", Key: "1", Intents: []*Intent{
			{Sub: "used", Name: "ana", Args: x, Used: true},
			{Sub: "first", Name: "ana", Args: x},
			{Sub: "second", Name: "ana", Args: x},
			{Sub: "named", Name: "bo"},
			{Sub: "spent", Name: "cy", Args: y, Used: true},
		}},
		{ID: "two", Key: "2", Aliases: []Alias{{"di", "aliased"}}},
	}}
	for _, test := range []struct {
		caller       Caller
		session, sub string
		approved     bool
	}{
		{Caller{Session: "one", Name: "ana", Args: x}, "1", "first", true},
		{Caller{Session: "one", Name: "bo", Args: x}, "1", "first", false},
		{Caller{Session: "one", Name: "bo", Args: []string{"z"}}, "1", "named", false},
		{Caller{Session: "one", Name: "bo", Args: y}, "1", "spent", false},
		{Caller{Session: "one", Sub: "told", Name: "ana", Args: x}, "1", "told", true},
		{Caller{Name: "bo", Args: y}, "1", "named", false},
		{Caller{Args: x}, "1", "first", false},
		{Caller{Name: "cy", Args: y}, "", "", false},
		{Caller{Session: "two", Name: "di", Args: x}, "2", "aliased", false},
		{Caller{Session: "new", Name: "ana", Args: x}, DefaultName("new"), "", false},
	} {
		who, err := s.Who(test.caller)
		require.NoError(t, err)
		assert.Equal(t, []any{test.session, test.sub, test.approved}, []any{who.Session, who.Sub, who.approved}, "%+v", test.caller)
	}
	assert.Equal(t, "a b", Agent{Session: "one", Name: "a\nb"}.DefaultName())
}

func TestWhenASessionDropsOut(t *testing.T) {
	child := exec.Command("true")
	require.NoError(t, child.Run())
	alive, dead := liveness.Parse(strconv.Itoa(os.Getpid())), liveness.Parse(strconv.Itoa(child.Process.Pid))
	for name, test := range map[string]struct {
		session Session
		silence time.Duration
		want    string
	}{
		"alive and silent":        {Session{Process: alive}, 2 * afterlife, "present"},
		"dead":                    {Session{Process: dead}, 0, "ended"},
		"unknown":                 {Session{}, silenceLimit, "present"},
		"unknown and silent":      {Session{}, afterlife, "ended"},
		"silent for long":         {Session{}, afterlife + 1, "forgotten"},
		"the same, with a claim":  {Session{Key: "holder"}, afterlife + 1, "ended"},
		"cleared":                 {Session{Process: alive, Cleared: true}, clearGrace, "present"},
		"cleared and not renewed": {Session{Process: alive, Cleared: true}, clearGrace + 1, "ended"},
	} {
		test.session.Seen = hour(1)
		s := &State{Now: hour(1).Add(test.silence), Sessions: []*Session{&test.session}, Claims: []*Claim{{Session: "holder", Expires: hour(2)}}}
		assert.Equal(t, test.want != "present", s.dropDeadSessions(), name)
		assert.Equal(t, test.want, []string{"forgotten", "ended", "present"}[len(s.Sessions)+len(s.Present())], name)
	}
}

func TestAResumedSessionGetsBackWhatIsStillFree(t *testing.T) {
	p := newPlace(t)
	ctx, agent := t.Context(), Agent{Session: "one", Client: "claude"}
	made := map[string]*Claim{}
	for _, name := range []string{"free", "taken", "released"} {
		var err error
		made[name], err = p.try(Caller{Session: "one"}, name)
		require.NoError(t, err)
	}
	require.NoError(t, p.Leave(ctx, Agent{Session: "unknown"}, false))
	require.NoError(t, p.Leave(ctx, agent, false))
	require.NoError(t, errOf(p.Release(ctx, Caller{}, made["released"].ID, false)))
	p.wait(2 * time.Hour)
	p.claim("bo", "taken", "released")

	arrival, err := p.Arrive(ctx, agent, false)
	require.NoError(t, err)
	require.Len(t, arrival.Lost, 1)
	assert.Equal(t, made["taken"].ID, arrival.Lost[0].ID)
	assert.Equal(t, arrival.Me.Name, p.holder("free"))
	assert.Len(t, arrival.Present(), 1)
}

func TestSubagentsLeaveTheirClaimsToTheSessionAndItsSuccessor(t *testing.T) {
	p := newPlace(t)
	side, ctx := p.worktree("side"), t.Context()
	arrive := func(at place, agent Agent, afterClear bool) Arrival {
		arrival, err := at.Arrive(ctx, agent, afterClear)
		require.NoError(t, err)
		return arrival
	}
	subs := func() (all string) {
		for _, c := range p.Read(ctx).Active() {
			all += c.Live.Sub
		}
		return all
	}
	assert.Equal(t, side.Repo.Root, arrive(side, Agent{Session: "one", Sub: "a"}, false).session("one").Tree)
	arrive(p, Agent{Session: "one"}, false)
	assert.Equal(t, p.Repo.Root, arrive(side, Agent{Session: "one", Sub: "a"}, false).session("one").Tree)
	for _, sub := range []string{"a", "b"} {
		require.NoError(t, errOf(p.try(Caller{Session: "one", Sub: sub}, sub)))
	}
	require.NoError(t, p.Leave(ctx, Agent{Session: "one", Sub: "a"}, false))
	assert.Equal(t, "b", subs())

	require.NoError(t, p.Leave(ctx, Agent{Session: "one"}, true))
	assert.Equal(t, DefaultName("fresh"), arrive(p, Agent{Session: "fresh"}, false).Me.Session)
	assert.Equal(t, DefaultName("fresh"), arrive(p, Agent{Session: "fresh"}, true).Me.Session)
	assert.Equal(t, DefaultName("apart"), arrive(side, Agent{Session: "apart"}, true).Me.Session)
	assert.Equal(t, DefaultName("one"), arrive(p, Agent{Session: "next"}, true).Me.Session)
	assert.Empty(t, subs())
}

func TestWhichSessionAClearedOneFollows(t *testing.T) {
	ours := liveness.Process{ID: 7}
	session := func(id string, seen int, cleared bool) *Session {
		return &Session{ID: id, Process: ours, Seen: hour(seen), Cleared: cleared}
	}
	for _, sessions := range [][]*Session{
		{{ID: "another process's", Cleared: true}, session("this", 1, false)},
		{session("later", 2, false), session("this", 1, true), session("latest", 3, false)},
		{session("earlier", 2, true), session("this", 3, true), session("earliest", 1, true)},
	} {
		assert.Equal(t, "this", (&State{Sessions: sessions}).predecessor(Agent{Process: ours}).ID)
	}
}

func TestMostCallsWriteNothing(t *testing.T) {
	p := newPlace(t)
	ctx, path := t.Context(), Dir(p.Repo)+"/ledger.json"
	writes := func(activity Activity) bool {
		visitor := &Visitor{Session: "one", Client: "claude"}
		visit := visitor.At(ctx, p.Repo)
		require.Same(t, visit, visitor.At(ctx, p.Repo))
		before, _ := os.ReadFile(path)
		p.wait(time.Millisecond)
		visit.Now = p.Now
		require.NoError(t, visit.Record(ctx, activity))
		after, _ := os.ReadFile(path)
		return string(before) != string(after)
	}
	require.NoError(t, errOf(p.try(Caller{Session: "one"}, "a")))
	assert.True(t, writes(Activity{}), "the hooks had not seen it")
	assert.False(t, writes(Activity{Paths: []string{"a"}}))
	assert.True(t, writes(Activity{Intents: []*Intent{{Call: "1"}, {Call: "2"}}}))
	assert.False(t, writes(Activity{}))
	assert.True(t, writes(Activity{Over: func(intent *Intent) bool { return intent.Call == "1" }}))
	assert.Equal(t, []*Intent{{Call: "2"}}, p.Read(ctx).session("one").Intents)

	p.wait(-time.Minute)
	require.NoError(t, errOf(p.try(Caller{Session: "one"}, "c")))
	p.wait(time.Minute)
	writes(Activity{})
	assert.True(t, writes(Activity{Paths: []string{"c"}, Intents: []*Intent{{Call: "3"}}}), "a renewal and a command at once")

	p.wait(-time.Minute)
	require.NoError(t, errOf(p.Arrive(ctx, Agent{Session: "one", Client: "claude"}, false)))
	p.wait(time.Minute)
	assert.True(t, writes(Activity{}), "it was last seen a minute ago")
	require.NoError(t, p.Leave(ctx, Agent{Session: "one"}, false))
	assert.True(t, writes(Activity{}), "it had ended")

	p.save("claims/typed.md", "actor: a\nscope: b\nexpires: 2999-01-01\n")
	p.Glance(ctx)
	assert.Contains(t, p.read(".git/guardrails/protocol/ledger.json"), "typed")
}

func TestARevokedSessionStaysEnded(t *testing.T) {
	p := newPlace(t)
	ctx, agent, key := t.Context(), Agent{Session: "one", Client: "codex", Name: "ana"}, DefaultName("one")
	require.NoError(t, errOf(p.Join(ctx, agent)))
	require.NoError(t, errOf(p.try(Caller{Session: "one"}, "a")))
	assert.ErrorContains(t, p.Revoke(ctx, Caller{Session: "two"}, key), "only a person")
	assert.ErrorContains(t, p.Revoke(ctx, Caller{}, "none"), "no such session")
	assert.Error(t, p.Revoke(ctx, Caller{Name: "-x"}, key))
	assert.Equal(t, "ana", p.holder("a"))

	require.NoError(t, p.Revoke(ctx, Caller{}, key))
	assert.ErrorContains(t, errOf(p.Join(ctx, agent)), "was revoked")
	require.NoError(t, p.visit(agent).Record(ctx, Activity{}))
	assert.ErrorContains(t, errOf(p.try(Caller{Session: "one"}, "b")), "was revoked")
	assert.Empty(t, p.holder("a"))
	assert.NoError(t, p.Revoke(ctx, Caller{Session: "two"}, DefaultName("two")), "its own")

	p.wait(afterlife + time.Hour)
	assert.ErrorContains(t, errOf(p.Join(ctx, agent)), "was revoked", "it outlasts a session that only ended")
}

func TestASessionThatHasJustLeftCanJoinAgain(t *testing.T) {
	p := newPlace(t)
	agent := Agent{Session: "one", Client: "codex"}
	require.NoError(t, errOf(p.Join(t.Context(), agent)))
	require.NoError(t, p.Leave(t.Context(), agent, false))
	session, err := p.Join(t.Context(), agent)
	require.NoError(t, err)
	assert.Zero(t, session.Ended)
}

func TestAShortLeaseIsRenewedSoonerThanPresence(t *testing.T) {
	p := newPlace(t)
	p.wait(-seenEvery / 3)
	c, err := p.Claim(t.Context(), Caller{Session: "one"}, Request{Scope: []string{"a"}, Minutes: 1})
	require.NoError(t, err)
	p.wait(seenEvery / 3)
	require.NoError(t, p.visit(Agent{Session: "one"}).Record(t.Context(), Activity{Paths: []string{"a"}}))
	assert.True(t, p.Read(t.Context()).Claim(c.ID).Expires.After(c.Expires))
}

func TestJoiningKeepsWhatTheHooksSaid(t *testing.T) {
	p := newPlace(t)
	ctx, hooked, server := t.Context(), Agent{Session: "one", Name: "ana"}, Agent{Session: "one", Client: "mcp"}
	require.NoError(t, p.visit(hooked).Record(ctx, Activity{Intents: []*Intent{{Call: "1"}, {Call: "2"}}}))
	for call, found := range map[string]bool{"1": true, "3": false} {
		session, intent, err := p.TakeIntent(ctx, call)
		require.NoError(t, err)
		assert.Equal(t, []bool{found, found}, []bool{session != nil, intent != nil && intent.Call == call})
	}
	assert.Equal(t, []*Intent{{Call: "2"}}, p.Read(ctx).session("one").Intents)

	for _, ended := range []bool{false, true} {
		if p.wait(time.Minute); ended {
			require.NoError(t, p.Leave(ctx, hooked, false))
		}
		session, err := p.Join(ctx, server)
		require.NoError(t, err)
		assert.Equal(t, []any{"ana", "claude", true}, []any{session.Name, session.Client, session.Ended.IsZero()})
		assert.WithinDuration(t, p.Now(), session.Seen, seenEvery)
	}

	session, err := p.Supervise(ctx, server, liveness.Process{ID: 7})
	require.NoError(t, err)
	assert.Equal(t, 7, session.Supervisor.ID)
	assert.Error(t, errOf(p.Join(ctx, Agent{Name: "-x"})))
	assert.Error(t, errOf(p.Supervise(ctx, Agent{Name: "-x"}, liveness.Process{})))
}

func TestAGlanceTakesTheLockOnlyIfSomethingHasChanged(t *testing.T) {
	p := newPlace(t)
	p.claim("ana", "a")
	locks := func() bool {
		lock := Dir(p.Repo) + "/ledger.json.lock"
		require.NoError(t, os.RemoveAll(lock))
		p.Glance(t.Context())
		_, err := os.Stat(lock)
		return err == nil
	}
	assert.True(t, locks(), "the claim's file is new")
	assert.False(t, locks())
}
