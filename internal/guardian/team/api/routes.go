// Package api is what the team server and its clients agree on: the routes, the messages and their limits.
package api

import "net/http"

// Access is the credential that a route takes as its bearer token.
type Access string

// The kinds of access.
const (
	Public    Access = ""
	BySession Access = "session"
	ByKey     Access = "key"
	ByAdmin   Access = "admin"
)

// Limits on a request's body, in bytes.
const (
	MaxBody      = 64 << 10
	maxProposal  = 512 << 10 // MaxText with every character escaped, and its embedding
	maxSyncBatch = 8 << 20
)

// Endpoint is a route without its types. It has at most one parameter: in the path, or the optional Query.
type Endpoint struct {
	Method, Path, Query string
	Access              Access
	Status              int   // of a success
	Limit               int64 // on the body, which only routes with a limit have
	Summary             string
}

// Route is an endpoint that takes In and answers with Out.
type Route[In, Out any] Endpoint

// None stands for no body.
type None struct{}

// The routes.
var (
	GetHealth = Route[None, Health]{"GET", "/health", "", Public, http.StatusOK, 0, "Whether this replica reaches its database"}
	GetInfo   = Route[None, Info]{"GET", "/v1/info", "", Public, http.StatusOK, 0, "The terms, and who may sign up"}

	SignUp     = Route[NewAccount, Grant]{"POST", "/v1/accounts", "", Public, http.StatusCreated, MaxBody, "Create an account and its first installation"}
	MailInvite = Route[Address, None]{"POST", "/v1/invites", "", Public, http.StatusAccepted, MaxBody, "Mail an invite code, where signup is by e-mail"}
	MailReset  = Route[Address, None]{"POST", "/v1/password-resets", "", Public, http.StatusAccepted, MaxBody, "Mail a reset link, if the address has an account"}
	LogIn      = Route[Login, Session]{"POST", "/v1/sessions", "", Public, http.StatusCreated, MaxBody, "Exchange a password for a short session"}

	EndSession = Route[None, None]{"DELETE", "/v1/sessions/current", "", BySession, http.StatusNoContent, 0, "End the session"}
	Install    = Route[NewInstallation, Grant]{"POST", "/v1/installations", "", BySession, http.StatusCreated, MaxBody, "Add an installation"}
	Reissue    = Route[None, Grant]{"POST", "/v1/installations/{id}/key", "", BySession, http.StatusCreated, 0, "Replace an installation's key"}
	GetHistory = Route[None, []Point]{"GET", "/v1/installations/{id}/history", "", BySession, http.StatusOK, 0, "An installation's last 90 days"}

	GetLicense = Route[None, License]{"GET", "/v1/license", "", ByKey, http.StatusOK, 0, "The installation's standing"}
	DropKey    = Route[None, None]{"DELETE", "/v1/key", "", ByKey, http.StatusNoContent, 0, "Revoke this key"}
	SendReport = Route[Report, Receipt]{"POST", "/v1/reports", "", ByKey, http.StatusOK, MaxBody, "Store a report, once for each id"}
	Sync       = Route[Pages, []Match]{"POST", "/v1/patterns/related", "", ByKey, http.StatusOK, maxSyncBatch, "The patterns related to some pages, of which nothing is kept"}
	Propose    = Route[Contribution, Proposal]{"POST", "/v1/proposals", "", ByKey, http.StatusOK, maxProposal, "Propose a pattern, once for each text"}

	ListProposals = Route[None, []Proposal]{"GET", "/v1/admin/proposals", "status", ByAdmin, http.StatusOK, 0, "The latest 1,000 proposals, without their text"}
	GetProposal   = Route[None, Proposal]{"GET", "/v1/admin/proposals/{id}", "", ByAdmin, http.StatusOK, 0, "A proposal"}
	Approve       = Route[Approval, Proposal]{"POST", "/v1/admin/proposals/{id}/approve", "", ByAdmin, http.StatusOK, MaxBody, "Make a pending proposal a pattern"}
	Reject        = Route[Rejection, Proposal]{"POST", "/v1/admin/proposals/{id}/reject", "", ByAdmin, http.StatusOK, MaxBody, "Decline a proposal, or withdraw its pattern"}

	Invite        = Route[Invitation, Ticket]{"POST", "/v1/admin/invites", "", ByAdmin, http.StatusCreated, MaxBody, "Issue a single-use invite code"}
	ListAccounts  = Route[None, []Account]{"GET", "/v1/admin/accounts", "", ByAdmin, http.StatusOK, 0, "The accounts and their installations"}
	SetQuota      = Route[Quota, None]{"PUT", "/v1/admin/accounts/{email}/quota", "", ByAdmin, http.StatusNoContent, MaxBody, "Set an account's repository quota"}
	Suspend       = Route[None, None]{"PUT", "/v1/admin/accounts/{email}/suspension", "", ByAdmin, http.StatusNoContent, 0, "Suspend an account"}
	Resume        = Route[None, None]{"DELETE", "/v1/admin/accounts/{email}/suspension", "", ByAdmin, http.StatusNoContent, 0, "End a suspension"}
	DeleteAccount = Route[None, None]{"DELETE", "/v1/admin/accounts/{email}", "", ByAdmin, http.StatusNoContent, 0, "Delete an account and all but its approved patterns"}
	IssueReset    = Route[None, Ticket]{"POST", "/v1/admin/accounts/{email}/reset-link", "", ByAdmin, http.StatusCreated, 0, "Issue a reset link"}
	IssueKey      = Route[KeyOrder, Grant]{"POST", "/v1/admin/accounts/{email}/installations", "", ByAdmin, http.StatusCreated, MaxBody, "Add an installation to an account"}
	RevokeKey     = Route[None, None]{"DELETE", "/v1/admin/installations/{id}/key", "", ByAdmin, http.StatusNoContent, 0, "Revoke an installation's key"}
)

// Problem is the body of every answer that is not a success.
type Problem struct {
	Status  int    `json:"status"`
	Code    string `json:"code"`
	Message string `json:"message"`
	Hint    string `json:"hint,omitempty"`
}

func (p *Problem) Error() string {
	if p.Hint == "" {
		return p.Message
	}
	return p.Message + "\nhint: " + p.Hint
}

// Health is the answer of a replica that can serve.
type Health struct {
	Status string `json:"status"`
}
