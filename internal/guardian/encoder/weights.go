package encoder

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"unsafe"

	"github.com/edsrzf/mmap-go"
)

// weights is a safetensors file: the length of a JSON table, the table, and little-endian data.
type weights struct {
	file  mmap.MMap
	data  []byte
	table map[string]struct {
		Type    string `json:"dtype"`
		Offsets [2]int `json:"data_offsets"`
	}
	err error // the first tensor that was missing or wrong
}

func openWeights(path string) (*weights, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	w := &weights{}
	if w.file, err = mmap.Map(file, mmap.RDONLY, 0); err != nil {
		return nil, fmt.Errorf("model.safetensors: %w", err)
	}
	if len(w.file) < 8 || binary.LittleEndian.Uint64(w.file) > uint64(len(w.file)-8) {
		return w, errors.New("model.safetensors is cut short, or only a Git LFS pointer")
	}
	end := 8 + binary.LittleEndian.Uint64(w.file)
	if err := json.Unmarshal(w.file[8:end], &w.table); err != nil {
		return w, fmt.Errorf("model.safetensors: %w", err)
	}
	w.data = w.file[end:]
	return w, nil
}

// tensor returns size numbers without copying them, or with atLeast any more that follow.
func (w *weights) tensor(name string, size int, atLeast bool) []float32 {
	entry := w.table[name]
	start, end := entry.Offsets[0], entry.Offsets[1]
	switch count := (end - start) / 4; {
	case w.err != nil:
	case entry.Type != "F32" || size < 1 || count < size || count > size && !atLeast:
		w.err = fmt.Errorf("model.safetensors has no %s of %d 32-bit floats", name, size)
	case start < 0 || end < start || end > len(w.data):
		w.err = errors.New("model.safetensors is cut short")
	default:
		return unsafe.Slice((*float32)(unsafe.Pointer(&w.data[start])), count)
	}
	return nil
}

// fingerprint tells models apart by their shapes and last weights, which all training moves.
// Hashing the whole file would take longer than a search.
func (w *weights) fingerprint() string {
	const sample = 2 << 20
	sum := sha256.New()
	sum.Write(w.file[:len(w.file)-len(w.data)])
	tail := w.data[max(len(w.data)-sample, 0):]
	for at := 0; at < len(tail); at += sample / 16 {
		sum.Write(tail[at:min(at+4096, len(tail))])
	}
	return fmt.Sprintf("%x", sum.Sum(nil)[:8])
}
