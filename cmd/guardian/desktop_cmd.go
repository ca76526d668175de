package main

import (
	"fmt"

	"guardrails/internal/guardian/manager"
	"guardrails/internal/project"
	"guardrails/internal/update"

	"github.com/cli/browser"
)

type desktopCmd struct {
	Port      uint16 `placeholder:"N" help:"The port on 127.0.0.1. The default is a free one."`
	NoBrowser bool   `help:"Only print the address."`
}

func (c desktopCmd) Run(a *app) error {
	host, err := project.NewHost()
	if err != nil {
		return err
	}
	updater, err := update.Open()
	if err != nil {
		return err
	}
	m, err := manager.Listen(manager.Options{Host: host, Updater: updater, Dir: a.dir, Port: int(c.Port), Manual: manualText})
	if err != nil {
		return err
	}
	fmt.Fprintln(a.stdout, m.URL())
	fmt.Fprintln(a.stderr, "Whoever has this address acts as you. Ctrl-C stops the manager.")
	if !c.NoBrowser {
		browser.Stdout = a.stderr
		go func() { // some browsers do not return until they are closed
			if err := browser.OpenURL(m.TicketURL()); err != nil {
				fmt.Fprintln(a.stderr, "No browser was opened:", err)
			}
		}()
	}
	return m.Serve(a.ctx)
}
