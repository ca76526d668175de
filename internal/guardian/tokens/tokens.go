// Package tokens counts what a text costs a language model.
package tokens

import (
	"bytes"
	"encoding/base64"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/pkoukk/tiktoken-go"
	"github.com/pkoukk/tiktoken-go-loader/assets"
)

// Counter counts a text's tokens.
type Counter func(text string) int

// CharactersPerToken is about right for prose with some code.
const CharactersPerToken = 3.7

// ByRatio estimates from the number of characters.
func ByRatio(ratio float64) Counter {
	return func(text string) int { return int(math.Ceil(float64(utf8.RuneCountInString(text)) / ratio)) }
}

// CL100K counts with OpenAI's cl100k_base, which is built in.
func CL100K() (Counter, error) {
	return cl100k(func([]byte) bool { return true })
}

// CL100KWithin is CL100K for the parts of one text. It is ready far sooner, as it loads only the tokens that the text could hold.
func CL100KWithin(text string) (Counter, error) {
	const slots = 1 << 18
	slot := func(b []byte) int { return (int(b[0])*4099 + int(b[1])*67 + int(b[2])) % slots }
	triples := make([]bool, slots)
	for rest := []byte(text); len(rest) >= 3; rest = rest[1:] {
		triples[slot(rest)] = true
	}
	return cl100k(func(token []byte) bool {
		for len(token) >= 3 && triples[slot(token)] {
			token = token[1:]
		}
		return len(token) < 3
	})
}

// pieces is how cl100k_base divides a text before it looks for tokens.
const pieces = `(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+`

func cl100k(wanted func(token []byte) bool) (Counter, error) {
	table, err := assets.Assets.ReadFile("cl100k_base.tiktoken") // a line for each token, in the order of their ranks
	if err != nil {
		return nil, err
	}
	ranks := map[string]int{}
	var token []byte
	for line := range bytes.Lines(table) {
		if token, err = base64.StdEncoding.AppendDecode(token[:0], line[:bytes.IndexByte(line, ' ')]); err == nil && wanted(token) {
			ranks[string(token)] = len(ranks)
		}
	}
	core, err := tiktoken.NewCoreBPE(ranks, nil, pieces)
	encoding := tiktoken.NewTiktoken(core, nil, nil)
	return func(text string) (count int) {
		// The work grows with the square of a word's length, so minified code is counted in parts.
		const part = 2048
		for text != "" {
			end := min(len(text), part)
			if gap := strings.LastIndexByte(text[:end], '\n'); gap > 0 && end < len(text) {
				end = gap + 1
			}
			count, text = count+len(encoding.EncodeOrdinary(text[:end])), text[end:]
		}
		return count
	}, err
}
