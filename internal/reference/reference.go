// Package reference writes a program's commands and flags as markdown, for the docs and the manual alike.
package reference

import (
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

// Commands has a section for each command. say puts a help text into the reader's language.
func Commands(program *kong.Application, say func(help string) string) string {
	var page strings.Builder
	for _, command := range program.Leaves(true) {
		page.WriteString("### `" + program.Name + " " + strings.TrimSuffix(command.Summary(), " [flags]") + "`\n\n" + say(command.Help) + "\n\n")
		if values := Values(command, say); values != "" {
			page.WriteString(values + "\n")
		}
	}
	return strings.TrimSpace(page.String()) + "\n"
}

// Values lists a command's own arguments and flags.
func Values(command *kong.Node, say func(help string) string) string {
	var list strings.Builder
	values := slices.Clone(command.Positional)
	for _, flag := range command.Flags {
		if !flag.Hidden {
			values = append(values, flag.Value)
		}
	}
	for _, value := range values {
		usage := value.Summary()
		if value.Flag != nil {
			usage = value.Flag.String()
		}
		list.WriteString("- `" + usage + "`: " + say(value.Help) + "\n")
	}
	return list.String()
}
