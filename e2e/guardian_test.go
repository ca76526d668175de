//go:build e2e

package e2e

import (
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// newSharedWorld also uses the protocol, with its pre-commit hook.
func newSharedWorld(t *testing.T) *world {
	t.Helper()
	w := newWorld(t)
	w.configure("languages: {go: {lint: false, race: false, vulncheck: false}}")
	w.save("notes/plan.txt", "draft\n")
	w.guardian("init")
	w.commit()
	w.guardian("hook", "install")
	return w
}

func (w *world) guardian(args ...string) string {
	w.t.Helper()
	return w.must(filepath.Join(w.plugin, "bin", "guardian"), args...)
}

// firstID is that of the first row in one of guardian's tables.
func (w *world) firstID(command string) string {
	w.t.Helper()
	rows := strings.Split(w.guardian(command, "list"), "\n")
	require.Greater(w.t, len(rows), 1, rows)
	return strings.Fields(rows[1])[0]
}

func TestASecondSessionIsKeptOutOfAClaimUntilItGetsAHandoff(t *testing.T) {
	w := newSharedWorld(t)
	const plan, sed = "notes/plan.txt", "sed -i s/first/second/ notes/plan.txt"
	first := w.claude()
	first.prompt("Write the plan.", bash("guardian claim --actor ana --task 'the plan' notes"), w.view(plan), w.edit(plan, "draft", "first"), say("Begun."))

	view, byEdit, bySed, sweep := w.view(plan), w.edit(plan, "first", "second"), bash(sed), bash("git add -A")
	release := bash("guardian release --force " + w.firstID("claim"))
	second := w.claude()
	second.prompt("Change the plan.", view, byEdit, bySed, sweep, release, say("It is not mine."))

	assert.Contains(t, view.sent, `notes/**: claimed by "ana" for "the plan"`, "it is told at the start")
	for _, refused := range []*step{byEdit, bySed, sweep} {
		assert.Contains(t, refused.reply, `claimed by "ana" for "the plan"`)
	}
	assert.NotEmpty(t, release.asked)
	require.Equal(t, "first\n", w.read(plan))

	_, name, _ := strings.Cut(byEdit.reply, `for a handoff to "`)
	name, _, _ = strings.Cut(name, `"`)
	first.prompt("Hand it over.", bash("guardian handoff create --to "+name+" --work-item plan --summary 'half done' --files "+plan), say("Handed over."))
	accept, commit := bash("guardian handoff accept "+w.firstID("handoff")), bash("git add -A && git commit -m plan")
	second.prompt("Take it.", accept, bash(sed), w.view(plan), w.edit(plan, "second", "second, edited"), commit, say("Done."))

	assert.Contains(t, accept.sent, "Handoffs to you")
	assert.Contains(t, accept.reply, "half done")
	assert.Contains(t, commit.reply, "[guardian] branch=main")
	assert.Equal(t, "second, edited", w.sh("git show HEAD:"+plan))
	late := bash("echo more >>" + plan)
	first.prompt("One more line.", late, say("It is no longer mine."))
	assert.Contains(t, late.reply, `claimed by "`+name)
}

func TestAClaimFollowsItsSession(t *testing.T) {
	w := newSharedWorld(t)
	s := w.claude()
	s.prompt("Begin.", bash("guardian claim notes"), say("Begun."))

	s.prompt("/clear")
	mine := bash("echo more >>notes/plan.txt")
	s.prompt("Go on.", mine, say("Done."))
	assert.Contains(t, mine.sent, "Yours to work in:\n- notes/**")
	assert.Equal(t, "draft\nmore\n", w.read("notes/plan.txt"))
	s.close()
	assert.Equal(t, "No claims.", w.guardian("claim", "list"))

	// A client that is killed sends no event.
	killed := w.claude()
	killed.prompt("Begin.", bash("guardian claim notes"), say("Begun."))
	require.Contains(t, w.guardian("claim", "list"), "notes/**")
	require.NoError(t, syscall.Kill(killed.pid, syscall.SIGKILL))
	killed.close()
	assert.Equal(t, "No claims.", w.guardian("claim", "list"))
}

func TestASubagentsClaimKeepsOutItsSibling(t *testing.T) {
	w := newSharedWorld(t)
	w.saveProgram(w.home+"/bin/await", `until [ -e ~/"$1" ] || [ ! -d "$TMPDIR" ]; do sleep 0.05; done`)
	holder := delegate(bash("guardian claim notes"), bash("echo holder >>notes/plan.txt"), bash("touch ~/claimed && await release").approve(), say("Done.")).inBackground()
	intrusion := bash("echo sibling >>notes/plan.txt")
	s := w.claude()

	s.prompt("Share the work.", holder, bash("await claimed"), delegate(intrusion, say("Refused.")), say("One is at work."))
	w.save(w.home+"/release", "")
	s.turn(say("Both are done."))

	assert.Contains(t, intrusion.reply, "notes/plan.txt: claimed by")
	assert.Equal(t, "draft\nholder\n", w.read("notes/plan.txt"))
}

func TestWithNoSetUpAFileIsHeldUntilTheTurnEnds(t *testing.T) {
	w := newWorld(t)
	second, early := w.claude(), bash("echo second >>notes.txt")

	w.claude().prompt("Take notes.", w.write("notes.txt", "first\n"), say("Done.").after(func() {
		second.prompt("Add a note.", early, say("Later."))
	}))
	second.prompt("Try again.", bash("echo second >>notes.txt"), say("Done."))

	assert.Contains(t, early.reply, "has not finished its turn")
	assert.Equal(t, "first\nsecond\n", w.read("notes.txt"))
}

func TestALinkThatTheAgentBreaksBlocksItsStop(t *testing.T) {
	w := newSharedWorld(t)
	blocked := say("Done.")

	shown := w.claude().prompt("Write a page.", w.write("wiki/new.md", "[plan](plan.md)\n"), blocked, w.write("wiki/plan.md", "# Plan\n"), say("Done now."))

	assert.Contains(t, blocked.reply, "wiki/new.md:1")
	w.requirePassed(shown)
}
