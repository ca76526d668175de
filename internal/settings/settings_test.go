package settings_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"guardrails/internal/settings"
)

var deny = []string{"permissions", "deny"}

var merges = map[string]struct{ before, after string }{
	"no file": {"", "{\n  \"permissions\": {\n    \"deny\": [\n      \"a > b\"\n    ]\n  }\n}\n"},
	"order, numbers and tabs are kept": {
		"{\n\t\"z\": 1.50,\n\t\"permissions\": {\n\t\t\"allow\": [\"x\"]\n\t},\n\t\"a\": 1\n}",
		"{\n\t\"z\": 1.50,\n\t\"permissions\": {\n\t\t\"allow\": [\"x\"],\n\t\t\"deny\": [\n\t\t\t\"a > b\"\n\t\t]\n\t},\n\t\"a\": 1\n}",
	},
	"BOM and CRLF": {
		"\ufeff{\r\n  \"permissions\": {\r\n    \"deny\": [\r\n      \"x\"\r\n    ]\r\n  }\r\n}\r\n",
		"\ufeff{\r\n  \"permissions\": {\r\n    \"deny\": [\r\n      \"x\",\r\n      \"a > b\"\r\n    ]\r\n  }\r\n}\r\n",
	},
	"already there": {`{"permissions":{"deny":["a \u003e b"]}}`, `{"permissions":{"deny":["a \u003e b"]}}`},
	"the last of repeated keys counts": {
		`{"permissions":{"deny":["a > b"],"deny":[]}}`,
		"{\"permissions\":{\"deny\":[\"a > b\"],\"deny\":[\n      \"a > b\"\n    ]}}",
	},
}

func TestAppend(t *testing.T) {
	for name, c := range merges {
		t.Run(name, func(t *testing.T) {
			merged, added, err := settings.Append([]byte(c.before), deny, "a > b", "a > b")
			require.NoError(t, err)
			assert.Equal(t, c.after, string(merged))
			assert.Equal(t, c.before != c.after, added == 1)
		})
	}
}

func TestAppendRefusesWhatItCannotKeep(t *testing.T) {
	for content, want := range map[string]string{
		"{\n\"a\": 1,\n}":                  "line 3: invalid character '}'",
		`[]`:                               "the top level is not an object",
		`{"permissions": 1}`:               `"permissions" is not an object`,
		`{"permissions": {"deny": "all"}}`: `"permissions.deny" is not an array`,
	} {
		_, _, err := settings.Append([]byte(content), deny, "x")
		assert.ErrorContains(t, err, want)
	}
}

func FuzzAppend(f *testing.F) {
	for _, c := range merges {
		f.Add(c.before)
	}
	f.Fuzz(func(t *testing.T, content string) {
		item := map[string]any{"matcher": "Bash"}
		merged, _, err := settings.Append([]byte(content), deny, item)
		if err != nil {
			return
		}
		require.True(t, json.Valid([]byte(strings.TrimPrefix(string(merged), "\ufeff"))))
		again, added, err := settings.Append(merged, deny, item)
		require.NoError(t, err)
		assert.Zero(t, added)
		assert.Equal(t, merged, again)
	})
}

func TestTurnsHooksOff(t *testing.T) {
	for content, want := range map[string]string{
		"\ufeff{\"disableAllHooks\": true}":              "disableAllHooks",
		`{"enabledPlugins": {"guardrails@team": false}}`: "enabledPlugins.guardrails@team",
		`{"enabledPlugins": {"guardrails@team": true}}`:  "",
		`{"enabledPlugins": {"guardrails2@x": false}}`:   "",
		`{"enabledPlugins": {"guardrails@x": ["1"]}}`:    "",
		`{"disableAllHooks": false}`:                     "",
		`{"disableallhooks": true}`:                      "",
		`{`:                                              "",
	} {
		what, off := settings.TurnsHooksOff([]byte(content))
		assert.Equal(t, want, what, content)
		assert.Equal(t, want != "", off, content)
	}
}
