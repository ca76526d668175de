//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestASubagentAnswersForItsOwnFilesOnly(t *testing.T) {
	w := newWorld(t)
	blocked, finished := say("Done."), say("Done now.")
	helper := delegate(w.write("price/helper.go", fileWithFinding("price", "Helper")), blocked, w.edit("price/helper.go", "%d", "%s"), finished)

	shown := w.claude().prompt("Share the work.",
		w.write("price/parent.go", fileWithFinding("price", "Parent")), helper, w.edit("price/parent.go", "%d", "%s"), say("Done."))

	assert.Contains(t, blocked.reply, "price/helper.go:7")
	assert.NotContains(t, finished.sent, "parent.go:")
	assert.NotEmpty(t, finished.sent)
	w.requirePassed(shown)
}

func TestASubagentsTestsRunAtTheParentsStop(t *testing.T) {
	w := newWorld(t)
	blocked := say("Done.")

	shown := w.claude().prompt("Get help.", delegate(bash(breakTotal), say("Done.")), blocked, w.repairTotal(), say("Done now."))

	assert.Contains(t, blocked.reply, "TestTotal")
	w.requirePassed(shown)
}

func TestASessionInAWorktreeAnswersForItsOwnFilesOnly(t *testing.T) {
	w := newWorld(t)
	const side = ".claude/worktrees/side/"
	inMain := w.claude()
	inMain.prompt("Speed up Total.", bash(breakTotal), bash("guardrails yield 'half done'"), say("Half done."))
	blocked := say("Done.")
	inWorktree := w.claude()

	inWorktree.prompt("Change the receipt in a worktree.",
		call("EnterWorktree", object{"name": "side"}), w.edit(side+"cart/cart.go", `"total "`, `"sum "`), blocked,
		bash("guardrails yield 'half done'"), say("Half done."))

	assert.Contains(t, blocked.reply, "cart/cart_test.go:7")
	assert.NotContains(t, blocked.reply, "TestTotal")
	w.requirePassed(inMain.prompt("Finish.", w.repairTotal(), say("Done.")))
}

func TestTwoSessionsInOneTreeAnswerForTheirOwnFilesOnly(t *testing.T) {
	w := newWorld(t)
	other := func() {
		w.claude().prompt("Draft something.", w.write("price/draft.go", fileWithFinding("price", "Draft")),
			w.write("price/old_test.go", failingTest), bash("guardrails yield 'a draft'"), say("Drafted."))
	}
	later := w.edit(priceFile, "shows an amount", "formats an amount").after(other)

	w.claude().prompt("Reorder Total.", w.harmlessEdit(), later, say("Done."))

	assert.NotContains(t, later.reply, "draft.go:")
}

func TestABackgroundSubagentsUnfinishedWorkDoesNotBlockTheParent(t *testing.T) {
	w := newWorld(t)
	w.saveProgram(w.home+"/bin/await", `until [ -e ~/"$1" ] || [ ! -d "$TMPDIR" ]; do sleep 0.05; done`)
	helper := delegate(bash(breakTotal), bash("touch ~/broken && await release").approve(), w.repairTotal(), say("Done.")).inBackground()
	s := w.claude()

	// The parent's turn ends while the test is red, and the script allows it no block.
	s.prompt("Get help.", helper, bash("await broken"), say("A helper is at work."))
	w.save(w.home+"/release", "")

	w.requirePassed(s.turn(say("The helper is done.")))
}

func TestSixtyFourHooksRacingOnOneSessionLoseNoUpdate(t *testing.T) {
	w := newWorld(t)
	w.configure("gate: {budget: 5m}\nlanguages: {go: {lint: false}}")
	hook := func(command, name string, event object) string {
		event["session_id"], event["cwd"], event["hook_event_name"] = "race", w.repo, name
		cmd := exec.Command(w.plugin+"/bin/guardrails", "hook", command)
		cmd.Env, cmd.Stdin = w.env, strings.NewReader(encode(event))
		out, err := cmd.CombinedOutput()
		assert.NoError(t, err, "%s", out)
		return string(out)
	}
	var hooks sync.WaitGroup
	for i := range 64 {
		hooks.Go(func() {
			// Go files would each start a compiler, and the race is in the record of what changed.
			path := w.abs(fmt.Sprintf("notes-%d.txt", i))
			event := object{"tool_name": "Write", "tool_use_id": path, "tool_input": object{"file_path": path, "content": "note\n"}}
			assert.Empty(t, hook("pre-tool-use", "PreToolUse", event))
			assert.NoError(t, os.WriteFile(path, []byte("note\n"), 0o644))
			assert.Empty(t, hook("post-tool-use", "PostToolUse", event))
		})
	}
	hooks.Wait()

	assert.Contains(t, hook("stop", "Stop", object{}), "64 changed files")
}
