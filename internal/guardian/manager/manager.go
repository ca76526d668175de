// Package manager is guardian's page for people: HTML made on the server, for a browser on the same machine.
// It is a front on the functions that the commands call, and stores nothing of its own.
package manager

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"guardrails/internal/gitrepo"
	"guardrails/internal/guardian/index"
	"guardrails/internal/guardian/team"
	"guardrails/internal/project"
	"guardrails/internal/state"
	"guardrails/internal/update"
)

// Options are what the manager is started with.
type Options struct {
	Host    project.Host
	Updater *update.Updater
	Dir     string // where the first page looks for a repository
	Port    int    // 0 takes a free one
	// Manual returns the manual's markdown in a language.
	Manual func(language string) (string, error)
}

// Manager is one launch.
type Manager struct {
	Options
	listener net.Listener
	token    string
	// ticket stands for the token once, on the command line of a browser, which other users can read.
	ticket     string
	ticketUsed atomic.Bool

	life    context.Context // ends the jobs
	working sync.WaitGroup

	runLog state.RunReader

	mutex   sync.Mutex
	jobs    map[jobKey]*job
	notices map[string]string        // what an action has to say to the page after it
	indexes map[string]*index.Index  // by worktree, since each keeps its model loaded
	logins  map[string]*team.Session // by worktree, from a sign-in until the choice of an installation
}

// Listen takes a port on loopback.
func Listen(options Options) (*Manager, error) {
	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", options.Port))
	if err != nil {
		return nil, fmt.Errorf("%w\nhint: choose another --port, or leave it out", err)
	}
	options.Port = listener.Addr().(*net.TCPAddr).Port
	return &Manager{
		Options: options, listener: listener, token: rand.Text(), ticket: rand.Text(),
		jobs: map[jobKey]*job{}, notices: map[string]string{}, indexes: map[string]*index.Index{}, logins: map[string]*team.Session{},
	}, nil
}

// URL is the address of the first page, with the token.
func (m *Manager) URL() string { return m.address(tokenField, m.token) }

// TicketURL leads to URL, once.
func (m *Manager) TicketURL() string { return m.address(ticketField, m.ticket) }

func (m *Manager) address(field, secret string) string {
	return fmt.Sprintf("http://%s/?%s", m.listener.Addr(), url.Values{field: {secret}}.Encode())
}

// Serve answers until ctx ends, and then waits for the actions and jobs that are under way.
func (m *Manager) Serve(ctx context.Context) error {
	m.life = ctx
	server := &http.Server{
		Handler: m.admit(m.routes()), ReadHeaderTimeout: 10 * time.Second,
		BaseContext: func(net.Listener) context.Context { return ctx },
	}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })() // Shutdown would wait for a browser's spare connections
	err := server.Serve(m.listener)
	m.working.Wait()
	if errors.Is(err, http.ErrServerClosed) {
		return nil
	}
	return err
}

// runs are the whole machine's, the oldest first.
func (m *Manager) runs() []state.Run { return m.runLog.Runs(m.Host.Store) }

func (m *Manager) index(repo *gitrepo.Repo) *index.Index {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.indexes[repo.Root] == nil {
		m.indexes[repo.Root] = index.New(repo, "")
	}
	return m.indexes[repo.Root]
}
