package main

import (
	"os"

	"guardrails/internal/harden/mutate"
)

type mutateCmd struct{}

func (mutateCmd) Run() error {
	return mutate.Serve(os.Stdin, os.Stdout)
}
