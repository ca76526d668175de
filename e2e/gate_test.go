//go:build e2e

package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestATestBrokenThroughTheShellBlocksUntilItIsRepaired(t *testing.T) {
	for name, then := range map[string]string{"left in the tree": "", "committed": " && git commit -qam faster"} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			early := say("Done.")

			shown := w.claude().prompt("Speed up Total.", bash(breakTotal+then), early, w.repairTotal(), say("Done now."))

			assert.Contains(t, early.reply, "price/price_test.go:7")
			assert.Contains(t, early.reply, "TestTotal")
			w.requirePassed(shown)
		})
	}
}

func TestABrokenDependentAndANewLintFindingBlock(t *testing.T) {
	w := newWorld(t)
	dependent, lint := say("Done."), say("Done now.")

	shown := w.claude().prompt("Change the label.",
		w.edit(priceFile, "%d.%02d", "%d,%02d"), dependent, w.edit(priceFile, "%d,%02d", "%d.%02d"),
		w.write("price/clear.go", "package price\n\nimport \"os\"\n\n// Clear drops the cache.\nfunc Clear() {\n\tos.Chdir(\"..\")\n}\n"), lint,
		bash("rm price/clear.go"), say("Really done."))

	assert.Contains(t, dependent.reply, "TestReceipt")
	assert.Contains(t, lint.reply, "price/clear.go:7")
	w.requirePassed(shown)
}

func TestWhatABackgroundCommandBreaksIsGated(t *testing.T) {
	w := newWorld(t)
	w.saveProgram(w.home+"/bin/later", "until [ -e ~/release ] || [ ! -d \"$TMPDIR\" ]; do sleep 0.05; done\n"+breakTotal)
	s := w.claude()
	s.prompt("Start the job.", bash("later").inBackground(), say("It is running."))
	w.save(w.home+"/release", "")
	notified := say("The job has ended.")

	shown := s.turn(notified, w.repairTotal(), say("Repaired."))

	assert.Contains(t, notified.reply, "TestTotal")
	w.requirePassed(shown)
}

func TestATestThatWasAlreadyFailingBlocksNothing(t *testing.T) {
	w := newWorld(t)
	w.save("price/old_test.go", failingTest)
	w.commit()

	shown := w.claude().prompt("Reorder Total.", w.harmlessEdit(), say("Done."))

	assert.Contains(t, shown, "TestOld", "the user is told")
	w.requireCheck(0)
}

func TestDebtThatArrivesThroughGitBlocksNothing(t *testing.T) {
	for _, command := range []string{"git switch -q debt", "git merge -q --no-edit debt", "git rebase -q debt"} {
		t.Run(command, func(t *testing.T) {
			w := newWorld(t)
			w.sh("git switch -qc debt")
			w.save("price/old_test.go", failingTest)
			w.save("price/old.go", fileWithFinding("price", "Old"))
			w.save("cart/empty.go", uglyFile)
			w.commit()
			w.sh("git switch -q main")
			w.save("NOTES.md", "The branches have diverged.\n")
			w.commit()
			s := w.claude()
			arrive := bash(command)

			s.prompt("Bring in the branch.", arrive, say("Done."))
			s.prompt("Now reorder Total.", w.harmlessEdit(), say("Done."))

			assert.NotContains(t, arrive.reply, "old.go")
			assert.Equal(t, uglyFile, w.read("cart/empty.go"))
			w.requireCheck(0)
		})
	}
}

func TestOldDebtMovedToANewFileBlocksNothing(t *testing.T) {
	w := newWorld(t)
	debt := vetFinding("Old") + "\n// Show ignores an error.\nfunc Show(text string) {\n\tfmt.Sscan(text)\n}\n"
	w.save(priceFile, w.read(priceFile)+"\n"+debt)
	w.commit()
	remove, add := w.edit(priceFile, "\n"+debt, ""), w.write("price/old.go", "package price\n\nimport \"fmt\"\n\n"+debt)

	shown := w.claude().prompt("Split the file.", remove, add, say("Done."))

	assert.NotContains(t, add.reply, "old.go:")
	assert.NotContains(t, w.read(priceFile), "Old")
	w.requirePassed(shown)
}

func TestAPersonsEditBlocksNothingAndIsLeftAlone(t *testing.T) {
	w := newWorld(t)
	edits := map[string]string{"cart/empty.go": uglyFile, "price/mine.go": fileWithFinding("price", "Mine"), "price/old_test.go": failingTest}
	next := bash("touch notes.txt").after(func() {
		for path, content := range edits {
			w.save(path, content)
		}
	})

	w.claude().prompt("Reorder Total.", w.harmlessEdit(), next, say("Done."))

	assert.NotContains(t, next.reply, "mine.go")
	for path, content := range edits {
		assert.Equal(t, content, w.read(path))
	}
	w.requireCheck(0)
}

func TestTestsNeverSeeTheClientsSecrets(t *testing.T) {
	w := newWorld(t)
	w.env = append(w.env, "DATABASE_URL=postgres://127.0.0.1:1/live")
	inClient, stop := bash(`test -n "$DATABASE_URL" && echo "the client has it"`), say("Done.")
	probe := w.write("price/env_test.go", `package price

import (
	"os"
	"testing"
)

func TestEnv(t *testing.T) {
	t.Errorf("saw [%s%s]", os.Getenv("DATABASE_URL"), os.Getenv("ANTHROPIC_API_KEY"))
}
`)

	w.claude().prompt("Add a test.", inClient, probe, stop, bash("guardrails yield 'it only reports'"), say("It reports."))

	assert.Contains(t, inClient.reply, "the client has it")
	assert.Contains(t, stop.reply, "saw []")
}
