// Package gendocs lets tests keep the docs true: their generated parts current, and their examples as the programs have them.
package gendocs

import (
	"flag"
	"os"
	"strings"
	"testing"

	"guardrails/internal/reference"

	"github.com/alecthomas/kong"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var update = flag.Bool("update", false, "rewrite the generated files")

const mark = "<!-- Generated from here on: "

// Keep fails if a file, after the line of its mark if it has one, is not want.
func Keep(t *testing.T, path, want string) {
	t.Helper()
	have, err := os.ReadFile(path)
	require.NoError(t, err)
	if written, rest, marked := strings.Cut(string(have), mark); marked {
		command, _, _ := strings.Cut(rest, "\n")
		want = written + mark + command + "\n\n" + want
	}
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(want), 0o644))
		return
	}
	assert.Equal(t, want, string(have), "%s is stale; run this test with -update", path)
}

// Commands is the reference of a program's commands.
func Commands(parser *kong.Kong) string {
	return reference.Commands(parser.Model, func(help string) string { return help })
}
