package gendocs

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Block is code on a page: a fenced block, or with no Language a span in the text.
type Block struct{ Page, Language, Text string }

// Blocks lists the hand-written code in the README and the docs. It serves tests two folders below the root.
func Blocks(t *testing.T) (blocks []Block) {
	t.Helper()
	pages, _ := filepath.Glob("../../docs/*.md")
	require.NotEmpty(t, pages)
	code := regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$|`([^`\n]+)`")
	for _, page := range append(pages, "../../README.md") {
		content, err := os.ReadFile(page)
		require.NoError(t, err)
		written, _, _ := strings.Cut(string(content), "<!-- Generated from ")
		for _, found := range code.FindAllStringSubmatch(written, -1) {
			blocks = append(blocks, Block{filepath.Base(page), found[1], found[2] + found[3]})
		}
	}
	return blocks
}

// Is reports whether a script means this block by a page's name and some of its words.
func (b Block) Is(page, words string) bool {
	return b.Page == page && b.Language != "" && strings.Contains(b.Text, words)
}
