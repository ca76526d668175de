// Command guardrails-go does the work on Go source that would slow the start of every hook if
// guardrails linked it. The Go module runs it; users never do.
package main

import (
	"os"

	"guardrails/internal/console"
	"guardrails/internal/goformat"

	"github.com/alecthomas/kong"
)

type formatCmd struct{}

func (formatCmd) Run() error {
	return goformat.Serve(os.Stdin, os.Stdout)
}

type checkCmd struct{}

func main() {
	var cli struct {
		Version kong.VersionFlag `help:"Print the version."`

		Format formatCmd `cmd:"" help:"Format the files described by the JSON on stdin."`
		Mutate mutateCmd `cmd:"" help:"Find the mutants of the package described by the JSON on stdin."`
		Check  checkCmd  `cmd:"" help:"Type-check and lint the packages described by the JSON on stdin."`
	}
	command := kong.Parse(&cli, kong.Vars{"version": console.Version}, kong.Description("The Go tool behind guardrails."))
	command.FatalIfErrorf(command.Run())
}
