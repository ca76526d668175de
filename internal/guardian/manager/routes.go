package manager

import (
	"embed"
	"errors"
	"html/template"
	"io/fs"
	"net/http"
	"strings"
)

//go:embed web
var web embed.FS

// need is what must be there for a page to have something to show.
type need int

const (
	needsNothing need = iota
	needsRepository
	needsProtocol
	needsSoundLayout // with a broken guardian.json, the claims and handoffs would be looked for in the wrong place
)

// page is one screen. Its name is also that of its template and its icon.
type page struct {
	Name, Title, Lead string
	Group             string // its heading in the menu; one with none is not listed
	needs             need
	load              func(*visit) (any, error)
	// actions are posted to NAME/ACTION. What they return is told on the page.
	actions map[string]action
}

type action func(*visit) (notice string, err error)

// Path is where the page is served.
func (p page) Path() string { return "/" + strings.TrimPrefix(p.Name, overviewPage.Name) }

// pages are in the order of the menu.
func pages() []page {
	return []page{
		overviewPage, messagesPage, searchPage,
		auditPage, stopsPage, gatePage,
		setupPage, operationsPage, teamPage, manualPage,
		repositoriesPage,
	}
}

func (m *Manager) routes() http.Handler {
	mux := http.NewServeMux()
	static, _ := fs.Sub(web, "web") // embedded
	mux.Handle("GET /static/{file}", http.FileServerFS(static))
	frame := template.Must(template.New("frame.html").Funcs(functions()).ParseFS(web, "web/*.html"))
	for _, p := range pages() {
		view := template.Must(template.Must(frame.Clone()).ParseFS(web, "web/pages/"+p.Name+".html"))
		handle := func(pattern string, respond func(*visit)) {
			mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
				respond(m.begin(&visit{Page: p, Menu: pages(), view: view, w: w, r: r}))
			})
		}
		if p.Path() == "/" {
			handle("GET /{$}", (*visit).show)
		}
		handle("GET /"+p.Name, (*visit).show)
		for name, act := range p.actions {
			handle("POST /"+p.Name+"/"+name, func(v *visit) { v.perform(act) })
		}
	}
	return mux
}

// question is an action's way to have the person confirm it. The same form is then posted again.
type question struct {
	Title, Detail string
	Quote         string // the text that it is about
	Button        string
	Dangerous     bool
}

func (q *question) Error() string { return q.Title }

// errUnfinished shows the page again with what was typed, and no complaint.
var errUnfinished = errors.New("unfinished")

// confirm returns nil once the person has said yes.
func (v *visit) confirm(q question) error {
	switch v.r.PostForm.Get("confirmed") {
	case "yes":
		return nil
	case "":
		return &q
	}
	return errUnfinished
}

// perform carries out an action. One that fails or is declined shows its page again, with what was typed.
func (v *visit) perform(act action) {
	v.m.working.Add(1)
	defer v.m.working.Done()
	if v.Problem != nil || v.Lacks != "" {
		v.show()
		return
	}
	notice, err := act(v)
	switch {
	case errors.As(err, &v.Question):
		v.render(http.StatusOK)
	case errors.Is(err, errUnfinished):
		v.show()
	case err != nil:
		v.Problem = err
		v.show()
	default:
		http.Redirect(v.w, v.r, v.Link(v.Page.Path(), append(v.onward, noticeField, v.m.keepNotice(notice))...), http.StatusSeeOther)
	}
}
