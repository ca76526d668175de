package benchmark

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCasesInEachForm(t *testing.T) {
	for _, text := range []string{
		`{"version": 1, "cases": [{"question": "why", "expected": ["wiki/a.md"]}]}`,
		"\ufeff{\"casos\": [{\"Pergunta\": \"why\",\r\n\"esperado\": \"wiki\\\\a.md\"}]}\r\n",
		`[{"question": "why", "expected": "./wiki/a.md", "": 1}]`,
		`{"q": "why", "relevant": ["wiki/a.md"], "type": "x"}` + "\n\n",
	} {
		cases, err := ParseCases([]byte(text))
		require.NoError(t, err, text)
		assert.Equal(t, []Case{{"why", []string{"wiki/a.md"}}}, cases)
	}
	for text, want := range map[string]string{
		"": "no case", "[]": "no case", "[{": "not JSON", `{"version": 2}`: "version 2", `[{"question": "why"}]`: "is not like", `[{"q": 1, "expected": 2}]`: "is not like",
	} {
		_, err := ParseCases([]byte(text))
		assert.ErrorContains(t, err, want, text)
	}
}

func TestASyntaxErrorNamesItsLine(t *testing.T) {
	_, err := ParseCases([]byte(`{"q": "a", "expected": "b"}` + "\n\n" + `{"q": "a",` + "\n" + `"expected": "b",}` + "\n\n"))
	assert.ErrorContains(t, err, "line 4: invalid character '}'")
}
