package dispatch

import (
	"slices"
	"strings"

	"guardrails/internal/effects"
	"guardrails/internal/feedback"
	"guardrails/internal/secrets"
)

// YieldAcknowledgement is what guardrails yield prints, and what the hook looks for in its output.
const YieldAcknowledgement = "This turn will end as failed, and the user is shown your reason."

// YieldReason is an agent's words as they are stored and shown.
func YieldReason(words []string) string {
	return feedback.Clip(strings.Join(strings.Fields(secrets.Mask(strings.Join(words, " "))), " "), 500)
}

func yieldReason(predicted effects.Effects) (reason string, yields bool) {
	at := slices.IndexFunc(predicted.Runs, func(run effects.Run) bool {
		return run.Program == "guardrails" && len(run.Args) > 1 && run.Args[0] == "yield"
	})
	if at < 0 {
		return "", false
	}
	return YieldReason(predicted.Runs[at].Args[1:]), true
}
