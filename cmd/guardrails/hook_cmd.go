package main

import (
	"os"
	"slices"
	"strings"

	"guardrails/internal/console"
	"guardrails/internal/dispatch"
	"guardrails/internal/events"
)

type hookCmd struct {
	Event  events.Name   `arg:"" help:"The client's event name in kebab case, such as pre-tool-use."`
	Client events.Client `enum:"claude,codex" default:"claude" help:"The client that sends the event: ${enum}."`
}

// plainHook recognises the command lines that the clients' hook files hold.
func plainHook(args []string) (hookCmd, bool) {
	if len(args) < 2 || args[0] != "hook" || strings.HasPrefix(args[1], "-") {
		return hookCmd{}, false
	}
	if slices.Equal(args[2:], []string{"--client", string(events.Codex)}) {
		return hookCmd{events.Name(args[1]), events.Codex}, true
	}
	return hookCmd{events.Name(args[1]), events.Claude}, len(args) == 2
}

func (c hookCmd) serve() int {
	return dispatch.Serve(c.Event, c.Client, os.Stdin, os.Stdout, os.Stderr)
}

func (c hookCmd) Run() error {
	return console.Status(c.serve())
}
