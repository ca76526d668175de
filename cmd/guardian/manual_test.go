package main

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"guardrails/internal/guardian/manual"
	"guardrails/internal/reference"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"mvdan.cc/sh/v3/shell"
)

func TestTheManualHasEveryHelpTextInPortuguese(t *testing.T) {
	parser, err := newParser(&cli{})
	require.NoError(t, err)
	phrases, err := manual.Phrases("pt")
	require.NoError(t, err)
	unused, missing := maps.Clone(phrases), map[string]bool{}
	note := func(help string) string {
		if delete(unused, help); phrases[help] == "" {
			missing[help] = true
		}
		return help
	}
	reference.Values(parser.Model.Node, note)
	reference.Commands(parser.Model, note)
	assert.Empty(t, strings.Join(slices.Sorted(maps.Keys(missing)), "\n"), "translate these in internal/guardian/manual/pt.json")
	assert.Empty(t, strings.Join(slices.Sorted(maps.Keys(unused)), "\n"), "remove these from internal/guardian/manual/pt.json")

	flag := regexp.MustCompile(`--[a-z-]+|GUARDIAN_\w+|\d+`)
	for english, portuguese := range phrases {
		assert.ElementsMatch(t, flag.FindAllString(english, -1), flag.FindAllString(portuguese, -1), "the flags and figures of %q", portuguese)
	}
}

func TestEachManualHasEveryCommandAndItsExamplesParse(t *testing.T) {
	example := regexp.MustCompile("(?m)^guardian (.+)$|`guardian ([^`]+)`")
	shown := map[string][]string{}
	for _, language := range []string{"en", "pt"} {
		parser, err := newParser(&cli{})
		require.NoError(t, err)
		text, err := manualText(language)
		require.NoError(t, err)
		for _, command := range parser.Model.Leaves(true) {
			assert.Contains(t, text, "### `guardian "+command.Path(), language)
			assert.Equal(t, language == "en", strings.Contains(text, "\n"+command.Help+"\n"), "%s: %s", language, command.Help)
		}
		guide, _, _ := strings.Cut(text, "\n- `-h")
		for _, found := range example.FindAllStringSubmatch(guide, -1) {
			args, err := shell.Fields(found[1]+found[2], nil)
			require.NoError(t, err)
			fresh, err := newParser(&cli{})
			require.NoError(t, err)
			if command, err := fresh.Parse(args); assert.NoError(t, err, "%s: %s", language, found[0]) {
				shown[language] = append(shown[language], command.Command())
			}
		}
	}
	assert.NotEmpty(t, shown["en"])
	assert.Equal(t, shown["en"], shown["pt"], "the two guides show the same commands")
}

// The manager takes the language from an address, with no flag to check it.
func TestAnotherLanguageIsRefused(t *testing.T) {
	for _, language := range []string{"fr", "", "../pt"} {
		_, err := manualText(language)
		require.ErrorContains(t, err, "hint: use en or pt")
	}
}
