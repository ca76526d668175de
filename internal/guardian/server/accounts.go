package server

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"guardrails/internal/console"
	"guardrails/internal/guardian/server/store"
	"guardrails/internal/guardian/team/api"
)

const (
	sessionLife = 15 * time.Minute
	mailLimit   = 3 // for one address from one client, in an attemptWindow
)

func (s *Server) routeAccounts() {
	s.mux.HandleFunc("GET /openapi.json", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, openAPI)
	})
	handle(s, api.GetHealth, s.health)
	handle(s, api.GetInfo, func(*call, api.None) (api.Info, error) {
		return api.Info{Version: console.Version, Signup: s.Signup, Terms: s.Terms}, nil
	})
	handle(s, api.SignUp, s.signUp)
	handle(s, api.LogIn, func(c *call, login api.Login) (api.Session, error) {
		ticket, err := s.logIn(c, login, sessionLife)
		if err != nil {
			return api.Session{}, err
		}
		installations, err := s.store.Installations(c, c.account.ID)
		return api.Session{Token: ticket.Value, Expires: ticket.Expires, Installations: installations}, err
	})
	handle(s, api.EndSession, func(c *call, none api.None) (api.None, error) { return none, s.store.EndSession(c, c.credential) })
	handle(s, api.MailReset, func(c *call, to api.Address) (api.None, error) {
		if s.mailer == nil {
			return api.None{}, problem(http.StatusConflict, "no_mail", "this server sends no mail", "ask its admin for a link, from guardian admin reset-link")
		}
		return api.None{}, s.mailLater(c, to.Email, s.resetLetter)
	})
	handle(s, api.MailInvite, func(c *call, to api.Address) (api.None, error) {
		if s.Signup != api.ByEmail {
			return api.None{}, problem(http.StatusForbidden, "no_mailed_invites", "this server mails no invite codes", "ask its admin")
		}
		return api.None{}, s.mailLater(c, to.Email, s.inviteLetter)
	})
}

func (s *Server) health(c *call, _ api.None) (api.Health, error) {
	ctx, cancel := context.WithTimeout(c, 2*time.Second)
	defer cancel()
	if err := s.store.Ping(ctx); err != nil {
		s.Log.Error("the database does not answer", "error", err)
		return api.Health{}, problem(http.StatusServiceUnavailable, "database", "the database does not answer", "")
	}
	return api.Health{Status: "ok"}, nil
}

func (s *Server) signUp(c *call, account api.NewAccount) (grant api.Grant, err error) {
	signup := store.Signup{Email: account.Email, Name: strings.TrimSpace(account.Name), Terms: s.Terms, Repo: account.Repo}
	refusal := problem(http.StatusForbidden, "signup_refused", "no account can be created with this address", "if it has one, use guardian login or reset-password")
	if invite := strings.TrimSpace(account.Invite); s.Signup != api.Open {
		if invite == "" {
			return grant, problem(http.StatusForbidden, "invite_needed", "this server creates accounts by invitation", "ask its admin for a code, and give it as the invite")
		}
		signup.Invite = &invite
		refusal.Message = "no account can be created with this address and invite code; a code works once, and expires"
	}
	forgive, err := s.attempt(c, "signup", account.Email, s.AttemptLimit)
	if err != nil {
		return grant, err
	}
	if signup.PasswordHash, err = s.passwords.hash(c, account.Password); err != nil {
		return grant, err
	}
	if grant, err = s.store.SignUp(c, signup); errors.Is(err, store.ErrNotFound) {
		return grant, refusal
	}
	if signup.Invite != nil { // without invites, the limit is all that stands against accounts in bulk
		forgive()
	}
	return grant, err
}

// logIn does the same work, and says the same, for a wrong password and an unknown address.
func (s *Server) logIn(c *call, login api.Login, life time.Duration) (ticket api.Ticket, err error) {
	forgive, err := s.attempt(c, "login", login.Email, s.AttemptLimit)
	if err != nil {
		return ticket, err
	}
	if c.account, err = s.store.AccountOf(c, login.Email); err != nil && !errors.Is(err, store.ErrNotFound) {
		return ticket, err
	}
	wrong := unauthorized("the e-mail address or the password is wrong", "guardian reset-password helps with a forgotten one")
	if matches, err := s.passwords.match(c, login.Password, c.account.PasswordHash); err != nil {
		return ticket, err
	} else if !matches {
		return ticket, wrong
	}
	if forgive(); c.account.Suspended {
		return ticket, suspended()
	}
	if ticket, err = s.store.StartSession(c, c.account, life); errors.Is(err, store.ErrNotFound) {
		return ticket, wrong
	}
	return ticket, err
}

func (s *Server) resetLink(ctx context.Context, account store.Account) (api.Ticket, error) {
	ticket, err := s.store.StartReset(ctx, account.ID, s.ResetLife)
	ticket.Value = s.PublicURL + "/reset?token=" + ticket.Value
	return ticket, err
}
