package main

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"guardrails/internal/console"
	"guardrails/internal/guardian/team"
	"guardrails/internal/guardian/team/api"
)

func adminToken() string { return strings.TrimSpace(os.Getenv("GUARDIAN_ADMIN_TOKEN")) }

func asAdmin[In, Out any](a *app, at serverFlag, route api.Route[In, Out], parameter string, in In) (out Out, err error) {
	if adminToken() == "" {
		return out, errors.New("this is for the server's admin, and GUARDIAN_ADMIN_TOKEN is not set")
	}
	server, err := at.server(a)
	if err != nil {
		return out, err
	}
	return team.Call(a.ctx, server, route, adminToken(), parameter, in)
}

type adminCmd struct {
	Invite    inviteCmd        `cmd:"" help:"Print an invite code, which works once."`
	Accounts  accountsCmd      `cmd:"" help:"List the accounts and their installations."`
	ResetLink resetLinkCmd     `cmd:"" help:"Print a link at which an account's owner can choose a new password."`
	Quota     quotaCmd         `cmd:"" help:"Set how many repositories an account may connect."`
	Key       issueKeyCmd      `cmd:"" help:"Add an installation to an account, and print its key for guardian configure."`
	Revoke    revokeCmd        `cmd:"" help:"End an installation's key. Its reports stay."`
	Suspend   suspendCmd       `cmd:"" help:"Refuse an account's keys and logins."`
	Resume    resumeCmd        `cmd:"" help:"End a suspension."`
	Delete    deleteAccountCmd `cmd:"" help:"Delete an account with its reports. Its approved patterns stay."`
}

type accountArg struct {
	Email      string `arg:"" help:"The account's e-mail address."`
	serverFlag `embed:""`
}

// changeAccount says what is so once the route has worked.
func changeAccount[In any](a *app, account accountArg, route api.Route[In, api.None], in In, outcome string) error {
	_, err := asAdmin(a, account.serverFlag, route, account.Email, in)
	if err == nil {
		fmt.Fprintf(a.stdout, "%s: %s\n", api.Email(account.Email), outcome)
	}
	return err
}

// printTicket leaves the value alone on stdout, for scripts.
func (a *app) printTicket(ticket api.Ticket, err error) error {
	if err == nil {
		fmt.Fprintln(a.stdout, api.Line(ticket.Value))
		fmt.Fprintln(a.stderr, "it works once, until", team.Moment(ticket.Expires))
	}
	return err
}

type inviteCmd struct {
	Email      string `placeholder:"ADDRESS" help:"The only address that can use it."`
	Days       int    `default:"7" placeholder:"N" help:"How long it lasts (7)."`
	serverFlag `embed:""`
}

func (c inviteCmd) Run(a *app) error {
	return a.printTicket(asAdmin(a, c.serverFlag, api.Invite, "", api.Invitation{Email: c.Email, Days: c.Days}))
}

type accountsCmd struct {
	serverFlag `embed:""`
	JSON       bool `help:"Print them as JSON."`
}

func (c accountsCmd) Run(a *app) error {
	accounts, err := asAdmin(a, c.serverFlag, api.ListAccounts, "", api.None{})
	if err != nil {
		return err
	}
	if c.JSON {
		return console.JSON(a.stdout, accounts)
	}
	table := console.Table(a.stdout)
	fmt.Fprintln(table, "ACCOUNT\tQUOTA\tINSTALLATION\tREPOSITORY\tLAST REPORT\tKEY")
	for _, account := range accounts {
		who, quota := api.Line(account.Email), "none"
		if account.Suspended {
			who += " (suspended)"
		}
		if account.Quota > 0 {
			quota = strconv.Itoa(account.Quota)
		}
		for _, installation := range account.Installations {
			fmt.Fprintf(table, "%s\t%s\t%s\n", who, quota, installationRow(installation))
		}
	}
	return table.Flush()
}

type resetLinkCmd struct {
	accountArg `embed:""`
}

func (c resetLinkCmd) Run(a *app) error {
	return a.printTicket(asAdmin(a, c.serverFlag, api.IssueReset, c.Email, api.None{}))
}

type quotaCmd struct {
	accountArg `embed:""`
	Quota      string `arg:"" help:"A number, none, or default for the server's --repo-quota."`
}

func (c quotaCmd) Run(a *app) error {
	var quota api.Quota
	switch number, err := strconv.Atoi(c.Quota); {
	case strings.EqualFold(c.Quota, "default"):
	case strings.EqualFold(c.Quota, "none"), err == nil && number > 0:
		quota.Repositories = &number
	default:
		return fmt.Errorf("%q is not a quota\nhint: give a number from 1, none or default; guardian admin suspend stops an account altogether", c.Quota)
	}
	return changeAccount(a, c.accountArg, api.SetQuota, quota, "the quota is "+strings.ToLower(c.Quota))
}

type issueKeyCmd struct {
	accountArg `embed:""`
	Repo       string `required:"" placeholder:"NAME" help:"The repository's name."`
	Days       int    `placeholder:"N" help:"How long the key lasts. The default is until it is revoked."`
}

func (c issueKeyCmd) Run(a *app) error {
	grant, err := asAdmin(a, c.serverFlag, api.IssueKey, c.Email, api.KeyOrder{Repo: c.Repo, Days: c.Days})
	if err == nil {
		fmt.Fprintln(a.stdout, api.Line(grant.Key))
		fmt.Fprintln(a.stderr, "this is the key of", api.Line(grant.Installation.ID)+", and it is not shown again")
	}
	return err
}

type revokeCmd struct {
	Installation string `arg:"" help:"The installation's id."`
	serverFlag   `embed:""`
}

func (c revokeCmd) Run(a *app) error {
	_, err := asAdmin(a, c.serverFlag, api.RevokeKey, c.Installation, api.None{})
	if err == nil {
		fmt.Fprintln(a.stdout, c.Installation+": its key is revoked")
	}
	return err
}

type suspendCmd struct {
	accountArg `embed:""`
}

func (c suspendCmd) Run(a *app) error {
	return changeAccount(a, c.accountArg, api.Suspend, api.None{}, "suspended")
}

type resumeCmd struct {
	accountArg `embed:""`
}

func (c resumeCmd) Run(a *app) error {
	return changeAccount(a, c.accountArg, api.Resume, api.None{}, "active")
}

type deleteAccountCmd struct {
	accountArg `embed:""`
	Yes        bool `short:"y" help:"Delete without asking."`
}

func (c deleteAccountCmd) Run(a *app) error {
	if !c.Yes && (!interactive() || !a.agrees("Delete "+c.Email+" and its reports for good?")) {
		return console.Refusal{Reason: "nothing was deleted", Hint: "confirm on a terminal, or add --yes"}
	}
	return changeAccount(a, c.accountArg, api.DeleteAccount, api.None{}, "deleted")
}
