package manager

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"guardrails/internal/coverage"
	"guardrails/internal/guardian/ledger"
	"guardrails/internal/guardian/messages"
	"guardrails/internal/guardian/precommit"
	"guardrails/internal/safefile"
	"guardrails/internal/state"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEachPageSaysWhatItLacks(t *testing.T) {
	l := newLaunch(t)
	l.repository("plain")
	for _, p := range pages() {
		l.page(p.Path(), nil)
		assert.Equal(t, p.needs >= needsProtocol, strings.Contains(l.page(p.Path()+"?repo=~/plain", nil), "not set up yet"), p.Name)
		for _, folder := range []string{"~", "~/shop/absent"} {
			body := l.refused(p.Path()+"?repo="+folder, nil)
			assert.Contains(t, body, folder+": not in a git repository")
			assert.Equal(t, p.needs != needsNothing, strings.Contains(body, "Guardian shows one git repository"), p.Name)
		}
		for action := range p.actions {
			assert.Contains(t, l.refused("/"+p.Name+"/"+action+"?repo=~", fields("confirmed", "yes")), "not in a git repository")
		}
	}
	l.answer(l.request("/absent", nil), http.StatusNotFound)
}

func TestABrokenLayoutIsNamedAndNothingActsOnIt(t *testing.T) {
	l := newLaunch(t)
	id := l.claim(ledger.Caller{Name: "api"}, "", "backend/**")
	require.NoError(t, safefile.WriteInTree(l.repo.Abs("guardian.json"), []byte("{")))
	assert.Regexp(t, `(?s)role="alert"><p class="text">guardian.json.*needs mending`, l.refused("/", nil))
	l.refused("/overview/release", fields("id", id, "confirmed", "yes"))
	assert.Len(t, l.post.Ledger.Read(t.Context()).Active(), 1)
	assert.Contains(t, l.page("/audit", nil), "<code>guardian.json:")
}

func TestOnlyThePagesOfAgentsWorkArePolledWhileNoJobRuns(t *testing.T) {
	l := newLaunch(t)
	var live []string
	for _, p := range pages() {
		if strings.Contains(l.page(p.Path(), nil), "data-live") {
			live = append(live, p.Name)
		}
	}
	assert.Equal(t, []string{"overview", "messages", "stops", "gate"}, live)
}

func TestAStopAndAGateRunNameTheirAgent(t *testing.T) {
	l := newLaunch(t)
	l.agent("api")
	for _, run := range []state.Run{{Kind: state.GuardStop, Session: "api", Agent: "1"}, {Kind: state.GuardStop, Session: "gone"}, {Kind: state.GateRun, Session: "api"}} {
		run.Root = l.repo.Root
		require.NoError(t, l.Host.Store.Log(t.Context(), run))
	}
	assert.Regexp(t, "(?s)by "+ledger.DefaultName("gone")+"<.*by a subagent of api<", l.page("/stops", nil))
	assert.Contains(t, l.page("/gate", nil), "by api<")
}

func TestBadInputIsNamedAndWhatWasTypedIsKept(t *testing.T) {
	l := newLaunch(t)
	_, api := l.agent("api")
	for _, test := range []struct {
		path string
		form url.Values
		want []string
	}{
		{"/messages/send", fields("to", "nobody", "text", "my draft"), []string{"no such recipient", "the known ones are api", "my draft</textarea>"}},
		{"/messages/send", fields("to", api, "text", strings.Repeat("é", 8193)), []string{"longer than 16 KiB", "éé</textarea>"}},
		{"/messages/send", fields("to", api, "text", "a\xffb"), []string{"byte 2 is invalid"}},
		{"/messages/send", fields("to", api, "text", strings.Repeat("x", maxForm)), []string{"request body too large"}},
		{"/messages/ack", fields("id", "m-1"), []string{"no such message"}},
		{"/messages/retry", fields("id", "m-1"), []string{"no such message"}},
		{"/overview/release", fields("id", "../c"), []string{"no such claim"}},
		{"/overview/stop", fields("id", "nobody"), []string{"no such recipient"}},
		{"/operations/simulate", fields("samples", "many"), []string{"not a whole number"}},
		{"/operations/source", fields("source", "releases"), []string{"does not update itself", "<dt>To update"}},
		{"/operations/enable", fields(), []string{"does not update itself"}},
		{"/team?server=nonsense%20here", nil, []string{"nonsense here"}},
		{"/team/connect", fields(), []string{"not signed in"}},
		{"/team/login", fields(), []string{"hint"}},
		{"/team/signup", fields(), []string{"hint"}},
		{"/search?q=x&kind=poem", nil, []string{"no kind of page"}},
		{"/manual?lang=fr", nil, []string{"no such manual"}},
		{"/repositories?in=absent", nil, []string{"no such file"}},
	} {
		body := l.refused(test.path, test.form)
		for _, want := range test.want {
			assert.Contains(t, body, want, test.path)
		}
	}
	sent, err := l.post.History(t.Context(), person, 1)
	require.NoError(t, err)
	assert.Empty(t, sent)
}

func TestAMessageIsSentOnceAndOnlyWhenConfirmed(t *testing.T) {
	l := newLaunch(t)
	who, api := l.agent("api")
	send := func(text, confirmed string) (body string, waiting int) {
		body = l.page("/messages/send", fields("to", api, "text", text, "key", "form", "confirmed", confirmed))
		inbox, err := l.post.Inbox(t.Context(), who, 0)
		require.NoError(t, err)
		return body, len(inbox.Messages)
	}
	longest := strings.Repeat("a\r\n", messages.MaxText/2)
	for _, step := range []struct {
		text, confirmed, shows string
		waiting                int
	}{
		{"hello", "", "Send this to api", 0},
		{"hello", "no", "hello</textarea>", 0},
		{"hello", "yes", "Queued for api", 1},
		{"hello", "yes", "Queued for api", 1},
		{longest, "yes", "Queued for api", 2},
	} {
		body, waiting := send(step.text, step.confirmed)
		assert.Contains(t, body, step.shows)
		assert.Equal(t, step.waiting, waiting)
	}
	assert.NotContains(t, l.page("/messages", nil), "Queued for")
}

