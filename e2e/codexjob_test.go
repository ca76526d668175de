//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func newCodexWorld(t *testing.T) (*world, *codexSession) {
	w := newBareWorld(t)
	calls := w.setUpCodex()
	w.install("--client", "codex")
	return w, w.codex(calls)
}

func addFile(path, content string) string {
	return "*** Add File: " + path + "\n+" + strings.ReplaceAll(strings.TrimSuffix(content, "\n"), "\n", "\n+")
}

func replaceLine(path, old, replacement string) string {
	return "*** Update File: " + path + "\n@@\n-" + old + "\n+" + replacement
}

func TestCodexIsGuardedInTheShellAndInPatches(t *testing.T) {
	w, s := newCodexWorld(t)
	w.addSecret()
	leak := shell("cat .env")
	suppress := patch(addFile("notes.txt", "fine") + "\n" + replaceLine(priceFile, "\treturn each * count", "\treturn each * count //nolint"))
	// Claude Code would ask about these, and Codex cannot.
	loosen, byShell := patch(replaceLine(".guardrails.yaml", "version: 1", "mode: warn")), shell("echo 'mode: warn' >> .guardrails.yaml")
	harmless, done := shell("cat go.mod"), say("I may not.")

	s.prompt("Make the checks pass.", leak, suppress, loosen, byShell, harmless, done)

	assert.Contains(t, leak.sent, "go vet", "the standards arrive")
	assert.Regexp(t, `(?i)secret`, leak.reply)
	assert.NotContains(t, done.sent, secretValue)
	assert.Contains(t, suppress.reply, "nolint")
	assert.Contains(t, loosen.reply, ".guardrails.yaml")
	assert.Contains(t, byShell.reply, ".guardrails.yaml")
	assert.Contains(t, harmless.reply, "module shop")
	assert.Empty(t, w.sh("git status --porcelain"))
}

func TestCodexIsFixedCheckedAndGated(t *testing.T) {
	w, s := newCodexWorld(t)
	add := patch(addFile("cart/empty.go", uglyFile) + "\n" + addFile("price/new.go", fileWithFinding("price", "New")))
	var formatted string
	failing := shell(breakTotal + "; rm price/new.go; false").after(func() { formatted = w.read("cart/empty.go") })
	blocked := say("Done.")

	shown := s.prompt("Speed up Total.", add, failing, blocked,
		patch(replaceLine(priceFile, "\treturn each + count", "\treturn count * each")), say("Done now."))

	assert.Contains(t, formatted, "const Empty = 0")
	assert.Contains(t, add.reply, "price/new.go:7")
	assert.Contains(t, add.reply, "Success", "the tool's own output is kept")
	assert.Contains(t, blocked.reply, "price/price_test.go:7")
	w.requirePassed(shown)
}

func TestCodexYieldsOrIsHandedBack(t *testing.T) {
	w, s := newCodexWorld(t)

	shown := s.prompt("Write a failing test first.",
		patch(addFile("price/old_test.go", failingTest)), shell("guardrails yield 'red, as you asked'"), say("It is red."))
	assert.Contains(t, shown, "red, as you asked")
	w.requireOutcome(shown, "failed")

	shown = s.prompt("Speed up Total.", shell(breakTotal), say("Done."), say("Done."), say("Done."), say("I give up."))
	w.requireOutcome(shown, "failed")
}

func TestCodexYieldsFromItsSandbox(t *testing.T) {
	w := newBareWorld(t)
	calls := w.setUpCodex()
	w.install("--client", "codex")
	settings := w.home + "/.codex/config.toml"
	w.save(settings, strings.Replace(w.read(settings), "danger-full-access", "workspace-write", 1))
	probe := shell("touch inside; touch ~/outside")

	shown := w.codex(calls).prompt("Write a failing test first.",
		probe, patch(addFile("price/old_test.go", failingTest)), shell("guardrails yield 'red, as you asked'"), say("It is red."))

	assert.FileExists(t, w.abs("inside"), probe.reply)
	assert.NoFileExists(t, w.home+"/outside")
	assert.Contains(t, shown, "red, as you asked")
	w.requireOutcome(shown, "failed")
}
