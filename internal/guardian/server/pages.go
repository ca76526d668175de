package server

import (
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"guardrails/internal/guardian/server/store"
	"guardrails/internal/guardian/server/web"
	"guardrails/internal/guardian/team/api"
)

const (
	sessionCookie   = "guardian_session"
	pageSessionLife = 12 * time.Hour
)

// pageFunc returns the page to show, or nil to go to the first one. With an error, the page is shown with its message.
type pageFunc func(c *call, form url.Values) (web.Page, error)

func (s *Server) routePages() {
	s.page("GET /{$}", s.accountPage)
	s.page("POST /login", s.logInPage)
	s.page("POST /logout", func(c *call, _ url.Values) (web.Page, error) {
		s.setCookie(c, "", -1)
		return nil, s.store.EndSession(c, c.credential)
	})
	s.page("POST /revoke", func(c *call, form url.Values) (web.Page, error) {
		if err := s.admitSession(c); err != nil {
			return web.Login{}, err
		}
		if err := api.CheckParameter("installation", form.Get("installation")); err != nil {
			return nil, err
		}
		return nil, s.store.Revoke(c, c.account.ID, form.Get("installation"))
	})
	s.page("GET /reset", s.resetPage)
	s.page("POST /reset", s.finishResetPage)
	s.page("GET /terms", func(*call, url.Values) (web.Page, error) { return web.Terms{Text: s.Terms}, nil })
}

func (s *Server) page(pattern string, work pageFunc) {
	origins := http.NewCrossOriginProtection()
	s.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		c := s.newCall(w, r)
		if cookie, err := r.Cookie(sessionCookie); err == nil {
			c.credential = cookie.Value
		}
		var shown web.Page
		form, err := r.URL.Query(), s.pace(c, c.from)
		if err == nil && origins.Check(r) != nil {
			err = problem(http.StatusForbidden, "origin", "this form was sent from another site", "")
		}
		if err == nil && r.Method == http.MethodPost {
			form, err = readForm(w, r)
		}
		if err == nil {
			shown, err = work(c, form)
		}
		switch {
		case err != nil:
			web.Write(w, shown, s.explain(r, err))
		case shown != nil:
			web.Write(w, shown, nil)
		default:
			w.Header().Set("Location", "./") // relative, like every link, so that a proxy may add a prefix
			w.WriteHeader(http.StatusSeeOther)
		}
	})
}

func readForm(w http.ResponseWriter, r *http.Request) (url.Values, error) {
	body, err := readBody(w, r, "application/x-www-form-urlencoded", api.MaxBody)
	if err != nil {
		return nil, err
	}
	form, err := url.ParseQuery(string(body))
	if err != nil {
		return nil, problem(http.StatusBadRequest, "malformed", "the form cannot be read: "+err.Error(), "")
	}
	return form, nil
}

// setCookie gives it no lifetime, so a browser keeps it in memory only.
func (s *Server) setCookie(c *call, token string, maxAge int) {
	cookie := http.Cookie{
		Name: sessionCookie, Value: token, MaxAge: maxAge,
		HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: strings.HasPrefix(s.PublicURL, "https:"),
	}
	c.header.Set("Set-Cookie", cookie.String())
}

func (s *Server) logInPage(c *call, form url.Values) (web.Page, error) {
	login := api.Login{Email: form.Get("email"), Password: form.Get("password")}
	if err := login.Check(); err != nil {
		return web.Login{Email: login.Email}, err
	}
	ticket, err := s.logIn(c, login, pageSessionLife)
	if err != nil {
		return web.Login{Email: login.Email}, err
	}
	s.setCookie(c, ticket.Value, 0)
	return nil, nil
}

func (s *Server) accountPage(c *call, _ url.Values) (web.Page, error) {
	err := s.admitSession(c)
	if refused, ok := errors.AsType[*api.Problem](err); ok && refused.Status == http.StatusUnauthorized {
		return web.Login{}, nil
	} else if err != nil {
		return web.Login{}, err
	}
	installations, err := s.store.Installations(c, c.account.ID)
	if err != nil {
		return nil, err
	}
	shown := web.Account{Email: c.account.Email, Name: c.account.Name, Days: store.HistoryDays}
	for _, installation := range installations {
		history, err := s.store.History(c, c.account.ID, installation.ID)
		if err != nil {
			return nil, err
		}
		shown.Repos = append(shown.Repos, web.Repo{Installation: installation, History: history})
	}
	return shown, nil
}

func deadLink(err error) error {
	if errors.Is(err, store.ErrNotFound) {
		return problem(http.StatusGone, "dead_link", "this link is wrong, used or expired", "ask for another with guardian reset-password")
	}
	return err
}

// resetPage leaves the link unused, since mail scanners open links too.
func (s *Server) resetPage(c *call, form url.Values) (_ web.Page, err error) {
	if c.account, err = s.store.ResetAccount(c, form.Get("token")); err != nil {
		return nil, deadLink(err)
	}
	return web.Reset{Email: c.account.Email, Token: form.Get("token"), MinLength: api.MinPassword}, nil
}

func (s *Server) finishResetPage(c *call, form url.Values) (web.Page, error) {
	again, err := s.resetPage(c, form)
	if err == nil {
		err = api.CheckPassword(form.Get("password"))
	}
	if err != nil {
		return again, err
	}
	hash, err := s.passwords.hash(c, form.Get("password"))
	if err != nil {
		return again, err
	}
	if err := s.store.FinishReset(c, c.account.ID, form.Get("token"), hash, form.Has("revoke")); err != nil {
		return nil, deadLink(err)
	}
	return web.Login{Email: c.account.Email, Notice: "Your password is changed."}, nil
}
