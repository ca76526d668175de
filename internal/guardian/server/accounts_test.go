package server_test

import (
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"time"

	"guardrails/internal/guardian/server"
	"guardrails/internal/guardian/server/servertest"
	"guardrails/internal/guardian/server/store"
	"guardrails/internal/guardian/team"
	"guardrails/internal/guardian/team/api"
)

func mailingTo(address string) func(*server.Options) {
	return func(o *server.Options) { o.SMTPURL, o.MailFrom = "smtp://"+address, "Guardian <guardian@example.com>" }
}

func (s *serverSuite) next(caught <-chan servertest.Mail) servertest.Mail {
	select {
	case mail := <-caught:
		return mail
	case <-time.After(time.Minute):
		s.FailNow("no mail came")
		return servertest.Mail{}
	}
}

var tokenIn = regexp.MustCompile(`gdn_\w+`).FindString

func (s *serverSuite) TestAnInviteWorksOnceAndTellsNothingOfAnAddress() {
	byInvite := func(o *server.Options) { o.Signup = "" }
	replicas := []*team.Server{s.start(byInvite), s.start(byInvite)}
	with := func(email, code string) api.NewAccount {
		account := newAccount(email)
		account.Invite = code
		return account
	}
	invite := func(email string) string {
		return must(s, api.Invite, admin, "", api.Invitation{Email: email, Days: 1}).Value
	}
	s.is(try(s, api.SignUp, "", "", newAccount("ann@example.com")), 403, "by invitation")
	s.is(try(s, api.MailInvite, "", "", api.Address{Email: "ann@example.com"}), 403)

	used := invite("")
	s.Equal(map[int]int{201: 1, 403: 3}, race(4, replicas, func(i int, at *team.Server) answer {
		return s.sendTo(at, api.Endpoint(api.SignUp), "", "", with(fmt.Sprint("racer", i, "@example.com"), used))
	}))
	must(s, api.SignUp, "", "", with("Ann@Example.com ", invite("ANN@example.com")))
	expired := invite("")
	s.exec("UPDATE tokens SET expires = 1")
	valid := invite("")
	wrong := try(s, api.SignUp, "", "", with("bob@example.com", "wrong"))
	s.is(wrong, 403)
	for _, account := range []api.NewAccount{
		with("ann@example.com", "wrong"), with("ann@example.com", valid),
		with("bob@example.com", used), with("bob@example.com", expired), with("bob@example.com", invite("cy@example.com")),
	} {
		s.Equal(wrong.String(), try(s, api.SignUp, "", "", account).String())
	}
	must(s, api.SignUp, "", "", with("bob@example.com", valid))
}

func (s *serverSuite) TestSignupByMailTellsOnlyTheMailbox() {
	smtp, caught := servertest.CatchMail(s.T())
	s.start()
	ann := s.user("ann@example.com")
	s.start(mailingTo(smtp), func(o *server.Options) { o.Signup = api.ByEmail })
	taken := try(s, api.MailInvite, "", "", api.Address{Email: ann.email})
	mail := s.next(caught)
	s.Contains(mail.Text, "which has an account")
	s.Empty(tokenIn(mail.Text))

	s.Equal(taken.String(), try(s, api.MailInvite, "", "", api.Address{Email: "bob@example.com"}).String())
	account := newAccount("cy@example.com")
	account.Invite = tokenIn(s.next(caught).Text)
	s.is(try(s, api.SignUp, "", "", account), 403)
	account.Email = "bob@example.com"
	s.is(try(s, api.SignUp, "", "", account), 201)
}

func (s *serverSuite) TestAResetLinkWorksOnceAndExpires() {
	smtp, caught := servertest.CatchMail(s.T())
	s.start(mailingTo("mailer:p%40ss@"+smtp), func(o *server.Options) { o.PublicURL = "https://guardian.example/team/" })
	ann := s.user("ann@example.com")
	ask := func(email string) answer {
		return s.send("POST", s.at.URL+"/v1/password-resets", strings.NewReader(`{"email": "`+email+`"}`),
			"Content-Type", "application/json", "Host", "evil.example", "X-Forwarded-Host", "evil.example")
	}
	unknown := ask("nobody@example.com")
	s.is(unknown, 202)
	s.Equal(unknown.String(), ask(ann.email).String())
	mail := s.next(caught)
	token := tokenIn(mail.Text)
	s.Equal(servertest.Mail{To: ann.email, Text: mail.Text, Login: "mailer:p@ss"}, mail)
	s.Contains(mail.Text, "\nhttps://guardian.example/team/reset?token="+token+"\r\n")
	s.NotContains(mail.Text, "evil")
	spare := tokenIn(must(s, api.IssueReset, admin, ann.email, none).Value)

	s.is(s.send("GET", s.at.URL+"/reset?token="+token, nil), 200, "Choose a new password")
	s.is(s.post("/reset", url.Values{"token": {token}, "password": {"short"}}), 422, "at least 10 characters", token)
	s.Equal(map[int]int{200: 1, 410: 2}, race(3, []*team.Server{s.at}, func(int, *team.Server) answer {
		return s.post("/reset", url.Values{"token": {token}, "password": {"cafe\u0301 au lait"}})
	}))
	s.is(s.send("GET", s.at.URL+"/reset?token="+spare, nil), 410, "wrong, used or expired")
	s.is(try(s, api.GetHistory, ann.session, ann.Installation.ID, none), 401)
	s.is(try(s, api.LogIn, "", "", api.Login{Email: ann.email, Password: password}), 401)
	s.is(try(s, api.LogIn, "", "", api.Login{Email: ann.email, Password: "caf\u00e9 au lait"}), 201)
	s.is(try(s, api.GetLicense, ann.Key, "", none), 200)

	link := must(s, api.IssueReset, admin, ann.email, none)
	s.WithinDuration(time.Now().Add(time.Hour), link.Expires, time.Minute)
	s.exec("UPDATE tokens SET expires = 1")
	s.is(s.post("/reset", url.Values{"token": {tokenIn(link.Value)}, "password": {password}}), 410)
	token = tokenIn(must(s, api.IssueReset, admin, ann.email, none).Value)
	s.is(s.post("/reset", url.Values{"token": {token}, "password": {password}, "revoke": {"on"}}), 200)
	s.is(try(s, api.GetLicense, ann.Key, "", none), 401)

	s.Empty(caught)
	for _, status := range []int{202, 202, 429} {
		s.is(ask(ann.email), status)
		s.is(ask("nobody@example.com"), status)
	}
}

