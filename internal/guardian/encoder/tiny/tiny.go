// Package tiny makes a model for tests. It has the real one's files and layers, and knows a few groups of words that mean the same.
package tiny

import (
	"encoding/binary"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"guardrails/internal/safefile"

	"github.com/stretchr/testify/require"
)

// Width is the number of dimensions.
const Width = 16

type object = map[string]any

// Write returns a new folder with the model. Each group is some synonyms, separated by spaces.
func Write(t *testing.T, groups ...string) string {
	t.Helper()
	var vocabulary [][2]any
	var words []float32
	add := func(piece string, score float64, group int) {
		vector := make([]float32, Width)
		if group >= 0 {
			vector[2*group], vector[2*group+1] = 1, -1
		}
		vocabulary, words = append(vocabulary, [2]any{piece, score}), append(words, vector...)
	}
	add("<s>", 0, Width/2-1)
	for _, piece := range []string{"<pad>", "</s>", "<unk>", "▁", "."} {
		add(piece, -5, -1)
	}
	for i, group := range groups {
		for word := range strings.FieldsSeq(group) {
			add("▁"+word, -1, i)
		}
	}

	table, data := object{}, []byte{}
	tensor := func(name string, values []float32) {
		start := len(data)
		data, _ = binary.Append(data, binary.LittleEndian, values) // floats always encode
		table[name] = object{"dtype": "F32", "data_offsets": []int{start, len(data)}}
	}
	const positions, layer = 128, "encoder.layer.0."
	tensor("embeddings.word_embeddings.weight", words)
	tensor("embeddings.position_embeddings.weight", make([]float32, positions*Width))
	tensor("embeddings.token_type_embeddings.weight", make([]float32, 2*Width))
	for _, name := range []string{"embeddings.", layer + "attention.output.", layer + "output."} {
		tensor(name+"LayerNorm.weight", slices.Repeat([]float32{1}, Width))
		tensor(name+"LayerNorm.bias", make([]float32, Width))
	}
	for name := range strings.FieldsSeq("attention.self.query attention.self.key attention.self.value attention.output.dense intermediate.dense output.dense") {
		tensor(layer+name+".weight", make([]float32, Width*Width))
		tensor(layer+name+".bias", make([]float32, Width))
	}

	encode := func(value object) []byte {
		text, err := json.Marshal(value)
		require.NoError(t, err)
		return append(text, strings.Repeat(" ", 8-len(text)%8)...)
	}
	dir, header := t.TempDir(), encode(table)
	for name, content := range map[string][]byte{
		"model.safetensors":     slices.Concat(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header, data),
		"tokenizer.json":        encode(object{"model": object{"unk_id": 3, "vocab": vocabulary}}),
		"1_Pooling/config.json": encode(object{"pooling_mode_mean_tokens": true}),
		"config.json": encode(object{
			"model_type": "bert", "hidden_act": "gelu", "hidden_size": Width, "intermediate_size": Width, "num_attention_heads": 2,
			"num_hidden_layers": 1, "max_position_embeddings": positions, "vocab_size": len(vocabulary), "layer_norm_eps": 1e-6,
		}),
	} {
		require.NoError(t, safefile.WriteInTree(filepath.Join(dir, name), content))
	}
	return dir
}
