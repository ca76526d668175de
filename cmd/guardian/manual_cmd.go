package main

import (
	"fmt"

	"guardrails/internal/guardian/manual"
)

type manualCmd struct {
	Lang string `enum:"en,pt" default:"en" placeholder:"LANG" help:"The language: en (the default) or pt."`
}

func (c manualCmd) Run(a *app) error {
	text, err := manualText(c.Lang)
	fmt.Fprint(a.stdout, text)
	return err
}

func manualText(language string) (string, error) {
	everyCommand, err := newParser(&cli{})
	if err != nil {
		return "", err
	}
	return manual.Text(everyCommand.Model, language)
}
