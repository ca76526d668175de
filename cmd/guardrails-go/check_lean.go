//go:build lean

package main

import (
	"encoding/json"
	"os"

	"guardrails/internal/modules/golang/protocol"
)

// Run declines in the launcher's first build, which leaves out the analysers so that no hook waits for them to compile.
func (checkCmd) Run() error {
	return json.NewEncoder(os.Stdout).Encode(protocol.CheckResponse{Declined: "the analysers are not built yet", Unbuilt: true})
}
