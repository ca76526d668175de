package manager

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"guardrails/internal/gitrepo"
	"guardrails/internal/guardian/layout"
	"guardrails/internal/guardian/ledger"
	"guardrails/internal/guardian/messages"
	"guardrails/internal/guardian/scaffold"
	"guardrails/internal/guardian/scope"
	"guardrails/internal/project"
	"guardrails/internal/safefile"
	"guardrails/internal/state"
	"guardrails/internal/update"

	"github.com/stretchr/testify/require"
)

// launch is a manager that runs in a scratch home. cmd/guardian has the walk with a real browser.
type launch struct {
	*Manager
	t    *testing.T
	repo *gitrepo.Repo
	post *messages.Post
}

// newLaunch starts in a repository that has the protocol.
func newLaunch(t *testing.T) *launch {
	home := safefile.Resolve(t.TempDir())
	for _, name := range []string{"HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "GUARDIAN_HOME"} {
		t.Setenv(name, home)
	}
	l := &launch{t: t}
	host := project.Host{Home: home, Self: filepath.Join(home, "absent"), Store: state.Open(home, func(string) string { return "" })}
	var err error
	l.Manager, err = Listen(Options{
		Host: host, Updater: update.New("", host.Store), Dir: filepath.Join(home, "shop"),
		Manual: func(language string) (string, error) {
			return "# Title\n\nRun `it`. <script>", map[string]error{"fr": errors.New("no such manual")}[language]
		},
	})
	require.NoError(t, err)
	l.repo = l.repository("shop")
	_, err = scaffold.Init(l.repo.Root, layout.Default())
	require.NoError(t, err)
	l.post = messages.Open(&ledger.Ledger{Repo: l.repo, Layout: layout.Default(), Now: time.Now})

	ctx, stop := context.WithCancel(context.Background())
	served := make(chan error)
	go func() { served <- l.Serve(ctx) }()
	t.Cleanup(func() {
		stop()
		require.NoError(t, <-served)
	})
	return l
}

func (l *launch) repository(name string) *gitrepo.Repo {
	repo, err := gitrepo.Init(l.t.Context(), filepath.Join(l.Host.Home, name))
	require.NoError(l.t, err)
	return repo
}

// agent makes a session present, and returns it with its address.
func (l *launch) agent(name string) (ledger.Caller, string) {
	session, err := l.post.Ledger.Join(l.t.Context(), ledger.Agent{Session: name, Client: "claude", Name: name})
	require.NoError(l.t, err)
	return ledger.Caller{Session: name}, session.Key
}

func (l *launch) claim(who ledger.Caller, task, pattern string) string {
	c, err := l.post.Ledger.Claim(l.t.Context(), who, ledger.Request{Task: task, Scope: scope.Set{pattern}, Minutes: 60})
	require.NoError(l.t, err)
	return c.ID
}

// request is a POST if there is a form. It has the token.
func (l *launch) request(path string, form url.Values) *http.Request {
	path, query, _ := strings.Cut(path, "?")
	method := map[bool]string{true: http.MethodGet, false: http.MethodPost}[form == nil]
	r, err := http.NewRequestWithContext(l.t.Context(), method, strings.Replace(l.URL(), "/?", path+"?", 1)+"&"+query, strings.NewReader(form.Encode()))
	require.NoError(l.t, err)
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	return r
}

func (l *launch) answer(r *http.Request, status int) (string, http.Header) {
	l.t.Helper()
	response, err := http.DefaultClient.Do(r)
	require.NoError(l.t, err)
	body, err := io.ReadAll(response.Body)
	require.NoError(l.t, errors.Join(err, response.Body.Close()))
	_, main, isPage := strings.Cut(string(body), "<main")
	if !isPage {
		main = string(body)
	}
	require.Equal(l.t, status, response.StatusCode, "%s: %s", r.URL.Path, main)
	return main, response.Header
}

func (l *launch) page(path string, form url.Values) string {
	l.t.Helper()
	body, _ := l.answer(l.request(path, form), http.StatusOK)
	return body
}

func (l *launch) refused(path string, form url.Values) string {
	l.t.Helper()
	body, _ := l.answer(l.request(path, form), http.StatusUnprocessableEntity)
	return body
}

// settled is a page once its job has ended.
func (l *launch) settled(path string) (body string) {
	l.t.Helper()
	for body = l.page(path, nil); strings.Contains(body, `aria-busy="true"`); body = l.page(path, nil) {
		time.Sleep(10 * time.Millisecond)
	}
	return body
}

func fields(pairs ...string) url.Values {
	form := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		form.Set(pairs[i], pairs[i+1])
	}
	return form
}
