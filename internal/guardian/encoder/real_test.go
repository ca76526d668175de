//go:build realtools

package encoder

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tphakala/simd/f32"
)

// The model is downloaded once, into the user's cache.
func TestPinnedModelMatchesSentenceTransformers(t *testing.T) {
	source := NewSource("")
	require.NoError(t, source.Download(t.Context(), func(int64, int64) {}))
	model, err := source.Load()
	require.NoError(t, err)
	defer func() { assert.NoError(t, model.Close()) }()
	references, err := os.ReadFile("testdata/reference.jsonl")
	require.NoError(t, err)
	require.NotEmpty(t, references)
	for line := range strings.Lines(string(references)) {
		var want struct {
			Text   string
			Tokens []int32
			Vector []float32
		}
		require.NoError(t, json.Unmarshal([]byte(line), &want))
		assert.Equal(t, want.Tokens, model.tokenizer.encode(want.Text, model.maxTokens), want.Text)
		got := model.Embed(want.Text)
		require.Len(t, got, 384)
		f32.Normalize(want.Vector, want.Vector)
		cosine := f32.DotProduct(got, want.Vector)
		t.Logf("cosine %.6f", cosine)
		assert.GreaterOrEqual(t, cosine, float32(0.9999), want.Text)
	}
}
