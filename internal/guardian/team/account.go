package team

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"

	"guardrails/internal/console"
	"guardrails/internal/guardian/team/api"
)

// ErrCodeMailed ends the first of the two signups on a server that confirms addresses.
var ErrCodeMailed error = console.Refusal{
	Reason: "this server confirms addresses, and has mailed you what to do next",
	Hint:   "sign up again with the invite code from that mail",
}

// SignUp creates an account and connects this clone as its first installation.
func (c *Client) SignUp(ctx context.Context, server *Server, account api.NewAccount) (Connection, error) {
	account.Repo = cmp.Or(account.Repo, c.RepoName())
	if err := cmp.Or(account.Check(), c.canBind(ctx)); err != nil {
		return Connection{}, err
	}
	if account.Invite == "" {
		info, err := server.Info(ctx)
		if err == nil && info.Signup == api.ByEmail {
			_, err = Call(ctx, server, api.MailInvite, "", "", api.Address{Email: account.Email})
			err = cmp.Or(err, ErrCodeMailed)
		}
		if err != nil {
			return Connection{}, err
		}
	}
	grant, err := Call(ctx, server, api.SignUp, "", "", account)
	if err != nil {
		return Connection{}, err
	}
	return c.accept(ctx, server, account.Email, grant)
}

func (c *Client) accept(ctx context.Context, server *Server, email string, grant api.Grant) (Connection, error) {
	if grant.Key == "" {
		return Connection{}, Unreachable{server.URL, "what answers there issued no key"}
	}
	return c.bind(context.WithoutCancel(ctx), Connection{server.URL, email, grant.Installation.ID, grant.Installation.Repo}, grant.Key)
}

// Session is a login. It lives in memory only, and for 15 minutes.
type Session struct {
	Installations []api.Installation

	server       *Server
	email, token string
}

// LogIn checks a password and lists the account's installations. It changes nothing yet.
func (s *Server) LogIn(ctx context.Context, email, password string) (*Session, error) {
	session, err := Call(ctx, s, api.LogIn, "", "", api.Login{Email: email, Password: password})
	if err != nil {
		return nil, err
	}
	for i := range session.Installations {
		at := &session.Installations[i]
		at.ID, at.Repo = shown(at.ID), shown(at.Repo)
	}
	return &Session{session.Installations, s, email, session.Token}, nil
}

// Close ends the session. If that fails, it soon expires.
func (s *Session) Close(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, briefTimeout)
	defer cancel()
	_, _ = Call(ctx, s.server, api.EndSession, s.token, "", api.None{})
}

// Candidates are the installations that this clone may be: the one with that id, else those of that name.
// With no name, they are the one that it was connected as, else those named as its folder is.
func (c *Client) Candidates(s *Session, repo string) (found []api.Installation) {
	keys, _ := readConfig(c.keys) // Connect reports it
	was, _ := c.bound(keys)
	for _, installation := range s.Installations {
		if installation.ID == cmp.Or(repo, was.Installation) {
			return []api.Installation{installation}
		}
		if strings.EqualFold(installation.Repo, cmp.Or(repo, c.RepoName())) {
			found = append(found, installation)
		}
	}
	return found
}

// Reconnect makes this clone an existing installation, whose former key stops working.
func (c *Client) Reconnect(ctx context.Context, s *Session, installationID string) (Connection, error) {
	return connect(ctx, c, s, api.Reissue, installationID, api.None{})
}

// ConnectNew makes this clone a further installation. repo may be empty.
func (c *Client) ConnectNew(ctx context.Context, s *Session, repo string) (Connection, error) {
	return connect(ctx, c, s, api.Install, "", api.NewInstallation{Repo: cmp.Or(repo, c.RepoName())})
}

func connect[In any](ctx context.Context, c *Client, s *Session, route api.Route[In, api.Grant], parameter string, in In) (Connection, error) {
	if err := c.canBind(ctx); err != nil {
		return Connection{}, err
	}
	grant, err := Call(ctx, s.server, route, s.token, parameter, in)
	if err != nil {
		return Connection{}, err
	}
	return c.accept(ctx, s.server, s.email, grant)
}

// Configure connects with a key that was issued elsewhere. One that the server refuses is not saved.
// If the server cannot be asked, the key is saved, and unchecked says why.
func (c *Client) Configure(ctx context.Context, server *Server, key string) (connection Connection, unchecked, err error) {
	if key = strings.TrimSpace(key); key == "" {
		return connection, nil, errors.New("the key is empty")
	}
	if err := c.canBind(ctx); err != nil {
		return connection, nil, err
	}
	license, unchecked := server.license(ctx, key)
	if unchecked != nil && !isPassing(unchecked) {
		return connection, nil, unchecked
	}
	connection, err = c.bind(ctx, Connection{server.URL, license.Email, license.Installation.ID, license.Installation.Repo}, key)
	return connection, unchecked, err
}

// isPassing reports whether a call may well succeed later with nothing changed here.
func isPassing(err error) bool {
	_, away := errors.AsType[Unreachable](err)
	return away || statusOf(err) == http.StatusTooManyRequests || statusOf(err) >= http.StatusInternalServerError
}

// Disconnect revokes the key and forgets it. If the server cannot be told, it is forgotten all the same, and unrevoked says why.
func (c *Client) Disconnect(ctx context.Context) (unrevoked, err error) {
	keys, err := readConfig(c.keys)
	b, found := c.bound(keys)
	if !found {
		return nil, cmp.Or(err, ErrNotConnected)
	}
	server, unrevoked := At(b.URL)
	if unrevoked == nil {
		if _, unrevoked = Call(ctx, server, api.DropKey, b.Key, "", api.None{}); statusOf(unrevoked) == http.StatusUnauthorized {
			unrevoked = nil
		}
	}
	return unrevoked, c.changeKeys(ctx, func(keys *config, clone string) { keys.Bindings = keys.without(clone) })
}
