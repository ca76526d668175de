package encoder

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"guardrails/internal/safefile"
)

// loadTokenizer keeps a compiled copy of tokenizer.json, since parsing that takes several times as long as a search.
// The copy starts with its checksum.
func loadTokenizer(path, cache string) (*tokenizer, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	source := sha256.Sum256(fmt.Append(nil, path, info.Size(), info.ModTime().UnixNano()))
	compiled, t := filepath.Join(cache, fmt.Sprintf("vocabulary-v1-%x", source[:8])), &tokenizer{}
	data, _ := os.ReadFile(compiled)
	if len(data) > 4 && binary.LittleEndian.Uint32(data) == crc32.ChecksumIEEE(data[4:]) && gob.NewDecoder(bytes.NewReader(data[4:])).Decode(t) == nil {
		return t, nil
	}
	if data, err = os.ReadFile(path); err != nil {
		return nil, err
	}
	if t, err = parseTokenizer(data); err != nil {
		return nil, fmt.Errorf("tokenizer.json: %w", err)
	}
	var encoded bytes.Buffer
	if gob.NewEncoder(&encoded).Encode(t) == nil {
		data = binary.LittleEndian.AppendUint32(nil, crc32.ChecksumIEEE(encoded.Bytes()))
		_ = safefile.Write(compiled, append(data, encoded.Bytes()...), safefile.PrivateFile) // without it, loading is only slower
	}
	return t, nil
}

type normalizerFile struct {
	Rules []byte           `json:"precompiled_charsmap"`
	Steps []normalizerFile `json:"normalizers"`
}

func parseTokenizer(data []byte) (*tokenizer, error) {
	var file struct {
		Normalizer normalizerFile
		Model      struct {
			Unknown *int32 `json:"unk_id"`
			Vocab   [][2]any
		}
	}
	err := json.Unmarshal(data, &file)
	if _, syntax := errors.AsType[*json.SyntaxError](err); syntax {
		return nil, err
	}
	vocab := file.Model.Vocab
	if err != nil || file.Model.Unknown == nil || *file.Model.Unknown < 0 || int(*file.Model.Unknown) >= len(vocab) {
		return nil, errors.New("only a Unigram tokenizer is supported")
	}
	t := &tokenizer{Unknown: *file.Model.Unknown, IDs: make([]int32, len(vocab)), Starts: []uint32{0}}
	pieces := make([]string, len(vocab))
	for id, entry := range vocab {
		t.IDs[id] = int32(id)
		pieces[id], _ = entry[0].(string)
	}
	if t.Begin, t.End = int32(slices.Index(pieces, "<s>")), int32(slices.Index(pieces, "</s>")); min(t.Begin, t.End) < 0 {
		return nil, errors.New("it has no <s> and </s>")
	}
	slices.SortFunc(t.IDs, func(a, b int32) int { return strings.Compare(pieces[a], pieces[b]) })
	var joined strings.Builder
	for _, id := range t.IDs {
		joined.WriteString(pieces[id])
		score, _ := vocab[id][1].(float64)
		t.Starts, t.Scores = append(t.Starts, uint32(joined.Len())), append(t.Scores, float32(score))
	}
	const unknownPenalty = 10 // SentencePiece's
	t.Pieces, t.UnknownScore = joined.String(), slices.Min(t.Scores)-unknownPenalty
	for _, step := range append(file.Normalizer.Steps, file.Normalizer) {
		if len(step.Rules) >= 4 {
			t.Rules, err = parseRules(step.Rules)
		}
	}
	return t, err
}

// parseRules reads the trie's size in bytes, the trie and the replacements.
func parseRules(data []byte) (rules, error) {
	size, data := binary.LittleEndian.Uint32(data), data[4:]
	if uint64(size) > uint64(len(data)) {
		return rules{}, errors.New("its normalizer is cut short")
	}
	r := rules{Trie: make([]uint32, size/4), Replacements: string(data[size:])}
	_, err := binary.Decode(data, binary.LittleEndian, r.Trie)
	return r, err
}
