// Command guardrails-audit finds the errors that a session has brought into the protocol's pages.
// The Stop hook runs it; people run guardian audit.
package main

import (
	"os"

	"guardrails/internal/console"
	"guardrails/internal/guardian/audit"
)

func main() {
	os.Exit(console.ExitCode(os.Stderr, "guardrails-audit", audit.Serve(os.Stdin, os.Stdout)))
}
