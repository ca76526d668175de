package main

import (
	"testing"

	"guardrails/internal/gendocs"

	"github.com/stretchr/testify/require"
)

func TestGeneratedCommandReference(t *testing.T) {
	parser, err := newParser(&cli{})
	require.NoError(t, err)
	gendocs.Keep(t, "../../docs/guardian-commands.md", gendocs.Commands(parser))
	gendocs.CheckMentions(t, parser)
}
