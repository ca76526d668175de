package server_test

import (
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"reflect"
	"strings"
	"time"

	"guardrails/internal/guardian/server"
	"guardrails/internal/guardian/team"
	"guardrails/internal/guardian/team/api"
)

func (s *serverSuite) TestNoAccountReadsOrChangesAnothersDataOnAnyRoute() {
	s.start()
	victim, other := s.user("victim@example.com"), s.user("other@example.com")
	id := victim.Installation.ID
	must(s, api.SendReport, victim.Key, "", report("shared-id", 73))
	page := api.Contribution{Title: "victim title", Text: "a shared text"}
	proposal := must(s, api.Propose, victim.Key, "", page)
	stored := func() string {
		const theirs = "(SELECT id FROM accounts WHERE email = 'victim@example.com')"
		all := s.rows("SELECT * FROM accounts WHERE id = " + theirs)
		for _, table := range []string{"installations", "tokens", "reports", "proposals"} {
			all += s.rows("SELECT * FROM " + table + " WHERE account_id = " + theirs)
		}
		return all
	}
	before := stored()
	s.Contains(before, "shared-id")

	// Each body names the victim's things wherever it can.
	takeover := newAccount(victim.email)
	takeover.Password = "another password"
	bodies := map[reflect.Type]any{}
	for _, body := range []any{
		none, takeover, report("shared-id", 1),
		api.Address{Email: victim.email},
		api.Login{Email: victim.email, Password: "another password"},
		api.NewInstallation{Repo: "x"},
		api.Contribution{Title: "mine", Text: page.Text},
		api.Approval{},
		api.Rejection{},
		api.Invitation{Days: 1},
		api.Quota{},
		api.KeyOrder{Repo: "x"},
		api.Pages{Model: api.Hashing, Pages: []api.Page{pageOf("victim-title", page.Title, page.Text+".")}},
	} {
		bodies[reflect.TypeOf(body)] = body
	}
	unseen := func(got answer, what string) {
		s.Less(got.Status, 500, what)
		for _, secret := range []string{"victim", id, proposal.ID, `"score":73`} {
			s.NotContains(got.Body, secret, what)
		}
	}
	for _, route := range routes(s.T()) {
		what := route.Method + " " + route.Path
		s.Require().Contains(bodies, route.In, what)
		parameters := []string{""}
		if route.Parameter() != "" {
			parameters = []string{id, victim.email, proposal.ID}
		}
		for _, parameter := range parameters {
			for access, credential := range map[api.Access]string{api.Public: "", api.ByKey: other.Key, api.BySession: other.session} {
				got := s.sendTo(s.at, route.Endpoint, credential, parameter, bodies[route.In])
				switch unseen(got, what); {
				case route.Access == api.Public:
				case route.Access != access:
					s.Equal(http.StatusUnauthorized, got.Status, what)
				case parameter != "":
					s.Equal(s.sendTo(s.at, route.Endpoint, credential, "i-none", none).String(), got.String(), "as for what does not exist")
					s.Equal(http.StatusNotFound, got.Status, what)
				default:
					s.Equal(route.Status, got.Status, what)
				}
			}
		}
		if route.Endpoint == api.Endpoint(api.EndSession) {
			other.session = must(s, api.LogIn, "", "", api.Login{Email: other.email, Password: password}).Token
		} else if route.Endpoint == api.Endpoint(api.DropKey) {
			other.Grant = must(s, api.Reissue, other.session, other.Installation.ID, none)
		}
	}
	own := s.send("GET", s.at.URL+"/", nil, other.cookie()...)
	unseen(own, "the page")
	s.is(own, 200, "repo-of-other")
	s.is(s.post("/revoke", url.Values{"installation": {id}}, other.cookie()...), 404)
	s.is(s.post("/revoke", url.Values{"installation": {id}}), 401)
	s.is(s.post("/reset", url.Values{"token": {victim.session}, "password": {"another password"}}), 410)
	s.Equal(before, stored())
	s.Equal("2", s.rows("SELECT count(*) FROM reports WHERE id = 'shared-id'"), "one account's id does not use up another's")
}

func (s *serverSuite) TestABadCredentialTellsNothing() {
	s.start()
	ann := s.user("ann@example.com")
	replaced := ann.Key
	revoked := must(s, api.Reissue, ann.session, ann.Installation.ID, none).Key
	must(s, api.RevokeKey, admin, ann.Installation.ID, none)
	expired := must(s, api.IssueKey, admin, ann.email, api.KeyOrder{Repo: "ci", Days: 2})
	s.WithinDuration(time.Now().Add(48*time.Hour), must(s, api.GetLicense, expired.Key, "", none).Installation.KeyExpires, time.Minute)
	s.exec("UPDATE installations SET key_expires = 1 WHERE repo = 'ci'")
	wrong := try(s, api.GetLicense, "gdn_key_none", "", none)
	s.is(wrong, 401, "wrong, revoked or expired")
	for _, key := range []string{"", replaced, revoked, expired.Key, ann.session, admin, api.Digest(expired.Key)} {
		s.Equal(wrong.String(), try(s, api.GetLicense, key, "", none).String())
	}

	ended := must(s, api.LogIn, "", "", api.Login{Email: ann.email, Password: password}).Token
	must(s, api.EndSession, ended, "", none)
	wrong = try(s, api.GetHistory, "none", ann.Installation.ID, none)
	s.is(wrong, 401)
	s.Equal(wrong.String(), try(s, api.GetHistory, ended, ann.Installation.ID, none).String())
	s.exec("UPDATE tokens SET expires = 1")
	s.Equal(wrong.String(), try(s, api.GetHistory, ann.session, ann.Installation.ID, none).String())

	must(s, api.Suspend, admin, ann.email, none)
	wrong = try(s, api.LogIn, "", "", api.Login{Email: ann.email, Password: "not her password"})
	s.is(wrong, 401)
	s.Equal(wrong.String(), try(s, api.LogIn, "", "", api.Login{Email: "nobody@example.com", Password: password}).String())
	s.is(try(s, api.LogIn, "", "", api.Login{Email: ann.email, Password: password}), 403, "suspended")
}

