package api

import (
	"cmp"
	"time"
)

// SignupMode says who may create an account.
type SignupMode string

// The modes of signup.
const (
	ByInvite SignupMode = "invite" // with a code from the admin
	ByEmail  SignupMode = "email"  // with a code that the server mails to whoever asks
	Open     SignupMode = "open"
)

// Info is what a server tells anyone.
type Info struct {
	Version string     `json:"version"`
	Signup  SignupMode `json:"signup"`
	Terms   string     `json:"terms"`
}

// NewAccount asks for an account and its first installation.
type NewAccount struct {
	Email       string `json:"email"`
	Name        string `json:"name,omitempty"`
	Password    string `json:"password"`
	Repo        string `json:"repo"`
	Invite      string `json:"invite,omitempty"`
	AcceptTerms bool   `json:"accept_terms"`
}

func (a NewAccount) Check() error {
	if !a.AcceptTerms {
		return invalid("accept_terms", "must be true: an account needs the terms accepted")
	}
	return cmp.Or(CheckEmail(a.Email), line("name", a.Name, 0), CheckPassword(a.Password), line("repo", a.Repo, 1), line("invite", a.Invite, 0))
}

// Address names a mailbox.
type Address struct {
	Email string `json:"email"`
}

func (a Address) Check() error { return CheckEmail(a.Email) }

// Login asks for a session.
type Login struct {
	Email    string `json:"email"`
	Password string `json:"password"`
}

func (l Login) Check() error { return CheckEmail(l.Email) }

// Session lets its holder manage an account's installations.
type Session struct {
	Token         string         `json:"token"`
	Expires       time.Time      `json:"expires"`
	Installations []Installation `json:"installations"`
}

// Installation is one connected clone of a repository.
type Installation struct {
	ID         string    `json:"id"`
	Repo       string    `json:"repo"`
	Created    time.Time `json:"created"`
	LastReport time.Time `json:"last_report,omitzero"`
	KeyExpires time.Time `json:"key_expires,omitzero"`
	Revoked    bool      `json:"revoked"` // or expired
}

// Expired reports whether the key's time has run out.
func (i Installation) Expired() bool {
	return i.Revoked && !i.KeyExpires.IsZero() && i.KeyExpires.Before(time.Now())
}

// NewInstallation names a repository.
type NewInstallation struct {
	Repo string `json:"repo"`
}

func (n NewInstallation) Check() error { return line("repo", n.Repo, 1) }

// Grant carries a key, which the server never shows again.
type Grant struct {
	Key          string       `json:"api_key"`
	Installation Installation `json:"installation"`
}

// Standing is how an installation stands with its server.
type Standing string

// The standings that a server gives.
const (
	Active    Standing = "active"
	OverQuota Standing = "over_quota"
	Suspended Standing = "suspended"
)

// License is an installation's standing.
type License struct {
	Status       Standing     `json:"status"`
	Email        string       `json:"email"`
	Installation Installation `json:"installation"`
	Repositories int          `json:"repositories"`
	Quota        int          `json:"quota"` // 0 is none
}

// Account is what the admin sees of one.
type Account struct {
	Email         string         `json:"email"`
	Name          string         `json:"name"`
	Created       time.Time      `json:"created"`
	Suspended     bool           `json:"suspended"`
	Quota         int            `json:"quota"` // 0 is none
	Installations []Installation `json:"installations"`
}

// Invitation asks for an invite code. With an address, only that one can use it.
type Invitation struct {
	Email string `json:"email,omitempty"`
	Days  int    `json:"days"`
}

func (i Invitation) Check() error {
	if i.Email != "" {
		if err := CheckEmail(i.Email); err != nil {
			return err
		}
	}
	return between("days", i.Days, 1, 365)
}

// Ticket is an invite code or a reset link.
type Ticket struct {
	Value   string    `json:"value"`
	Expires time.Time `json:"expires"`
}

// Quota is the most installations of an account: 0 for any number, and null for the server's default.
type Quota struct {
	Repositories *int `json:"repositories"`
}

func (q Quota) Check() error {
	if q.Repositories == nil {
		return nil
	}
	return between("repositories", *q.Repositories, 0, MaxCount)
}

// KeyOrder asks for an installation whose key lasts so many days, or with 0 until it is revoked.
type KeyOrder struct {
	Repo string `json:"repo"`
	Days int    `json:"days,omitempty"`
}

func (k KeyOrder) Check() error {
	return cmp.Or(line("repo", k.Repo, 1), between("days", k.Days, 0, 3650))
}
