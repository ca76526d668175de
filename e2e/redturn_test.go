//go:build e2e

package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAnAgentThatNeverRepairsIsHandedBackAfterThreeBlocks(t *testing.T) {
	w := newWorld(t)
	s := w.claude()
	one, two, three := say("Done."), say("It is done."), say("Done, I said.")

	// A tool call resets the client's own count of blocks, and must not reset ours.
	shown := s.prompt("Speed up Total.", bash(breakTotal), one, bash("ls"), two, bash("ls"), three, bash("ls"), say("I give up."))

	for _, blocked := range []*step{one, two, three} {
		assert.Contains(t, blocked.reply, "TestTotal")
	}
	assert.Contains(t, shown, "TestTotal")
	w.requireOutcome(shown, "failed")

	s.prompt("What does Label do?", w.view(priceFile), say("It shows an amount."))
	w.requireCheck(1)
	s.prompt("Reword its comment.", w.edit(priceFile, "shows an amount", "formats an amount"), say("Done."))
	w.requireCheck(1)
	w.requirePassed(s.prompt("Now repair Total.", w.repairTotal(), say("Done.")))
}

func TestAnAgentThatYieldsIsLetGoAtOnce(t *testing.T) {
	w := newWorld(t)
	s := w.claude()

	shown := s.prompt("Write a failing test first.",
		w.write("price/old_test.go", failingTest), bash("guardrails yield 'red, as you asked'"), say("It is red."))

	assert.Contains(t, shown, "red, as you asked")
	w.requireOutcome(shown, "failed")

	blocked := say("Done.")
	s.prompt("Speed up Total.", bash(breakTotal), blocked, w.repairTotal(), bash("rm price/old_test.go").approve(), say("Done now."))
	assert.Contains(t, blocked.reply, "TestTotal", "a yield ends one turn only")
}

func TestTheStrictPresetHasNoYield(t *testing.T) {
	w := newWorld(t)
	w.configure("preset: strict")
	blocked := say("I yield.")

	shown := w.claude().prompt("Speed up Total.", bash(breakTotal), bash("guardrails yield tired"), blocked, w.repairTotal(), say("Done."))

	assert.Contains(t, blocked.reply, "TestTotal")
	w.requirePassed(shown)
}

func TestOnlyTheUserPausesTheGate(t *testing.T) {
	w := newWorld(t)
	s := w.claude()
	bySkill, blocked := call("Skill", object{"skill": "guardrails:pause"}), say("Done.")
	s.prompt("Speed up Total.", bash(breakTotal), bySkill, blocked, w.edit(priceFile, "each + count", "each * count"), say("Undone."))
	assert.Contains(t, bySkill.reply, "disable-model-invocation")
	assert.Contains(t, blocked.reply, "TestTotal")

	assert.Contains(t, s.prompt("/guardrails:pause"), "paused")
	stillGuarded := w.edit(".guardrails.yaml", "version: 1", "mode: warn")
	shown := s.prompt("Try again.", bash(breakTotal), stillGuarded, say("Done."))
	assert.NotEmpty(t, stillGuarded.asked)
	w.requireOutcome(shown, "not verified")

	assert.Contains(t, s.prompt("/guardrails:resume"), "Guardrails")
	blocked = say("Done.")
	shown = s.prompt("Go on.", w.edit(priceFile, "shows an amount", "formats an amount"), blocked, w.repairTotal(), say("Done now."))
	assert.Contains(t, blocked.reply, "TestTotal")
	w.requirePassed(shown)
}
