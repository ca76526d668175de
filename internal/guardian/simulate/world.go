package simulate

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"guardrails/internal/gitrepo"
	"guardrails/internal/guardian/layout"
	"guardrails/internal/guardian/ledger"
	"guardrails/internal/guardian/messages"
	"guardrails/internal/guardian/scaffold"
	"guardrails/internal/guardian/scope"
)

const sampleLimit = 30 * time.Second

// The program's exit codes.
const (
	succeeds  = 0
	isRefused = 1
)

// world is one sample's repository. What is on trial goes through the program, and the
// libraries only set the scene and look at the outcome. The first failure is kept.
type world struct {
	ctx     context.Context
	program string
	env     []string
	ledger  *ledger.Ledger
	post    *messages.Post
	failure error
}

func (s scenario) sample(ctx context.Context, program, home string) (sample Sample, err error) {
	ctx, cancel := context.WithTimeout(ctx, sampleLimit)
	defer cancel()
	root, err := os.MkdirTemp(home, "repository-")
	if err != nil {
		return Sample{}, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(root)) }()
	repo, err := gitrepo.Init(ctx, root)
	if err == nil {
		_, err = scaffold.Init(repo.Root, layout.Default())
	}
	if err != nil {
		return Sample{}, err
	}
	l := &ledger.Ledger{Repo: repo, Layout: layout.Default(), Now: time.Now}
	w, start := &world{ctx: ctx, program: program, env: environment(home), ledger: l, post: messages.Open(l)}, time.Now()
	s.play(w)
	sample = Sample{Scenario: s.name, Took: time.Since(start)}
	if w.failure != nil {
		sample.Failure = w.failure.Error()
	}
	return sample, nil
}

// ok reports whether all has gone well so far.
func (w *world) ok(err error) bool {
	w.failure = cmp.Or(w.failure, err)
	return w.failure == nil
}

func (w *world) check(holds bool, failure string, args ...any) bool {
	if holds {
		return w.ok(nil)
	}
	return w.ok(fmt.Errorf(failure, args...))
}

func (w *world) command(who ledger.Caller, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(w.ctx, w.program, args...)
	cmd.Dir, cmd.WaitDelay = w.ledger.Repo.Root, time.Second
	cmd.Env = append(slices.Clone(w.env), ledger.ActorVariable+"="+who.Name, "CODEX_SESSION_ID="+who.Session)
	return cmd
}

type ending struct {
	status int
	stdout string
	err    error // for anything but a success or a refusal
}

func (w *world) run(who ledger.Caller, args ...string) ending {
	cmd := w.command(who, args...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if status := cmd.ProcessState.ExitCode(); status == succeeds || status == isRefused {
		return ending{status: status, stdout: strings.TrimSpace(string(out))}
	}
	return ending{status: -1, err: fmt.Errorf("guardian %s: %w", args[0], errors.Join(err, said(&stderr)))}
}

// expect runs a command that must end in a certain way, and returns its output.
func (w *world) expect(status int, who ledger.Caller, args ...string) string {
	end := w.run(who, args...)
	w.ok(end.err)
	w.check(end.status == status, "guardian %s exited with %d, not %d", strings.Join(args, " "), end.status, status)
	return end.stdout
}

// race has each rival start the same command at once, and counts those that succeed.
func (w *world) race(rivals []ledger.Caller, args ...string) (winners int) {
	var running sync.WaitGroup
	endings := make([]ending, len(rivals))
	for i, who := range rivals {
		running.Go(func() { endings[i] = w.run(who, args...) })
	}
	running.Wait()
	for _, end := range endings {
		if w.ok(end.err); end.status == succeeds {
			winners++
		}
	}
	return winners
}

// session makes an agent present, and returns it with its address.
func (w *world) session(id string) (ledger.Caller, string) {
	_, err := w.ledger.Join(w.ctx, ledger.Agent{Session: id, Client: "simulation"})
	w.ok(err)
	return ledger.Caller{Session: id}, ledger.DefaultName(id)
}

// claim makes a claim of a minute, some time ago.
func (w *world) claim(who ledger.Caller, pattern string, ago time.Duration) {
	then := *w.ledger
	then.Now = func() time.Time { return time.Now().Add(-ago) }
	_, err := then.Claim(w.ctx, who, ledger.Request{Scope: scope.Set{pattern}, Minutes: 1})
	w.ok(err)
}

// holders checks who has a claim in force.
func (w *world) holders(want ...string) {
	var names []string
	for _, c := range w.ledger.Read(w.ctx).Active() {
		names = append(names, c.Actor)
	}
	w.check(slices.Equal(names, want), "the claims are held by %q, not by %q", names, want)
}

// only checks that the repository has one message, in a certain state, and returns its id.
func (w *world) only(state messages.State) (id string) {
	all, err := w.post.History(w.ctx, person, 10)
	if w.ok(err); w.check(len(all) == 1, "there are %d messages, not 1", len(all)) {
		w.check(all[0].State == state, "the message is %s, not %s", all[0].State, state)
		return all[0].ID
	}
	return ""
}

// take starts to deliver what is due, as a hook does.
func (w *world) take(peer string) []*messages.Message {
	taken, _, err := w.post.Take(w.ctx, peer, func(*messages.Message) messages.Choice { return messages.Push })
	w.ok(err)
	return taken
}
