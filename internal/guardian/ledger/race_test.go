//go:build unix

package ledger

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"guardrails/internal/console"
	"guardrails/internal/gitrepo"
	"guardrails/internal/guardian/scope"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const workerVariable = "LEDGER_TEST_WORKER"

func TestMain(m *testing.M) {
	if root := os.Getenv(workerVariable); root != "" {
		l, _ := Open(gitrepo.Find(root))
		for orders := bufio.NewScanner(os.Stdin); orders.Scan(); {
			fmt.Println(obey(l, strings.Fields(orders.Text())))
		}
		return
	}
	os.Exit(m.Run())
}

// obey carries out one order in a worker process.
func obey(l *Ledger, order []string) string {
	ctx, caller := context.Background(), Caller{Name: order[1]}
	var err error
	switch order[0] {
	case "claim":
		_, err = l.Claim(ctx, caller, Request{Scope: order[2:], Minutes: 60})
	case "accept":
		_, err = l.Accept(ctx, caller, order[2])
	case "churn":
		for i := 0; err == nil; i++ {
			err = churn(ctx, l, fmt.Sprint(order[1], "/", i))
		}
	}
	if _, refused := errors.AsType[console.Refusal](err); refused {
		return "refused"
	}
	return fmt.Sprintf("%q", fmt.Sprint(err))
}

// churn takes a claim through its life, and reports each step that has returned.
func churn(ctx context.Context, l *Ledger, rel string) error {
	c, err := l.Claim(ctx, Caller{Name: "ana"}, Request{Scope: scope.Set{rel + ".go"}, Minutes: 60})
	if err != nil {
		return err
	}
	fmt.Println("claimed", c.ID)
	h, err := l.Hand(ctx, Caller{Name: "ana"}, Offer{To: "bo", WorkItem: c.ID, Summary: strings.Repeat("long ", 2000), Files: c.Scope})
	if err != nil {
		return err
	}
	if _, err = l.Accept(ctx, Caller{Name: "bo"}, h.ID); err != nil {
		return err
	}
	fmt.Println("passed", c.ID)
	if _, err = l.Release(ctx, Caller{Name: "bo"}, c.ID, false); err == nil {
		fmt.Println("released", c.ID)
	}
	return err
}

type worker struct {
	*exec.Cmd
	orders  io.WriteCloser
	answers *bufio.Scanner
}

func startWorker(p place) worker {
	cmd := exec.Command(os.Args[0])
	cmd.Env, cmd.Stderr = append(os.Environ(), workerVariable+"="+p.Repo.Root, "GORACE=atexit_sleep_ms=0"), os.Stderr
	orders, err := cmd.StdinPipe()
	require.NoError(p.t, err)
	answers, err := cmd.StdoutPipe()
	require.NoError(p.t, err)
	require.NoError(p.t, cmd.Start())
	p.t.Cleanup(func() { _, _ = orders.Close(), cmd.Wait() })
	return worker{cmd, orders, bufio.NewScanner(answers)}
}

func TestSixtyFourProcessesRaceAndOneWins(t *testing.T) {
	main := newPlace(t)
	places := []place{main, main.worktree("side")}
	workers := make([]worker, 64)
	for i := range workers {
		workers[i] = startWorker(places[i%len(places)])
	}
	race := func(order func(i int) string) map[string]int {
		for _, i := range rand.Perm(len(workers)) {
			fmt.Fprintln(workers[i].orders, order(i))
		}
		outcomes := map[string]int{}
		for _, w := range workers {
			require.True(t, w.answers.Scan())
			outcomes[w.answers.Text()]++
		}
		return outcomes
	}
	oneWinner := map[string]int{`"<nil>"`: 1, "refused": len(workers) - 1}
	patterns := []string{"api/**", "**/*.py", "api/a.py", "{api,web}/a.*", "*/a.py"}

	rounds := 100
	if testing.CoverMode() != "" { // CI's second run, with coverage and the race detector, is many times slower
		rounds = 10
	}
	if testing.Short() {
		rounds = 2
	}
	for round := range rounds {
		outcomes := race(func(i int) string { return fmt.Sprint("claim actor-", i, " ", patterns[(i+round)%len(patterns)]) })
		require.Equal(t, oneWinner, outcomes, "round %d", round)

		h := places[round%len(places)].hand(Caller{Name: main.holder("api/a.py")}, "heir", "api/a.py")
		require.Equal(t, oneWinner, race(func(int) string { return "accept heir " + h.ID }), "round %d", round)
		require.Equal(t, "heir", main.holder("api/a.py"))

		// The next round is a race to make the ledger, too.
		for _, p := range places {
			require.NoError(t, errors.Join(os.RemoveAll(p.Repo.Abs("claims")), os.RemoveAll(p.Repo.Abs("handoffs"))))
		}
		main.loseLedger()
	}
}

func TestAKillAtAnyMomentLeavesNothingTornOrStuck(t *testing.T) {
	p := newPlace(t)
	random := rand.New(rand.NewPCG(9, 9))
	for round := range 60 {
		w := startWorker(p)
		fmt.Fprintln(w.orders, "churn", round)
		require.True(t, w.answers.Scan())
		time.Sleep(time.Duration(random.IntN(12_000)) * time.Microsecond)
		require.NoError(t, w.Process.Kill())
		reported := []string{w.answers.Text()}
		for w.answers.Scan() {
			reported = append(reported, w.answers.Text())
		}

		p.release(p.claim("next", fmt.Sprint("next/", round)))
		h := p.hand(Caller{Name: "next"}, "nobody")
		s := p.Read(t.Context())
		require.Empty(t, append(s.Faults(), s.HandoffFaults...))
		for _, line := range reported {
			step, id, _ := strings.Cut(line, " ")
			c := s.Claim(id)
			require.NotNil(t, c, line)
			assert.True(t, step == "claimed" || c.Actor == "bo" && (step == "passed" || c.Status(s.Now) == Released), line)
		}
		for _, other := range s.Handoffs {
			if other.ID != h.ID {
				assert.Equal(t, other.Status == Accepted, s.Claim(other.WorkItem).Actor == "bo", "a handoff and its claim go together")
			}
		}
		for _, pattern := range []string{Dir(p.Repo) + "/*.corrupt", Dir(p.Repo) + "/.*", p.Repo.Root + "/*s/.*"} {
			litter, _ := filepath.Glob(pattern)
			require.Empty(t, litter)
		}
		p.sh("rm -r claims handoffs .git/guardrails")
	}
}
