package team

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"guardrails/internal/console"
	"guardrails/internal/gitrepo"
	"guardrails/internal/guardian/server/servertest"
	"guardrails/internal/guardian/team/api"
	"guardrails/internal/safefile"

	"github.com/stretchr/testify/require"
)

// world is a connected repository, and the real server behind a front that a test can make answer in its place.
type world struct {
	*require.Assertions
	ctx     context.Context
	t       *testing.T
	client  *Client
	server  *Server
	front   *httptest.Server
	instead atomic.Pointer[func(w http.ResponseWriter, body string) bool]
}

func newWorld(t *testing.T) *world {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("GUARDIAN_HOME", "")
	t.Setenv("CLAUDE_PLUGIN_DATA", "")
	w := &world{Assertions: require.New(t), ctx: t.Context(), t: t}
	behind, err := url.Parse(servertest.Start(t))
	w.NoError(err)
	w.front = httptest.NewServer(http.HandlerFunc(func(to http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if instead := w.instead.Load(); instead == nil || !(*instead)(to, string(body)) {
			r.Body = io.NopCloser(strings.NewReader(string(body)))
			httputil.NewSingleHostReverseProxy(behind).ServeHTTP(to, r)
		}
	}))
	t.Cleanup(w.front.Close)
	w.server, err = At(w.front.URL)
	w.NoError(err)
	w.client = w.repository(t.TempDir())
	_, err = w.client.SignUp(w.ctx, w.server, account("ann"))
	w.NoError(err)
	return w
}

func account(name string) api.NewAccount {
	return api.NewAccount{Email: name + "@example.com", Password: "correct horse battery", AcceptTerms: true}
}

func (w *world) repository(dir string) *Client {
	w.NoError(exec.Command("git", "init", "-q", dir).Run())
	client, err := Open(gitrepo.Find(dir))
	w.NoError(err)
	w.write(client.repo.Abs("guardian.json"), "{}")
	return client
}

func (w *world) write(file, text string) { w.NoError(safefile.WriteInTree(file, []byte(text))) }

// answer has the front answer the requests whose body holds a text.
func (w *world) answer(holding string, status int, body string, headers ...string) {
	w.instead.Store(new(func(to http.ResponseWriter, sent string) bool {
		if !strings.Contains(sent, holding) {
			return false
		}
		for i := 0; i < len(headers); i += 2 {
			to.Header().Set(headers[i], headers[i+1])
		}
		to.WriteHeader(status)
		fmt.Fprint(to, body)
		return true
	}))
}

func problemText(status int, message string) string {
	text, _ := json.Marshal(api.Problem{Status: status, Code: "code", Message: message})
	return string(text)
}

func (w *world) report(actor string) Delivery {
	d, err := w.client.Report(w.ctx, actor)
	w.NoError(err)
	return d
}

// bystander is another server, which must get nothing.
func (w *world) bystander() string {
	other := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { w.t.Errorf("another server got %s", r.URL) }))
	w.t.Cleanup(other.Close)
	return other.URL
}