func TestAPersonReleasesAnyonesClaimAndSeesOneThatCannotBeRead(t *testing.T) {
	l := newLaunch(t)
	t.Setenv(ledger.ActorVariable, "someone")
	who, _ := l.agent("api")
	id := l.claim(who, "cancel route", "backend/**")
	assert.Regexp(t, `5\d min left</small><progress value="9\d"`, l.page("/", nil))
	assert.Contains(t, l.page("/overview/release", fields("id", id, "confirmed", "yes")), "No file is claimed")

	require.NoError(t, safefile.WriteInTree(l.repo.Abs("claims/torn.md"), []byte("---\nactor: api\n---\n")))
	assert.Contains(t, l.page("/", nil), "claims/torn.md")
}

func TestTheSetUpStopsAtAFailedInitAndOtherwiseInstallsTheHook(t *testing.T) {
	l := newLaunch(t)
	plain := l.repository("plain")
	l.page("/setup/run?repo=~/plain", fields("mode", "solo"))
	log := l.settled("/setup?repo=~/plain")
	assert.Contains(t, log, "neither shared nor branches")
	assert.NotContains(t, log, "hook install")
	assert.NotContains(t, l.settled("/setup"), "neither shared", "each repository has its own log")

	l.page("/setup/run?repo=~/plain", fields("mode", "branches", "lang", "pt"))
	assert.Contains(t, l.settled("/setup?repo=~/plain"), "in <strong>branches</strong> mode")
	installed, err := precommit.Installed(t.Context(), plain)
	require.NoError(t, err)
	assert.True(t, installed)
	config, err := os.ReadFile(plain.Abs("guardian.json"))
	require.NoError(t, err)
	assert.Contains(t, string(config), `"lang": "pt"`)
}

func TestALogIsShownWhileItGrowsAndItsJobRunsOnceAtATime(t *testing.T) {
	l := newLaunch(t)
	l.page("/setup", nil) // by now it serves
	started, finish := make(chan bool), make(chan error)
	require.NoError(t, l.start(jobKey{"setup", l.repo.Root}, func(_ context.Context, j *job) {
		j.step("first", func() error {
			j.reporter().Note("so far")
			j.reporter().Progress("Embedding", 3, 4)
			close(started)
			return <-finish
		})
	}))
	<-started
	assert.Regexp(t, `(?s)aria-busy="true".*so far.*Embedding <progress value="3" max="4"`, l.page("/setup", nil))
	assert.Contains(t, l.refused("/setup/run", fields()), "still running")
	finish <- errors.New("it broke\nhint: mend it")
	body := l.settled("/setup")
	assert.Contains(t, body, `it broke</p><p class="hint">mend it`)
	assert.NotContains(t, body, "All done")

	l.page("/operations/simulate", fields("samples", "1"))
	assert.Contains(t, l.settled("/operations"), "starting the simulation")
}

func TestRunsAreThoseOfTheRepositoryFromEveryStateFolder(t *testing.T) {
	l := newLaunch(t)
	plugin := state.Store{Dir: filepath.Join(l.Host.Home, "plugin-data"), Shared: l.Host.Store.Shared}
	other := l.repository("shop-two")
	require.NoError(t, plugin.Log(t.Context(), state.Run{Kind: state.GuardStop, Root: other.Root, Call: "elsewhere"}))
	for i := range maxStops + 1 {
		require.NoError(t, plugin.Log(t.Context(), state.Run{Kind: state.GuardStop, Root: l.repo.Root, Call: fmt.Sprintf("call %d.", i)}))
	}
	body := l.page("/stops", nil)
	assert.Regexp(t, `(?s)the latest 100 of 101.*call 100\..*call 1\.`, body)
	assert.NotContains(t, body, "call 0.")
	assert.NotContains(t, body, "elsewhere")
	assert.Regexp(t, `(?s)Where agents have worked.*~/shop<.*~/shop-two<`, l.page("/repositories", nil))
}

func TestTheChartKeepsEveryPointInsideItsAxis(t *testing.T) {
	run := func(root string, covered int) state.Run {
		return state.Run{Root: root, Coverage: coverage.Ratio{Covered: covered, Total: 100}}
	}
	chart := func(runs ...state.Run) *chart { return chartOf(slices.Values(runs), "here") }
	assert.Nil(t, chart(run("other", 50), state.Run{Root: "here"}))
	for line, runs := range map[string][]state.Run{
		"50,0 ":               {run("here", 100)},
		"50,100 ":             {run("here", 0)},
		"0,90 50,100 100,25 ": {run("here", 85), run("other", 5), run("here", 70), run("here", 72)},
	} {
		assert.Equal(t, line, chart(runs...).Line())
	}
	assert.Equal(t, []tick{{90, 0}, {80, 50}, {70, 100}}, chart(run("here", 85), run("here", 72)).Ticks)
	assert.Len(t, chart(slices.Repeat([]state.Run{run("here", 85)}, maxPoints+1)...).Points, maxPoints)
}

func TestSpansOfTime(t *testing.T) {
	for d, want := range map[time.Duration]string{
		-time.Hour: "under a minute", 59 * time.Minute: "59 min", time.Hour: "1 h", 61 * time.Minute: "1 h 1 min", 47 * time.Hour: "47 h", 72 * time.Hour: "3 days",
	} {
		assert.Equal(t, want, span(d))
	}
}
