package main

import (
	"fmt"

	"guardrails/internal/console"
	"guardrails/internal/feedback"
	"guardrails/internal/guardian/team/api"
)

type reportCmd struct {
	DryRun bool `xor:"output" help:"Print the payload, and send and queue nothing."`
	JSON   bool `xor:"output" help:"Print the outcome as JSON."`
}

func (c reportCmd) Run(a *app) error {
	client, err := a.team()
	if err != nil {
		return err
	}
	if c.DryRun {
		preview, err := client.Preview(a.ctx, a.caller.Name)
		if err != nil {
			return err
		}
		if preview.Queued > 0 {
			fmt.Fprintf(a.stderr, "%s from earlier would be sent too\n", feedback.Count(preview.Queued, "queued report"))
		}
		return console.JSON(a.stdout, preview.Report)
	}
	delivery, err := client.Report(a.ctx, a.caller.Name)
	if delivery.String() == "" {
		return err
	}
	if unprinted := a.show(delivery, c.JSON); err == nil {
		err = unprinted
	}
	if err == nil && len(delivery.Rejected) > 0 {
		return console.ErrFindings
	}
	return err
}

func (a *app) show(value fmt.Stringer, asJSON bool) error {
	if asJSON {
		return console.JSON(a.stdout, value)
	}
	_, err := fmt.Fprintln(a.stdout, value)
	return err
}

type licenseCmd struct {
	Force bool `help:"Ask the server, even if it was asked within the last day."`
	JSON  bool `help:"Print the standing as JSON."`
}

func (c licenseCmd) Run(a *app) error {
	client, err := a.team()
	if err != nil {
		return err
	}
	license, err := client.License(a.ctx, c.Force)
	if err == nil {
		err = a.show(license, c.JSON)
	}
	if err == nil && license.Status != api.Active {
		return console.ErrFindings
	}
	return err
}
