//go:build unix

package main

import (
	"os"
	"path/filepath"
	"testing"

	"guardrails/internal/guardian/simulate"
	"guardrails/internal/safefile"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Each fault is a line of shell in front of the real program, and only the scenarios about it may notice.
func TestTheSimulationFailsOnAFaultyProgram(t *testing.T) {
	for name, test := range map[string]struct {
		fault string
		want  map[string]string
	}{
		"what should exclude does not": {
			`case "$1 $2" in
			claim*) exec guardian claim "elsewhere-$$" ;;
			"handoff accept") guardian "$@"; test "$GUARDIAN_ACTOR" = web; exit ;;
			"messages send") exec guardian "$1" "$2" "$3" "$4" "$5" ;;
			esac`,
			map[string]string{
				"claim-race": "4 processes won", "claim-expiry": "exited with 0, not 1",
				"handoff-once": "accepted 4 times", "duplicate-send": "there are 4 messages",
			},
		},
		"commands say yes and do nothing": {
			`case "$1 $2 $CODEX_SESSION_ID" in
			"messages ack reader" | "messages retry " | "sessions stop ") exit 0 ;;
			mcp*) exec guardian --actor "stranger-$$" mcp ;;
			esac`,
			map[string]string{
				"message-states": "is submitted, not acknowledged", "uncertain-delivery": "is uncertain, not queued",
				"revocation": "exited with 0, not 1", "mcp-exchange": "does not see the other",
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			program := filepath.Join(t.TempDir(), "faulty")
			require.NoError(t, os.WriteFile(program, []byte("#!/bin/sh\n"+test.fault+"\nexec guardian \"$@\"\n"), 0o755))
			failures := map[string]string{}
			require.NoError(t, simulate.Play(t.Context(), program, safefile.Resolve(t.TempDir()), 1, func(s simulate.Sample) error {
				if s.Failure != "" {
					failures[s.Scenario] = s.Failure
				}
				return nil
			}))
			assert.Len(t, failures, len(test.want), failures)
			for scenario, why := range test.want {
				assert.Contains(t, failures[scenario], why, scenario)
			}
		})
	}
}