func TestACloneCannotChooseWhereAKeyOrAPasswordGoes(t *testing.T) {
	w := newWorld(t)
	naming := func(address string) string { return "\ufeff{\r\n\"API_URL\": \"" + address + "/\"\r\n}\r\n" }
	other := w.bystander()
	w.write(w.client.repo.Abs(ConfigFile), naming(other))
	_, err := w.client.Report(w.ctx, "")
	w.ErrorContains(err, "but this clone's key was issued by "+w.front.URL)
	_, err = w.client.Server("")
	w.ErrorContains(err, "nothing was sent")
	w.write(w.client.repo.Abs(ConfigFile), naming(w.front.URL))
	w.Equal(1, w.report("").Delivered)

	clone := w.repository(t.TempDir())
	w.write(clone.repo.Abs(ConfigFile), naming(other))
	_, err = clone.Server("")
	w.ErrorContains(err, "a server that you have not used")
	w.write(clone.repo.Abs(ConfigFile), naming("http://team.example"))
	_, err = clone.Server("")
	w.ErrorContains(err, ConfigFile+": http://team.example/: plain HTTP")
	keys, err := os.ReadFile(w.client.keys)
	w.NoError(err)
	for _, brought := range []string{string(keys), naming(w.front.URL)} {
		w.write(clone.repo.Abs(ConfigFile), brought)
		_, err = clone.Report(w.ctx, "")
		w.ErrorIs(err, ErrNotConnected)
	}
	known, err := clone.Server("")
	w.NoError(err)
	w.Equal(w.front.URL, known.URL)

	moved := filepath.Join(t.TempDir(), "moved")
	w.NoError(os.Rename(w.client.repo.Root, moved))
	_, err = w.repository(w.client.repo.Root).Connection()
	w.ErrorIs(err, ErrNotConnected, "a key belongs to the clone, and not to its path")
	w.client = w.repository(moved)
	w.Equal(1, w.report("").Delivered)
}

func TestWhatIsNotOurServerGetsNoMoreAndLosesNoReport(t *testing.T) {
	w := newWorld(t)
	for i, c := range []struct {
		status      int
		body, cause string
		headers     []string
	}{
		{307, "", "redirects are not followed", []string{"Location", w.bystander()}},
		{200, "<html>Sign in to the Wi-Fi</html>", "not a guardian server", nil},
		{200, "{}", "gave no receipt", nil},
		{400, "Bad request", "with status 400, is not a guardian server", nil},
		{200, "{", "closed the connection", []string{"Content-Length", "99"}},
		{503, `{"status": 503, "code": "busy", "message": "it is busy", "hint": "try again"}`, "it is busy; try again", nil},
		{429, problemText(429, "slow\x1b[2J down"), "slow [2J down", nil},
	} {
		w.answer("", c.status, c.body, c.headers...)
		d := w.report("")
		w.Contains(d.Offline, c.cause)
		w.Equal(i+1, d.Queued)
	}
	w.answer("", 201, "{}")
	_, err := w.client.ConnectNew(w.ctx, &Session{server: w.server}, "")
	w.ErrorContains(err, "issued no key")
	w.instead.Store(nil)
	w.Equal(8, w.report("").Delivered)

	silence := make(chan struct{})
	w.instead.Store(new(func(http.ResponseWriter, string) bool { <-silence; return true }))
	soon, cancel := context.WithTimeout(w.ctx, 20*time.Millisecond)
	defer cancel()
	_, err = w.server.Info(soon)
	close(silence)
	w.EqualError(err, w.front.URL+" cannot be reached: it did not answer in time")
	w.front.Close()
	_, err = w.server.Info(w.ctx)
	w.ErrorContains(err, "refused")
}

func TestAPoisonReportHoldsUpNoOther(t *testing.T) {
	w := newWorld(t)
	w.answer("poison", 500, problemText(500, "the server failed"))
	for range maxFailures + 1 {
		w.report("poison")
	}
	d := w.report("sound")
	w.Equal([]int{1, maxFailures + 1}, []int{d.Delivered, d.Queued})

	w.answer("poison", 422, problemText(422, "no poison"))
	d = w.report("sound")
	w.Equal([]int{1, 0, maxFailures + 1}, []int{d.Delivered, d.Queued, len(d.Rejected)})
	w.Contains(d.String(), "was rejected, and is set aside: no poison")
	box, err := w.client.outbox(w.front.URL).Read()
	w.NoError(err)
	w.Equal("poison", box.Rejected[0].Report.Actor)
	w.Empty(w.report("sound").Rejected)
}

