package settings_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"guardrails/internal/settings"
)

func ours(_ []string, value any) bool { return value == "ours" }

func TestRemoveUndoesAppend(t *testing.T) {
	for _, before := range []string{
		"{\n  \"model\": \"mine\"\n}\n",
		"\ufeff{\r\n\t\"permissions\": {\r\n\t\t\"deny\": [\r\n\t\t\t\"theirs\"\r\n\t\t]\r\n\t},\r\n\t\"empty\": {}\r\n}",
	} {
		merged, _, err := settings.Append([]byte(before), []string{"permissions", "deny"}, "ours")
		require.NoError(t, err)
		rest, removed, err := settings.Remove(merged, ours)
		require.NoError(t, err)
		assert.Equal(t, 1, removed)
		assert.Equal(t, before, string(rest))
	}
}

func TestRemoveLeavesValidSettingsOrNothing(t *testing.T) {
	for before, want := range map[string]string{
		`{"a":["ours",1 ,"ours"] ,"b":"ours"}`: `{"a":[1]}`,
		`{"a":[1,2],"a":3,"b":"ours"}`:         `{"a":3}`,
		`{"a":[],"b":1e2}`:                     `{"a":[],"b":100}`,
	} {
		rest, _, err := settings.Remove([]byte(before), ours)
		require.NoError(t, err)
		assert.JSONEq(t, want, string(rest))
	}
	rest, removed, err := settings.Remove([]byte(`{"a":{"b":["ours"]}}`), ours)
	require.NoError(t, err)
	assert.Nil(t, rest)
	assert.Equal(t, 1, removed)
	_, _, err = settings.Remove([]byte(`{"a":`), ours)
	assert.ErrorContains(t, err, "line 1")
}
