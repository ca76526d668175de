//go:build e2e

package e2e

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheManifestsPassStrictValidation(t *testing.T) {
	w := newBareWorld(t)
	for _, manifest := range []string{"marketplace.json", "plugin.json"} {
		assert.Contains(t, w.must(suite.claude, "plugin", "validate", "--strict", filepath.Join(suite.checkout, ".claude-plugin", manifest)), "Validation passed")
	}
}

func TestWithoutGoCallsAskAndTheTurnIsNotVerified(t *testing.T) {
	w := newBareWorld(t)
	w.installPlugin()
	w.dropFromPath("go")
	refused, allowed := bash("touch refused"), bash("touch allowed").approve()

	shown := w.claude().prompt("Make two files.", refused, allowed, say("Done."))

	assert.Contains(t, refused.asked, "Install Go")
	assert.Equal(t, "?? allowed", w.sh("git status --porcelain"))
	assert.Contains(t, shown, "not verified")
}

func TestStandardsReachTheModelAtStartAfterCompactionAndInSubagents(t *testing.T) {
	const standards = `(?s)Guardrails.*go vet`
	w := newWorld(t)
	s := w.claude()
	helper := say("Nothing to do.")
	first, later := delegate(helper), say("Yes.")

	s.prompt("Get some help.", first, say("Done."))
	s.prompt("/compact", say("<summary>Little happened.</summary>"))
	s.prompt("Still there?", later)

	assert.Regexp(t, standards, first.sent)
	assert.Regexp(t, standards, helper.sent)
	assert.NotContains(t, later.sent, "Get some help.", "the start of the conversation is gone")
	assert.Regexp(t, standards, later.sent)
}