func TestAQueueIsBoundedSurvivesDamageAndStaysWithItsServer(t *testing.T) {
	w := newWorld(t)
	file := w.client.outbox(w.front.URL)
	w.write(file.Path, "{torn")
	for i := range 7 {
		w.write(w.client.repo.Abs(fmt.Sprintf("wiki/%d.md", i)), "text")
	}
	d := w.report("")
	w.Contains(d.String(), "is kept as "+file.Path+".corrupt\n1 report delivered\n")
	w.Contains(d.String(), "wiki/4.md and 2 more")

	w.answer("", 503, "")
	w.NoError(file.Update(w.ctx, func(box *outbox, _ bool) error {
		for range maxQueued {
			box.Queue = append(box.Queue, d.Report)
		}
		return nil
	}))
	d, err := w.client.Report(w.ctx, "")
	w.ErrorContains(err, "no new one was made")
	w.Equal(maxQueued, d.Queued)

	second, err := At(servertest.Start(t))
	w.NoError(err)
	_, err = w.client.SignUp(w.ctx, second, account("ann"))
	w.NoError(err)
	w.Equal(1, w.report("").Delivered)
}

func TestALicenseIsCachedForADayAndHasAWeeksGrace(t *testing.T) {
	w := newWorld(t)
	standing := func(age time.Duration, force bool) string {
		file := safefile.Document[licenseCache, *licenseCache]{Path: filepath.Join(w.client.stateDir(), "license.json"), Version: 1}
		w.NoError(file.Update(w.ctx, func(cache *licenseCache, _ bool) error {
			cache.Checked = time.Now().Add(-age)
			return nil
		}))
		l, err := w.client.License(w.ctx, force)
		w.NoError(err)
		return fmt.Sprint(l.Status, " cached=", l.Cached, " offline=", strings.Contains(l.String(), "cannot be reached"))
	}
	w.Equal("active cached=false offline=false", standing(0, false))
	w.Equal("active cached=true offline=false", standing(23*time.Hour, false))
	w.Equal("active cached=false offline=false", standing(time.Hour, true))
	w.Equal("active cached=false offline=false", standing(25*time.Hour, false))
	w.answer("", 200, "{}")
	w.Equal("active cached=true offline=true", standing(6*24*time.Hour, false))
	w.Equal("unverified cached=false offline=true", standing(8*24*time.Hour, false))
	w.Equal("unverified cached=false offline=true", standing(-30*24*time.Hour, false))
	w.answer("", 401, problemText(401, "revoked"))
	w.Equal("refused cached=false offline=false", standing(0, true))
	w.answer("", 502, "")
	w.Equal("refused cached=true offline=true", standing(0, false), "going offline revives no key")

	connection, unchecked, err := w.client.Configure(w.ctx, w.server, " another-key\n")
	w.NoError(err)
	w.ErrorContains(unchecked, "cannot be reached")
	w.Equal("connected to "+w.front.URL, connection.String())
	w.Equal("unverified cached=false offline=true", standing(0, false), "the cache is of the former key")
	_, _, err = w.client.Configure(w.ctx, w.server, "two\nlines")
	w.ErrorContains(err, "holds a space")
	unrevoked, err := w.client.Disconnect(w.ctx)
	w.NoError(err)
	w.ErrorContains(unrevoked, "cannot be reached")
	_, err = w.client.License(w.ctx, false)
	w.ErrorIs(err, ErrNotConnected)
}

