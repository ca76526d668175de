package guards

import (
	"context"
	"slices"
	"strings"

	"guardrails/internal/argv"
)

// judgeRefUpdates judges each order that git update-ref reads as the command that does the same.
func judgeRefUpdates(ctx context.Context, in *Input, g gitRun) []Verdict {
	input := g.run.Stdin()
	if input == "" || g.Has("-z") || strings.ContainsAny(input, "$`") {
		if g.repo(in) == nil || slices.ContainsFunc(g.earlier, listsNoBranch) {
			return nil
		}
		return []Verdict{{Action: Ask, Reason: "git update-ref --stdin: which branches it deletes or moves is known only when the command runs", Hint: "name the branches"}}
	}
	for line := range strings.Lines(input) {
		words := strings.Fields(line)
		if len(words) < 2 || !argv.Listed("delete update", words[0]) {
			continue
		}
		if words[0] == "delete" {
			words = []string{"-d", words[1]}
		} else {
			words = words[1:]
		}
		g.Args = argv.Parse(words, argv.Spec{})
		judge := judgeBranchMove
		if g.Operand(0) == "refs/stash" {
			judge = judgeStash
		}
		if verdicts := judge(ctx, in, g); len(verdicts) > 0 {
			return verdicts
		}
	}
	return nil
}

// listsNoBranch recognises the usual source of a clean-up, such as that of refs/original.
func listsNoBranch(g gitRun) bool {
	return g.Sub == "for-each-ref" && slices.ContainsFunc(g.Operands, func(pattern string) bool {
		kind, _, _ := strings.Cut(strings.TrimPrefix(pattern, "refs/"), "/")
		return strings.HasPrefix(pattern, "refs/") && kind != "" && !argv.Listed("heads stash * **", kind)
	})
}
