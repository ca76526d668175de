//go:build unix

package main

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"guardrails/internal/coverage"
	"guardrails/internal/gendocs"
	"guardrails/internal/guardian/server/servertest"
	"guardrails/internal/safefile"
	"guardrails/internal/state"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestTeamScripts runs the real commands against the real guardian serve.
func TestTeamScripts(t *testing.T) {
	servertest.EachDatabase(t, func(t *testing.T, newDatabase servertest.NewDatabase) {
		runTeamScripts(t, "testdata/team", newDatabase)
	})
}

// runTeamScripts gives each script a database, a mail catcher at $SMTP, a password in $WORK/password, and at $URL a proxy
// to the server that keeps every request. These commands join those of TestScripts:
//
//	serve FLAGS...             start guardian serve, whose log goes to $WORK/log
//	halt                       stop it, which it must do cleanly
//	join NAME                  make $WORK/NAME a repository with the protocol, go there, and sign up as NAME@example.com
//	traffic                    print the requests since the last time
//	mail                       wait for a mail, and print it
//	post PATH NAME=VALUE...    send a form, and print the status and the answer
//	match NAME REGEXP          set a variable to what matches in the last command's output
//	query SQL                  print the one value that a query of the server's database gives
//	gate VERDICT [AGENT]       record a run of the gate in the working folder, with 3 of 4 statements covered
//	interrupt WHO WHEN         run guardian report, and kill the client or the server before or after the report is stored
//	storm REPORTERS EACH       run guardian report so many times at once, while the server is killed and started
func runTeamScripts(t *testing.T, dir string, newDatabase servertest.NewDatabase, variables ...string) {
	params := scriptParams(dir, append(variables, "GUARDIAN_ADMIN_TOKEN="+servertest.AdminToken)...)
	setup := params.Setup
	params.Setup = func(env *testscript.Env) (err error) {
		s := newStage()
		env.Defer(s.close)
		if s.database, err = newDatabase(); err != nil {
			return err
		}
		var smtp string
		smtp, s.mail = servertest.CatchMail(t)
		env.Values["stage"], env.Vars = s, append(env.Vars, "URL="+s.front.URL, "SMTP=smtp://"+smtp)
		if err := safefile.WriteInTree(env.WorkDir+"/password", []byte("correct horse battery\n")); err != nil {
			return err
		}
		return setup(env)
	}
	for name, command := range map[string]func(*stage, *testscript.TestScript, []string){
		"serve": (*stage).serve, "halt": (*stage).halt, "traffic": (*stage).printTraffic, "interrupt": (*stage).interrupt, "storm": (*stage).storm,
		"join": joinTeam, "mail": printMail, "post": postForm, "match": matchOutput, "gate": recordGate,
		"query": func(s *stage, ts *testscript.TestScript, args []string) {
			db, value := servertest.Inspect(t, s.database), ""
			ts.Check(db.QueryRow(args[0]).Scan(&value))
			ts.Check(db.Close())
			fmt.Fprintln(ts.Stdout(), value)
		},
	} {
		params.Cmds[name] = func(ts *testscript.TestScript, _ bool, args []string) { command(ts.Value("stage").(*stage), ts, args) }
	}
	params.Cmds = gendocs.WithExamples(t, params.Cmds)
	testscript.Run(t, params)
}

func joinTeam(_ *stage, ts *testscript.TestScript, args []string) {
	dir := ts.Getenv("WORK") + "/" + args[0]
	ts.Check(ts.Exec("git", "init", "-q", dir))
	ts.Check(ts.Chdir(dir))
	ts.Check(ts.Exec("sh", "-ec", `guardian init; guardian signup --api-url "$URL" --email "$0@example.com" --accept-terms <"$WORK/password"`, args[0]))
}

func printMail(s *stage, ts *testscript.TestScript, _ []string) {
	select {
	case mail := <-s.mail:
		fmt.Fprint(ts.Stdout(), mail.Text)
	case <-time.After(time.Minute):
		ts.Fatalf("no mail came")
	}
}

func postForm(s *stage, ts *testscript.TestScript, args []string) {
	form := url.Values{}
	for _, field := range args[1:] {
		name, value, _ := strings.Cut(field, "=")
		form.Set(name, value)
	}
	response, err := http.PostForm(s.front.URL+args[0], form)
	ts.Check(err)
	body, err := io.ReadAll(response.Body)
	ts.Check(err)
	ts.Check(response.Body.Close())
	_, shown, _ := strings.Cut(string(body), "<body>")
	fmt.Fprintln(ts.Stdout(), response.Status, shown)
}

func matchOutput(_ *stage, ts *testscript.TestScript, args []string) {
	found := regexp.MustCompile(args[1]).FindString(ts.ReadFile("stdout"))
	if found == "" {
		ts.Fatalf("the output has nothing like %s", args[1])
	}
	ts.Setenv(args[0], found)
}

func recordGate(s *stage, ts *testscript.TestScript, args []string) {
	root, store := safefile.Resolve(ts.MkAbs(".")), state.Open(ts.Getenv("HOME"), ts.Getenv)
	ts.Check(store.Log(s.ctx, state.Run{Kind: state.GateRun, Root: root, Verdict: state.Verdict(args[0]), Agent: strings.Join(args[1:], ""), Reason: "BODY of a finding"}))
	ts.Check(store.UpdateRepo(s.ctx, root, func(r *state.Repo) {
		r.Coverage = map[string]coverage.Ratio{".": {Covered: 3, Total: 4}, "deleted": {Total: 9}}
	}))
}
