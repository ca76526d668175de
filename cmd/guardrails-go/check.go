//go:build !lean

package main

import (
	"os"

	"guardrails/internal/goanalysis"
)

func (checkCmd) Run() error {
	return goanalysis.Serve(os.Stdin, os.Stdout)
}
