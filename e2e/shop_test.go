//go:build e2e

package e2e

import (
	"fmt"
	"strings"

	"github.com/stretchr/testify/require"
)

// Ways to change testdata/shop, and what the tests expect of a turn.
const (
	priceFile   = "price/price.go"
	breakTotal  = "sed -i.bak 's/each \\* count/each + count/' price/price.go && rm price/price.go.bak"
	uglyFile    = "package cart\n\n// Empty is a cart's first size.\nconst   Empty=0\n"
	failingTest = "package price\n\nimport \"testing\"\n\nfunc TestOld(t *testing.T) {\n\tt.Error(\"red\")\n}\n"
)

// vetFinding is a function whose line 3 has a wrong verb.
func vetFinding(name string) string {
	return fmt.Sprintf("// %[1]s is wrong.\nfunc %[1]s() string {\n\treturn fmt.Sprintf(\"%[1]s %%d\", \"text\")\n}\n", name)
}

// fileWithFinding has its finding on line 7.
func fileWithFinding(pkg, name string) string {
	return "package " + pkg + "\n\nimport \"fmt\"\n\n" + vetFinding(name)
}

func (w *world) harmlessEdit() *step {
	return w.edit(priceFile, "return each * count", "return count * each")
}

func (w *world) repairTotal() *step {
	return w.edit(priceFile, "return each + count", "return count * each")
}

// lineOf returns "path:line" for the first line that holds text.
func (w *world) lineOf(path, text string) string {
	w.t.Helper()
	before, _, found := strings.Cut(w.read(path), text)
	require.True(w.t, found, "%s lacks %q", path, text)
	return fmt.Sprintf("%s:%d", path, strings.Count(before, "\n")+1)
}

// told is all that the user or the model heard of a call.
func (s *step) told() string { return s.asked + "\n" + s.reply }

func (w *world) requirePassed(shown string) {
	w.t.Helper()
	require.Contains(w.t, shown, "Guardrails: passed")
	require.NotRegexp(w.t, `(?i)\bfailed\b|not verified`, shown)
	w.requireCheck(0)
}

func (w *world) requireOutcome(shown, outcome string) {
	w.t.Helper()
	require.Contains(w.t, shown, outcome)
	w.requireCheck(1)
}

// heldCommand is a command that runs until the action is over.
func (w *world) heldCommand(action func()) *step {
	started, release := w.home+"/started", w.home+"/release"
	w.saveProgram(w.home+"/bin/slow-job", fmt.Sprintf(": >'%s'\nuntil [ -e '%s' ] || [ ! -d \"$TMPDIR\" ]; do sleep 0.05; done", started, release))
	return bash("slow-job").while(func() {
		w.awaitFile(started)
		action()
		w.save(release, "")
	})
}
