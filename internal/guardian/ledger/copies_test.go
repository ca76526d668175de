package ledger

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"guardrails/internal/guardian/page"
	"guardrails/internal/guardian/scope"
	"guardrails/internal/safefile"
	"guardrails/internal/tree"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func hour(n int) time.Time { return time.Date(2030, 1, 20, n, 0, 0, 0, time.UTC) }

// copyAt is a file that was saved at some hour. In its text, "; " is a line break and "@" the day.
func copyAt(saved int, text string) File {
	data := []byte(strings.NewReplacer("; ", "\n", "@", "2030-01-20T").Replace(text))
	return File{Source{Tree: "/nowhere", Modified: hour(saved).UnixNano(), Digest: digest(data)}, "records/r.md", data}
}

func TestWhichCopyOfAClaimHolds(t *testing.T) {
	const first = "actor: ana; scope: a; session: s; created: @01:00Z; expires: @12:00Z; revision: 2"
	with := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(first) }
	for name, test := range map[string]struct {
		released bool
		copy     File
		want     string
	}{
		"the same, saved again":      {false, copyAt(6, first), "ana 1-15 sub lapsed"},
		"an older revision":          {false, copyAt(6, with("ana", "bo", "n: 2", "n: 1")), "ana 1-15 sub lapsed"},
		"an edit from before":        {false, copyAt(4, with("ana", "bo")), "ana 1-15 sub lapsed"},
		"an edit in the same tick":   {false, copyAt(5, with("ana", "bo")), "bo 1-15 sub lapsed"},
		"an edit of the expiry":      {false, copyAt(6, with("@12", "@11")), "ana 1-11 sub lapsed"},
		"an edit of the start":       {false, copyAt(6, with("@01", "@02")), "ana 2-15 sub lapsed"},
		"an edit with no start":      {false, copyAt(6, with("created: @01:00Z", "a: b")), "ana 1-15 sub lapsed"},
		"a revision, from elsewhere": {false, copyAt(4, with("n: s", "n: t", "n: 2", "n: 3", "@01", "@04")), "ana 4-15  active"},
		"a release":                  {false, copyAt(4, first+"; status: released"), "ana 1-15 sub released"},
		"an edit after a release":    {true, copyAt(6, with("ana", "bo")), "ana 1-15 sub released"},
		"a later expiry after it":    {true, copyAt(6, with("@12", "@13")), "ana 1-13  active"},
		"another clone's renewal":    {true, copyAt(6, with("@12", "@13", "n: 2", "n: 3")), "ana 1-15 sub released"},
	} {
		s := &State{Now: hour(10)}
		require.Nil(t, s.importClaim(copyAt(5, first)))
		c := s.Claim("r")
		c.Expires, c.Live.Sub, c.Live.Lapsed = hour(15), "sub", 1
		if test.released {
			c.Released = hour(9)
		}
		require.Nil(t, s.importClaim(test.copy))
		assert.Equal(t, test.want, fmt.Sprintf("%s %d-%d %s %s", c.Actor, c.Created.Hour(), c.Expires.Hour(), c.Live.Sub, c.Status(s.Now)), name)
		filed, _ := parseClaim(test.copy)
		assert.Equal(t, max(hour(12).UnixMilli(), filed.Expires.UnixMilli()), c.Live.Latest, name)
	}
}

func TestAClaimIsRememberedForADayAfterAnyCopyEnds(t *testing.T) {
	c := &Claim{Expires: hour(1), Live: Live{Latest: hour(2).UnixMilli()}}
	assert.False(t, c.forgettable(hour(2).Add(afterlife)))
	assert.True(t, c.forgettable(hour(3).Add(afterlife)))

	p := newPlace(t)
	old := p.claim("ana", "a")
	p.wait(3 * afterlife)
	fresh := p.claim("ana", "b")
	p.save("claims/torn.md", "actor: a\n")
	p.save("claims/typed.md", "actor: a\nscope: c\ncreated: 2020-01-01\nminutes: 5\n")
	s := p.Read(t.Context())
	assert.Len(t, s.Claims, 1)
	var ids []string
	for _, listed := range s.Listed(p.AllClaims(s)) {
		ids = append(ids, fmt.Sprint(listed.ID, " ", listed.Status))
		assert.Zero(t, listed.Live)
	}
	assert.Equal(t, []string{"typed expired", old.ID + " expired", fresh.ID + " active"}, ids)
}

