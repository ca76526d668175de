package encoder

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"unsafe"

	"github.com/edsrzf/mmap-go"
	"github.com/tphakala/simd/i16"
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

// tensor is some of the file's numbers, in one of two formats.
type tensor struct {
	full  []float32
	brain []int16 // bfloat16, which is the upper half of a float32
}

// zeros are the lower halves.
var zeros [4096]int16

// read fills to with the numbers from a place on.
func (t tensor) read(to []float32, from int) {
	if t.brain == nil {
		copy(to, t.full[from:])
		return
	}
	for part := range slices.Chunk(to, len(zeros)) {
		i16.Interleave2(unsafe.Slice((*int16)(unsafe.Pointer(&part[0])), 2*len(part)), zeros[:len(part)], t.brain[from:from+len(part)])
		from += len(part)
	}
}

// tensor returns size numbers without copying them, or with atLeast any more that follow.
func (w *weights) tensor(name string, size int, atLeast bool) (t tensor) {
	entry := w.table[name]
	start, end, width := entry.Offsets[0], entry.Offsets[1], 4
	if entry.Type == "BF16" {
		width = 2
	}
	switch count := (end - start) / width; {
	case w.err != nil:
	case entry.Type != "F32" && entry.Type != "BF16" || size < 1 || count < size || count > size && !atLeast:
		w.err = fmt.Errorf("model.safetensors has no %s of %d numbers in float32 or bfloat16", name, size)
	case start < 0 || end < start || end > len(w.data):
		w.err = errors.New("model.safetensors is cut short")
	case width == 2:
		t.brain = unsafe.Slice((*int16)(unsafe.Pointer(&w.data[start])), count)
	default:
		t.full = unsafe.Slice((*float32)(unsafe.Pointer(&w.data[start])), count)
	}
	return t
}

// vector is a copy of a small tensor.
func (w *weights) vector(name string, size int, atLeast bool) []float32 {
	t := w.tensor(name, size, atLeast)
	if w.err != nil {
		return nil
	}
	numbers := make([]float32, size)
	t.read(numbers, 0)
	return numbers
}

// fingerprint tells models apart by their settings, their shapes and a sample of their weights, which all training moves.
// Hashing the whole file would take longer than a search.
func (w *weights) fingerprint(c config) string {
	const sample = 2 << 20
	sum := sha256.New()
	sum.Write(fmt.Append(nil, c))
	sum.Write(w.file[:len(w.file)-len(w.data)])
	tail := w.data[max(len(w.data)-sample, 0):]
	for at := 0; at < len(tail); at += sample / 16 {
		sum.Write(tail[at:min(at+4096, len(tail))])
	}
	return fmt.Sprintf("%x", sum.Sum(nil)[:8])
}
