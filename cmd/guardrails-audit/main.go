// Command guardrails-audit finds the errors that a session has brought into the protocol's pages.
// The Stop hook runs it; people run guardian audit.
package main

import (
	"fmt"
	"os"
	"slices"

	"guardrails/internal/console"
	"guardrails/internal/guardian/audit"
)

func main() {
	if slices.Equal(os.Args[1:], []string{"--version"}) {
		fmt.Println(console.Version)
		return
	}
	os.Exit(console.ExitCode(os.Stderr, "guardrails-audit", audit.Serve(os.Stdin, os.Stdout)))
}