func TestARecordSurvivesItsFile(t *testing.T) {
	written := func(fill func(*page.Header)) File {
		h := page.ReadHeader(nil)
		fill(h)
		return File{Path: "records/r.md", Data: h.Bytes(), Tree: "/nowhere"}
	}
	claim := &Claim{
		ID: "r", File: "records/r.md", Actor: "ana", Scope: scope.Set{"a.go"}, Created: hour(1), Expires: hour(3), Released: hour(2), Minutes: 5, Revision: 4,
		Live: Live{Source: Source{Tree: "/nowhere"}},
	}
	file := written(claim.fill)
	read, fault := parseClaim(file)
	assert.Nil(t, fault)
	assert.Equal(t, claim, read)
	assert.NotContains(t, string(file.Data), "task")

	handoff := &Handoff{
		ID: "r", File: "records/r.md", From: "ana", To: "bo", WorkItem: "w", Summary: "s", Files: scope.Set{"a.go"}, Status: Canceled,
		Created: hour(1), Closed: hour(2), Session: "one", Receiver: "two", Passed: []string{"c@2"}, Source: Source{Tree: "/nowhere"},
	}
	file = written(handoff.fill)
	again, fault := ParseHandoff(file)
	assert.Nil(t, fault)
	assert.Equal(t, handoff, again)
	assert.Contains(t, string(file.Data), "version: 1")
	assert.NotContains(t, string(written((&Handoff{}).fill).Data), "passed")
}

func TestWhatAClaimLeavesOutIsFilledInOrRefused(t *testing.T) {
	c, fault := parseClaim(copyAt(5, "actor: a; scope: a; expires: @12:00Z; status: done"))
	require.Nil(t, fault)
	assert.Equal(t, []any{hour(5), hour(5), float64(DefaultMinutes)}, []any{c.Created, c.Released, c.Minutes})
	for _, text := range []string{"minutes: 5", "created: @01:00Z"} {
		_, fault := parseClaim(copyAt(5, "actor: a; scope: a; "+text))
		assert.NotNil(t, fault, text)
	}
}

func TestWhichCopyOfAHandoffHolds(t *testing.T) {
	s := &State{}
	take := func(saved int, text string) string {
		require.Nil(t, s.importHandoff(copyAt(saved, "from: ana; "+text)))
		require.Len(t, s.Handoffs, 1)
		return fmt.Sprint(s.Handoffs[0].To, " ", s.Handoffs[0].Status, " ", s.Handoffs[0].Sub)
	}
	take(5, "to: bo")
	s.Handoffs[0].Sub = "sub"
	assert.Equal(t, "bo pending sub", take(4, "to: cy"))
	assert.Equal(t, "cy pending sub", take(6, "to: cy"))
	assert.Len(t, s.Pending(), 1)
	assert.Equal(t, "cy canceled sub", take(4, "to: cy; status: cancelled"))
	assert.Equal(t, "cy canceled sub", take(7, "to: bo; status: accepted"))
	assert.Empty(t, s.Pending())
	assert.NotNil(t, s.importHandoff(copyAt(8, "from: ana; to: bo; status: perhaps")))
	assert.Equal(t, []Handoff{{ID: "h"}}, ListedHandoffs(&Handoff{ID: "h", Sub: "sub", Source: Source{Tree: "/a"}}))
}

func TestATreesOverlayStandsInForItsFiles(t *testing.T) {
	p := newPlace(t)
	const claim = "actor: a\nscope: a\nexpires: 2999-01-01\n"
	for _, name := range []string{"kept.md", "gone.md", "torn.md", "README.md", "notes.txt", "folder.md/a.md"} {
		p.save("claims/"+name, claim)
	}
	claims, faults := p.FiledClaims(p.Tree().With(map[string]tree.File{
		"claims/gone.md": {Absent: true}, "claims/torn.md": {}, "claims/new.md": {Data: []byte(claim)},
		"claims/README.md": {}, "claims/a.txt": {}, "docs/a.md": {},
	}))
	require.Len(t, claims, 2)
	assert.Equal(t, []string{"kept", "new"}, []string{claims[0].ID, claims[1].ID})
	require.Len(t, faults, 1)
	assert.Equal(t, "claims/torn.md", faults[0].File)

	p.save("handoffs/torn.md", "")
	handoffs, faults := p.FiledHandoffs(p.Tree())
	assert.Empty(t, handoffs)
	assert.Len(t, faults, 1)
}

