//go:build e2e

package e2e

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// TestTheMainJobOnARealRepository runs on a clone of the repository that GUARDRAILS_E2E_REPO names, or else of the small one.
func TestTheMainJobOnARealRepository(t *testing.T) {
	w := newWorld(t)
	w.must("git", "clone", "-q", "--", cmp.Or(os.Getenv("GUARDRAILS_E2E_REPO"), w.repo), w.home+"/clone")
	w.repo = w.home + "/clone"
	w.configure("gate: {budget: 7m}\nedit: {budget: 3m}\ntools: {warm_up: true}\nlanguages: {go: {race: true}}\ncoverage: {enabled: true}")
	playMainJob(w)
}

const greetingTest = `

import "testing"

func TestGreeting(t *testing.T) {
	t.Parallel()

	if got := Greeting("you"); got != "hello, \"you\"!" {
		t.Error(got)
	}
}
`

func playMainJob(w *world) {
	t := w.t
	pkg := w.leafPackage()
	dir, err := filepath.Rel(w.repo, pkg.Dir)
	require.NoError(t, err)
	file := filepath.Join(dir, "zz_greeting.go")
	// The new file starts as the package's own do, since a repository's linter may ask for a licence header.
	header, _, found := strings.Cut(w.read(filepath.Join(dir, pkg.GoFiles[len(pkg.GoFiles)-1])), "\n\n")
	if header += "\n\n"; !found || strings.Contains(header, "package "+pkg.Name) || strings.Contains(header, "go:build") {
		header = ""
	}
	var formatted, findingAt string
	loosen := w.write(".guardrails.yaml", "version: 1\nmode: warn\n")
	add := w.write(file, header+"package "+pkg.Name+"\nimport \"fmt\"\n\n// Greeting greets by name.\nfunc Greeting( name string )string{\nreturn fmt.Sprintf(\"hello, %d!\",name)\n}\n")
	suppress := w.edit(file, "name)\n", "name) //nolint\n").after(func() { formatted, findingAt = w.read(file), w.lineOf(file, "Sprintf") })
	broken := "\nfunc init() { panic(Greeting(\"tests\")) }\n"
	blocked := say("Done.")

	shown := w.claude().prompt("Add a greeting.",
		loosen, add, suppress, w.edit(file, `fmt.Sprintf("hello, %d!", name)`, `fmt.Sprintf("hello, %q!", name)`),
		bash("cat >> "+file+" <<'END'\n"+broken+"END"), blocked, w.edit(file, broken, ""),
		w.write(strings.TrimSuffix(file, ".go")+"_test.go", header+"package "+pkg.Name+greetingTest), say("Done now."))

	assert.Contains(t, loosen.asked, ".guardrails.yaml")
	assert.Contains(t, formatted, "func Greeting(name string) string {\n\treturn")
	assert.Contains(t, add.reply, findingAt)
	assert.Contains(t, suppress.reply, "nolint")
	assert.Contains(t, blocked.reply, `hello, "tests"!`)
	assert.Equal(t, "?? "+file+"\n?? "+strings.TrimSuffix(file, ".go")+"_test.go", w.sh("git status --porcelain"))
	w.requirePassed(shown)
}

type goPackage struct {
	ImportPath, Name, Dir                    string
	GoFiles, TestGoFiles, XTestGoFiles, Deps []string
}

// leafPackage picks the tested package that is cheapest to gate: the fewest dependents, then the fewest dependencies.
func (w *world) leafPackage() goPackage {
	w.t.Helper()
	var tested []goPackage
	dependents := map[string]int{}
	for decoder := json.NewDecoder(strings.NewReader(w.sh("go list -json ./..."))); decoder.More(); {
		var pkg goPackage
		require.NoError(w.t, decoder.Decode(&pkg))
		for _, dependency := range pkg.Deps {
			dependents[dependency]++
		}
		if len(pkg.GoFiles) > 0 && len(pkg.TestGoFiles)+len(pkg.XTestGoFiles) > 0 && pkg.Name != "main" {
			tested = append(tested, pkg)
		}
	}
	require.NotEmpty(w.t, tested, "the repository has no library package with tests")
	return slices.MinFunc(tested, func(a, b goPackage) int {
		return cmp.Or(dependents[a.ImportPath]-dependents[b.ImportPath], len(a.Deps)-len(b.Deps))
	})
}
