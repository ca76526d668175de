package main

import (
	"errors"
	"fmt"

	"guardrails/internal/console"
	"guardrails/internal/dispatch"
	"guardrails/internal/state"
)

type yieldCmd struct {
	Reason []string `arg:"" passthrough:"" help:"Why the turn ends red, for the user."`
}

func (c yieldCmd) Run(a *app) error {
	reason := dispatch.YieldReason(c.Reason)
	if reason == "" {
		return errors.New("the reason is empty")
	}
	if !a.project.Config.Gate.Yield {
		return console.Refusal{Reason: "yield is off in this repository's config", Hint: "fix the findings; after three blocks the turn goes back to the user"}
	}
	id, store, err := a.project.Session()
	if err != nil {
		return err
	}
	// In a sandbox this fails, and the hook that follows the command records the yield from its output.
	_ = store.UpdateSession(a.ctx, id, func(session *state.Session) {
		session.Agent(session.Yielding).Yield, session.Yielding = reason, ""
	})
	fmt.Fprintln(a.stdout, dispatch.YieldAcknowledgement)
	return nil
}
