package provenance

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"guardrails/internal/tree"
)

// written traces files given as words, one a line, and lists the new lines of "a".
func written(t *testing.T, before, now map[string]string) (lines []int) {
	trees := make([]tree.Tree, 2)
	for i, files := range []map[string]string{before, now} {
		trees[i] = tree.Tree{Root: t.TempDir(), Overlay: map[string]tree.File{}}
		for path, words := range files {
			trees[i].Overlay[path] = tree.File{Data: []byte(strings.ReplaceAll(words, " ", "\n"))}
		}
	}
	changed := slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(now)))))
	traced := Trace(trees[1], trees[0], changed)
	for line := 1; line <= len(strings.Fields(now["a"])); line++ {
		if traced.Wrote("a", line, line) {
			lines = append(lines, line)
		}
	}
	return lines
}

func TestDiscardingAResultIsNoEdit(t *testing.T) {
	trees := make([]tree.Tree, 2)
	for i, text := range []string{"f(x)\ng(x)\n", "_, _ = f(x)\n_, err = g(x)\n"} {
		trees[i] = tree.Tree{Root: t.TempDir(), Overlay: map[string]tree.File{"a": {Data: []byte(text)}}}
	}
	traced := Trace(trees[1], trees[0], []string{"a"})
	assert.False(t, traced.Wrote("a", 1, 1))
	assert.True(t, traced.Wrote("a", 2, 2))
}

func TestOnlyNewLinesAreWritten(t *testing.T) {
	type files = map[string]string
	for name, test := range map[string]struct {
		before, now files
		want        []int
	}{
		"a rename":                    {files{"a": "x:=1 f(x) g(y)"}, files{"a": "n:=1 f(n) g(z)"}, []int{3}},
		"a swap":                      {files{"a": "x<y f(x,y)"}, files{"a": "y<x f(y,x)"}, []int{1, 2}},
		"a comment":                   {files{"a": `f() g("\"//a")`}, files{"a": `f()//why g("\"//b")`}, []int{2}},
		"an edit":                     {files{"a": "p q r"}, files{"a": "p X r"}, []int{2}},
		"indentation and line ends":   {files{"a": "p q r"}, files{"a": "\tp\r q\r r"}, nil},
		"a move from another file":    {files{"a": "p", "b": "q r s"}, files{"a": "p q r", "b": "s"}, nil},
		"a copy from another file":    {files{"a": "p", "b": "q r s"}, files{"a": "p q r", "b": "q r s t"}, []int{2, 3}},
		"a twin above the old lines":  {files{"a": "f old if ret end g"}, files{"a": "f new if ret end old if ret end g"}, []int{2, 3, 4, 5}},
		"a twin below the old lines":  {files{"a": "f old if ret end g"}, files{"a": "f old if ret end new if ret end g"}, []int{6, 7, 8, 9}},
		"a file that did not exist":   {files{}, files{"a": "p q"}, []int{1, 2}},
		"a file that has not changed": {files{"b": "p"}, files{"b": "q"}, nil},
	} {
		assert.Equal(t, test.want, written(t, test.before, test.now), name)
	}
}
