package server_test

import (
	"encoding/json"
	"io"
	"strings"

	"guardrails/internal/guardian/team/api"
)

func (s *serverSuite) TestABadRequestGetsA4xxThatNamesTheCause() {
	s.start()
	ann := s.user("ann@example.com")
	const made = `"id": "r", "time": "2026-01-01T00:00:00Z"`
	page := func(fields string) string {
		return `{"model": "m", "pages": [{"slug": "a", "sha256": "` + api.Digest("") + `", "embedding": [1]` + fields + `}]}`
	}
	for _, c := range []struct {
		path, body string
		status     int
		cause      string
	}{
		{"/v1/reports", ``, 400, "must be a JSON object"},
		{"/v1/reports", `null`, 400, "must be a JSON object"},
		{"/v1/reports", `[]`, 400, "must be a JSON object"},
		{"/v1/reports", `{"id": `, 400, "unexpected EOF"},
		{"/v1/reports", `{"id": 'r'}`, 400, "invalid character"},
		{"/v1/reports", `{"pages": ` + strings.Repeat("[", 20_000), 400, "depth"},
		{"/v1/reports", "{\"id\": \"\xff\"}", 400, "not UTF-8"},
		{"/v1/reports", `{` + made + `} {}`, 400, "goes on after"},
		{"/v1/reports", `{` + made + `, "body": "text"}`, 400, `unknown field "body"`},
		{"/v1/reports", `{` + made + `, "audit": {"score": "high"}}`, 400, `"audit.score" cannot be a JSON string`},
		{"/v1/reports", `{` + made + `, "stopped_calls": 1e99}`, 400, `"stopped_calls" cannot be`},
		{"/v1/reports", `{"id": "r", "time": "yesterday"}`, 400, `parsing time "yesterday"`},
		{"/v1/reports", `{"id": "r"}`, 422, `"time" is missing`},
		{"/v1/reports", `{"time": "2026-01-01T00:00:00Z"}`, 422, `"id" is empty`},
		{"/v1/reports", `{` + made + `, "audit": {"score": 101}}`, 422, `"audit.score" is 101, and must be from 0 to 100`},
		{"/v1/reports", `{` + made + `, "coverage": {"covered": 2, "total": 1}}`, 422, `"coverage.covered" is 2`},
		{"/v1/reports", `{` + made + `, "pages": {"wiki": -1}}`, 422, `"pages.wiki" is -1`},
		{"/v1/reports", `{` + made + `, "pages": {"": 1}}`, 422, `"pages" is empty`},
		{"/v1/reports", `{` + made + `, "paths": {"wiki": "a\nb"}}`, 422, `"paths" must be one line`},
		{"/v1/reports", `{` + made + `, "actor": "a\u0000"}`, 422, `"actor" holds a control character`},
		{"/v1/reports", `{` + made + `, "branch": "` + strings.Repeat("b", 501) + `"}`, 422, `"branch" has 501 bytes`},
		{"/v1/reports", `{"id": "` + strings.Repeat("r", api.MaxBody) + `"}`, 413, "limit of 65536 bytes"},
		{"/v1/accounts", `{"email": "a@b.c", "password": "long enough", "repo": "r"}`, 422, `"accept_terms" must be true`},
		{"/v1/accounts", `{"email": "a@b.c", "password": "short", "repo": "r", "accept_terms": true}`, 422, "at least 10 characters"},
		{"/v1/sessions", `{"email": "Ann <ann@example.com>"}`, 422, "not an address"},
		{"/v1/password-resets", `{"email": "ann@example.com\r\nBcc: x@example.com"}`, 422, "control character"},
		{"/v1/password-resets", `{"email": "ann@example.com"}`, 409, "sends no mail"},
		{"/v1/proposals", `{"title": "t", "text": "\u001b[2J"}`, 422, `"text" holds a control character`},
		{"/v1/proposals", `{"title": "t", "text": "` + strings.Repeat("x", api.MaxText+1) + `"}`, 422, "the limit is 65536"},
		{"/v1/proposals", `{"title": "t", "text": "x", "tags": ["A B"]}`, 422, `"tags" is "A B"`},
		{"/v1/proposals", `{"title": "t", "text": "x", "tags": [` + strings.Repeat(`"a",`, 16) + `"a"]}`, 422, "more than 16"},
		{"/v1/proposals", `{"title": "t", "text": "x", "model": "m"}`, 422, `"embedding" has 0 dimensions`},
		{"/v1/patterns/related", page(`, "text": "body"`), 400, `unknown field "text"`},
		{"/v1/patterns/related", page(`, "sha256": "abc"`), 422, `"pages[0].sha256"`},
		{"/v1/patterns/related", page(`, "slug": "../a"`), 422, `"pages[0].slug"`},
		{"/v1/patterns/related", page(`, "embedding": [1e38]`), 422, "from -1000 to 1000"},
		{"/v1/patterns/related", `{"pages": [` + strings.Repeat(`{},`, api.MaxPages) + `{}]}`, 422, "at most 250"},
		{"/v1/admin/proposals/p%00/reject", `{}`, 422, `"id" holds a control character`},
		{"/v1/admin/proposals/p%ff/reject", `{}`, 422, "not UTF-8"},
		{"/v1/admin/proposals/p/approve", `{"slug": "../../x"}`, 422, `"slug" is "../../x"`},
		{"/v1/admin/invites", `{"days": 0}`, 422, `"days" is 0`},
		{"/v1/admin/invites", `{"days": 1, "email": "x"}`, 422, "not an address"},
		{"/v1/nothing", `{}`, 404, "no such route"},
		{"/v1/license", `{}`, 405, "only GET"},
	} {
		credential := ann.Key
		if strings.Contains(c.path, "admin") {
			credential = admin
		}
		// With its length announced, and without.
		for _, body := range []io.Reader{strings.NewReader(c.body), io.MultiReader(strings.NewReader(c.body))} {
			got := s.send("POST", s.at.URL+c.path, body, "Authorization", "bearer "+credential, "Content-Type", "application/json; charset=utf-8")
			var problem api.Problem
			s.NoError(json.Unmarshal([]byte(got.Body), &problem), got.Body)
			s.Equal([]int{c.status, c.status}, []int{got.Status, problem.Status}, c.cause)
			s.Contains(problem.Message, c.cause)
		}
	}
	s.is(s.send("POST", s.at.URL+"/v1/sessions", strings.NewReader(`{}`), "Content-Type", "text/plain"), 415, "application/json")
	s.is(try(s, api.ListProposals, admin, "lost", none), 422, "no status is called")
	s.Equal("0", s.rows("SELECT count(*) FROM reports"))

	saved := "\ufeff{\r\n" + made + "\r\n}\r\n"
	s.is(s.send("POST", s.at.URL+"/v1/reports", strings.NewReader(saved), "Authorization", "Bearer "+ann.Key, "Content-Type", "application/json"), 200)
}

func (s *serverSuite) TestADatabaseFaultIsNoBadCredentialAndShowsNoDetail() {
	s.start()
	ann := s.user("ann@example.com")
	s.exec("ALTER TABLE accounts RENAME TO away")
	for _, got := range []answer{
		try(s, api.SendReport, ann.Key, "", report("r", 1)), try(s, api.GetHistory, ann.session, ann.Installation.ID, none),
		try(s, api.LogIn, "", "", api.Login{Email: ann.email, Password: password}), try(s, api.SignUp, "", "", newAccount("bob@example.com")),
		try(s, api.ListAccounts, admin, "", none), try(s, api.Suspend, admin, ann.email, none), s.send("GET", s.at.URL+"/", nil, ann.cookie()...),
	} {
		s.is(got, 500, "server failed")
		s.NotContains(got.Body, "accounts")
	}
}
