// Package encoder turns text into vectors with a sentence-transformers model, in this process.
package encoder

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Model is a BERT or XLM-RoBERTa encoder with a Unigram tokenizer. It is safe for concurrent use.
type Model struct {
	// ID differs between models whose vectors cannot be compared.
	ID        string
	Dir       string
	tokenizer *tokenizer
	weights   *weights
	bert      *bert
	maxTokens int
}

type config struct {
	Type         string  `json:"model_type"`
	Activation   string  `json:"hidden_act"`
	Width        int     `json:"hidden_size"`
	Inner        int     `json:"intermediate_size"`
	Heads        int     `json:"num_attention_heads"`
	Layers       int     `json:"num_hidden_layers"`
	Positions    int     `json:"max_position_embeddings"`
	Vocabulary   int     `json:"vocab_size"`
	Epsilon      float32 `json:"layer_norm_eps"`
	Padding      int     `json:"pad_token_id"`
	SequenceSize int     `json:"max_seq_length"`         // from sentence_bert_config.json
	FirstToken   bool    `json:"pooling_mode_cls_token"` // from 1_Pooling/config.json, as is the next
	Mean         bool    `json:"pooling_mode_mean_tokens"`
}

// firstPosition is not 0 in RoBERTa, which counts on from its padding token.
func (c config) firstPosition() int {
	if c.Type == "xlm-roberta" {
		return c.Padding + 1
	}
	return 0
}

// Load opens the model in a folder. The weights are mapped, so only those that are used are ever read.
// cache is a folder for the compiled vocabulary.
func Load(dir, cache string) (*Model, error) {
	m := &Model{Dir: dir}
	if err := m.load(cache); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: not a usable model: %w", dir, err), m.Close())
	}
	return m, nil
}

func (m *Model) load(cache string) error {
	c, err := readConfig(m.Dir)
	if err != nil {
		return err
	}
	m.maxTokens = min(c.SequenceSize, c.Positions-c.firstPosition())
	if m.weights, err = openWeights(filepath.Join(m.Dir, "model.safetensors")); err != nil {
		return err
	}
	if m.bert, err = newBert(c, m.weights); err != nil {
		return err
	}
	if m.tokenizer, err = loadTokenizer(filepath.Join(m.Dir, "tokenizer.json"), cache); err != nil {
		return err
	}
	if len(m.tokenizer.IDs) > c.Vocabulary {
		return errors.New("tokenizer.json has more tokens than the model")
	}
	m.ID = m.weights.fingerprint(c)
	return nil
}

const poolingFile = "1_Pooling/config.json"

func readConfig(dir string) (config, error) {
	c := config{SequenceSize: 512, Mean: true}
	for _, name := range []string{"config.json", "sentence_bert_config.json", poolingFile} {
		data, err := os.ReadFile(filepath.Join(dir, name))
		// A BERT without these files is pooled by the mean, as in sentence-transformers. For XLM-RoBERTa that guess is often wrong.
		if errors.Is(err, fs.ErrNotExist) && (name == "sentence_bert_config.json" || name == poolingFile && c.Type != "xlm-roberta") {
			continue
		}
		if err != nil {
			return c, err
		}
		if err := json.Unmarshal(data, &c); err != nil {
			return c, fmt.Errorf("%s: %w", name, err)
		}
	}
	if c.Type != "bert" && c.Type != "xlm-roberta" || c.Activation != "gelu" {
		return c, fmt.Errorf("config.json: it is %q with %q, and only bert and xlm-roberta with gelu are supported", c.Type, c.Activation)
	}
	if c.FirstToken == c.Mean {
		return c, errors.New(poolingFile + ": only pooling by the first token or by the mean is supported")
	}
	if min(c.Width, c.Inner, c.Heads, c.Layers, c.Vocabulary) < 1 || c.firstPosition() < 0 || min(c.Positions-c.firstPosition(), c.SequenceSize) < 3 || c.Width%c.Heads != 0 {
		return c, errors.New("config.json: its sizes do not fit together")
	}
	return c, nil
}

// Embed returns a text's vector, of length 1. Text past the model's window is left out.
func (m *Model) Embed(text string) []float32 {
	return m.bert.encode(m.tokenizer.encode(text, m.maxTokens))
}

// Close releases the weights. No Embed may run or follow.
func (m *Model) Close() error {
	if m == nil || m.weights == nil {
		return nil
	}
	return m.weights.file.Unmap()
}
