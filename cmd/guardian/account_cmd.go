package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"guardrails/internal/console"
	"guardrails/internal/guardian/team"
	"guardrails/internal/guardian/team/api"
)

// team is for the commands that need a repository.
func (a *app) team() (*team.Client, error) {
	if _, err := a.tree(); err != nil {
		return nil, err
	}
	return team.Open(a.repo)
}

type serverFlag struct {
	APIURL string `name:"api-url" env:"GUARDIAN_API_URL" placeholder:"URL" help:"The team server. The default is the one that this repository is connected to."`
}

func (f serverFlag) server(a *app) (*team.Server, error) {
	client, err := team.Open(a.repo)
	if err != nil {
		return nil, err
	}
	return client.Server(f.APIURL)
}

func (f serverFlag) both(a *app) (*team.Client, *team.Server, error) {
	client, err := a.team()
	if err != nil {
		return nil, nil, err
	}
	server, err := client.Server(f.APIURL)
	return client, server, err
}

type emailFlag struct {
	Email string `placeholder:"ADDRESS" help:"The account's e-mail address."`
}

func (f emailFlag) email(a *app) (string, error) {
	email, err := a.needed(f.Email, "--email", "E-mail address")
	if err != nil {
		return "", err
	}
	return email, api.CheckEmail(email)
}

func (a *app) connected(connection team.Connection, err error) error {
	if err == nil {
		fmt.Fprintln(a.stdout, connection)
	}
	return err
}

type signupCmd struct {
	serverFlag   `embed:""`
	emailFlag    `embed:""`
	Name         string `placeholder:"NAME" help:"Your name."`
	Repo         string `placeholder:"NAME" help:"What the server calls this repository. The default is its folder's name."`
	Invite       string `placeholder:"CODE" help:"The invite code."`
	AceitoTermos bool   `aliases:"accept-terms" help:"Accept the server's terms without being shown them. Also --accept-terms."`
}

func (c signupCmd) Run(a *app) error {
	client, server, err := c.both(a)
	if err != nil {
		return err
	}
	info, err := server.Info(a.ctx)
	if err != nil {
		return err
	}
	account := api.NewAccount{Name: c.Name, Repo: c.Repo, Invite: c.Invite, AcceptTerms: true}
	if account.Email, err = c.email(a); err != nil {
		return err
	}
	if info.Signup == api.ByInvite {
		if account.Invite, err = a.needed(c.Invite, "--invite", "Invite code"); err != nil {
			return console.Refusal{Reason: server.URL + " creates accounts by invitation", Hint: "ask its admin for a code, and add --invite"}
		}
	}
	if !c.AceitoTermos {
		fmt.Fprintf(a.stderr, "%s\n\n", strings.TrimSpace(info.Terms))
		if !interactive() || !a.agrees("Do you accept these terms?") {
			return console.Refusal{Reason: "the terms were not accepted, so no account was created", Hint: "add --accept-terms to accept them"}
		}
	}
	if account.Password, err = a.newPassword(); err != nil {
		return err
	}
	connection, err := client.SignUp(a.ctx, server, account)
	if errors.Is(err, team.ErrCodeMailed) && interactive() {
		if account.Invite = a.ask("The invite code that was mailed to you:"); account.Invite != "" {
			connection, err = client.SignUp(a.ctx, server, account)
		}
	}
	return a.connected(connection, err)
}

func (a *app) newPassword() (string, error) {
	password, err := a.secret("password")
	if err == nil {
		err = api.CheckPassword(password)
	}
	if err == nil && interactive() {
		if again, _ := a.secret("password again"); again != password {
			err = console.Refusal{Reason: "the two passwords differ"}
		}
	}
	return password, err
}

type loginCmd struct {
	serverFlag `embed:""`
	emailFlag  `embed:""`
	Repo       string `placeholder:"NAME" help:"The installation's name or id. The default is this repository's."`
	New        bool   `help:"Add an installation, and leave the others' keys as they are."`
	Yes        bool   `short:"y" help:"Reissue the matching installation's key without asking."`
}

