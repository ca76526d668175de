package main

import (
	"bufio"
	"context"
	"crypto/rand"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"guardrails/e2e/testbed"
	"guardrails/internal/guardian/team"
	"guardrails/internal/guardian/team/api"

	_ "github.com/jackc/pgx/v5/stdlib" // to count what was stored
)

const (
	reporters   = 200
	reportsEach = 100
	adminToken  = "the-admin-of-this-benchmark"
)

// teamServer has 200 reporters send to two real replicas over a real PostgreSQL with its default, durable settings.
func teamServer(r *rig) (targets []target, err error) {
	if _, err := testbed.Output(r.home, r.env, filepath.Join(filepath.Dir(r.launcher), "guardian"), "--version"); err != nil {
		return nil, err
	}
	sample, err := r.sampleReport()
	if err != nil {
		return nil, err
	}
	postgres, err := testbed.StartPostgres()
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, postgres.Stop()) }()
	database, err := postgres.NewDatabase()
	if err != nil {
		return nil, err
	}
	var replicas []string
	for range 2 {
		address, stop, failed := r.serve(database)
		if failed != nil {
			return nil, failed
		}
		defer func() { err = errors.Join(err, stop()) }()
		replicas = append(replicas, address)
	}
	keys, err := reporterKeys(replicas[0])
	if err != nil {
		return nil, err
	}
	started := time.Now()
	times, failures := sendReports(replicas, keys, sample)
	elapsed := time.Since(started)
	stored, err := countReports(database)
	if err != nil {
		return nil, err
	}
	slices.Sort(times)
	ms := func(share float64) float64 { return times[int(share*float64(len(times)-1))].Seconds() * 1000 }
	fmt.Printf("%d reporters, %d reports each, 2 replicas, PostgreSQL %s\n%.0f reports a second; p50 %.0f ms, p99 %.0f ms, slowest %.0f ms\n",
		reporters, reportsEach, postgres.Version, float64(len(times))/elapsed.Seconds(), ms(0.5), ms(0.99), ms(1))
	if len(failures) > 0 {
		fmt.Println("the first error:", failures[0])
	}
	return []target{
		{"errors", 0, float64(len(failures)), false},
		{"reports lost or doubled", 0, float64(max(stored-len(times), len(times)-stored)), false},
	}, nil
}

func (r *rig) sampleReport() (sample api.Report, err error) {
	if err := errors.Join(r.newRepo(0), r.share(3)); err != nil {
		return sample, err
	}
	payload, err := testbed.Output(r.repo, r.env, r.guardian(), "report", "--dry-run")
	if err != nil {
		return sample, err
	}
	return sample, json.Unmarshal([]byte(payload), &sample)
}

func (r *rig) serve(database string) (address string, stop func() error, err error) {
	cmd := exec.Command(r.guardian(), "serve", "--listen", "127.0.0.1:0", "--database-url", database)
	cmd.Dir, cmd.Env = r.home, append(slices.Clone(r.env), "GUARDIAN_ADMIN_TOKEN="+adminToken)
	pipe, err := cmd.StderrPipe()
	if err != nil {
		return "", nil, err
	}
	if err := cmd.Start(); err != nil {
		return "", nil, err
	}
	stop = func() error { return errors.Join(cmd.Process.Signal(os.Interrupt), cmd.Wait()) }
	log := bufio.NewReader(pipe)
	line, _ := log.ReadBytes('\n')
	var first struct{ Address string }
	if json.Unmarshal(line, &first) != nil {
		return "", nil, errors.Join(fmt.Errorf("the server did not start: %s", line), stop())
	}
	go func() { _, _ = io.Copy(io.Discard, log) }()
	return first.Address, stop, nil
}

// reporterKeys are those of 20 accounts with 10 repositories each.
func reporterKeys(address string) (keys []string, err error) {
	ctx := context.Background()
	server, err := team.At(address)
	if err != nil {
		return nil, err
	}
	for i := range reporters {
		var grant api.Grant
		email := fmt.Sprintf("user%d@example.com", i/10)
		if i%10 > 0 {
			grant, err = team.Call(ctx, server, api.IssueKey, adminToken, email, api.KeyOrder{Repo: fmt.Sprint("repo", i)})
		} else if invite, failed := team.Call(ctx, server, api.Invite, adminToken, "", api.Invitation{Days: 1}); failed != nil {
			return nil, failed
		} else {
			grant, err = team.Call(ctx, server, api.SignUp, "", "", api.NewAccount{Email: email, Password: rand.Text(), Repo: "first", Invite: invite.Value, AcceptTerms: true})
		}
		if err != nil {
			return nil, err
		}
		keys = append(keys, grant.Key)
	}
	return keys, nil
}

// sendReports has each reporter send its next report as soon as it has a receipt, to the replicas by turns.
func sendReports(replicas, keys []string, sample api.Report) (times []time.Duration, failures []error) {
	var noting sync.Mutex
	var group sync.WaitGroup
	for n, key := range keys {
		group.Go(func() {
			servers := make([]*team.Server, len(replicas))
			for i := range reportsEach {
				at, report, started := (n+i)%len(replicas), sample, time.Now()
				report.ID, report.Time = rand.Text(), started
				var err error
				if servers[at] == nil {
					servers[at], err = team.At(replicas[at])
				}
				if err == nil {
					_, err = team.Call(context.Background(), servers[at], api.SendReport, key, "", report)
				}
				took := time.Since(started)
				noting.Lock()
				if times = append(times, took); err != nil {
					failures = append(failures, err)
				}
				noting.Unlock()
			}
		})
	}
	group.Wait()
	return times, failures
}

func countReports(database string) (count int, err error) {
	db, err := sql.Open("pgx", database)
	if err != nil {
		return 0, err
	}
	err = db.QueryRow("SELECT count(*) FROM reports").Scan(&count)
	return count, errors.Join(err, db.Close())
}
