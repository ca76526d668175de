package guards

import (
	"context"
	"fmt"

	"guardrails/internal/effects"
)

func tooComplex() Guard {
	return Guard{
		ID: "too-complex", Family: Damage,
		Doc: fmt.Sprintf("Asks about a command that is too big to judge: longer than %d MiB, nested more than %d levels deep, "+
			"naming more than %d files to change, or expanding without bound. Any other command that cannot be analysed passes.",
			effects.MaxCommand>>20, effects.MaxDepth, effects.MaxFiles),
		Examples: []Example{
			{"f() { f | f & }; f", Ask, "it calls itself without end"},
			{"for i in {1..5000}; do echo $i; done", Pass, "a long loop is no deep one"},
		},
		Judge: func(_ context.Context, in *Input) []Verdict {
			if in.Effects.Refused == "" {
				return nil
			}
			return []Verdict{{Action: Ask, Reason: in.Effects.Refused + ", so it was not checked", Hint: "split it into smaller commands, and write long text with the Write tool"}}
		},
	}
}