func (c loginCmd) Run(a *app) error {
	client, server, err := c.both(a)
	if err != nil {
		return err
	}
	email, err := c.email(a)
	if err != nil {
		return err
	}
	password, err := a.secret("password")
	if err != nil {
		return err
	}
	session, err := server.LogIn(a.ctx, email, password)
	if err != nil {
		return err
	}
	defer session.Close(a.ctx)
	table := console.Table(a.stdout)
	fmt.Fprintln(table, "\tINSTALLATION\tREPOSITORY\tLAST REPORT\tKEY")
	for i, installation := range session.Installations {
		fmt.Fprintf(table, "%d\t%s\n", i+1, installationRow(installation))
	}
	if err := table.Flush(); err != nil {
		return err
	}
	id, err := c.choose(a, session.Installations, client.Candidates(session, c.Repo))
	switch {
	case err != nil:
		return err
	case id == "":
		return a.connected(client.ConnectNew(a.ctx, session, c.Repo))
	}
	return a.connected(client.Reconnect(a.ctx, session, id))
}

func installationRow(i api.Installation) string {
	last, key := "-", "valid"
	if !i.LastReport.IsZero() {
		last = team.Moment(i.LastReport)
	}
	switch {
	case i.Expired():
		key = "expired"
	case i.Revoked:
		key = "revoked"
	case !i.KeyExpires.IsZero():
		key = "until " + team.Moment(i.KeyExpires)
	}
	return strings.Join([]string{api.Line(i.ID), api.Line(i.Repo), last, key}, "\t")
}

// choose returns the installation to reissue, or "" for a new one. It ends no key that the user has not agreed to end.
func (c loginCmd) choose(a *app, all, candidates []api.Installation) (string, error) {
	unchanged := func(reason, hint string) (string, error) { return "", console.Refusal{Reason: reason, Hint: hint} }
	switch {
	case c.New:
		return "", nil
	case len(candidates) == 1 && (c.Yes || candidates[0].Revoked):
		return candidates[0].ID, nil
	case len(candidates) == 0 && c.Yes:
		return "", nil
	case interactive():
		answer := a.ask("The number of the installation to take over, whose old key then stops working, or n for a new one:")
		if number, _ := strconv.Atoi(answer); number >= 1 && number <= len(all) {
			return all[number-1].ID, nil
		} else if strings.HasPrefix(strings.ToLower(answer), "n") {
			return "", nil
		}
		return unchanged("nothing was changed", "")
	case len(candidates) == 1:
		return unchanged("a new key for "+candidates[0].ID+" would end its old one", "add --yes for that, or --new for a further installation")
	}
	return unchanged("no single installation matches this repository", "name one with --repo ID --yes, or add --new")
}

type logoutCmd struct{}

func (logoutCmd) Run(a *app) error {
	client, err := a.team()
	if err != nil {
		return err
	}
	unrevoked, err := client.Disconnect(a.ctx)
	if err != nil {
		return err
	}
	if fmt.Fprintln(a.stdout, "disconnected"); unrevoked != nil {
		fmt.Fprintf(a.stderr, "the key was not revoked: %v\nhint: revoke it on the account's page\n", unrevoked)
	}
	return nil
}

type resetPasswordCmd struct {
	serverFlag `embed:""`
	emailFlag  `embed:""`
}

func (c resetPasswordCmd) Run(a *app) error {
	server, err := c.server(a)
	if err != nil {
		return err
	}
	email, err := c.email(a)
	if err == nil {
		err = server.ResetPassword(a.ctx, email)
	}
	if err == nil {
		fmt.Fprintln(a.stdout, "If that address has an account, a link is on its way to it.")
	}
	return err
}

type configureCmd struct {
	serverFlag `embed:""`
	APIKey     string `name:"api-key" env:"GUARDIAN_API_KEY" placeholder:"KEY" help:"The key. Without this it is asked for, or read from stdin."`
}

func (c configureCmd) Run(a *app) (err error) {
	if c.APIURL == "" {
		return errors.New("--api-url is needed, since a key goes only to the server that issued it")
	}
	client, server, err := c.both(a)
	if err == nil && c.APIKey == "" {
		c.APIKey, err = a.secret("key")
	}
	if err != nil {
		return err
	}
	connection, unchecked, err := client.Configure(a.ctx, server, c.APIKey)
	if unchecked != nil {
		fmt.Fprintln(a.stderr, "the key was not checked:", unchecked)
	}
	return a.connected(connection, err)
}
