// Package dispatch handles one hook event: it loads what the event needs, runs guards or checks, and decides.
package dispatch

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"time"

	"guardrails/internal/changes"
	"guardrails/internal/config"
	"guardrails/internal/console"
	"guardrails/internal/events"
	"guardrails/internal/guardian/ledger"
	"guardrails/internal/project"
	"guardrails/internal/safefile"
	"guardrails/internal/secrets"
	"guardrails/internal/state"
)

// Deadlines lie below the timeouts in hooks.json, since the client lets a timed-out Stop hook pass.
const (
	quickDeadline = 25 * time.Second
	checkDeadline = config.MaxBudget + time.Minute
)

type handler struct {
	handle func(*hook, context.Context) (events.Decision, error)
	// runsTools marks the events that may take long, and must end their tools when interrupted.
	runsTools bool
}

func handlerFor(name events.Name) handler {
	switch name {
	case events.PreToolUse, events.PreSkillShellCommand:
		return handler{handle: (*hook).beforeCall}
	case events.PostToolUse, events.PostToolUseFailure:
		return handler{(*hook).afterCall, true}
	case events.Stop, events.SubagentStop:
		return handler{(*hook).stop, true}
	case events.PostToolBatch:
		return handler{handle: (*hook).afterBatch}
	case events.SessionStart:
		return handler{handle: (*hook).sessionStart}
	case events.SubagentStart:
		return handler{handle: (*hook).subagentStart}
	case events.UserPromptSubmit:
		return handler{handle: (*hook).prompt}
	case events.Interrupt:
		return handler{handle: (*hook).interrupt}
	case events.ConfigChange:
		return handler{handle: (*hook).configChange}
	case events.SessionEnd:
		return handler{handle: (*hook).sessionEnd}
	default:
		return handler{}
	}
}

// Serve answers one event and returns the exit code. An event that we don't know is ignored.
func Serve(name events.Name, client events.Client, stdin io.Reader, stdout, stderr io.Writer) int {
	handler := handlerFor(name)
	if handler.handle == nil {
		return 0
	}
	event, err := events.Read(name, stdin)
	if err == nil {
		var decision events.Decision
		var mail *delivery
		decision, mail, err = decide(handler, event, client)
		if err != nil && (name == events.Stop || name == events.SubagentStop) {
			decision, err = stopDespite(err, event), nil
		}
		if err == nil {
			err = decision.Write(stdout, name)
			mail.conclude(err)
		}
	}
	if err == nil {
		return 0
	}
	fmt.Fprintln(stderr, "guardrails:", oneLine(err))
	if name.FailsClosed() {
		return 2
	}
	return 1
}

func decide(handler handler, event events.Event, client events.Client) (decision events.Decision, mail *delivery, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	host, err := project.NewHost()
	if err != nil {
		return decision, nil, err
	}
	if event.Dir, err = filepath.Abs(event.Dir); err != nil {
		return decision, nil, err
	}
	event.Dir = safefile.Resolve(event.Dir)
	event.Call.Dir = event.Dir

	ctx, deadline := context.Background(), quickDeadline
	if handler.runsTools {
		var release context.CancelFunc
		ctx, release = console.Interruptible(ctx)
		defer release()
		deadline = checkDeadline
	}
	ctx, cancel := context.WithTimeout(ctx, deadline)
	defer cancel()

	h := &hook{
		Host: host, event: event, client: client, held: host.Store.Held(event.Session),
		agent: changes.Agent{Session: event.Session, Sub: event.Agent}, projects: map[string]*project.Project{},
		visitor: newVisitor(event, client),
	}
	decision, err = handler.handle(h, ctx)
	if decision.ForUser = append(decision.ForUser, h.notices...); len(decision.ForUser) > 0 {
		decision.ForUser[0] = "Guardrails: " + decision.ForUser[0]
	}
	if err == nil {
		mail = h.addMessages(ctx, &decision)
	}
	return decision, mail, err
}

// stopDespite fails closed without a loop: an error of ours blocks a stop once.
func stopDespite(err error, event events.Event) events.Decision {
	if event.Retrying {
		return events.Decision{ForUser: []string{"Guardrails: not verified: " + oneLine(err)}}
	}
	return events.Decision{
		Action: events.Block,
		Reason: "Guardrails could not check this turn: " + oneLine(err) + "\nhint: run the build and the tests yourself, and tell the user",
	}
}

func oneLine(err error) string {
	return strings.ReplaceAll(secrets.Mask(err.Error()), "\n", "; ")
}

// hook is one event being handled.
type hook struct {
	project.Host
	event       events.Event
	client      events.Client
	agent       changes.Agent
	visitor     *ledger.Visitor
	held        map[string]state.Held
	lastSession *state.Session // see session
	projects    map[string]*project.Project
	notices     []string // for the user, in this answer
	turnIsGreen bool     // the stop passed, or had nothing to judge
}

// session is the state as last read or written. Changes go through update.
func (h *hook) session() *state.Session {
	if h.lastSession == nil {
		h.lastSession = h.Store.Session(h.event.Session)
	}
	return h.lastSession
}

// project opens the project that holds a folder.
func (h *hook) project(dir string) *project.Project {
	if h.projects[dir] == nil {
		root, _ := h.Locate(dir)
		if h.projects[root] == nil {
			h.projects[root] = h.Project(root, h.held)
		}
		h.projects[dir] = h.projects[root]
	}
	return h.projects[dir]
}

// update changes the session under its lock, and takes its waiting notices into this answer.
func (h *hook) update(ctx context.Context, change func(*state.Session)) error {
	return h.Store.UpdateSession(ctx, h.event.Session, func(session *state.Session) {
		change(session)
		if h.showsNotices() {
			h.notices, session.Notices = append(h.notices, session.Notices...), nil
		}
		h.lastSession = session
	})
}

// showsNotices reports whether the client shows the user a message from this event.
func (h *hook) showsNotices() bool {
	switch h.event.Name {
	case events.Interrupt, events.SessionEnd, events.SubagentStart, events.PostToolBatch, events.ConfigChange:
		return false
	default:
		return h.event.Agent == ""
	}
}
