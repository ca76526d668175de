package tokens

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCounters(t *testing.T) {
	assert.Equal(t, 2, ByRatio(4)("ações"))
	count, err := CL100K()
	require.NoError(t, err)
	assert.Equal(t, 6, count("tiktoken is great!"))
	assert.Equal(t, 3000, count(strings.Repeat("hello world\n", 1000)))
	assert.Greater(t, count("<|endoftext|>"), 1, "a special token in a page is only text")
}

func TestThePartsOfATextCountAsWithAllTokens(t *testing.T) {
	const text = "Reverting a migração takes 12345 steps:\n\n\tgit revert --no-edit HEAD~2 # 数据库迁移 🙂\n"
	all, err := CL100K()
	require.NoError(t, err)
	within, err := CL100KWithin(text)
	require.NoError(t, err)
	for at := range text {
		assert.Equal(t, all(text[at:]), within(text[at:]), text[at:])
	}
	assert.Greater(t, within(" probability"), all(" probability"), "what the text cannot hold is not loaded")
}
