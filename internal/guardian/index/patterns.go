package index

import (
	"context"
	"crypto/sha256"

	"guardrails/internal/guardian/encoder"
	"guardrails/internal/guardian/layout"
)

// PatternPage is the kind of the team's curated patterns.
const PatternPage layout.Kind = "pattern"

// PatternDir is where guardian sync-patterns keeps them.
const PatternDir = ".guardian/patterns"

// Vectors returns a vector for each text, up to its scale. Those that the index lacks are computed and kept.
func (x *Index) Vectors(ctx context.Context, model *encoder.Model, texts []string, report Reporter) (vectors [][]float32, err error) {
	err = x.with(ctx, report, func(s *store) error {
		stored := map[string][]byte{}
		var sum, packed []byte
		err := each(s.db, "SELECT sha256, vector FROM vectors WHERE model = ?", []any{model.ID}, []any{&sum, &packed}, func() { stored[string(sum)] = packed })
		if err != nil {
			return err
		}
		var todo []meaning
		sums := make([][sha256.Size]byte, len(texts))
		for i, text := range texts {
			if sums[i] = sha256.Sum256([]byte(text)); stored[string(sums[i][:])] == nil {
				todo = append(todo, meaning{sha256: sums[i][:], text: text})
			}
		}
		if err := s.embed(ctx, model, todo, report.progress(Embedding)); err != nil {
			return err
		}
		for _, m := range todo {
			stored[string(m.sha256)] = m.vector
		}
		vectors = make([][]float32, len(texts))
		for i := range texts {
			for _, value := range stored[string(sums[i][:])][4:] { // after the scale; see pack
				vectors[i] = append(vectors[i], float32(int8(value)))
			}
		}
		return nil
	})
	return vectors, err
}
