package manager

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"html/template"
	"io"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"guardrails/internal/console"
	"guardrails/internal/gitrepo"
	"guardrails/internal/guardian/ledger"
	"guardrails/internal/project"
)

// The repository is in every address too, so that each tab acts on the one that it shows.
const (
	repoField   = "repo"
	noticeField = "notice"
)

// visit is one request, and what its template sees.
type visit struct {
	m    *Manager
	w    http.ResponseWriter
	r    *http.Request
	ctx  context.Context
	view *template.Template
	// onward is the fields, as pairs of name and value, that the page after an action gets.
	onward []string

	Page   page
	Menu   []page
	Repo   *gitrepo.Repo  // nil if none is chosen
	Ledger *ledger.Ledger // nil where the protocol is not used
	// Lacks names the template that stands in for a page whose needs are not met.
	Lacks    string
	Data     any
	Notice   string
	Problem  error
	Question *question
}

func (m *Manager) begin(v *visit) *visit {
	v.m, v.ctx = m, v.r.Context()
	if err := v.r.ParseForm(); err != nil {
		v.Problem = fmt.Errorf("the form cannot be read: %w", err)
	}
	chosen := v.r.URL.Query().Get(repoField)
	if v.Repo = gitrepo.Find(m.expand(chosen)); chosen != "" && (v.Repo == nil || !isFolder(m.expand(chosen))) {
		v.Repo, v.Problem = nil, fmt.Errorf("%s: not in a git repository\nhint: choose another folder, or run git init there", chosen)
	}
	var unsound error
	if v.Repo != nil {
		v.Ledger, unsound = ledger.Open(v.Repo)
	}
	switch {
	case v.Page.needs >= needsRepository && v.Repo == nil:
		v.Lacks = "no-repository"
	case v.Page.needs >= needsProtocol && v.Ledger == nil:
		v.Lacks = "no-protocol"
	case v.Page.needs >= needsSoundLayout && unsound != nil:
		v.Lacks, v.Problem = "no-layout", unsound
	}
	v.Notice = m.takeNotice(v.Field(noticeField))
	return v
}

func (v *visit) show() {
	if v.Lacks == "" {
		data, err := v.Page.load(v)
		v.Data, v.Problem = data, cmp.Or(v.Problem, err)
	}
	if v.Problem != nil {
		v.render(http.StatusUnprocessableEntity)
	} else {
		v.render(http.StatusOK)
	}
}

func (v *visit) render(status int) {
	var html strings.Builder
	if err := v.view.Execute(&html, v); err != nil {
		http.Error(v.w, err.Error(), http.StatusInternalServerError)
		return
	}
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	v.w.WriteHeader(status)
	_, _ = io.WriteString(v.w, printable(html.String())) // the tab may have been closed
}

// Field is a value of the form or the address.
func (v *visit) Field(name string) string { return v.r.Form.Get(name) }

// Posted is the form, for a question to post again.
func (v *visit) Posted() url.Values { return v.r.PostForm }

// Address is where the form was posted to.
func (v *visit) Address() string { return v.r.URL.RequestURI() }

// Carried is what every address holds.
func (v *visit) Carried() url.Values {
	values := url.Values{tokenField: {v.m.token}}
	if v.Repo != nil {
		values.Set(repoField, v.Repo.Root)
	}
	return values
}

// Link is the address of a path, with more fields as pairs of name and value.
func (v *visit) Link(path string, pairs ...string) string {
	values := v.Carried()
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			values.Set(pair[0], pair[1])
		}
	}
	return path + "?" + values.Encode()
}

// Version is the running program's.
func (*visit) Version() string { return console.Version }

// Branch is empty on a detached head.
func (v *visit) Branch() string { return v.Repo.CurrentBranch(v.ctx) }

// Short writes the home folder as ~.
func (v *visit) Short(path string) string {
	if rest, inside := strings.CutPrefix(path, v.m.Host.Home); inside && (rest == "" || rest[0] == filepath.Separator) {
		return "~" + rest
	}
	return path
}

// expand reads a path as a person types it.
func (m *Manager) expand(typed string) string {
	if rest, fromHome := strings.CutPrefix(typed, "~"); fromHome {
		return filepath.Join(m.Host.Home, rest)
	}
	if filepath.IsAbs(typed) {
		return filepath.Clean(typed)
	}
	return filepath.Join(m.Dir, typed)
}

// project reads the hooks' records, for which no config is needed.
func (v *visit) project() *project.Project {
	return &project.Project{Host: v.m.Host, Root: v.Repo.Root, Repo: v.Repo}
}

func (m *Manager) keepNotice(text string) (id string) {
	if text == "" {
		return ""
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	id = rand.Text()[:8]
	m.notices[id] = text
	return id
}

func (m *Manager) takeNotice(id string) string {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	defer delete(m.notices, id)
	return m.notices[id]
}
