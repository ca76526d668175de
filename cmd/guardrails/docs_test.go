package main

import (
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"guardrails/internal/config"
	"guardrails/internal/project"
)

var update = flag.Bool("update", false, "rewrite the generated files")

const generatedMark = "<!-- Generated from here on: go test ./cmd/guardrails -run Generated -update -->\n"

// keepGenerated fails if a file, from its mark on if it has one, is not want.
func keepGenerated(t *testing.T, path, want string) {
	t.Helper()
	have, err := os.ReadFile(path)
	require.NoError(t, err)
	if written, _, marked := strings.Cut(string(have), generatedMark); marked {
		want = written + generatedMark + "\n" + want
	}
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(want), 0o644))
		return
	}
	assert.Equal(t, want, string(have), "%s is stale; run this test with -update", path)
}

func TestGeneratedSchema(t *testing.T) {
	schema, err := config.Schema(project.Catalog())
	require.NoError(t, err)
	keepGenerated(t, "../../schema/guardrails.schema.json", string(schema))
}

func TestGeneratedConfigReference(t *testing.T) {
	keepGenerated(t, "../../docs/configuration.md", config.Reference())
}

func TestGeneratedCommandReference(t *testing.T) {
	parser, err := newParser()
	require.NoError(t, err)
	var page strings.Builder
	for _, command := range parser.Model.Leaves(true) {
		page.WriteString("### `guardrails " + strings.TrimSuffix(command.Summary(), " [flags]") + "`\n\n" + command.Help + "\n\n")
		values := command.Positional
		for _, flag := range command.Flags {
			values = append(values, flag.Value)
		}
		for _, value := range values {
			page.WriteString("- `" + usage(value) + "`: " + value.Help + "\n")
		}
		if len(values) > 0 {
			page.WriteString("\n")
		}
	}
	keepGenerated(t, "../../docs/commands.md", strings.TrimSpace(page.String())+"\n")
}

func usage(value *kong.Value) string {
	if value.Flag != nil {
		return value.Flag.String()
	}
	return value.Summary()
}
