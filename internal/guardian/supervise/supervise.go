// Package supervise runs a coding client in the foreground, as a peer, and delivers messages into it.
package supervise

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"time"

	"guardrails/internal/events"
	"guardrails/internal/guardian/ledger"
	"guardrails/internal/guardian/mcp"
	"guardrails/internal/guardian/messages"
	"guardrails/internal/liveness"
)

// Options say what to run.
type Options struct {
	Provider      events.Client
	Task          string
	Dir           string
	Actor         string
	Model, Effort string
	ReadOnly      bool
	ApproveTools  bool
	ClientArgs    []string
	// Once ends the session when it is idle and no message waits.
	Once bool
	// MaxWakes is how many turns other agents may start in a row, so that two sessions cannot keep each other going.
	MaxWakes int
	// Stdout gets the session's id and then the agent's words, and Stderr what happens.
	Stdout, Stderr io.Writer

	idlePatience time.Duration // for tests
}

// driver speaks one client's protocol. It reports what it reads by calling the supervisor.
type driver interface {
	args() []string
	begin() error
	read(line []byte) error
	// push hands over text that is not the user's. The driver reports its fate under ref.
	push(ref, text string)
}

const (
	// Looking for mail is one stat, and the ledger is read every few of those.
	mailEvery   = 100 * time.Millisecond
	ledgerEvery = 5 * mailEvery
	// startPatience is how long a client may take to name its session.
	startPatience = 2 * time.Minute
	// idlePatience is how long a client with nothing to do may take to show a push to the model.
	idlePatience = 30 * time.Second
)

var errDone = errors.New("done")

type supervisor struct {
	Options
	ctx     context.Context
	post    *messages.Post
	process *process
	driver  driver
	server  mcp.Command

	self  liveness.Process
	agent ledger.Agent
	peer  string // empty until the client has named its session
	busy  bool
	turns int
	mail
}

// Run returns when the session is revoked, the context is done, or the client ends, which alone is an error.
func Run(ctx context.Context, post *messages.Post, options Options) (err error) {
	if options.Task, err = messages.CleanText("task", options.Task, messages.MaxTask); err != nil {
		return err
	}
	// The server finds the repository from the client's folder, as the plugin's does, so a client that has both keeps one.
	config, err := mcp.ClientConfig("")
	if err != nil {
		return err
	}
	// What is recorded on the way out must not be cut short by the signal that led there.
	s := &supervisor{Options: options, ctx: context.WithoutCancel(ctx), post: post, server: config.Servers[mcp.ServerName], busy: true}
	s.self, s.idlePatience = liveness.Parse(strconv.Itoa(os.Getpid())), cmp.Or(options.idlePatience, idlePatience)
	if s.driver = newClaude(s); options.Provider == events.Codex {
		s.driver = &codex{supervisor: s}
	}
	if s.process, err = start(options, s.driver.args()); err != nil {
		return err
	}
	if err = s.driver.begin(); err == nil {
		err = s.watch(ctx)
	}
	if errors.Is(err, errDone) {
		err = nil
	}
	s.process.stop()
	return errors.Join(err, s.end())
}

func (s *supervisor) watch(ctx context.Context) (err error) {
	mailTicks, ledgerTicks, tooLate := time.Tick(mailEvery), time.Tick(ledgerEvery), time.After(startPatience)
	for err == nil {
		select {
		case <-ctx.Done():
			return nil
		case line, open := <-s.process.lines:
			if !open {
				return s.died(ctx)
			}
			err = s.driver.read(line)
		case <-mailTicks:
			if err = s.checkUnseen(); err == nil {
				err = s.deliver()
			}
		case <-ledgerTicks:
			err = s.checkLedger()
		case <-tooLate:
			if s.peer == "" {
				err = fmt.Errorf("%s: started no session within %v", s.Provider, startPatience)
			}
		}
	}
	return err
}

func (s *supervisor) died(ctx context.Context) error {
	select {
	case <-ctx.Done(): // Ctrl-C reaches the client too, and may reach it first
		return nil
	case <-time.After(mailEvery):
		return fmt.Errorf("%s: the client ended by itself (%s)", s.Provider, s.process.lastWords())
	}
}

// named is called once the client's id for the session is known.
func (s *supervisor) named(session string, process liveness.Process) error {
	s.agent = ledger.Agent{Session: session, Client: string(s.Provider), Name: s.Actor, Process: process}
	known, err := s.register()
	if err != nil {
		return err
	}
	s.peer = known.Key
	fmt.Fprintln(s.Stdout, s.peer)
	s.notice("supervising %s as %q; to end it, press Ctrl-C or run: guardian sessions stop %s", s.Provider, known.Name, s.peer)
	return nil
}

func (s *supervisor) register() (*ledger.Session, error) {
	return s.post.Ledger.Supervise(s.ctx, s.agent, s.self)
}

func (s *supervisor) checkLedger() (err error) {
	if s.peer == "" {
		return nil
	}
	switch session := s.post.Ledger.Glance(s.ctx).SessionByKey(s.peer); {
	case session != nil && session.Revoked:
		s.notice("%s was revoked, so its client is being ended", s.peer)
		return errDone
	case session == nil || session.Supervisor.ID == 0: // the ledger was lost
		_, err = s.register()
	case s.busy:
		_, _ = s.post.Ledger.Join(s.ctx, s.agent) // for its last activity only
	}
	return errors.Join(err, s.checkForPerson())
}

func (s *supervisor) said(words string) {
	if words != "" {
		fmt.Fprintln(s.Stdout, messages.Printable(words))
	}
}

func (s *supervisor) notice(format string, args ...any) {
	fmt.Fprintln(s.Stderr, "guardian:", messages.Printable(fmt.Sprintf(format, args...)))
}

func (s *supervisor) declined(what string) {
	s.notice("declined %s: it needs an approval, and nobody can be asked here", what)
}

// turnEnded takes the cause of a failure, if any. A client that fails at its task, as when it is not signed in, is of no use.
func (s *supervisor) turnEnded(failure string) error {
	s.busy = false
	switch s.turns++; {
	case failure != "" && (s.turns == 1 || s.Once):
		return fmt.Errorf("%s: the turn failed: %s", s.Provider, messages.Printable(failure))
	case failure != "":
		s.notice("the turn failed: %s", failure)
	case !s.Once:
		s.notice("idle, and waiting for messages")
	}
	return nil
}

// end leaves the inbox as it is, since the client can resume the session.
func (s *supervisor) end() error {
	if s.peer == "" {
		return nil
	}
	return errors.Join(s.dropAll("its recipient's client ended before the model was shown it"), s.post.Ledger.Leave(s.ctx, s.agent, false))
}
