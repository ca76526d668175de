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
