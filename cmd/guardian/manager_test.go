//go:build realtools && sqlite_fts5 && unix

package main

import (
	"context"
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"guardrails/internal/console"
	"guardrails/internal/coverage"
	"guardrails/internal/gitrepo"
	"guardrails/internal/guardian/ledger"
	"guardrails/internal/guardian/manager"
	"guardrails/internal/guardian/mcp"
	"guardrails/internal/guardian/messages"
	"guardrails/internal/guardian/scope"
	"guardrails/internal/guardian/server"
	"guardrails/internal/guardian/server/servertest"
	"guardrails/internal/guardian/team/api"
	"guardrails/internal/project"
	"guardrails/internal/safefile"
	"guardrails/internal/state"
	"guardrails/internal/update"
	"guardrails/internal/update/releasetest"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// idle holds once a page has stopped asking for itself.
const idle = `!document.querySelector("[data-live]")`

// walk is a person's way through the manager, from a repository with nothing in it.
type walk struct {
	tab
	host project.Host
	repo *gitrepo.Repo
	post *messages.Post
}

func TestChromiumWalksThroughEveryPageAndAction(t *testing.T) {
	home := safefile.Resolve(t.TempDir())
	for _, name := range []string{"HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "GUARDIAN_HOME"} {
		t.Setenv(name, home)
	}
	t.Setenv("GUARDIAN_MODEL", "")
	t.Setenv("GORACE", "atexit_sleep_ms=0")
	self, err := exec.LookPath("guardian")
	require.NoError(t, err)
	t.Setenv("GUARDRAILS_LAUNCHER", self)
	w := walk{host: project.Host{Home: home, Self: self, Store: state.Open(home, func(string) string { return "" })}}
	require.NoError(t, os.MkdirAll(filepath.Join(home, "code", "notes"), 0o755))
	w.repo, err = gitrepo.Init(t.Context(), filepath.Join(home, "code", "shop"))
	require.NoError(t, err)
	plugin := filepath.Join(home, ".plugin", "guardrails")
	releasetest.NewPlugin(t, console.Version, "").Unpack(t, plugin)

	m, err := manager.Listen(manager.Options{Host: w.host, Updater: update.New(plugin, w.host.Store), Dir: home, Manual: manualText})
	require.NoError(t, err)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	served := make(chan error, 1)
	go func() { served <- m.Serve(ctx) }()
	w.tab = openChromium(t)

	bare, _, _ := strings.Cut(m.URL(), "?")
	assert.Equal(t, http.StatusForbidden, w.load(chromedp.Navigate(bare)))
	w.sees("lacks the token")
	assert.Equal(t, http.StatusOK, w.load(chromedp.Navigate(m.TicketURL())))
	w.setUp()
	w.emptyPages()
	w.agentsWork()
	w.overview()
	w.messages()
	w.checks()
	w.operations()
	w.team()
	w.press("Manual", "Português")
	w.sees("Primeiros passos", "Encerra uma reserva.")
	w.keys("Conhecimento", "\r")
	w.until(`document.querySelector(":target")?.textContent === "Conhecimento"`)
	w.eval("scrollTo(0, 0)")
	w.look("manual")

	w.longWords()
	stop()
	require.NoError(t, <-served)
	w.sees("This page is out of date")
}

func (w *walk) setUp() {
	w.look("no-repository")
	w.do(chromedp.KeyEvent("\t"))
	assert.Equal(w, "Skip to the content", w.eval("document.activeElement.textContent"))
	w.press("Choose a repository", "code")
	w.look("repositories")
	w.press("Open shop")
	w.look("no-protocol")
	w.press("Set it up")
	w.keys("[value=branches]", " ")
	w.look("setup")
	w.press("Run the set-up")
	w.sees("created router.md", "installed in ~/code/shop/.git/hooks/pre-commit", "3 pages (3 new", "All done", "set up in branches mode")
	assert.NotContains(w, w.text(), "guardian report")
	w.look("setup-done")
	w.press("Go to the overview")
	l, err := ledger.Open(w.repo)
	require.NoError(w, err)
	w.post = messages.Open(l)
}

func (w *walk) emptyPages() {
	for _, page := range [][2]string{
		{"Messages", "No one has written yet"},
		{"Search", "Ask in your own words"},
		{"Audit", "Nothing is wrong"},
		{"Guard stops", "No call has been stopped"},
		{"Gate", "The gate has not run here"},
		{"Operations", "No simulation has run here"},
		{"Team server", "There is no default one"},
		{"Overview", "No agent is at work"},
	} {
		w.press(page[0])
		w.sees(page[1])
		w.look("empty-" + strings.ToLower(strings.Fields(page[0])[0]))
	}
}

func agent(name string) ledger.Caller { return ledger.Caller{Session: "session-of-" + name} }

func (w *walk) send(from, to, text string) string {
	receipt, err := w.post.Send(w.ctx, agent(from), messages.Draft{To: to, Text: text})
	require.NoError(w, err)
	return receipt.ID
}

// agentsWork fills the stores, behind the back of the open page.
func (w *walk) agentsWork() {
	for _, a := range []struct {
		name, client, task string
		scope              scope.Set
		minutes            int
	}{
		{"api", "claude", "cancel route", scope.Set{"backend/orders/**"}, 8},
		{"web", "codex", "order history page", scope.Set{"web/src/orders/**", "web/src/api.ts"}, 31},
		{"docs", "claude", "refund guide", scope.Set{"wiki/refunds.md"}, 49},
	} {
		_, err := w.post.Ledger.Join(w.ctx, ledger.Agent{Session: agent(a.name).Session, Client: a.client, Name: a.name})
		require.NoError(w, err)
		then := *w.post.Ledger
		then.Now = func() time.Time { return time.Now().Add(-time.Duration(a.minutes) * time.Minute) }
		_, err = then.Claim(w.ctx, agent(a.name), ledger.Request{Task: a.task, Scope: a.scope, Minutes: 60})
		require.NoError(w, err)
	}
	earlier, err := w.post.Ledger.Hand(w.ctx, agent("api"), ledger.Offer{To: "docs", WorkItem: "Describe partial refunds", Summary: "The rules are in the decision."})
	require.NoError(w, err)
	_, err = w.post.Ledger.Accept(w.ctx, agent("docs"), earlier.ID)
	require.NoError(w, err)
	_, err = w.post.Ledger.Hand(w.ctx, agent("api"), ledger.Offer{To: "web", WorkItem: "Add the cancel button", Summary: "The route is ready.", Files: scope.Set{"backend/orders/**"}})
	require.NoError(w, err)
	_, err = w.post.Ack(w.ctx, agent("web"), w.send("api", "web", "POST /orders/{id}/cancel answers 409 once an order has shipped."))
	require.NoError(w, err)
	w.send("web", "person", "Should a cancelled order stay in the history?")

	for path, text := range map[string]string{
		"wiki/migrations.md":      "# Migrations\n\nRun `make migrate` before you start the server. Each migration has a [rollback](rollback.md).\n",
		"decisoes/0001-sqlite.md": "# SQLite for tests\n\nTests run every migration on a new SQLite file, so they need no server.\n",
	} {
		require.NoError(w, safefile.WriteInTree(w.repo.Abs(path), []byte(text)))
	}
	w.hooksRan()
}

func (w *walk) hooksRan() {
	runs := []state.Run{
		{Kind: state.GuardStop, Action: "deny", Session: agent("web").Session, Guard: "git-discard", Call: "git reset --hard", Reason: "this would discard uncommitted changes in 3 files"},
		{Kind: state.GuardStop, Action: "ask", Session: agent("api").Session, Guard: "test-tamper", Call: "backend/orders/cancel_test.go", Reason: "this skips TestCancelShipped"},
	}
	for i, covered := range []int{712, 719, 708, 741, 756, 753, 782, 770, 801, 826, 831, 848} {
		run := state.Run{Kind: state.GateRun, Verdict: state.Passed, Files: 1 + i%4, Milliseconds: int64(covered * (1 + i%5)), Coverage: coverage.Ratio{Covered: covered, Total: 1000}}
		run.Session = agent([]string{"api", "web"}[i%2]).Session
		if i%5 == 2 {
			run.Verdict, run.Findings = state.Failed, map[string]int{"go test": 2, "coverage": 1}
		}
		runs = append(runs, run)
	}
	var log []byte
	for i, run := range runs {
		run.Root, run.Time = w.repo.Root, time.Now().Add(time.Duration(i-len(runs))*23*time.Minute)
		line, err := json.Marshal(run)
		require.NoError(w, err)
		log = append(append(log, line...), '\n')
	}
	require.NoError(w, safefile.Write(filepath.Join(w.host.Store.Dir, "runs.jsonl"), log, safefile.PrivateFile))
	require.NoError(w, w.host.Store.UpdateRepo(w.ctx, w.repo.Root, func(record *state.Repo) {
		record.LastGate = &state.Gate{Time: time.Now().Add(-23 * time.Minute), Verdict: state.Passed, Summary: "4 files, 5 checks"}
		record.Coverage = map[string]coverage.Ratio{"backend/orders": {Covered: 561, Total: 600}, "backend/billing": {Covered: 287, Total: 400}}
		for dir := range record.Coverage {
			require.NoError(w, os.MkdirAll(w.repo.Abs(dir), 0o755))
		}
		record.AddFlaky("backend/billing", "TestRetry", time.Now())
	}))
}

func (w *walk) overview() {
	w.sees("order history page", " min left", "Add the cancel button", "84.8%")
	w.look("overview")

	w.keys("Add the cancel button", "\r")
	w.send("docs", "api", "Is a refund part of the cancel route?")
	w.sees("1 unread", "The route is ready.")
	assert.Equal(w, "Add the cancel button", w.eval("document.activeElement.textContent"), "a refresh keeps the focus")

	w.press("Release the claim of web")
	w.look("question")
	w.press("Cancel")
	assert.Len(w, w.post.Ledger.Read(w.ctx).Active(), 3)
	w.press("Release the claim of web", "Release")
	w.sees("Released web/src/orders/**, web/src/api.ts, which web held.")
	w.press("Stop docs", "Stop the session")
	w.sees("Stopped docs")
	assert.Len(w, w.post.Ledger.Read(w.ctx).Active(), 1)
}

func (w *walk) messages() {
	const markup = `<img src=x onerror="document.title='ran'"><script>document.title='ran'</script></textarea><b>bold</b>`
	inbox := func() []*messages.Message {
		inbox, err := w.post.Inbox(w.ctx, agent("web"), 0)
		require.NoError(w, err)
		return inbox.Messages
	}
	inert := func() {
		w.sees(markup)
		assert.Equal(w, "0", w.eval(`document.querySelectorAll("main :is(img, script, b)").length`))
		assert.NotEqual(w, "ran", w.eval("document.title"))
	}
	w.press("Message web")
	w.keys("textarea", markup+"\rsecond line")
	w.press("Review and send")
	inert()
	w.press("Cancel")
	assert.Empty(w, inbox())
	w.press("Review and send", "Send")
	inert()
	assert.Empty(w, w.eval("draft.value"), "what was sent is no draft")
	require.Len(w, inbox(), 1)
	assert.Equal(w, markup+"\nsecond line", inbox()[0].Text)

	_, _, err := w.post.Take(w.ctx, inbox()[0].To.ID, func(*messages.Message) messages.Choice { return messages.Push })
	require.NoError(w, err)
	w.press("Messages")
	w.look("messages")
	w.press("Deliver again", "Deliver again")
	assert.Equal(w, messages.Queued, inbox()[0].State)
	w.keys("textarea", "half a thought")
	w.press("Reply")
	assert.Equal(w, inbox()[0].To.ID, w.eval(`document.querySelector("select").value`))
	w.press("Acknowledge")
	w.send("api", "person", "The route is merged.")
	w.send("web", "person", "So is the button.")
	w.sees("Acknowledge these 2")
	w.press("Acknowledge these 2")
	w.sees("Nothing waits for you")
	assert.Equal(w, "half a thought", w.eval("draft.value"), "a draft outlasts other actions")
}

func (w *walk) checks() {
	w.press("Search")
	w.keys("[type=search]", "how do we run migrations")
	w.press("Search")
	w.sees("wiki/migrations.md:3", "decisoes/0001-sqlite.md")
	assert.Contains(w, w.eval(`[...document.querySelectorAll("mark")].map(m => m.textContent)`), "migration")
	w.look("search")
	w.keys("select", "D")
	w.press("Search")
	assert.NotContains(w, w.text(), "wiki/migrations.md")

	w.press("Audit", "Run again")
	w.sees("there is no wiki/rollback.md", "this decision has no status")
	w.look("audit")
	w.press("Guard stops")
	w.sees("git reset --hard", "this skips TestCancelShipped")
	w.look("stops")
	w.press("Gate")
	w.sees("go test ×2", "backend/billing", "TestRetry")
	assert.Equal(w, "12", w.eval(`document.querySelectorAll(".chart circle").length`))
	w.look("gate")
}

func (w *walk) operations() {
	w.press("Operations")
	_, err := chromedp.CallBrowser(w.ctx, browser.SetPermission, browser.SetPermissionParams{
		Permission: &browser.PermissionDescriptor{Name: "clipboard-read"}, Setting: browser.PermissionSettingGranted,
	})
	require.NoError(w, err)
	w.keys("Copy", "\r")
	w.sees("Copied")
	var config mcp.Config
	require.NoError(w, json.Unmarshal([]byte(w.eval("navigator.clipboard.readText()")), &config))
	assert.Equal(w, []string{"--root", w.repo.Root, "mcp"}, config.Servers["guardian"].Args)

	w.eval(`document.querySelector("[name=samples]").value = 1`)
	w.press("Run the simulation")
	w.sees("It measures coordination here")
	assert.Equal(w, 8, strings.Count(w.text(), "1 of 1"))

	source := releasetest.NewSource(w.T)
	const next = "0.99.0"
	source.Publish(w.T, next, releasetest.NewPlugin(w.T, next, "").Archive(w.T))
	w.keys("[name=source]", source.URL+"/mistyped")
	w.keys("[name=key]", "no key")
	w.press("Save and check")
	w.sees("the public key")
	w.eval(`document.querySelector("[name=key]").value = ""`)
	w.press("Save and check")
	w.sees("check_failed")
	w.until(idle)
	w.keys("Change the source", "\r")
	w.keys("[name=source]", source.URL)
	w.press("Save and check")
	w.until(idle)
	w.press("Check for a release")
	w.sees("available", next, "done")
	w.until(idle)
	w.look("operations")
	w.press("Enable")
	w.sees("runs another copy of guardian")
	w.press("Enable")
	w.sees("enabled")
	w.press("Disable")
	w.sees("only when you ask")
	w.press("Update now", "Update")
	w.sees("updated", "done")
}

func (w *walk) team() {
	const email, password = "dev@example.invalid", "a long enough password"
	smtp, mail := servertest.CatchMail(w.T)
	address := servertest.StartWith(w.T, server.Options{Signup: api.ByEmail, SMTPURL: "smtp://" + smtp, MailFrom: "guardian@example.invalid"}).URL
	w.press("Team server")
	w.keys("[name=server]", address)
	w.press("Continue")
	w.look("team-account")
	w.keys("#signup [name=email]", email)
	w.keys("#signup [name=password]", password)
	w.keys("[name=terms]", " ")
	w.press("Create the account")
	assert.Contains(w, w.eval(`document.querySelector(".banner.good").innerText`), "has mailed you")
	w.keys("[name=invite]", regexp.MustCompile(`gdn_\w+`).FindString((<-mail).Text))
	w.keys("#signup [name=password]", password)
	w.press("Create the account")
	w.sees("Connected to " + address + " as shop.")
	w.press("Report now")
	w.sees("guardian license", "active")
	w.look("team")

	w.press("Disconnect", "Disconnect")
	w.sees("Disconnected.")
	w.eval(`document.querySelector("[name=server]").value = %q`, address)
	w.press("Continue")
	w.keys("#login [name=email]", email)
	w.keys("#login [name=password]", "not the password")
	w.press("Sign in")
	assert.NotEmpty(w, w.eval(`document.querySelector(".banner.bad").innerText`))
	assert.NotContains(w, w.eval("document.documentElement.outerHTML"), "not the password")
	w.press("Mail me a reset link")
	w.sees("a link is on its way")
	for _, choice := range []string{"Sign out", "Connect"} {
		w.keys("#login [name=email]", email)
		w.keys("#login [name=password]", password)
		w.press("Sign in")
		if choice == "Connect" {
			w.look("team-installation")
		}
		w.press(choice)
	}
	w.sees("Connected to " + address + " as shop.")
	w.press("Set-up", "Run the set-up")
	w.sees("kept    router.md", "guardian report", "guardian license", "All done")
}

// longWords has no place to break a line in anything that others name.
func (w *walk) longWords() {
	long := strings.Repeat("W", 60)
	_, err := w.post.Ledger.Join(w.ctx, ledger.Agent{Session: agent(long).Session, Client: long, Name: long})
	require.NoError(w, err)
	_, err = w.post.Ledger.Claim(w.ctx, agent(long), ledger.Request{Task: long, Scope: scope.Set{long}, Minutes: 60})
	require.NoError(w, err)
	_, err = w.post.Ledger.Hand(w.ctx, agent(long), ledger.Offer{To: "web", WorkItem: long, Summary: long})
	require.NoError(w, err)
	w.send(long, "person", long)
	require.NoError(w, safefile.WriteInTree(w.repo.Abs("decisoes/"+long+".md"), []byte("# "+long)))
	for _, kind := range []string{state.GuardStop, state.GateRun} {
		require.NoError(w, w.host.Store.Log(w.ctx, state.Run{
			Kind: kind, Root: w.repo.Root, Session: agent(long).Session, Verdict: state.Failed, Action: "deny", Call: long, Reason: long, Findings: map[string]int{long: 1},
		}))
	}
	w.do(chromedp.EmulateViewport(narrow, 800))
	for _, page := range []string{"Messages", "Audit", "Guard stops", "Gate", "Overview"} {
		w.press(page)
		w.sees(long)
		w.fits(page + " with long words")
	}
}
