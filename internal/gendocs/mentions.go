package gendocs

import (
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"mvdan.cc/sh/v3/syntax"
)

// CheckMentions fails if the docs give a program a command or a flag that it does not have.
func CheckMentions(t *testing.T, parser *kong.Kong) {
	t.Helper()
	mentions := 0
	for _, block := range Blocks(t) {
		for line := range strings.Lines(block.Text) {
			command, typed := strings.CutPrefix(line, "$ ")
			if !typed && !slices.Contains([]string{"", "sh", "yaml"}, block.Language) {
				continue
			}
			for _, args := range calls(strings.ReplaceAll(command, `\|`, "|"), parser.Model.Name) { // as a table has it
				if args[0] == "·" { // the status line
					continue
				}
				mentions++
				traced, err := kong.Trace(parser, args)
				require.NoError(t, err)
				if traced.Error != nil { // a value may be a placeholder, or left out
					assert.NotRegexp(t, "unknown flag|unexpected argument", traced.Error.Error(), "%s: %s", block.Page, line)
				}
			}
		}
	}
	assert.Positive(t, mentions)
}

// calls returns the arguments of each call to a program in a line, if that is shell.
func calls(line, program string) (found [][]string) {
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return nil
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		if call, is := node.(*syntax.CallExpr); is && len(call.Args) > 1 && path.Base(call.Args[0].Lit()) == program {
			var args []string
			for _, word := range call.Args[1:] {
				args = append(args, line[word.Pos().Offset():word.End().Offset()])
			}
			found = append(found, args)
		}
		return true
	})
	return found
}
