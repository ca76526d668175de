package encoder

import (
	"hash/fnv"

	"guardrails/internal/guardian/words"

	"github.com/tphakala/simd/f32"
)

// Hashed is a bag of words folded into as many dimensions as the default model has. It needs no model and
// knows no meaning, so search never uses it.
func Hashed(text string) []float32 {
	vector := make([]float32, 384)
	for _, word := range words.Split(text) {
		hash := fnv.New64a()
		hash.Write([]byte(word))
		sum := hash.Sum64()
		vector[sum>>1%uint64(len(vector))] += float32(sum&1)*2 - 1
	}
	f32.Normalize(vector, vector)
	return vector
}