func TestPatternsCannotWriteElsewhere(t *testing.T) {
	w := newWorld(t)
	outline := api.Pages{Model: "m", Pages: []api.Page{{Slug: "a", SHA256: api.Digest(""), Embedding: []float32{1}}}}
	sync := func(matches ...api.Match) ([]Pattern, error) {
		text, _ := json.Marshal(matches)
		w.answer("", 200, string(text))
		return w.client.Sync(w.ctx, outline)
	}
	sound := api.Match{Slug: "claude", Title: "a: [b]", Text: "---\ntitle: other\n---\nText\n", RelatedTo: "a"}
	kept, err := sync(sound)
	w.NoError(err)
	file := w.client.repo.Abs(kept[0].Path)
	for _, change := range []func(*api.Match){
		func(m *api.Match) { m.Slug = "../../../CLAUDE" }, func(m *api.Match) { m.Slug = "" },
		func(m *api.Match) { m.Text = strings.Repeat("x", api.MaxText+1) }, func(m *api.Match) { m.Title = "\x1b[2J" },
	} {
		bad := sound
		change(&bad)
		_, err := sync(bad)
		w.ErrorContains(err, "sent a pattern that cannot be kept")
	}
	text, err := os.ReadFile(file)
	w.NoError(err)
	w.Equal("---\ntitle: 'a: [b]'\ntags: []\n---\nText\n", string(text))

	var many []api.Match
	for i := range 2 * api.MaxMatches {
		many = append(many, api.Match{Slug: fmt.Sprint(i), Title: "t", Text: "t", RelatedTo: "a", Score: float32(i)})
	}
	kept, err = sync(many...)
	w.NoError(err)
	w.Len(kept, api.MaxMatches)
	w.Equal(".guardian/patterns/team-99.md", kept[0].Path)
	w.NoFileExists(file)

	own := w.client.repo.Abs("wiki/team-rules.md")
	w.write(own, "ours")
	w.NoError(errors.Join(os.RemoveAll(filepath.Dir(file)), os.Symlink("../wiki", filepath.Dir(file))))
	_, err = sync()
	w.ErrorContains(err, "is a symlink")
	w.FileExists(own)
}

func TestNoAccountIsMadeWhoseKeyCouldNotBeKept(t *testing.T) {
	w := newWorld(t)
	linked := w.repository(t.TempDir())
	w.NoError(os.Symlink(filepath.Dir(w.client.keys), linked.repo.Abs(".guardian")))
	_, err := linked.SignUp(w.ctx, w.server, account("bob"))
	w.ErrorContains(err, "is a symlink")

	home := w.repository(os.Getenv("HOME"))
	keys, err := os.ReadFile(home.keys)
	w.NoError(err)
	for damaged, cause := range map[string]string{"{torn": "correct or remove it", `{"version": 2}`: "format version 2"} {
		w.write(home.keys, damaged)
		_, err = home.SignUp(w.ctx, w.server, account("bob"))
		w.ErrorContains(err, cause)
	}
	w.write(home.keys, string(keys))

	// Here the worktree's file is the user's own.
	_, err = home.SignUp(w.ctx, w.server, account("bob"))
	w.NoError(err)
	for client, email := range map[*Client]string{w.client: "ann@example.com", home: "bob@example.com"} {
		connection, err := client.Connection()
		w.NoError(err)
		w.Equal(email, connection.Email)
	}
	_, err = home.SignUp(w.ctx, w.server, account("bob"))
	w.ErrorAs(err, new(console.Refusal))
}

func TestADraftIsTheSameHoweverItsFileWasSaved(t *testing.T) {
	w := newWorld(t)
	file := w.client.repo.Abs("wiki/notes of ann.md")
	draft := func(text string) (Draft, error) {
		w.write(file, text)
		return w.client.Draft(w.ctx, file, nil)
	}
	for _, saved := range []string{"Café at 10.0.0.1\n", "\ufeffCafé at 10.0.0.1\r\n", "Caf\xe9 at 10.0.0.1\r", "Cafe\u0301 at 10.0.\x1b0.1\u202e\n"} {
		d, err := draft(saved)
		w.NoError(err)
		w.Equal(api.Contribution{Title: "notes of [person]", Text: "Café at [ip]\n"}, d.Contribution)
	}
	for text, cause := range map[string]string{"\n": `"text" is empty`, "a\x00": "binary", strings.Repeat("x", api.MaxText+1): "it has 65 KiB"} {
		_, err := draft(text)
		w.ErrorContains(err, cause)
	}
}
