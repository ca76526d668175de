package guards

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"guardrails/internal/config"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var update = flag.Bool("update", false, "rewrite the reference in docs/guards.md")

const (
	docsPage  = "../../docs/guards.md"
	generated = "<!-- Generated from the guards' declarations: go test ./internal/guards -run Docs -update -->\n"
)

func TestExamples(t *testing.T) {
	f := newFixture(t)
	f.Config.Commands = []config.CommandRule{{Program: "make", Args: []string{"deploy*"}, Action: config.Deny}}
	for _, guard := range All() {
		if guard.ID == ClaimsID {
			f.share()
		}
		passes := slices.ContainsFunc(guard.Examples, func(e Example) bool { return e.Want == Pass })
		stops := slices.ContainsFunc(guard.Examples, func(e Example) bool { return e.Want != Pass })
		assert.True(t, passes && stops, "%s needs an example of each kind", guard.ID)
		for _, example := range guard.Examples {
			own := slices.DeleteFunc(f.shell(example.Command), func(v Verdict) bool { return v.Guard != guard.ID })
			assert.Equal(t, example.Want, strictest(own), "%s: %s", guard.ID, example.Command)
		}
	}
}

func TestDocsAreCurrent(t *testing.T) {
	page, err := os.ReadFile(docsPage)
	require.NoError(t, err)
	introduction, _, found := strings.Cut(string(page), generated)
	require.True(t, found)
	want := introduction + generated + reference()
	if *update {
		require.NoError(t, os.WriteFile(docsPage, []byte(want), 0o600))
		return
	}
	assert.Equal(t, want, string(page), "run go test ./internal/guards -run Docs -update")
}

func reference() string {
	var page strings.Builder
	cell := strings.NewReplacer("|", `\|`, "\n", " ⏎ ")
	var family Family
	for _, guard := range All() {
		if guard.Family != family {
			family = guard.Family
			fmt.Fprintf(&page, "\n## %s%s\n", strings.ToUpper(string(family[:1])), family[1:])
		}
		fmt.Fprintf(&page, "\n### %s\n\n%s\n\n| Command | Verdict | Why |\n|---|---|---|\n", guard.ID, guard.Doc)
		for _, example := range guard.Examples {
			fmt.Fprintf(&page, "| `%s` | %s | %s |\n", cell.Replace(example.Command), example.Want, cell.Replace(example.Why))
		}
	}
	return page.String()
}
