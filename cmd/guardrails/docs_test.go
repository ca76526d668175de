package main

import (
	"testing"

	"github.com/stretchr/testify/require"

	"guardrails/internal/config"
	"guardrails/internal/gendocs"
	"guardrails/internal/project"
)

func TestGeneratedSchema(t *testing.T) {
	schema, err := config.Schema(project.Catalog())
	require.NoError(t, err)
	gendocs.Keep(t, "../../schema/guardrails.schema.json", string(schema))
}

func TestGeneratedConfigReference(t *testing.T) {
	gendocs.Keep(t, "../../docs/configuration.md", config.Reference())
}

func TestGeneratedCommandReference(t *testing.T) {
	parser, err := newParser()
	require.NoError(t, err)
	gendocs.Keep(t, "../../docs/commands.md", gendocs.Commands(parser))
	gendocs.CheckMentions(t, parser)
}

func TestTheDocsConfigsLoad(t *testing.T) {
	configs := 0
	for _, block := range gendocs.Blocks(t) {
		if block.Language == "yaml" && block.Page != "ci.md" {
			configs++
			_, err := config.Load(config.File{}, config.File{Path: block.Page, Data: []byte(block.Text)}, project.Catalog(), func(string) bool { return true })
			require.NoError(t, err)
		}
	}
	require.Positive(t, configs)
}