func (s *serverSuite) TestTheDatabaseHoldsNoSecret() {
	s.start()
	ann := s.user("ann@example.com")
	invite, link := must(s, api.Invite, admin, "", api.Invitation{Days: 1}), must(s, api.IssueReset, admin, ann.email, none)
	all := s.everything()
	s.Contains(all, "$argon2id$v=19$m=19456,t=2,p=1$")
	for _, secret := range []string{ann.Key, ann.session, invite.Value, link.Value, password} {
		s.NotContains(all, secret[len(secret)-20:])
	}
}

func (s *serverSuite) TestWithNoTokenTheAdminsRoutesAreClosed() {
	s.start(func(o *server.Options) { o.AdminToken = "" })
	for _, route := range routes(s.T()) {
		s.Equal(strings.HasPrefix(route.Path, "/v1/admin/"), route.Access == api.ByAdmin, route.Path)
		if route.Access == api.ByAdmin {
			s.is(s.sendTo(s.at, route.Endpoint, "", "x", none), 403, "closed")
			s.is(s.sendTo(s.at, route.Endpoint, admin, "x", none), 403, "closed")
		}
	}
}

func (s *serverSuite) TestReplicasShareTheLimitOnAttempts() {
	limited := func(o *server.Options) {
		o.AttemptLimit, o.Proxies = 2, []netip.Prefix{netip.MustParsePrefix("127.0.0.0/8")}
	}
	replicas := []*team.Server{s.start(limited), s.start(limited)}
	ann := s.user("ann@example.com")
	login := func(at *team.Server, email, password, from string) answer {
		body := fmt.Sprintf(`{"email": %q, "password": %q}`, email, password)
		return s.send("POST", at.URL+"/v1/sessions", strings.NewReader(body), "Content-Type", "application/json", "X-Forwarded-For", from)
	}
	for range 3 {
		s.is(login(s.at, ann.email, password, "192.0.2.1"), 201)
	}
	for _, email := range []string{ann.email, "nobody@example.com"} {
		s.Equal(map[int]int{401: 2, 429: 6}, race(8, replicas, func(i int, at *team.Server) answer {
			return login(at, email, "a guess", fmt.Sprintf("203.0.113.%d, 192.0.2.1", i)) // the client wrote the first itself
		}))
	}
	refused := login(s.at, "ANN@example.com", password, "192.0.2.1")
	s.is(refused, 429, "too many attempts")
	s.NotEmpty(refused.header.Get("Retry-After"))
	s.is(login(s.at, ann.email, password, "192.0.2.2"), 201)
	s.exec("UPDATE attempts SET expires = 1")
	s.is(login(s.at, ann.email, password, "192.0.2.1"), 201)
}

func (s *serverSuite) TestTheRateLimitIsForEachKeyAndClient() {
	s.start()
	ann := s.user("ann@example.com")
	second := must(s, api.Install, ann.session, "", api.NewInstallation{Repo: "second"})
	s.start(func(o *server.Options) { o.RateLimit = 2 })
	for i, status := range []int{200, 200, 429} {
		s.is(try(s, api.GetLicense, ann.Key, "", none), status)
		s.is(try(s, api.GetHistory, ann.session, ann.Installation.ID, none), status)
		s.is(s.send("GET", s.at.URL+"/v1/info", nil, "X-Forwarded-For", fmt.Sprint("192.0.2.", i)), status)
	}
	s.is(try(s, api.GetLicense, "wrong", "", none), 429, "more than 2 requests in a minute")
	s.is(try(s, api.ListAccounts, admin, "", none), 429)
	s.is(try(s, api.GetLicense, second.Key, "", none), 200)
	s.is(try(s, api.GetHealth, "", "", none), 200)

	s.start(func(o *server.Options) {
		o.RateLimit, o.Proxies = 1, []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}
	})
	for _, step := range []struct {
		from   string
		status int
	}{{"2001:db8::1", 200}, {"2001:db8::2", 429}, {"2001:db8:1::1", 200}} {
		s.is(s.send("GET", s.at.URL+"/v1/info", nil, "X-Forwarded-For", step.from), step.status)
	}
}
