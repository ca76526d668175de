package encoder

import (
	"math"
	"slices"
	"sort"
	"strings"
	"unicode/utf8"
)

// tokenizer is SentencePiece's Unigram model in flat arrays, which load fast. The pieces are sorted.
type tokenizer struct {
	Pieces              string
	Starts              []uint32 // of each piece, and the end of the last
	IDs                 []int32
	Scores              []float32
	Begin, End, Unknown int32
	UnknownScore        float32
	Rules               rules
}

const (
	wordStart = "▁"
	// bytesPerToken bounds how much text can fill a window, so that the rest costs nothing.
	bytesPerToken = 64
)

func (t *tokenizer) encode(text string, limit int) []int32 {
	text = strings.TrimSpace(text)
	text = strings.ToValidUTF8(text[:min(len(text), limit*bytesPerToken)], "")
	ids := []int32{t.Begin}
	for word := range strings.FieldsSeq(t.Rules.normalize(text)) {
		if ids = append(ids, t.split(wordStart+word)...); len(ids) >= limit {
			break
		}
	}
	return append(ids[:min(len(ids), limit-1)], t.End)
}

// split finds the likeliest pieces that make up a word.
func (t *tokenizer) split(word string) (ids []int32) {
	type step struct {
		score float64
		from  int
		id    int32
	}
	best := make([]step, len(word)+1)
	for i := range word {
		best[i].score = math.Inf(-1)
	}
	best[0].score, best[len(word)].score = 0, math.Inf(-1)
	for start, char := range word {
		offer := func(end int, id int32, score float32) {
			if total := best[start].score + float64(score); total > best[end].score {
				best[end] = step{total, start, id}
			}
		}
		known := false
		for size, piece := range t.prefixes(word[start:]) {
			offer(start+size, t.IDs[piece], t.Scores[piece])
			known = known || size == utf8.RuneLen(char)
		}
		if !known {
			offer(start+utf8.RuneLen(char), t.Unknown, t.UnknownScore)
		}
	}
	for end := len(word); end > 0; end = best[end].from {
		ids = append(ids, best[end].id)
	}
	slices.Reverse(ids)
	return slices.CompactFunc(ids, func(a, b int32) bool { return a == t.Unknown && b == t.Unknown })
}

// prefixes yields the size and place of each piece that a text starts with.
func (t *tokenizer) prefixes(text string) func(yield func(size, piece int) bool) {
	return func(yield func(size, piece int) bool) {
		piece := func(i int) string { return t.Pieces[t.Starts[i]:t.Starts[i+1]] }
		low, high := 0, len(t.IDs)
		for size := 1; size <= len(text) && low < high; size++ {
			prefix := text[:size]
			low += sort.Search(high-low, func(i int) bool { return piece(low+i) >= prefix })
			high = low + sort.Search(high-low, func(i int) bool { return !strings.HasPrefix(piece(low+i), prefix) })
			if low < high && piece(low) == prefix && !yield(size, low) {
				return
			}
		}
	}
}

// rules is SentencePiece's normaliser: a double-array trie whose values point at NUL-terminated replacements.
type rules struct {
	Trie         []uint32
	Replacements string
}

func (r rules) normalize(text string) string {
	var out strings.Builder
	for text != "" {
		replacement, size := r.longest(text)
		if size == 0 {
			_, size = utf8.DecodeRuneInString(text)
			replacement = text[:size]
		}
		out.WriteString(replacement)
		text = text[size:]
	}
	return strings.ToValidUTF8(out.String(), "")
}

func (r rules) longest(text string) (replacement string, size int) {
	const leafBit, valueBit = 1 << 8, 1 << 31
	const maxRule = 5 // bytes. Hugging Face's tokenizer, which is the reference, applies no longer one
	unit := func(at uint32) uint32 {
		if uint64(at) >= uint64(len(r.Trie)) {
			return valueBit // which matches no byte
		}
		return r.Trie[at]
	}
	offset := func(unit uint32) uint32 { return unit >> 10 << (unit & (1 << 9) >> 6) }
	at := offset(unit(0))
	for i := 0; i < min(len(text), maxRule) && text[i] != 0; i++ {
		at ^= uint32(text[i])
		node := unit(at)
		if node&(valueBit|0xff) != uint32(text[i]) {
			break
		}
		if at ^= offset(node); node&leafBit != 0 {
			replacement, _, _ = strings.Cut(r.Replacements[min(int(unit(at)&^valueBit), len(r.Replacements)):], "\x00")
			size = i + 1
		}
	}
	return replacement, size
}
