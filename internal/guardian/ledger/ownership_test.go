package ledger

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWhoMayWorkInAClaimAndWhoMayEndIt(t *testing.T) {
	one := &Session{Key: "one", Name: "agent-1", Client: "claude"}
	other := &Session{Key: "two", Name: "agent-2", Client: "claude"}
	parents := &Claim{Actor: "api", Session: "one"}
	subagents := &Claim{Actor: "tests", Session: "one", Live: Live{Sub: "a"}}
	for name, test := range map[string]struct {
		actor          Actor
		claim          *Claim
		owns, controls bool
	}{
		"its holder":                     {one.actor(""), parents, true, true},
		"the holder's subagent":          {one.actor("a"), parents, true, false},
		"a subagent, its own":            {one.actor("a"), subagents, true, true},
		"that subagent's parent":         {one.actor(""), subagents, true, true},
		"its sibling":                    {one.actor("b"), subagents, false, false},
		"another agent, typing its name": {other.actor("").Typing("api"), parents, false, false},
		"a person, typing its name":      {Actor{}.Typing("api"), parents, true, true},
	} {
		assert.Equal(t, test.owns, test.actor.Owns(test.claim), name)
		assert.Equal(t, test.controls, test.actor.Controls(test.claim), name)
	}
}

func TestAClaimsFileHoldsAllOfIt(t *testing.T) {
	p := newPlace(t)
	made, err := p.Claim(t.Context(), Caller{Name: "api"}, Request{Scope: []string{"api/**"}, Task: "cancel route", Minutes: 45})
	require.NoError(t, err)
	assert.Contains(t, p.read(made.File), "version: 1")
	assert.Contains(t, p.read(made.File), "created: ")

	p.loseLedger()

	read := p.Read(t.Context()).Claim(made.ID)
	require.NotNil(t, read)
	assert.Equal(t, "cancel route", read.Task)
	assert.InDelta(t, 45, read.Minutes, 0)
}

func TestAClaimSaysWhereItStands(t *testing.T) {
	now := time.Date(2030, 1, 20, 10, 0, 0, 0, time.UTC)
	later := now.Add(time.Hour)
	for want, c := range map[Status]*Claim{
		Active: {Expires: later}, Expired: {Expires: now}, Released: {Expires: later, Released: now}, Lapsed: {Expires: later, Live: Live{Lapsed: 1}},
	} {
		assert.Equal(t, want, c.Status(now))
	}
	assert.Equal(t, `claimed by "api" for "routes" until 11:00 UTC (c)`, (&Claim{ID: "c", Actor: "api", Task: "routes", Expires: later}).Describe(now))
	assert.Equal(t, `claimed by "api" until 2030-01-21 10:00 UTC (c)`, (&Claim{ID: "c", Actor: "api", Expires: now.AddDate(0, 0, 1)}).Describe(now))
}

func TestPruneRemovesTheFileThatItNames(t *testing.T) {
	p := newPlace(t)
	old := p.claim("api", "old/**")
	p.wait(2 * time.Hour)
	_, err := p.Prune(t.Context())
	require.NoError(t, err)
	assert.NoFileExists(t, p.Repo.Abs(old.File))
}

func TestARenewalFromOutsideLeavesAClaimWithItsSession(t *testing.T) {
	p := newPlace(t)
	c, err := p.try(Caller{Name: "api", Session: "one"}, "api/**")
	require.NoError(t, err)
	renewed, err := p.Renew(t.Context(), Caller{Name: "api"}, c.ID, 90)
	require.NoError(t, err)
	assert.Equal(t, c.Session, renewed.Session)
}
