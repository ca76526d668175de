// Package console is what the command-line programs share: exit codes, and the forms of their output.
package console

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"text/tabwriter"

	"golang.org/x/term"

	"guardrails/internal/secrets"
)

// Version is that of the plugin and all its programs.
const Version = "0.1.0"

// Status ends a command that has already said all there is to say.
type Status int

func (s Status) Error() string { return fmt.Sprint("exit status ", int(s)) }

// ErrFindings is the status for findings or a refusal.
const ErrFindings = Status(1)

// Refusal is a request that was understood and declined.
type Refusal struct{ Reason, Hint string }

func (r Refusal) Error() string {
	if r.Hint == "" {
		return r.Reason
	}
	return r.Reason + "\nhint: " + r.Hint
}

// ExitCode reports an error, and returns 0 for none, 1 for findings or a refusal, and 2 otherwise.
func ExitCode(stderr io.Writer, program string, err error) int {
	if err == nil {
		return 0
	}
	if status, said := errors.AsType[Status](err); said {
		return int(status)
	}
	fmt.Fprintln(stderr, program+":", secrets.Mask(err.Error()))
	if _, refused := errors.AsType[Refusal](err); refused {
		return 1
	}
	return 2
}

// JSON prints a value for people and programs alike.
func JSON(to io.Writer, value any) error {
	encoder := json.NewEncoder(to)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// IsTerminal reports whether a person is at the other end of a stream.
func IsTerminal(stream any) bool {
	file, isFile := stream.(*os.File)
	return isFile && term.IsTerminal(int(file.Fd()))
}

// Table aligns tab-separated columns when it is flushed.
func Table(to io.Writer) *tabwriter.Writer {
	return tabwriter.NewWriter(to, 0, 0, 2, ' ', 0)
}
