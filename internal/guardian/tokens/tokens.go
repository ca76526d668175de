// Package tokens counts what a text costs a language model.
package tokens

import (
	"math"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/pkoukk/tiktoken-go"
	loader "github.com/pkoukk/tiktoken-go-loader"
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
var CL100K = sync.OnceValues(func() (Counter, error) {
	tiktoken.SetBpeLoader(loader.NewOfflineLoader())
	encoding, err := tiktoken.GetEncoding("cl100k_base")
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
})
