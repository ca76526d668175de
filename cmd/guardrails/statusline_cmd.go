package main

import (
	"fmt"
	"os"

	"guardrails/internal/console"
	"guardrails/internal/events"
)

type statuslineCmd struct{}

// Run prints nothing where there is no gate, since the line is on screen in every folder.
func (statuslineCmd) Run(a *app) error {
	p, session := a.project, ""
	if !console.IsTerminal(os.Stdin) {
		// The client describes its session as it does to a hook. Without that, this folder will do.
		if event, err := events.Read(events.SessionStart, os.Stdin); err == nil {
			p, session = p.Project(event.Dir, nil), event.Session
		}
	}
	if p.Repo == nil {
		return nil
	}
	_, err := fmt.Fprintln(a.stdout, p.StatusLine(session))
	return err
}
