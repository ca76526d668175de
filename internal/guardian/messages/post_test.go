package messages

import (
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"guardrails/internal/guardian/ledger"
	"guardrails/internal/liveness"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAMessageGoesThroughItsStates(t *testing.T) {
	o, ctx := newOffice(t), t.Context()
	ana, _ := o.session("ana")
	bob, bobID := o.session("bob")
	assert.False(t, Due(o.Ledger.Repo, "bob"))
	m := o.write(ana, "BOB", "hello")

	assert.Equal(t, []string{"hello"}, o.texts(bob))
	assert.Equal(t, Queued, o.now(m).State, "reading changes nothing")
	assert.True(t, Due(o.Ledger.Repo, "bob"))
	assert.Empty(t, o.take(bobID, Leave))

	taken := o.take(bobID, Push)
	assert.Equal(t, Uncertain, o.now(m).State)
	assert.False(t, Due(o.Ledger.Repo, "bob"))
	require.NoError(t, o.Conclude(ctx, Submitted, "", taken...))
	assert.Equal(t, Submitted, o.now(m).State)
	assert.Equal(t, []string{"hello"}, o.texts(bob))

	for _, other := range []ledger.Caller{ana, thePerson, {Session: "ana", Name: "bob"}, {Name: "bob"}} {
		_, err := o.Ack(ctx, other, m.ID)
		require.ErrorContains(t, err, "only its recipient")
	}
	for range 2 {
		_, err := o.Ack(ctx, bob, strings.ToUpper(m.ID))
		require.NoError(t, err)
	}
	require.NoError(t, o.Conclude(ctx, Uncertain, "", taken...))
	assert.Equal(t, Acknowledged, o.now(m).State, "a late report undoes nothing")
	assert.Empty(t, o.texts(bob))
	assert.NoDirExists(t, o.store.index(bobID, openIndex))
}

func TestAnUncertainDeliveryWaitsForAPerson(t *testing.T) {
	o, ctx := newOffice(t), t.Context()
	ana, _ := o.session("ana")
	_, bobID := o.session("bob")
	sent, err := o.Send(ctx, ana, Draft{To: "bob", Text: "hello", Key: "k"})
	require.NoError(t, err)
	_, err = o.Retry(ctx, thePerson, sent.ID)
	require.ErrorContains(t, err, "is queued, and only an uncertain")

	first := o.take(bobID, Push)
	assert.Empty(t, o.take(bobID, Push))
	_, err = o.Retry(ctx, ana, sent.ID)
	require.ErrorContains(t, err, "only a person")
	m, err := o.Retry(ctx, thePerson, sent.ID)
	require.NoError(t, err)
	assert.Equal(t, []any{sent.ID, "k", Queued}, []any{m.ID, m.Key, m.State})
	assert.Contains(t, Fenced(m), "repeated=")

	require.NoError(t, o.Conclude(ctx, Submitted, "", first...))
	require.Len(t, o.take(bobID, Push), 1)
	require.NoError(t, o.Conclude(ctx, Submitted, "", first...))
	assert.Equal(t, Uncertain, o.now(m).State, "the first attempt says nothing of the second")
}

func TestAMessageThatItsWatcherNeverSawShownIsUncertain(t *testing.T) {
	o, ctx := newOffice(t), t.Context()
	bob, bobID := o.session("bob")
	supervisor := exec.CommandContext(ctx, "sleep", "600")
	require.NoError(t, supervisor.Start())
	shown, waiting, retried := o.write(thePerson, "bob", "shown"), o.write(thePerson, "bob", "waiting"), o.write(thePerson, "bob", "retried")
	taken := o.take(bobID, Push)
	require.NoError(t, o.Watch(ctx, liveness.Parse(strconv.Itoa(supervisor.Process.Pid)), taken...))
	require.NoError(t, o.Conclude(ctx, Submitted, "", taken[0]))
	assert.Equal(t, Submitted, o.now(waiting).State)

	require.NoError(t, supervisor.Process.Kill())
	require.Error(t, supervisor.Wait())

	box, err := o.Inbox(ctx, bob, 0)
	require.NoError(t, err)
	assert.Equal(t, []State{Submitted, Uncertain}, []State{box.Messages[0].State, box.Messages[1].State})
	assert.Equal(t, []State{Submitted, Uncertain}, []State{o.now(shown).State, o.now(waiting).State})
	assert.False(t, Due(o.Ledger.Repo, "bob"))
	_, err = o.Retry(ctx, thePerson, retried.ID)
	require.NoError(t, err)
	assert.Equal(t, Queued, o.now(retried).State)
	assert.Equal(t, []string{shown.ID, waiting.ID}, Unacknowledged(o.Ledger.Repo, bobID))
}

func TestAnAnnouncedMessageStaysQueued(t *testing.T) {
	o := newOffice(t)
	bob, bobID := o.session("bob")
	m := o.write(thePerson, "bob", "long")
	o.take(bobID, Announce)
	require.True(t, Due(o.Ledger.Repo, "bob"), "until the announcement is out")
	require.NoError(t, o.Conclude(t.Context(), Submitted, "", o.take(bobID, Announce)...))

	assert.False(t, Due(o.Ledger.Repo, "bob"))
	assert.Equal(t, Queued, o.now(m).State)
	assert.Equal(t, []string{"long"}, o.texts(bob))
}

func TestAKeySendsOnce(t *testing.T) {
	o, ctx := newOffice(t), t.Context()
	ana, _ := o.session("ana")
	bob, bobID := o.session("bob")
	first, err := o.Send(ctx, ana, Draft{To: "bob", Text: "hello", Key: "k"})
	require.NoError(t, err)
	_, err = o.Ack(ctx, bob, first.ID)
	require.NoError(t, err)

	again, err := o.Send(ctx, ana, Draft{To: bobID, Text: "\ufeffhello", Key: "k"})
	require.NoError(t, err)
	assert.Equal(t, []any{first.ID, true, Acknowledged}, []any{again.ID, again.Repeated, again.State})
	for _, other := range []Draft{{To: "bob", Text: "bye", Key: "k"}, {To: "person", Text: "hello", Key: "k"}} {
		_, err = o.Send(ctx, ana, other)
		require.ErrorContains(t, err, "has another text or recipient")
	}
	_, err = o.Send(ctx, thePerson, Draft{To: "bob", Text: "mine", Key: "k"})
	require.NoError(t, err, "each sender has its own keys")
	assert.Equal(t, []string{"mine"}, o.texts(bob))
	_, err = o.Send(ctx, ana, Draft{To: "bob", Text: "x", Key: strings.Repeat("k", maxKey+1)})
	require.ErrorContains(t, err, "the key is not")
}

func TestWorktreesArePeersAndClonesAreStrangers(t *testing.T) {
	o, ctx := newOffice(t), t.Context()
	side := o.sibling("git worktree add -q")
	bob, bobID := side.session("bob")
	_, err := side.Ledger.Claim(ctx, bob, ledger.Request{Scope: []string{"api/**"}, Minutes: 5})
	require.NoError(t, err)
	o.write(thePerson, "bob", "from main")
	side.write(bob, "person", "to the side's terminal")

	peers := o.Peers(ctx)
	require.Len(t, peers, 3)
	assert.Equal(t, Address{bobID, "bob", "claude"}, peers[0].Address)
	assert.Equal(t, []any{side.Ledger.Repo.Root, "side", []string{"api/**"}, 1}, []any{peers[0].Worktree, peers[0].Branch, peers[0].Claims[0].Scope, peers[0].Unread})
	assert.Empty(t, o.texts(thePerson))
	assert.Len(t, side.texts(thePerson), 1)

	o.sh(o.Ledger.Repo.Root, "git clone -q . ../clone")
	_, err = o.at(o.Ledger.Repo.Root+"/../clone").Send(ctx, thePerson, Draft{To: bobID, Text: "hello"})
	require.ErrorContains(t, err, "no such recipient")
}

func TestRecipients(t *testing.T) {
	o, ctx := newOffice(t), t.Context()
	_, bobID := o.session("bob")
	impostor, impostorID := o.session("person")
	assert.Equal(t, impostorID, o.write(impostor, "bob", "x").From.Actor)
	_, err := o.Send(ctx, thePerson, Draft{To: "../eve", Text: "x"})
	require.ErrorContains(t, err, "the known ones are bob ("+bobID+")")
	assert.True(t, o.write(thePerson, "person", "x").To.IsPerson())

	assert.Empty(t, o.texts(ledger.Caller{Name: "Eve"}))
	o.write(thePerson, "eve", "known by now")
	assert.Len(t, o.texts(ledger.Caller{Name: "EVE"}), 1)

	_, err = o.Ledger.Join(ctx, ledger.Agent{Session: "twin", Name: "bob"})
	require.NoError(t, err)
	_, err = o.Send(ctx, thePerson, Draft{To: "bob", Text: "x"})
	require.ErrorContains(t, err, "several peers")
	assert.Equal(t, "shell", o.write(thePerson, ledger.DefaultName("twin"), "x").To.Client)
}

func TestATerminalDoesNotInheritTheMailOfASessionOfItsName(t *testing.T) {
	o, ctx := newOffice(t), t.Context()
	_, bobID := o.session("bob")
	terminal, err := o.Identify(ctx, ledger.Caller{Name: "bob"})
	require.NoError(t, err)
	assert.Equal(t, bobID, o.write(thePerson, "bob", "x").To.ID)

	require.NoError(t, o.Ledger.Leave(ctx, ledger.Agent{Session: "bob"}, false))
	_, err = o.Send(ctx, thePerson, Draft{To: "bob", Text: "x"})
	require.ErrorContains(t, err, "that session has ended")
	assert.Equal(t, terminal.Address, o.write(thePerson, terminal.ID, "x").To)
}

func TestOthersMessagesAreNotASessionsToSee(t *testing.T) {
	o, ctx := newOffice(t), t.Context()
	ana, _ := o.session("ana")
	o.session("bob")
	empty, err := o.History(ctx, ana, 5)
	require.NoError(t, err)
	assert.Empty(t, empty)
	own, private := o.write(ana, "bob", "one"), o.write(thePerson, "bob", "two")

	for _, id := range []string{private.ID, "../order", "m-0000000000000000"} {
		_, err = o.Get(ctx, ana, id)
		require.ErrorContains(t, err, "no such message")
	}
	for caller, want := range map[*ledger.Caller][]*Message{&ana: {own}, &thePerson: {private}} {
		got, err := o.History(ctx, *caller, 1)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
}

func TestRevocationIsFinal(t *testing.T) {
	o, ctx := newOffice(t), t.Context()
	ana, _ := o.session("ana")
	bob, bobID := o.session("bob")
	claim := ledger.Request{Scope: []string{"api/**"}, Minutes: 5}
	_, err := o.Ledger.Claim(ctx, bob, claim)
	require.NoError(t, err)
	m := o.write(ana, "bob", "never read")
	o.write(bob, "ana", "sent in time")

	_, _, err = o.Revoke(ctx, ana, "bob")
	require.ErrorContains(t, err, "only a person")
	_, _, err = o.Revoke(ctx, thePerson, "person")
	require.ErrorContains(t, err, "is a terminal")
	for _, want := range []int{1, 0} {
		_, discarded, err := o.Revoke(ctx, thePerson, bobID)
		require.NoError(t, err)
		assert.Equal(t, want, discarded)
	}
	*o.ahead = 7 * day
	o.session("bob") // it is resumed

	assert.Equal(t, []any{Discarded, "its recipient was revoked while it was queued"}, []any{o.now(m).State, o.now(m).Note})
	assert.Len(t, o.texts(ana), 1)
	assert.Empty(t, o.Ledger.Read(ctx).Active())
	_, sendErr := o.Send(ctx, bob, Draft{To: "ana", Text: "x"})
	_, ackErr := o.Ack(ctx, bob, m.ID)
	_, claimErr := o.Ledger.Claim(ctx, bob, claim)
	_, toErr := o.Send(ctx, ana, Draft{To: "bob", Text: "x"})
	for _, err := range []error{sendErr, ackErr, claimErr, toErr} {
		require.ErrorContains(t, err, "was revoked")
	}
}

func TestARevocationThatWasKilledHalfwayStillDiscards(t *testing.T) {
	o := newOffice(t)
	_, bobID := o.session("bob")
	m := o.write(thePerson, "bob", "x")
	require.NoError(t, o.Ledger.Revoke(t.Context(), thePerson, bobID))
	assert.Equal(t, Discarded, o.now(m).State)
}

func TestAnEndedSessionsInboxWaitsADay(t *testing.T) {
	o, ctx := newOffice(t), t.Context()
	bob, _ := o.session("bob")
	m := o.write(thePerson, "bob", "x")
	leave := func() { require.NoError(t, o.Ledger.Leave(ctx, ledger.Agent{Session: "bob"}, false)) }
	leave()
	_, err := o.Send(ctx, thePerson, Draft{To: "bob", Text: "x"})
	require.ErrorContains(t, err, "that session has ended")
	assert.Contains(t, o.now(m).Note, "in case that is resumed")
	assert.Len(t, o.texts(bob), 1)

	leave()
	*o.ahead = 25 * time.Hour
	assert.Equal(t, Discarded, o.now(m).State)
	_, err = o.Ack(ctx, bob, m.ID)
	require.ErrorContains(t, err, "was discarded")
}

func TestOldMessagesAreSwept(t *testing.T) {
	o, ctx := newOffice(t), t.Context()
	require.NoError(t, Follow(o.Ledger.Repo, "cleared", "agent-gone"))
	read, unread := o.write(thePerson, "person", "read"), o.write(thePerson, "person", "unread")
	_, err := o.Ack(ctx, thePerson, read.ID)
	require.NoError(t, err)
	*o.ahead = keepFor + time.Hour
	o.write(thePerson, "person", "new")

	assert.Equal(t, []string{"new"}, o.texts(thePerson))
	assert.Equal(t, Discarded, o.now(unread).State)
	assert.NoFileExists(t, o.store.document(read.ID).Path)
	inboxes, _ := os.ReadDir(o.store.path("inbox"))
	assert.Len(t, inboxes, 1)
}

func TestADamagedMessageIsNamedAndHoldsUpNoOther(t *testing.T) {
	o := newOffice(t)
	bob, bobID := o.session("bob")
	damaged := o.store.document(o.write(thePerson, "bob", "one").ID).Path
	o.write(thePerson, "bob", "two")
	o.write(thePerson, "bob", "three")
	require.NoError(t, os.WriteFile(damaged, []byte(`{"version":2}`), 0o600))

	assert.Len(t, o.take(bobID, Push), 2)
	assert.False(t, Due(o.Ledger.Repo, "bob"))
	box, err := o.Inbox(t.Context(), bob, 1)
	require.NoError(t, err)
	assert.Equal(t, []any{"two", 1}, []any{box.Messages[0].Text, box.More})
	assert.Contains(t, box.Unreadable[0], damaged)
}
