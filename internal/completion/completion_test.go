package completion_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"guardrails/internal/completion"
)

func newParser() *kong.Kong {
	return kong.Must(&struct {
		Root string
		Gate struct {
			Format string `short:"f" enum:"text,json" default:"text" help:"How to print: as data. Or as prose."`
			Full   bool
			Fault  bool `hidden:""`
		} `cmd:"" aliases:"check" help:"Run the checks."`
		Claim struct {
			New struct {
				Task  string
				Paths []string `arg:""`
			} `cmd:"" default:"withargs" hidden:""`
			List struct{ JSON bool } `cmd:""`
		} `cmd:""`
		Completion completion.Command `cmd:""`
	}{})
}

// TestMain doubles as the program that the real shells ask.
func TestMain(m *testing.M) {
	if len(os.Args) < 2 || os.Args[1] != completion.Request {
		m.Run()
	} else if err := completion.Answer(os.Stdout, newParser().Model.Node, os.Args[2:]); err != nil {
		panic(err)
	}
}

func TestCandidates(t *testing.T) {
	for line, want := range map[string]string{
		"":                      "gate check claim completion",
		"c":                     "check claim completion",
		"--root gate g":         "gate",
		"--root=x --nope g":     "gate",
		"--root ":               "",
		"check --f":             "--format --full",
		"gate --full -":         "--help --root --format --full",
		"gate -f ":              "text json",
		"gate --format=j":       "--format=json",
		"gate --format =":       "text json",
		"gate --format = j":     "json",
		"gate --format = json ": "",
		"gate -- --f":           "",
		"claim ":                "list",
		"claim --t":             "--task",
		"claim api l":           "",
		"claim list --j":        "--json",
		"completion ":           "bash zsh fish",
		"completion zsh ":       "",
		"nonsense ":             "",
	} {
		var out strings.Builder
		require.NoError(t, completion.Answer(&out, newParser().Model.Node, strings.Split(line, " ")))
		var got []string
		for line := range strings.Lines(out.String()) {
			word, _, _ := strings.Cut(line, "\t")
			got = append(got, word)
		}
		assert.Equal(t, want, strings.Join(got, " "), "%q", line)
	}
}

func ExampleAnswer() {
	fmt.Println(completion.Answer(os.Stdout, newParser().Model.Node, []string{"gate", "--fo"}))
	// Output:
	// --format	How to print: as data
	// <nil>
}

func TestEachShellHasAScriptWithOurMark(t *testing.T) {
	for _, shell := range []string{"bash", "zsh", "fish"} {
		var out strings.Builder
		parser := newParser()
		parser.Stdout = &out
		command, err := parser.Parse([]string{"completion", shell})
		require.NoError(t, err)
		require.NoError(t, command.Run())
		assert.Contains(t, out.String(), completion.Mark)
	}
}
