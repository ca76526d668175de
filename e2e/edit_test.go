//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAnEditIsFixedSilentlyAndOnlyItsNewFindingComesBack(t *testing.T) {
	w := newWorld(t)
	w.save(priceFile, w.read(priceFile)+"\n"+vetFinding("Old"))
	w.commit()
	var formatted, imported, oldLine, newLine string
	ugly := w.edit(priceFile, "\treturn each * count", "\n    total:=each*count\n  return   total")
	addImport := w.edit(priceFile, `import "fmt"`, "import (\n\t\"fmt\"\n\t\"strings\"\n)").after(func() { formatted = w.read(priceFile) })
	useImport := w.edit(priceFile, "// Label shows", "// Shout is loud.\nfunc Shout(s string) string {\n\treturn fmt.Sprintf(\"%d!\", strings.ToUpper(s))\n}\n\n// Label shows").
		after(func() { imported = w.read(priceFile) })
	repair := w.edit(priceFile, `"%d!"`, `"%s!"`).after(func() {
		oldLine, newLine = w.lineOf(priceFile, `"Old %d"`), w.lineOf(priceFile, `"%d!"`)
	})

	shown := w.claude().prompt("Add Shout.", ugly, addImport, useImport, repair, say("Done."))

	assert.Contains(t, formatted, "int {\n\ttotal := each * count\n\treturn total\n}")
	assert.Contains(t, imported, `"strings"`)
	assert.Contains(t, useImport.reply, newLine)
	assert.NotContains(t, useImport.reply, oldLine)
	for _, silent := range []*step{ugly, addImport, repair} {
		assert.NotRegexp(t, `(?i)guardrails\W|price\.go:\d`, strings.ReplaceAll(silent.reply, w.repo, ""))
	}
	w.requirePassed(shown)
}

func TestAShellEditIsFixedAndCheckedEvenIfTheCommandFails(t *testing.T) {
	w := newWorld(t)
	source := strings.Replace(fileWithFinding("price", "New"), "\treturn ", "  return   ", 1)
	failing := bash("cat > price/new.go <<'END'\n" + source + "END\nfalse")
	var formatted string
	repair := w.edit("price/new.go", "%d", "%s").after(func() { formatted = w.read("price/new.go") })

	shown := w.claude().prompt("Add New.", failing, repair, say("Done."))

	assert.Contains(t, failing.reply, "price/new.go:7")
	assert.Equal(t, fileWithFinding("price", "New"), formatted)
	w.requirePassed(shown)
}

func TestAFileThatAPersonSavesDuringACommandIsNeverRewritten(t *testing.T) {
	w := newWorld(t)
	command := w.heldCommand(func() { w.save("cart/empty.go", uglyFile) })

	w.claude().prompt("Run the job.", command, w.harmlessEdit(), say("Done."))

	assert.Equal(t, uglyFile, w.read("cart/empty.go"))
}

func TestAFileThatASecondSessionSavesDuringACommandIsNeverRewritten(t *testing.T) {
	w := newWorld(t)
	w.saveProgram(w.home+"/bin/generate", "printf %s \""+uglyFile+"\" >cart/empty.go")
	command := w.heldCommand(func() {
		w.claude().prompt("Start on the cart.",
			bash("generate"), w.write("cart/draft.go", fileWithFinding("cart", "Draft")), bash("guardrails yield 'a draft'"), say("Started."))
	})

	w.claude().prompt("Run the job.", command, w.harmlessEdit(), say("Done."))

	assert.Equal(t, uglyFile, w.read("cart/empty.go"))
	assert.Equal(t, fileWithFinding("cart", "Draft"), w.read("cart/draft.go"))
	assert.NotContains(t, command.reply, "draft.go")
}
