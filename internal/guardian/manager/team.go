package manager

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"guardrails/internal/guardian/team"
	"guardrails/internal/guardian/team/api"
)

var teamPage = page{
	Name: "team", Title: "Team server", Group: "Manage", Lead: "Optional. A server of your team's collects audit scores and gate counts. Nothing is sent until you connect.",
	needs: needsRepository, load: loadTeam,
	actions: map[string]action{
		"signup": withClient(signUp), "login": staying(withClient(logIn)), "reset": staying(withClient(resetPassword)),
		"connect": withClient(connect), "report": withClient(report), "disconnect": withClient(disconnect),
		"logout": staying(func(v *visit) (string, error) { v.keepLogin(nil); return "", nil }),
	},
}

// teamView is at one of four stages: connected, signed in, with a server that has answered, or none of these.
type teamView struct {
	Connection *team.Connection
	Log        jobLog

	Login  *team.Session
	Likely string // the installation that this clone seems to be

	Info        *api.Info
	Address     string
	RepoName    string
	MinPassword int
}

func loadTeam(v *visit) (any, error) {
	view := teamView{Log: v.m.jobLog(v.job("report")), Login: v.login(), Address: v.Field("server"), MinPassword: api.MinPassword}
	client, err := team.Open(v.Repo)
	if err != nil {
		return view, err
	}
	view.RepoName = client.RepoName()
	connection, err := client.Connection()
	switch {
	case view.Login != nil:
		if likely := client.Candidates(view.Login, ""); len(likely) == 1 {
			view.Likely = likely[0].ID
		}
	case view.Address != "":
		server, err := team.At(view.Address)
		if err != nil {
			return view, err
		}
		info, err := server.Info(v.ctx)
		if err != nil {
			return view, err
		}
		view.Info, view.Address = &info, server.URL
	case err == nil:
		view.Connection = &connection
	case !errors.Is(err, team.ErrNotConnected):
		return view, err
	default:
		if known, err := client.Server(""); err == nil {
			view.Address = known.URL
		}
	}
	return view, nil
}

func withClient(act func(*visit, *team.Client) (string, error)) action {
	return func(v *visit) (string, error) {
		client, err := team.Open(v.Repo)
		if err != nil {
			return "", err
		}
		return act(v, client)
	}
}

// staying keeps the server's address, which nothing stores until the repository is connected.
func staying(act action) action {
	return func(v *visit) (string, error) {
		v.onward = []string{"server", v.Field("server")}
		return act(v)
	}
}

func connected(c team.Connection, err error) (string, error) {
	return fmt.Sprintf("Connected to %s as %s.", c.URL, c.Repo), err
}

func signUp(v *visit, client *team.Client) (string, error) {
	server, err := client.Server(v.Field("server"))
	if err != nil {
		return "", err
	}
	connection, err := client.SignUp(v.ctx, server, api.NewAccount{
		Email: v.Field("email"), Name: v.Field("name"), Password: v.Field("password"),
		Invite: strings.TrimSpace(v.Field("invite")), AcceptTerms: v.Field("terms") != "",
	})
	if errors.Is(err, team.ErrCodeMailed) {
		v.Notice = "The server has mailed you what to do next. Enter the code from that mail, and your password again."
		return "", errUnfinished
	}
	return connected(connection, err)
}

func logIn(v *visit, client *team.Client) (string, error) {
	server, err := client.Server(v.Field("server"))
	if err != nil {
		return "", err
	}
	session, err := server.LogIn(v.ctx, v.Field("email"), v.Field("password"))
	v.keepLogin(session)
	return "", err
}

func resetPassword(v *visit, client *team.Client) (string, error) {
	server, err := client.Server(v.Field("server"))
	if err == nil {
		err = server.ResetPassword(v.ctx, v.Field("email"))
	}
	return "If that address has an account, a link is on its way.", err
}

func connect(v *visit, client *team.Client) (notice string, err error) {
	switch session, id := v.login(), v.Field("installation"); {
	case session == nil:
		err = errors.New("you are not signed in")
	case id == "":
		notice, err = connected(client.ConnectNew(v.ctx, session, v.Field("name")))
	default:
		notice, err = connected(client.Reconnect(v.ctx, session, id))
	}
	if err == nil {
		v.keepLogin(nil)
	}
	return notice, err
}

func report(v *visit, client *team.Client) (string, error) {
	return "", v.m.start(v.job("report"), func(ctx context.Context, j *job) { j.checkIn(ctx, client) })
}

func (j *job) checkIn(ctx context.Context, client *team.Client) {
	j.step("guardian report", func() error { return j.tell(client.Report(ctx, "")) })
	j.step("guardian license --force", func() error {
		license, err := client.License(ctx, true)
		if err == nil && license.Status != api.Active {
			err = errors.New(license.String())
		}
		return j.tell(license, err)
	})
}

func disconnect(v *visit, client *team.Client) (string, error) {
	err := v.confirm(question{
		Title: "Disconnect this repository?", Button: "Disconnect", Dangerous: true,
		Detail: "Its key is revoked. The account and the reports stay on the server, and signing in connects it again.",
	})
	if err != nil {
		return "", err
	}
	unrevoked, err := client.Disconnect(v.ctx)
	if unrevoked != nil {
		return "The key is forgotten here, but the server has not revoked it: " + explain(unrevoked).Cause, err
	}
	return "Disconnected.", err
}

func (v *visit) login() *team.Session {
	v.m.mutex.Lock()
	defer v.m.mutex.Unlock()
	return v.m.logins[v.Repo.Root]
}

// keepLogin ends the login before it.
func (v *visit) keepLogin(session *team.Session) {
	v.m.mutex.Lock()
	session, v.m.logins[v.Repo.Root] = v.m.logins[v.Repo.Root], session
	v.m.mutex.Unlock()
	if session != nil {
		session.Close(v.ctx)
	}
}
