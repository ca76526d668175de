package main

import (
	"fmt"

	"guardrails/internal/console"
	"guardrails/internal/dispatch"
	"guardrails/internal/project"
	"guardrails/internal/state"
)

type (
	pauseCmd  struct{}
	resumeCmd struct{}
)

func (pauseCmd) Run(a *app) error { return setPaused(a, true) }

func (resumeCmd) Run(a *app) error { return setPaused(a, false) }

func setPaused(a *app, paused bool) error {
	// A script could reach this command without any guard seeing it.
	if paused && project.ShellSession() != "" {
		return console.Refusal{Reason: "only the user can pause the gate", Hint: "type /guardrails:pause, or run this in a terminal of your own"}
	}
	id, store, err := a.project.Session()
	if err == nil {
		err = store.UpdateSession(a.ctx, id, func(session *state.Session) { session.Paused = paused })
	}
	if err == nil {
		fmt.Fprintln(a.stdout, dispatch.PauseConfirmation(paused))
	}
	return err
}
