package server_test

import (
	"fmt"
	"net/url"
	"strings"
	"time"

	"guardrails/internal/guardian/server"
	"guardrails/internal/guardian/team"
	"guardrails/internal/guardian/team/api"
)

func (s *serverSuite) TestAReportIsStoredOnce() {
	replicas := []*team.Server{s.start(), s.start()}
	ann := s.user("ann@example.com")
	s.Equal(map[int]int{200: 20}, race(20, replicas, func(i int, at *team.Server) answer {
		return s.sendTo(at, api.Endpoint(api.SendReport), ann.Key, "", report(fmt.Sprint(i/10), 90))
	}))
	second := must(s, api.Install, ann.session, "", api.NewInstallation{Repo: "the same clone, connected anew"})
	s.Equal(api.Receipt{ID: "1", Duplicate: true}, must(s, api.SendReport, second.Key, "", report("1", 90)))
	s.Equal("2 6", s.rows("SELECT count(*), sum(passed) FROM reports"))
}

func (s *serverSuite) TestAHistoryHasEachReportOrEachDay() {
	s.start()
	ann := s.user("ann@example.com")
	yesterday := time.Now().UTC().Truncate(24 * time.Hour).Add(-24 * time.Hour)
	send := func(made time.Time, score int, covered api.Coverage) {
		r := report(made.String(), score)
		r.Time, r.Coverage = made, covered
		must(s, api.SendReport, ann.Key, "", r)
	}
	send(yesterday.AddDate(1, 0, 0), 99, api.Coverage{})
	send(yesterday.AddDate(0, 0, -91), 1, api.Coverage{})
	send(yesterday, 50, api.Coverage{Covered: 1, Total: 2})
	history := must(s, api.GetHistory, ann.session, ann.Installation.ID, none)
	s.Require().Len(history, 2)
	s.Equal(api.Point{Time: yesterday, Reports: 1, Score: 50, Gates: api.Gates{Passed: 3, Failed: 1}, Coverage: api.Coverage{Covered: 1, Total: 2}}, history[0])
	s.WithinDuration(time.Now(), history[1].Time, time.Minute, "a fast clock does not put a report in the future")

	for minute := 89; minute > 0; minute-- {
		send(yesterday.Add(time.Duration(minute)*time.Minute), minute, api.Coverage{})
	}
	history = must(s, api.GetHistory, ann.session, ann.Installation.ID, none)
	s.Require().Len(history, 2)
	s.Equal(api.Point{
		Time: yesterday.Add(89 * time.Minute), Reports: 90, Score: 89, Gates: api.Gates{Passed: 270, Failed: 90}, Coverage: api.Coverage{Covered: 1, Total: 2},
	}, history[0])
}

func (s *serverSuite) TestThePageShowsAnAccountItsFiguresAndTextAsText() {
	const markup = `<script>alert("x")</script>`
	s.start(func(o *server.Options) { o.Terms, o.PublicURL = "Be kind. "+markup, "https://guardian.example" })
	account := newAccount("ann@example.com")
	account.Name, account.Repo = markup, `"><img src=x>`
	grant := must(s, api.SignUp, "", "", account)
	must(s, api.IssueKey, admin, account.Email, api.KeyOrder{Repo: "silent", Days: 1})
	must(s, api.SendReport, grant.Key, "", report("first", 50))
	last := report("last", 100)
	last.Gates, last.Coverage = api.Gates{Passed: 1, NotVerified: 1}, api.Coverage{}
	must(s, api.SendReport, grant.Key, "", last)

	s.is(s.send("GET", s.at.URL+"/", nil), 200, "Sign in")
	form := url.Values{"email": {account.Email}, "password": {password}}
	s.is(s.post("/login", form, "Sec-Fetch-Site", "cross-site"), 403, "another site")
	s.is(s.post("/login", url.Values{"email": {account.Email}, "password": {"wrong"}}), 401, "password is wrong")
	s.is(s.send("POST", s.at.URL+"/login", strings.NewReader("a=%zz"), "Content-Type", "application/x-www-form-urlencoded"), 400, "cannot be read")
	signedIn := s.post("/login", form)
	s.is(signedIn, 303)
	cookie, attributes, _ := strings.Cut(signedIn.header.Get("Set-Cookie"), "; ")
	s.Equal("HttpOnly; Secure; SameSite=Lax", attributes)

	page := s.send("GET", s.at.URL+"/", nil, "Cookie", cookie)
	s.is(page, 200, "<b>100</b> of 100", "<b>66.6%</b> 4 of 6 runs", "<b>87%</b> 87 of 100 statements", "no report yet",
		`points="28,50 294,8 "`, `points="28,29 294,50 "`, "</html>")
	for _, shown := range []answer{page, s.send("GET", s.at.URL+"/terms", nil), s.post("/login", url.Values{"email": {markup}})} {
		s.Contains(shown.Body, "&lt;script&gt;")
		s.NotRegexp(`<script|<img|https?://`, shown.Body)
		s.Contains(shown.header.Get("Content-Security-Policy"), "default-src 'none'")
	}

	revoke := url.Values{"installation": {grant.Installation.ID}}
	s.is(s.post("/revoke", revoke, "Cookie", cookie, "Origin", "https://evil.example"), 403)
	s.is(s.post("/revoke", url.Values{"installation": {"\x00"}}, "Cookie", cookie), 422)
	s.is(try(s, api.GetLicense, grant.Key, "", none), 200)
	s.is(s.post("/revoke", revoke, "Cookie", cookie), 303)
	s.is(try(s, api.GetLicense, grant.Key, "", none), 401)
	s.is(s.send("GET", s.at.URL+"/", nil, "Cookie", cookie), 200, "key revoked", "4 of 6 runs")
	s.is(s.post("/logout", nil, "Cookie", cookie), 303)
	s.NotContains(s.send("GET", s.at.URL+"/", nil, "Cookie", cookie).Body, account.Email)
}
