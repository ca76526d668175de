//go:build sqlite_fts5

package manager

import (
	"net/url"
	"testing"

	"guardrails/internal/guardian/server/servertest"

	"github.com/stretchr/testify/assert"
)

func TestAnAccountIsMadeUsedLeftAndComeBackTo(t *testing.T) {
	l, address := newLaunch(t), servertest.Start(t)
	at := "?server=" + url.QueryEscape(address)
	account := fields("email", "dev@example.invalid", "password", "a long enough password")
	refused := l.refused("/team/signup"+at, account)
	assert.Contains(t, refused, "dev@example.invalid")
	assert.NotContains(t, refused, account.Get("password"))

	account.Set("terms", "on")
	assert.Contains(t, l.page("/team/signup"+at, account), "Connected to "+address+" as shop.")
	l.page("/team/report", fields())
	assert.Regexp(t, `(?s)1 report delivered.*active`, l.settled("/team"))
	assert.Contains(t, l.page("/team/disconnect", fields("confirmed", "yes")), "Connect to a server")

	assert.Contains(t, l.page("/team/login"+at, account), "Which installation")
	assert.Contains(t, l.page("/team/logout"+at, fields()), "Create an account", "the address need not be typed again")
	l.page("/team/login"+at, account)
	assert.Contains(t, l.page("/team/connect"+at, fields("name", "second")), "Connected to "+address+" as second.")
}
