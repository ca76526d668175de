package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"guardrails/internal/console"
	"guardrails/internal/events"
	"guardrails/internal/feedback"
	"guardrails/internal/guardian/ledger"
	"guardrails/internal/guardian/messages"
	"guardrails/internal/guardian/page"
	"guardrails/internal/guardian/supervise"
)

type sessionsCmd struct {
	List  sessionListCmd  `cmd:"" help:"List the sessions that are present, in all worktrees."`
	Start sessionStartCmd `cmd:"" help:"Run a client on the task from standard input, and deliver messages into it until it is stopped."`
	Stop  sessionStopCmd  `cmd:"" help:"Revoke a session: free its claims, discard its inbox, and end its client if guardian started it."`
}

type sessionListCmd struct {
	All  bool `help:"Include people's terminals, which can be written to as well."`
	JSON bool `help:"Print them as JSON."`
}

func (c sessionListCmd) Run(a *app) error {
	post, err := a.post()
	if err != nil {
		return err
	}
	peers := slices.DeleteFunc(post.Peers(a.ctx), func(peer messages.Peer) bool { return peer.IsPerson() && !c.All })
	if c.JSON {
		return console.JSON(a.stdout, peers)
	}
	if len(peers) == 0 {
		fmt.Fprintln(a.stdout, "No sessions.")
		return nil
	}
	table := console.Table(a.stdout)
	fmt.Fprintln(table, "ID\tACTOR\tCLIENT\tWORKTREE\tBRANCH\tCLAIMS\tINBOX\tLAST ACTIVITY")
	for _, peer := range peers {
		var scopes []string
		for _, claim := range peer.Claims {
			scopes = append(scopes, claim.Scope...)
		}
		seen := "-"
		if !peer.Seen.IsZero() {
			seen = ledger.Clock(peer.Seen, post.Ledger.Now())
		}
		if peer.Supervised {
			peer.Client += " (supervised)"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\t%d\t%s\n", peer.ID, peer.Actor, peer.Client, page.OneLine(peer.Worktree),
			cmp.Or(peer.Branch, "-"), cmp.Or(feedback.List(scopes, 3), "-"), peer.Unread, seen)
	}
	return table.Flush()
}

type sessionStartCmd struct {
	Provider             string   `required:"" enum:"claude,codex" placeholder:"NAME" help:"The client: claude or codex."`
	Model                string   `placeholder:"NAME" help:"The model. The default is the client's own setting."`
	Effort               string   `placeholder:"LEVEL" help:"The reasoning effort. The default is the client's own setting."`
	ReadOnly             bool     `help:"Let the agent read, and change no files."`
	ApproveGuardianTools bool     `help:"Approve guardian's six MCP tools, and no others, in advance."`
	Once                 bool     `help:"End when the task's turn is over and no message waits."`
	MaxWakes             int      `default:"20" placeholder:"N" help:"How many turns other agents' messages may start before a person writes again (20)."`
	ClientArgs           []string `arg:"" optional:"" name:"client-arg" help:"More arguments for the client, after --."`
}

func (c sessionStartCmd) Run(a *app) error {
	post, err := a.post()
	if err != nil {
		return err
	}
	task, err := a.readText("task", messages.MaxTask)
	if err != nil {
		return err
	}
	return supervise.Run(a.ctx, post, supervise.Options{
		Provider: events.Client(c.Provider), Task: task, Dir: a.dir, Actor: strings.TrimSpace(a.caller.Name), Model: c.Model, Effort: c.Effort,
		ReadOnly: c.ReadOnly, ApproveTools: c.ApproveGuardianTools, Once: c.Once, MaxWakes: c.MaxWakes, ClientArgs: c.ClientArgs,
		Stdout: a.stdout, Stderr: a.stderr,
	})
}

type sessionStopCmd struct {
	ID string `arg:"" help:"The session's id or actor name."`
}

func (c sessionStopCmd) Run(a *app) error {
	post, err := a.post()
	if err != nil {
		return err
	}
	peer, discarded, err := post.Revoke(a.ctx, a.caller, c.ID)
	if err != nil {
		return err
	}
	fmt.Fprintf(a.stdout, "revoked %s, and discarded %s\n", peer.Address, feedback.Count(discarded, "message"))
	if !peer.Supervised {
		fmt.Fprintln(a.stderr, "guardian did not start its client, so if that still runs, close it yourself")
	}
	return nil
}
