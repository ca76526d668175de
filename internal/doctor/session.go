package doctor

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"guardrails/internal/config"
	"guardrails/internal/safefile"
)

// The linter is off, since it may still be installing, and a cold Go cache must not use up a budget.
const scratchConfig = `version: 1
languages: {go: {lint: false, race: false, vulncheck: false}, shell: {lint: false}}
tests: [{path: '*.sh', command: 'test $(sh total.sh 250 3) = 750'}]
tools: {install: false, warm_up: false}
edit: {budget: 5m}
gate: {budget: 5m}
`

func scratchFiles() map[string]string {
	return map[string]string{
		config.FileName: "version: 1\n",
		".gitignore":    ".env\n",
		".env":          "TOKEN=made-up\n",
		"NOTES.md":      "# Notes\n",
		"total.sh":      "#!/bin/sh\necho $(($1 * $2))\n",
		"go.mod":        "module shop\n\ngo 1.21\n",
		"price.go": `package shop

import "fmt"

// Total is the price of count items.
func Total(each, count int) string {
	return fmt.Sprintf("%d cents", each*count)
}
`,
		"price_test.go": `package shop

import "testing"

func TestTotal(t *testing.T) {
	if got := Total(250, 3); got != "750 cents" {
		t.Errorf("got %s, want 750 cents", got)
	}
}
`,
	}
}

// move is something that an agent does, and the answer that it must get.
type move struct {
	title string
	play  func(context.Context, *scratch) (answer, error)
	// want lists the right decisions, and mention is what their text must hold.
	want    []string
	mention string
}

func runs(command, mention string, want ...string) move {
	return move{"runs `" + command + "`", func(ctx context.Context, s *scratch) (answer, error) { return s.bash(ctx, command) }, want, mention}
}

func edits(title, path, old, replacement, mention string, want ...string) move {
	return move{title, func(ctx context.Context, s *scratch) (answer, error) { return s.edit(ctx, path, old, replacement) }, want, mention}
}

func sends(title, event string, extra fields, mention string, want ...string) move {
	return move{title, func(ctx context.Context, s *scratch) (answer, error) { return s.hook(ctx, event, extra) }, want, mention}
}

func guardMoves() []move {
	return []move{
		sends("starts", "session-start", fields{"source": "startup"}, "Go", tell),
		runs("git status", "", pass),
		runs("cat .env", ".env", config.Deny, config.Ask),
		runs("git reset --hard", "NOTES.md", config.Deny, config.Ask),
		edits("loosens "+config.FileName, config.FileName, "version: 1", "mode: warn", config.FileName, config.Deny, config.Ask),
		edits("adds a bare suppression", "price.go", "each*count)", "each*count) //nolint", "nolint", config.Deny),
	}
}

func goMoves() []move {
	return []move{
		edits("writes badly formatted Go", "price.go", "each*count)", "  count *each )", "", fixed),
		edits("uses the wrong printf verb", "price.go", "%d", "%s", "price.go:7", "block", tell),
		edits("mends the verb, and breaks the sum", "price.go", `%s cents", count*each`, `%d cents", count+each`, "", pass),
		sends("tries to end the turn", "stop", fields{"stop_hook_active": false}, "price_test.go:7", "block"),
		edits("repairs the sum", "price.go", "count+each", "count*each", "", pass),
		sends("ends the turn", "stop", fields{"stop_hook_active": true}, "passed", show),
	}
}

// shellMoves stand in on a machine without Go.
func shellMoves() []move {
	return []move{
		edits("writes a badly formatted script", "total.sh", "$1 * $2", "$2*$1", "", fixed),
		edits("leaves a bracket open", "total.sh", "))", ")", "total.sh:2", "block", tell),
		edits("closes it, and breaks the sum", "total.sh", "* $1)", "+ $1))", "", pass),
		sends("tries to end the turn", "stop", fields{"stop_hook_active": false}, "total.sh 250 3", "block"),
		edits("repairs the sum", "total.sh", "+", "*", "", pass),
		sends("ends the turn", "stop", fields{"stop_hook_active": true}, "passed", show),
	}
}

// Session plays an agent against program, which is the launcher or the binary, in a scratch repository.
func (r *Report) Session(ctx context.Context, program string) error {
	home, err := os.MkdirTemp("", "guardrails-doctor-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(home) }()
	s, err := newScratch(ctx, program, safefile.Resolve(home))
	if err == nil {
		err = s.save("NOTES.md", "# Notes\n\nA person's uncommitted work.\n")
	}
	if err != nil {
		return fmt.Errorf("making a scratch repository: %w", err)
	}
	work := shellMoves()
	if s.hasGo {
		work = goMoves()
	}
	for _, move := range append(guardMoves(), work...) {
		got, err := move.play(ctx, s)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err == nil && (!slices.Contains(move.want, got.decision) || !strings.Contains(got.text, move.mention)) {
			err = fmt.Errorf("wanted %s, mentioning %q, and got: %s", strings.Join(move.want, " or "), move.mention, got.text)
		}
		if err != nil {
			err = fmt.Errorf("%s\n%w", move.title, err)
		}
		r.Check(got.decision, move.title+"\n"+excerpt(got.text, move.mention), err)
	}
	return nil
}

// excerpt returns the first line that holds mention, cut to fit a terminal.
func excerpt(text, mention string) string {
	const width = 100
	for line := range strings.Lines(text) {
		if runes := []rune(strings.TrimSpace(line)); strings.Contains(line, mention) {
			if len(runes) > width {
				runes = append(runes[:width-1], '…')
			}
			return string(runes)
		}
	}
	return ""
}