func TestOnlyChangedFilesAreTakenAgainUnlessOneWasAtFault(t *testing.T) {
	root, known := t.TempDir(), &folder{}
	look := func(saved map[string]string) (taken []string) {
		for name, text := range saved {
			require.NoError(t, safefile.WriteInTree(root+"/claims/"+name, []byte(text)))
		}
		known = known.catchUp(root, "claims", func(file File) *Fault {
			if taken = append(taken, IDOf(file.Path)); string(file.Data) == "torn" {
				return &Fault{File: file.Path}
			}
			return nil
		})
		return taken
	}
	require.NoError(t, os.WriteFile(root+"/claims", nil, 0o600))
	look(nil)
	assert.Len(t, known.Faults, 1, "a file is in the folder's place")
	require.NoError(t, os.Remove(root+"/claims"))
	look(nil)
	assert.Empty(t, known.Faults)

	assert.Equal(t, []string{"a", "b", "c", "d"}, look(map[string]string{"d.md": "", "a.md": "", "c.md": "", "b.md": ""}))
	assert.Equal(t, []string{"b"}, look(map[string]string{"b.md": "torn"}))
	assert.Empty(t, look(nil))
	assert.Len(t, look(map[string]string{"a.md": "changed"}), 4)
	assert.Len(t, known.Faults, 1)
}

func TestAScopeOnOneLineIsSplitOnlyIfEachWordIsAPath(t *testing.T) {
	root := t.TempDir()
	require.NoError(t, os.WriteFile(root+"/a.b c.d", nil, 0o600))
	for text, want := range map[string]int{"a.go b.go": 2, "my notes.md": 1, "a.b c.d": 1, "['a.go b.go']": 1} {
		c, fault := parseClaim(File{Source{Tree: root}, "claims/c.md", []byte("actor: a\nexpires: 2999-01-01\nscope: " + text)})
		require.Nil(t, fault)
		assert.Len(t, c.Scope, want, text)
	}
}

func TestPruneWritesRenewalsAndLapsesIntoTheFiles(t *testing.T) {
	p := newPlace(t)
	renewed, kept := p.claim("ana", "a"), p.claim("ana", "b")
	lapsed, err := p.try(Caller{Session: "one"}, "c")
	require.NoError(t, err)
	p.hand(Caller{Name: "ana"}, "bo")
	p.commit()
	_, err = p.Renew(t.Context(), Caller{}, renewed.ID, 30)
	require.NoError(t, err)
	require.NoError(t, p.Leave(t.Context(), Agent{Session: "one"}, false))
	p.sh("git checkout -q .")

	pruned, err := p.Prune(t.Context())
	require.NoError(t, err)
	assert.ElementsMatch(t, []string{renewed.File, lapsed.File}, pruned.Updated)
	assert.Equal(t, []string{}, pruned.Removed)
	assert.Contains(t, p.read(renewed.File), "minutes: 30")
	assert.Contains(t, p.read(lapsed.File), "status: released")
	assert.Contains(t, p.read(kept.File), "revision: 1")

	pruned, err = p.Prune(t.Context())
	require.NoError(t, err)
	assert.Empty(t, pruned.Updated)
}

func TestAFileThatCannotBeRewrittenIsAnError(t *testing.T) {
	p := newPlace(t)
	side := p.worktree("side")
	ana, bo := Caller{Name: "ana"}, Caller{Name: "bo"}
	c, h := p.claim("ana", "a"), p.hand(ana, "bo", "a")
	intact := p.read(h.File)
	p.save(c.File, "<<<<<<< HEAD\n")
	p.save(h.File, "<<<<<<< HEAD\n")
	assert.Len(t, p.Overview(t.Context(), ana).Unreadable, 2)

	for _, err := range []error{
		errOf(side.Release(t.Context(), ana, c.ID, false)), errOf(side.Renew(t.Context(), ana, c.ID, 0)),
		errOf(side.Cancel(t.Context(), ana, h.ID)), errOf(side.Accept(t.Context(), bo, h.ID)), errOf(p.Accept(t.Context(), bo, h.ID)),
	} {
		assert.ErrorContains(t, err, "merge conflict")
	}
	p.save(h.File, intact)
	assert.ErrorContains(t, errOf(side.Accept(t.Context(), bo, h.ID)), "is accepted, but")

	p.sh("rm -r handoffs && touch handoffs")
	assert.Error(t, errOf(p.Hand(t.Context(), ana, Offer{To: "bo", WorkItem: "w", Summary: "s"})))
}

func TestNoRecordIsWrittenThroughALinkOutOfTheRepository(t *testing.T) {
	p := newPlace(t)
	c := p.claim("ana", "a")
	before := p.read(c.File)
	p.sh("mv claims ../elsewhere && ln -s ../elsewhere claims")
	_, _ = p.Release(t.Context(), Caller{Name: "ana"}, c.ID, false)
	assert.Equal(t, before, p.read(c.File))
	assert.Error(t, errOf(p.try(Caller{Name: "bo"}, "b")))
}

func errOf[T any](_ T, err error) error { return err }
