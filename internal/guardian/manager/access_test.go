package manager

import (
	"fmt"
	"html"
	"net/http"
	"strings"
	"testing"

	"guardrails/internal/guardian/ledger"
	"guardrails/internal/guardian/messages"
	"guardrails/internal/guardian/scope"
	"guardrails/internal/safefile"
	"guardrails/internal/state"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestNoRouteAnswersWithoutTheTokenOrForAnotherSite(t *testing.T) {
	l := newLaunch(t)
	form := fields("id", l.claim(ledger.Caller{Name: "api"}, "", "backend/**"), "confirmed", "yes")
	for name, spoil := range map[string]func(*http.Request){
		"no token":          func(r *http.Request) { r.URL.RawQuery = "" },
		"an empty token":    func(r *http.Request) { r.URL.RawQuery = "token=&ticket=" },
		"half the token":    func(r *http.Request) { r.URL.RawQuery = "token=" + l.token[:13] },
		"the ticket for it": func(r *http.Request) { r.URL.RawQuery = "token=" + l.ticket },
		"another host":      func(r *http.Request) { r.Host = fmt.Sprint("other.invalid:", l.Port) },
		"another origin":    func(r *http.Request) { r.Header.Set("Origin", "http://other.invalid") },
		"another port":      func(r *http.Request) { r.Header.Set("Origin", fmt.Sprint("http://127.0.0.1:", l.Port+1)) },
		"a hidden origin":   func(r *http.Request) { r.Header.Set("Origin", "null") },
	} {
		requests := []*http.Request{l.request("/static/manager.js", nil)}
		for _, p := range pages() {
			requests = append(requests, l.request(p.Path(), nil))
			for action := range p.actions {
				requests = append(requests, l.request("/"+p.Name+"/"+action, form))
			}
		}
		for _, r := range requests {
			spoil(r)
			body, _ := l.answer(r, http.StatusForbidden)
			assert.NotContains(t, body, l.token, name)
		}
	}
	l.answer(l.request("/overview/release?"+form.Encode(), nil), http.StatusMethodNotAllowed)
	assert.Contains(t, l.page("/overview/release?"+form.Encode(), fields()), "Release the claim of api?", "an address cannot confirm")
	assert.Len(t, l.post.Ledger.Read(t.Context()).Active(), 1)

	r := l.request("/", nil)
	r.Host = fmt.Sprint("localhost:", l.Port)
	r.Header.Set("Origin", "http://"+r.Host)
	_, header := l.answer(r, http.StatusOK)
	assert.Contains(t, header.Get("Content-Security-Policy"), "default-src 'none'; script-src 'self'; style-src 'self';")
	assert.Empty(t, header.Get("Set-Cookie"))
	assert.NotEqual(t, l.token, newLaunch(t).token)
}

func TestTheTicketWorksOnce(t *testing.T) {
	l := newLaunch(t)
	for _, status := range []int{http.StatusOK, http.StatusForbidden} {
		r, err := http.NewRequestWithContext(t.Context(), http.MethodGet, l.TicketURL(), nil)
		require.NoError(t, err)
		l.answer(r, status)
	}
}

func TestEveryonesTextStaysText(t *testing.T) {
	const markup, unseen = `<b onclick="x">'&`, "\u202e\x1b"
	l := newLaunch(t)
	who, _ := l.agent(markup)
	l.claim(who, markup+unseen, markup+".go")
	_, err := l.post.Ledger.Hand(t.Context(), who, ledger.Offer{To: markup, WorkItem: markup, Summary: markup + unseen, Files: scope.Set{markup}})
	require.NoError(t, err)
	_, err = l.post.Send(t.Context(), who, messages.Draft{To: messages.PersonName, Text: markup + unseen})
	require.NoError(t, err)
	for _, kind := range []string{state.GuardStop, state.GateRun} {
		require.NoError(t, l.Host.Store.Log(t.Context(), state.Run{
			Kind: kind, Root: l.repo.Root, Action: markup, Guard: markup, Call: markup, Reason: markup + unseen, Verdict: markup, Findings: map[string]int{markup + unseen: 1},
		}))
	}
	require.NoError(t, safefile.WriteInTree(l.repo.Abs("decisoes/"+markup+"\u202e.md"), []byte("# "+markup)))
	l.repository(markup + unseen)

	for _, path := range []string{"/", "/messages", "/stops", "/gate", "/audit", "/repositories"} {
		body := l.page(path, nil)
		assert.Contains(t, body, html.EscapeString(markup), path)
		assert.NotContains(t, body, "<b ", path)
		assert.False(t, strings.ContainsAny(body, unseen), path)
	}
	assert.NotContains(t, l.page("/manual", nil), "<script")

	draft := fields("to", messages.PersonName, "text", "<input"+unseen)
	asked := l.page("/messages/send", draft)
	assert.Contains(t, asked, `&lt;input\u{202e}\u{1b}</blockquote>`)
	assert.Contains(t, asked, `value="&lt;input`+unseen+`"`, "what is sent is what was typed")
	draft.Set("confirmed", "no")
	assert.Contains(t, l.page("/messages/send", draft), unseen+"</textarea>")
}
