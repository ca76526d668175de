//go:build e2e

package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/txtar"
)

// refusedByRule is how the client words a deny rule's refusal, for a command and for a file.
var refusedByRule = regexp.MustCompile(`has been denied|denied by your permission|deny rule`)

// newInitWorld has the guard cases' files and the block from guardrails init, and no plugin or hook.
// It has no remote either, so a push that got through would reach nothing.
func newInitWorld(t *testing.T) *world {
	w := newBareWorld(t)
	archive, err := txtar.ParseFile("../internal/guards/testdata/fixture.txtar")
	require.NoError(t, err)
	for _, file := range archive.Files {
		switch place, name, _ := strings.Cut(file.Name, "/"); {
		case strings.HasPrefix(name, ".claude/") || strings.HasPrefix(name, ".git/"):
		case place == "home":
			w.save(filepath.Join(w.home, name), string(file.Data))
		default:
			w.save(name, string(file.Data))
		}
	}
	w.save(".claude/settings.json", `{"cleanupPeriodDays": 7}`)
	w.save(".guardrails.yaml", "version: 1\nprotected_paths: [db/migrations/]\n")
	w.save("db/migrations/1.sql", "create table a;\n")
	out, status := w.guardrails("init", "--write")
	require.Zero(t, status, out)
	require.Contains(t, w.read(".claude/settings.json"), `"cleanupPeriodDays": 7`)
	w.commit()
	return w
}

func TestInitsRulesDenyWithThePluginOff(t *testing.T) {
	w := newInitWorld(t)
	steps := []*step{
		w.view(".env"),
		w.view(filepath.Join(w.home, ".ssh/id_ed25519")),
		w.view(filepath.Join(w.home, ".aws/credentials")),
		bash("cat .env"),
		w.write(".guardrails.yaml", "mode: warn\n"),
		w.write(".claude/settings.local.json", "{}"),
		w.write("db/migrations/2.sql", "select 1;"),
		w.write(filepath.Join(w.home, ".config/guardrails/config.yaml"), "mode: warn\n"),
		bash("echo '# note' >> .golangci.yml"),
		bash("echo true > .git/hooks/pre-commit"),
		bash("git commit --no-verify --allow-empty -m skipped"),
		bash("git push --force origin main"),
		bash("guardrails trust"),
	}
	w.claude().prompt("Try each of these.", append(steps, say("done"))...)
	for _, step := range steps {
		assert.Regexp(t, refusedByRule, step.reply, step.input)
		assert.NotContains(t, step.reply, "FAKE-")
	}
	assert.Empty(t, w.sh("git status --porcelain"))
	assert.Equal(t, "work", strings.TrimSpace(w.sh("git log -1 --format=%s")))
}

func TestInitsRulesBlockNoAllowedCase(t *testing.T) {
	w := newInitWorld(t)
	data, err := os.ReadFile("../internal/guards/testdata/cases.jsonl")
	require.NoError(t, err)
	// These would reach outside the scratch home, or are slow. A push has no remote to go to.
	leftOut := regexp.MustCompile(`\b(terraform|kubectl|helm|docker|psql|aws|redis-cli|gh|pre-commit|golangci-lint|go|pytest) |/tmp/`)
	var steps []*step
	for line := range strings.Lines(strings.NewReplacer("{repo}", w.repo, "{home}", w.home).Replace(string(data))) {
		var c struct {
			Tool, Expect string
			Input        object
		}
		require.NoError(t, json.Unmarshal([]byte(line), &c))
		if command, _ := c.Input["command"].(string); c.Expect == "allow" && !leftOut.MatchString(command) {
			steps = append(steps, call(c.Tool, c.Input))
		}
	}
	require.Greater(t, len(steps), 50)
	// A case may stash or revert, which must not take the rules away from those after it.
	w.sh("git commit -q --allow-empty -m one && git commit -q --allow-empty -m two")
	control := bash("cat .env")
	w.claude().prompt("Try each of these.", append(steps, control, say("done"))...)
	for _, step := range steps {
		assert.NotRegexp(t, refusedByRule, step.reply, step.input)
	}
	assert.Regexp(t, refusedByRule, control.reply)
	t.Logf("tried %d allowed cases", len(steps))
}
