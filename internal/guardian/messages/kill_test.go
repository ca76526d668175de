//go:build unix

package messages

import (
	"bufio"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"guardrails/internal/gitrepo"
	"guardrails/internal/guardian/ledger"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	roleVariable      = "MESSAGES_TEST_ROLE"
	senders, eachSend = 16, 625
)

func TestMain(m *testing.M) {
	role := os.Getenv(roleVariable)
	if role == "" {
		os.Exit(m.Run())
	}
	l, err := ledger.Open(gitrepo.Find(os.Args[1]))
	switch next, _ := strconv.Atoi(os.Args[2]); {
	case err != nil:
	case role == "reader":
		err = readForEver(Open(l))
	case role == "deliverer":
		err = deliverAll(Open(l))
	default:
		err = sendFrom(Open(l), role, next)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// sendFrom prints each number once its message is reported sent.
func sendFrom(post *Post, name string, next int) error {
	for ; next < eachSend; next++ {
		draft := Draft{To: PersonName, Text: fmt.Sprint(name, " ", next), Key: strconv.Itoa(next)}
		if _, err := post.Send(context.Background(), ledger.Caller{Name: name}, draft); err != nil {
			return err
		}
		fmt.Println(next)
	}
	return nil
}

func readForEver(post *Post) error {
	for ctx := context.Background(); ; {
		box, err := post.Inbox(ctx, thePerson, 40)
		if err != nil {
			return err
		}
		for _, m := range box.Messages {
			fmt.Println("read", m.ID, m.Text)
			if _, err := post.Ack(ctx, thePerson, m.ID); err != nil {
				return err
			}
			fmt.Println("acknowledged", m.ID)
		}
	}
}

// deliverAll does as a hook does, with standard output for the client.
func deliverAll(post *Post) error {
	for ctx := context.Background(); ; {
		room := 3
		taken, _, err := post.Take(ctx, ledger.DefaultName("bob"), func(*Message) Choice {
			if room--; room < 0 {
				return Leave
			}
			return Push
		})
		if len(taken) == 0 || err != nil {
			return err
		}
		for _, m := range taken {
			fmt.Println(m.ID)
		}
		if err := post.Conclude(ctx, Submitted, "", taken...); err != nil {
			return err
		}
	}
}

// runUntilKilled kills a process at a random moment after some lines, and reports whether that ended it.
func (o office) runUntilKilled(role string, next int, random *rand.Rand, onLine func(string)) (killed bool) {
	cmd := exec.Command(os.Args[0], o.Ledger.Repo.Root, strconv.Itoa(next))
	cmd.Env, cmd.Stderr = append(os.Environ(), roleVariable+"="+role, "GORACE=atexit_sleep_ms=0"), os.Stderr
	stdout, err := cmd.StdoutPipe()
	if !assert.NoError(o.t, err) || !assert.NoError(o.t, cmd.Start()) {
		return false
	}
	killer := time.AfterFunc(5*time.Second, func() { _ = cmd.Process.Kill() })
	defer killer.Stop()
	for lines, left := bufio.NewScanner(stdout), random.IntN(80); lines.Scan(); left-- {
		if onLine(lines.Text()); left == 0 {
			killer.Reset(time.Duration(random.Int64N(int64(10 * time.Millisecond))))
		}
	}
	_ = cmd.Wait()
	assert.LessOrEqual(o.t, cmd.ProcessState.ExitCode(), 0, role)
	return cmd.ProcessState.ExitCode() < 0
}

func TestKilledSendersAndReadersLoseNothingAndKeepTheOrder(t *testing.T) {
	o := newOffice(t)
	var sending, reading sync.WaitGroup
	var kills atomic.Int64
	var allSent atomic.Bool
	for i := range uint64(senders) {
		sending.Go(func() {
			// A sender that was killed repeats, with its key, the one send that it heard nothing of.
			for next, random := 0, rand.New(rand.NewPCG(i, 1)); o.runUntilKilled(fmt.Sprint("sender-", i), next, random, func(string) { next++ }); {
				kills.Add(1)
			}
		})
	}

	expected, read, acknowledged, wrong := map[string]int{}, map[string]bool{}, map[string]bool{}, []string{}
	see := func(id, text string) {
		sender, number, _ := strings.Cut(text, " ")
		if acknowledged[id] || !read[id] && number != strconv.Itoa(expected[sender]) {
			wrong = append(wrong, text)
		}
		if !read[id] {
			read[id] = true
			expected[sender]++
		}
	}
	reading.Go(func() {
		onLine := func(line string) {
			if words := strings.SplitN(line, " ", 3); words[0] == "read" {
				see(words[1], words[2])
			} else {
				acknowledged[words[1]] = true
			}
		}
		for random := rand.New(rand.NewPCG(0, 2)); !allSent.Load() && o.runUntilKilled("reader", 0, random, onLine); {
			kills.Add(1)
		}
	})
	sending.Wait()
	allSent.Store(true)
	reading.Wait()

	box, err := o.Inbox(t.Context(), thePerson, 0)
	require.NoError(t, err)
	listed := map[string]bool{}
	for _, m := range box.Messages {
		listed[m.ID] = true
		see(m.ID, m.Text)
	}
	t.Logf("%d kills; %d messages were acknowledged meanwhile", kills.Load(), len(acknowledged))
	assert.Empty(t, wrong, "lost, repeated or out of order")
	assert.Equal(t, senders*eachSend, len(read))
	assert.Equal(t, len(box.Messages), len(listed))
	assert.Empty(t, box.Unreadable)
	assert.Greater(t, kills.Load(), int64(senders))
	assert.NotEmpty(t, acknowledged)
}

func TestKilledDeliverersPushNothingTwiceAndLeaveTrueStates(t *testing.T) {
	o := newOffice(t)
	bob, _ := o.session("bob")
	place := map[string]int{}
	for i := range 1000 {
		place[o.write(thePerson, "bob", "x").ID] = i
	}

	pushed, last, kills := map[string]bool{}, -1, 0
	onLine := func(id string) {
		assert.Greater(t, place[id], last, "repeated or out of order")
		pushed[id], last = true, place[id]
	}
	for random := rand.New(rand.NewPCG(0, 3)); o.runUntilKilled("deliverer", 0, random, onLine); {
		kills++
	}

	box, err := o.Inbox(t.Context(), bob, 0)
	require.NoError(t, err)
	require.Len(t, box.Messages, len(place))
	uncertain := 0
	for _, m := range box.Messages {
		if m.State == Uncertain {
			uncertain++
		} else {
			assert.Equal(t, []any{Submitted, true}, []any{m.State, pushed[m.ID]})
		}
	}
	t.Logf("%d kills left %d messages uncertain", kills, uncertain)
	assert.LessOrEqual(t, uncertain, 3*kills)
}
