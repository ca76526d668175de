package server

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"guardrails/internal/guardian/server/store"
	"guardrails/internal/guardian/team/api"
)

const day = 24 * time.Hour

func (s *Server) routeAdmin() {
	handle(s, api.ListProposals, func(c *call, _ api.None) ([]api.Proposal, error) {
		if !slices.Contains([]string{"", api.Pending, api.Approved, api.Rejected}, c.parameter) {
			return nil, problem(http.StatusUnprocessableEntity, "invalid", fmt.Sprintf("no status is called %q", c.parameter), "use pending, approved or rejected")
		}
		return s.store.Proposals(c, c.parameter)
	})
	handle(s, api.GetProposal, func(c *call, _ api.None) (api.Proposal, error) { return s.store.Proposal(c, c.parameter) })
	handle(s, api.Approve, func(c *call, in api.Approval) (api.Proposal, error) { return s.store.Approve(c, c.parameter, in) })
	handle(s, api.Reject, func(c *call, in api.Rejection) (api.Proposal, error) {
		return s.store.Reject(c, c.parameter, in.Reason)
	})

	handle(s, api.Invite, func(c *call, in api.Invitation) (api.Ticket, error) {
		return s.store.Invite(c, api.Email(in.Email), time.Duration(in.Days)*day)
	})
	handle(s, api.ListAccounts, func(c *call, _ api.None) ([]api.Account, error) { return s.store.Accounts(c) })
	handle(s, api.RevokeKey, func(c *call, none api.None) (api.None, error) { return none, s.store.RevokeAny(c, c.parameter) })

	handleAccount(s, api.SetQuota, func(c *call, in api.Quota) (api.None, error) {
		return api.None{}, s.store.SetQuota(c, c.account.ID, in.Repositories)
	})
	handleAccount(s, api.Suspend, func(c *call, none api.None) (api.None, error) {
		return none, s.store.SetSuspended(c, c.account.ID, true)
	})
	handleAccount(s, api.Resume, func(c *call, none api.None) (api.None, error) {
		return none, s.store.SetSuspended(c, c.account.ID, false)
	})
	handleAccount(s, api.DeleteAccount, func(c *call, none api.None) (api.None, error) { return none, s.store.DeleteAccount(c, c.account.ID) })
	handleAccount(s, api.IssueReset, func(c *call, _ api.None) (api.Ticket, error) { return s.resetLink(c, c.account) })
	handleAccount(s, api.IssueKey, func(c *call, in api.KeyOrder) (api.Grant, error) {
		return s.store.Install(c, c.account.ID, in.Repo, time.Duration(in.Days)*day)
	})
}

// handleAccount serves a route on which the admin names an account.
func handleAccount[In, Out any](s *Server, to api.Route[In, Out], work func(*call, In) (Out, error)) {
	handle(s, to, func(c *call, in In) (out Out, err error) {
		if c.account, err = s.store.AccountOf(c, c.parameter); errors.Is(err, store.ErrNotFound) {
			err = problem(http.StatusNotFound, "not_found", fmt.Sprintf("no account has the address %q", c.parameter), "guardian admin accounts lists them")
		}
		if err != nil {
			return out, err
		}
		return work(c, in)
	})
}
