package server_test

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"guardrails/internal/guardian/server"
	"guardrails/internal/guardian/server/servertest"
	"guardrails/internal/guardian/team"
	"guardrails/internal/guardian/team/api"

	"github.com/stretchr/testify/suite"
)

const (
	password = "correct horse battery"
	admin    = servertest.AdminToken
)

var none api.None

// serverSuite gives each test an empty database. at is the replica that was started last.
type serverSuite struct {
	suite.Suite
	newDatabase servertest.NewDatabase
	database    string
	db          *sql.DB
	at          *team.Server
}

func TestServer(t *testing.T) {
	servertest.EachDatabase(t, func(t *testing.T, newDatabase servertest.NewDatabase) {
		suite.Run(t, &serverSuite{newDatabase: newDatabase})
	})
}

func (s *serverSuite) SetupTest() {
	var err error
	s.database, err = s.newDatabase()
	s.Require().NoError(err)
	s.db = servertest.Inspect(s.T(), s.database)
}

func (s *serverSuite) TearDownTest() { s.NoError(s.db.Close()) }

// start adds a replica, with open signup and an admin unless a change says otherwise.
func (s *serverSuite) start(changes ...func(*server.Options)) *team.Server {
	options := server.Options{Database: s.database, Signup: api.Open, AdminToken: admin}
	for _, change := range changes {
		change(&options)
	}
	var err error
	s.at, err = team.At(servertest.StartWith(s.T(), options).URL)
	s.Require().NoError(err)
	return s.at
}

func must[In, Out any](s *serverSuite, route api.Route[In, Out], credential, parameter string, in In) Out {
	s.T().Helper()
	out, err := team.Call(context.Background(), s.at, route, credential, parameter, in)
	s.Require().NoError(err)
	return out
}

// try is for what may fail. It does not check the message first, as the client does.
func try[In, Out any](s *serverSuite, route api.Route[In, Out], credential, parameter string, in In) answer {
	return s.sendTo(s.at, api.Endpoint(route), credential, parameter, in)
}

type answer struct {
	Status int
	Body   string
	header http.Header
}

func (a answer) String() string { return fmt.Sprint(a.Status, " ", a.Body) }

func (s *serverSuite) sendTo(at *team.Server, to api.Endpoint, credential, parameter string, in any) answer {
	body, err := json.Marshal(in)
	s.NoError(err)
	return s.send(to.Method, at.URL+to.Target(parameter), strings.NewReader(string(body)), "Authorization", "Bearer "+credential, "Content-Type", "application/json")
}

func (s *serverSuite) send(method, address string, body io.Reader, headers ...string) answer {
	request, err := http.NewRequest(method, address, body)
	s.NoError(err)
	for i := 0; i < len(headers); i += 2 {
		if request.Header.Set(headers[i], headers[i+1]); headers[i] == "Host" {
			request.Host = headers[i+1]
		}
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	if !s.NoError(err) {
		return answer{}
	}
	text, err := io.ReadAll(response.Body)
	s.NoError(err)
	s.NoError(response.Body.Close())
	return answer{response.StatusCode, string(text), response.Header}
}

func (s *serverSuite) post(path string, form url.Values, headers ...string) answer {
	return s.send("POST", s.at.URL+path, strings.NewReader(form.Encode()), append(headers, "Content-Type", "application/x-www-form-urlencoded")...)
}

func (s *serverSuite) is(got answer, status int, parts ...string) {
	s.T().Helper()
	s.Equal(status, got.Status, got.Body)
	for _, part := range parts {
		s.Contains(got.Body, part)
	}
}

type user struct {
	api.Grant
	email, session string
}

func (u user) cookie() []string { return []string{"Cookie", "guardian_session=" + u.session} }

func newAccount(email string) api.NewAccount {
	return api.NewAccount{Email: email, Password: password, Repo: "repo-of-" + email, AcceptTerms: true}
}

func (s *serverSuite) user(email string) user {
	grant := must(s, api.SignUp, "", "", newAccount(email))
	return user{grant, email, must(s, api.LogIn, "", "", api.Login{Email: email, Password: password}).Token}
}

func report(id string, score int) api.Report {
	return api.Report{
		ID: id, Time: time.Now(), Audit: api.Audit{Score: score},
		Gates: api.Gates{Passed: 3, Failed: 1}, Coverage: api.Coverage{Covered: 87, Total: 100},
	}
}

func (s *serverSuite) exec(statement string) {
	_, err := s.db.Exec(statement)
	s.Require().NoError(err)
}

// rows is all that a query returns, as text.
func (s *serverSuite) rows(query string) string {
	rows, err := s.db.Query(query)
	s.Require().NoError(err)
	columns, err := rows.Columns()
	s.Require().NoError(err)
	var lines []string
	for rows.Next() {
		values, fields := make([]any, len(columns)), make([]any, len(columns))
		for i := range values {
			fields[i] = &values[i]
		}
		s.Require().NoError(rows.Scan(fields...))
		lines = append(lines, strings.TrimSpace(fmt.Sprintln(values...)))
	}
	s.Require().NoError(rows.Err())
	return strings.Join(lines, "\n")
}

func (s *serverSuite) everything() (all string) {
	for _, table := range []string{"accounts", "installations", "tokens", "attempts", "reports", "proposals"} {
		all += s.rows("SELECT * FROM "+table) + "\n"
	}
	return all
}

// race sends requests at once, by turns to each replica, and counts their statuses.
func race(count int, replicas []*team.Server, request func(i int, at *team.Server) answer) map[int]int {
	statuses := map[int]int{}
	var counting sync.Mutex
	var group sync.WaitGroup
	for i := range count {
		group.Go(func() {
			got := request(i, replicas[i%len(replicas)])
			counting.Lock()
			defer counting.Unlock()
			statuses[got.Status]++
		})
	}
	group.Wait()
	return statuses
}
