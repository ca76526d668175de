//go:build sqlite_fts5 && unix

package index

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAnInstructionFileIsNoticedWhereverItAppears(t *testing.T) {
	f := newFixture(t, ".gitignore", "*.log\nbuild/\nlocal/AGENTS.md\n", "src/deep/a.go", "", "logs/a.log", "", "build/CLAUDE.md", "rule", "local/AGENTS.md", "rule local")
	require.NoError(t, os.MkdirAll(f.repo.Abs("empty/inner"), 0o755))
	for _, step := range [][2]string{
		{"echo rule 1 > src/deep/CLAUDE.md", "src/deep/CLAUDE.md"},
		{"mv src moved", "moved/deep/CLAUDE.md"},
		{"echo moved > .git/info/exclude", ""},
		{"echo rule 2 > empty/inner/GEMINI.md", "empty/inner/GEMINI.md"},
		{"git init -q empty", ""},
		{"echo rule 3 > logs/AGENTS.md", "logs/AGENTS.md"},
		{"git add -f local/AGENTS.md", "logs/AGENTS.md local/AGENTS.md"},
		{"echo logs > .gitignore", "build/CLAUDE.md local/AGENTS.md"},
	} {
		f.settle()
		change := exec.Command("sh", "-ec", step[0])
		change.Dir = f.repo.Root
		require.NoError(t, change.Run(), step[0])
		assert.ElementsMatch(t, strings.Fields(step[1]), f.paths("rule"), step[0])
	}
}

func TestOrdinaryWorkDoesNotMakeASearchAskGit(t *testing.T) {
	f := newFixture(t, ".gitignore", "build/\n", "src/CLAUDE.md", "rule", "build/a", "")
	f.rebuild()
	f.settle()
	f.write("src/new.go", "", "src/CLAUDE.md", "rule, reworded", "build/more/b", "", "node_modules/x/CLAUDE.md", "rule")
	t.Setenv("PATH", "")
	assert.Equal(t, []string{"src/CLAUDE.md"}, f.paths("reworded"))
}