func (s *serverSuite) TestAQuotaHoldsInARace() {
	quota := func(o *server.Options) { o.RepoQuota = 3 }
	replicas := []*team.Server{s.start(quota), s.start(quota)}
	ann := s.user("ann@example.com")
	s.Equal(map[int]int{201: 2, 402: 18}, race(20, replicas, func(_ int, at *team.Server) answer {
		return s.sendTo(at, api.Endpoint(api.Install), ann.session, "", api.NewInstallation{Repo: "more"})
	}))
	must(s, api.DropKey, ann.Key, "", none)
	newest := must(s, api.Install, ann.session, "", api.NewInstallation{Repo: "in its place"})
	s.is(try(s, api.Reissue, ann.session, ann.Installation.ID, none), 402, "quota of 3")

	must(s, api.SetQuota, admin, ann.email, api.Quota{Repositories: new(2)})
	newest = must(s, api.Reissue, ann.session, newest.Installation.ID, none)
	license := must(s, api.GetLicense, newest.Key, "", none)
	s.Equal(api.License{Status: api.OverQuota, Email: ann.email, Installation: newest.Installation, Repositories: 3, Quota: 2}, license)
	s.is(try(s, api.SendReport, newest.Key, "", report("r", 1)), 402, "quota of 2")
	must(s, api.SetQuota, admin, ann.email, api.Quota{Repositories: new(0)})
	s.is(try(s, api.SendReport, newest.Key, "", report("r", 1)), 200)
	s.is(try(s, api.Reissue, ann.session, ann.Installation.ID, none), 201)
}

func (s *serverSuite) TestAnExpiredKeyHoldsNoPlaceInAQuota() {
	s.start(func(o *server.Options) { o.RepoQuota = 1 })
	ann := s.user("ann@example.com")
	s.exec("UPDATE installations SET key_expires = 1")
	s.is(s.send("GET", s.at.URL+"/", nil, ann.cookie()...), 200, "key expired")
	next := must(s, api.Install, ann.session, "", api.NewInstallation{Repo: "next"})
	standing := api.License{Status: api.Active, Email: ann.email, Installation: next.Installation, Repositories: 1, Quota: 1}
	s.Equal(standing, must(s, api.GetLicense, next.Key, "", none))
	s.is(try(s, api.Reissue, ann.session, ann.Installation.ID, none), 402)

	must(s, api.SetQuota, admin, ann.email, api.Quota{Repositories: new(2)})
	renewed := must(s, api.Reissue, ann.session, ann.Installation.ID, none)
	must(s, api.SetQuota, admin, ann.email, api.Quota{})
	s.Equal(api.OverQuota, must(s, api.GetLicense, renewed.Key, "", none).Status, "it came back as the newest")
}

func (s *serverSuite) TestDeletingAnAccountLeavesOnlyItsPatterns() {
	s.start()
	ann := s.user("ann@example.com")
	must(s, api.SendReport, ann.Key, "", report("her-report", 1))
	must(s, api.Propose, ann.Key, "", api.Contribution{Title: "Pending", Text: "her-draft"})
	must(s, api.Approve, admin, must(s, api.Propose, ann.Key, "", api.Contribution{Title: "Kept", Text: "her-pattern"}).ID, api.Approval{})
	must(s, api.Suspend, admin, ann.email, none)
	s.is(try(s, api.Install, ann.session, "", api.NewInstallation{Repo: "x"}), 403, "suspended")
	s.is(s.send("GET", s.at.URL+"/", nil, ann.cookie()...), 403, "suspended")
	must(s, api.DeleteAccount, admin, ann.email, none)
	s.Contains(s.everything(), "her-pattern")
	s.NotRegexp("ann@|her-report|her-draft|session", s.everything())
	s.is(try(s, api.DeleteAccount, admin, ann.email, none), 404, "no account has the address")
}

func (s *serverSuite) TestReplicasCanStartTogetherButNotOnANewerSchema() {
	var group sync.WaitGroup
	for range 6 {
		group.Go(func() {
			if opened, err := store.Open(s.T().Context(), s.database); s.NoError(err) {
				s.NoError(opened.Close())
			}
		})
	}
	group.Wait()
	s.Equal("1", s.rows("SELECT count(*) FROM goose_db_version WHERE version_id = 1"))

	s.exec("INSERT INTO tokens VALUES ('old', 'invite', NULL, '', 1); INSERT INTO attempts VALUES ('old', 1, 1)")
	s.start()
	s.Eventually(func() bool { return !strings.Contains(s.everything(), "old") }, time.Minute, 10*time.Millisecond, "what has expired is swept")

	s.exec("INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, TRUE)")
	_, err := store.Open(s.T().Context(), s.database)
	s.ErrorContains(err, "its schema is version 9999")
}
